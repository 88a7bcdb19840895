"""What a run leaves in the file."""

import subprocess
import sys

import bpy
import numpy as np
import pytest

import unshade
from unshade.core.arrays import angle_deg, unit
from unshade.core.colour import quantise
from unshade.core.images import write_image

WIDTH, HEIGHT = 40, 28
X, Y = np.meshgrid(np.arange(WIDTH) - 15.0, 10.0 - np.arange(HEIGHT))
NORMAL = unit(np.stack([X / 60, Y / 60, np.ones_like(X)], -1))
ALBEDO = np.array([0.7, 0.4, 0.18])


@pytest.fixture
def photos(addon, tmp_path):
    """Photos of a matte dome, chosen as the input of least squares."""
    folder, turns = tmp_path / "d\u00f4me", np.arange(6) * np.pi / 3
    lights = unit(np.stack([np.cos(turns), np.sin(turns), np.full(6, 1.5)], -1))
    for index, light in enumerate(lights):
        photo = quantise(ALBEDO * (NORMAL @ light)[..., None], 16)
        write_image(folder / f"{index}.png", photo, "linear")
    np.savetxt(tmp_path / "lights.txt", lights)
    stereo = bpy.context.scene.unshade.stereo
    stereo.method, stereo.source = "least-squares", f"{folder}/"
    stereo.settings.lights = str(tmp_path / "lights.txt")
    return folder


def pixels(image):
    return np.array(image.pixels[:], np.float32).reshape(HEIGHT, WIDTH, -1)[::-1, :, :3]


def contents():
    kinds = ("objects", "meshes", "materials", "images", "texts")
    return {kind: sorted(getattr(bpy.data, kind).keys()) for kind in kinds}


def test_photos_become_a_plane_with_the_commands_result(addon, photos):
    bpy.ops.unshade.run(wait=False)
    addon.tick_until(lambda: addon.runner.current is None)
    plane = bpy.context.object
    assert plane.name == "d\u00f4me least-squares" and plane.select_get()
    assert tuple(plane.dimensions) == pytest.approx((2, 2 * HEIGHT / WIDTH, 0))
    nodes = plane.active_material.node_tree.nodes
    assert angle_deg(pixels(nodes["normal"].image) * 2 - 1, NORMAL).max() < 0.05
    command = unshade.run("least-squares", photos, lights=photos.parent / "lights.txt")
    assert np.array_equal(pixels(nodes["albedo"].image), command.layers["albedo"])
    assert {image.name.split()[-1] for image in bpy.data.images} == set(command.layers)


def test_two_results_keep_their_pixels_in_a_new_process_without_the_extension(photos, tmp_path):
    bpy.context.scene.unshade.target = "IMAGES"
    bpy.ops.unshade.run()
    first = {image.name: pixels(image) for image in bpy.data.images}
    bpy.context.scene.unshade.stereo.settings.colour_space = "srgb"
    bpy.ops.unshade.run()
    assert not bpy.data.objects and not bpy.data.materials
    expected = {
        f"{image.name} {image.colorspace_settings.name}": image.pixels[:]
        for image in bpy.data.images
    }
    assert len(expected) == 2 * len(first)
    assert all(np.array_equal(pixels(bpy.data.images[name]), first[name]) for name in first)
    assert "d\u00f4me least-squares albedo.001 Linear Rec.709" in expected
    assert "d\u00f4me least-squares normal.001 Non-Color" in expected
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "saved.blend"))
    script = """
import bpy, numpy, os
bpy.ops.wm.open_mainfile(filepath=os.path.abspath("saved.blend"))
found = {f"{i.name} {i.colorspace_settings.name}": i.pixels[:] for i in bpy.data.images}
numpy.savez("found.npz", **found)
"""
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
    with np.load(tmp_path / "found.npz") as found:
        assert {name: tuple(values) for name, values in found.items()} == expected


def test_a_result_is_one_undo_step(photos):
    bpy.ops.ed.undo_push(message="Before")
    before = contents()
    bpy.ops.unshade.run()
    after, normal = contents(), pixels(bpy.data.images["d\u00f4me least-squares normal"])
    bpy.ops.ed.undo()
    assert contents() == before != after
    bpy.ops.ed.redo()
    assert contents() == after
    assert np.array_equal(pixels(bpy.data.images["d\u00f4me least-squares normal"]), normal)


def test_new_planes_stand_clear_of_what_is_there(probe):
    bpy.ops.mesh.primitive_cube_add()
    bpy.ops.unshade.run()
    bpy.ops.unshade.run()
    assert [o.location.x for o in bpy.context.scene.objects] == pytest.approx([0, 2.2, 4.4])
    assert not bpy.data.objects["Cube"].material_slots


@pytest.mark.parametrize("dressed", [False, True])
def test_the_object_chosen_at_the_start_gets_the_material(dressed, addon, probe):
    bpy.ops.mesh.primitive_cube_add()
    cube = bpy.context.object
    if dressed:
        cube.active_material = bpy.data.materials.new("Mine")
    bpy.context.scene.unshade.target = "OBJECT"
    bpy.ops.unshade.run(wait=False)
    cube.name = "Renamed"
    bpy.ops.mesh.primitive_plane_add()
    addon.runner.wait()
    assert [slot.name for slot in cube.material_slots] == ["card all-kinds"]
    assert not bpy.context.object.material_slots
    assert not dressed or bpy.data.materials["Mine"].use_fake_user


def test_the_material_is_kept_if_its_object_was_deleted(addon, probe):
    bpy.ops.mesh.primitive_cube_add()
    bpy.context.scene.unshade.target = "OBJECT"
    bpy.ops.unshade.run(wait=False)
    bpy.ops.object.delete()
    addon.runner.wait()
    assert bpy.data.materials["card all-kinds"].use_fake_user
    assert addon.runner.report.text.startswith("The object is gone")


def test_a_result_waits_for_object_mode(addon, probe):
    bpy.ops.mesh.primitive_cube_add(enter_editmode=True)
    bpy.ops.unshade.run(wait=False)
    addon.tick_until(lambda: addon.runner.current.job.step == "Waiting for Object Mode")
    assert not bpy.data.images
    bpy.ops.object.mode_set(mode="OBJECT")
    addon.runner.tick()
    assert bpy.context.object.name == "card all-kinds"
