"""Materials are judged by rendering them: Cycles must see the surface that the layers describe."""

import bpy
import numpy as np
import pytest

from unshade.core.arrays import unit
from unshade.core.blender.images import packed_images
from unshade.core.blender.textures import PLANE_SIZE, add_textured_plane, new_material
from unshade.core.exr import read_exr
from unshade.core.sample import Sample
from unshade.workflows.texturing import write_maps

WIDTH, HEIGHT = 48, 32
SUN = unit(np.array([0.3, 0.4, 1.0]))


@pytest.fixture(autouse=True)
def scene():
    bpy.ops.wm.read_factory_settings(use_empty=True)
    return bpy.context.scene


def dome():
    """An off-centre paraboloid, so that no flip or transposition leaves it unchanged."""
    x, y = np.meshgrid(np.arange(WIDTH) - 20.0, 12.0 - np.arange(HEIGHT))
    layers = {
        "normal": unit(np.stack([x / 60, y / 60, np.ones_like(x)], -1)),
        "albedo": np.stack([0.5 + x / 100, 0.5 + y / 100, np.full_like(x, 0.18)], -1),
        "height": 10 - (x**2 + y**2)[..., None] / 120,
    }
    return {name: layer.astype(np.float32) for name, layer in layers.items()}


def pixels(image):
    return np.array(image.pixels[:], np.float32).reshape(HEIGHT, WIDTH, -1)[::-1, :, :3]


def render_from_above(scene, path):
    from mathutils import Vector

    sun = bpy.data.objects.new("sun", bpy.data.lights.new("sun", "SUN"))
    sun.data.energy, sun.data.angle = np.pi, 0
    sun.rotation_euler = Vector(SUN).to_track_quat("Z", "Y").to_euler()
    scene.camera = bpy.data.objects.new("camera", bpy.data.cameras.new("camera"))
    scene.camera.data.type, scene.camera.data.ortho_scale = "ORTHO", PLANE_SIZE
    scene.camera.location.z = 5
    scene.collection.objects.link(sun)
    scene.collection.objects.link(scene.camera)
    scene.render.engine = "CYCLES"
    scene.cycles.samples, scene.cycles.use_denoising = 1, False
    scene.cycles.filter_width, scene.cycles.max_bounces = 0.01, 0
    scene.render.resolution_x, scene.render.resolution_y = WIDTH, HEIGHT
    scene.render.image_settings.file_format = "OPEN_EXR"
    scene.render.filepath = str(path)
    bpy.ops.render.render(write_still=True)
    planes = read_exr(path)
    return np.stack([planes[channel] for channel in "RGB"], -1)


@pytest.mark.parametrize("names", [("normal", "albedo"), ("normal", "albedo", "height")])
def test_the_plane_is_lit_as_its_normals_say(scene, tmp_path, names):
    layers = {name: dome()[name] for name in names}
    add_textured_plane("dome", write_maps(Sample(layers), tmp_path), scene.collection)
    rendered = render_from_above(scene, tmp_path / "render.exr")
    expected = layers["albedo"] * (layers["normal"] @ SUN)[..., None]
    assert np.abs(rendered - expected).max() < 0.005


def test_displacement_has_the_scale_of_the_picture(scene, tmp_path):
    layers = dome()
    plane = add_textured_plane("dome", write_maps(Sample(layers), tmp_path), scene.collection)
    tree = plane.active_material.node_tree
    position = tree.nodes.new("ShaderNodeNewGeometry").outputs["Position"]
    tree.links.new(position, tree.nodes["Material Output"].inputs["Surface"])
    z = render_from_above(scene, tmp_path / "render.exr")[1:-1, 1:-1, 2]
    expected = layers["height"][1:-1, 1:-1, 0] * PLANE_SIZE / WIDTH
    assert expected.max() > 0.3
    assert np.abs(z - expected).max() < 0.002


def test_the_background_is_clear_flat_and_level_with_the_outline(scene, tmp_path):
    mask = np.zeros((HEIGHT, WIDTH, 1), np.float32)
    mask[4:20, 10:40] = 1
    layers = {name: layer * mask for name, layer in dome().items()} | {"mask": mask}
    plane = add_textured_plane("dome", write_maps(Sample(layers), tmp_path), scene.collection)
    nodes = plane.active_material.node_tree.nodes
    assert nodes["mask"].outputs["Color"].links[0].to_socket.name == "Alpha"
    assert pixels(nodes["normal"].image)[0, 0].tolist() == [0.5, 0.5, 1]
    height = pixels(nodes["height"].image)
    assert np.array_equal(height[0, 10:40], height[4, 10:40])


def test_material_layers_reach_their_sockets_and_height_waits_for_a_scale(tmp_path):
    grey = np.full((HEIGHT, WIDTH, 1), 0.25, np.float32)
    layers = dome() | dict.fromkeys(("roughness", "metallic", "specular", "residual"), grey)
    material = new_material("dome", packed_images("dome", write_maps(Sample(layers), tmp_path)))
    wired = {(link.from_node.name, link.to_socket.name) for link in material.node_tree.links}
    assert wired == {
        ("albedo", "Base Color"),
        ("roughness", "Roughness"),
        ("metallic", "Metallic"),
        ("specular", "Specular IOR Level"),
        ("normal", "Color"),
        ("Normal Map", "Normal"),
        ("height", "Height"),
        ("Principled BSDF", "Surface"),
    }
    assert material.node_tree.nodes["Normal Map"].space == "TANGENT"


def test_unused_images_keep_exact_pixels_and_colour_space_without_their_files(tmp_path):
    rng = np.random.default_rng(0)
    layers = {
        "albedo": rng.normal(0, 9, (HEIGHT, WIDTH, 3)).astype(np.float32),
        "residual": rng.normal(0, 9, (HEIGHT, WIDTH, 1)).astype(np.float32),
        "images": rng.random((2, HEIGHT, WIDTH, 3), np.float32),
    }
    maps = write_maps(Sample(layers), tmp_path / "maps")
    packed_images("noise", maps)
    for stem in maps.layers:
        maps.path(stem).unlink()
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "saved.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "saved.blend"))
    for stem, values, space in [
        ("albedo", layers["albedo"], "Linear Rec.709"),
        ("residual", layers["residual"], "Non-Color"),
        ("images_001", layers["images"][1], "Linear Rec.709"),
    ]:
        image = bpy.data.images[f"noise {stem}"]
        assert (pixels(image) == values).all()
        assert image.is_float and image.colorspace_settings.name == space
        assert str(tmp_path / "maps") not in image.filepath + image.packed_files[0].filepath
