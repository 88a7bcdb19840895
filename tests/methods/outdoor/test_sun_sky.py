from dataclasses import replace

import numpy as np
import pytest

import unshade
from unshade import UnshadeError, UnshadeWarning
from unshade.core.arrays import angle_deg
from unshade.core.sample import Sample
from unshade.methods.outdoor import basis, nodes, shadows
from unshade.methods.outdoor.family import TrialSettings
from unshade.methods.outdoor.hypotheses import LIT, SHADED, photo_groups
from unshade.methods.outdoor.illumination import Illumination
from unshade.methods.outdoor.strokes import UNMARKED
from unshade.methods.scoring.outdoor import psnr_db, score, trials


def worst_psnr(result, street):
    day = unshade.open_day(result, "none")
    hours = (-3, 0, 2.7)
    return min(psnr_db(day.at(street.time(h)), street.picture(h, False), 0.5) for h in hours)


def true_light(street, hours=(-4, -1.5, 1.5, 4)):
    lights = [street.light(hour) for hour in hours]
    return Illumination(*map(np.vstack, zip(*(vars(x).values() for x in lights), strict=True)))


def test_other_hours_are_right(solved, street):
    assert worst_psnr(solved, street) > 36


def test_so_they_are_at_an_equinox_when_the_suns_lie_in_a_plane(equinox_street):
    result = unshade.run("sun-sky", equinox_street.sample())
    assert worst_psnr(result, equinox_street) > 36
    assert abs(np.linalg.det(result.record["node_directions"])) > 0.05


def test_the_lights_shadows_sky_and_classes_are_found(solved, street):
    light = true_light(street)
    white = light.sun[light.directions[:, 2].argmax()]
    assert solved.record["sun_colours"] == pytest.approx(light.sun / white, rel=0.04)
    assert solved.record["sky_colours"] == pytest.approx(light.sky / white, rel=0.2)
    assert np.array_equal(solved.layers["sky_mask"][..., 0] == 0, street.land)
    assert np.array_equal(solved.layers["shadow"][1, 22:, :, 0] > 0.5, street.shadow(-1.5)[22:])
    faces = np.moveaxis(street.normals @ light.directions.T, 2, 0) > 0
    wanted = nodes.CLASS_COLOURS[nodes.pixel_classes(faces)]
    assert (solved.layers["classes"] == wanted)[street.land].mean() > 0.95


def test_a_photos_own_time_gives_it_back_and_its_shadow_can_be_removed(solved, street):
    assert psnr_db(unshade.open_day(solved).at(street.time(1.5)), street.picture(1.5), 0.5) > 50
    assert psnr_db(solved.layers["shadowless"][2], street.picture(1.5, False), 0.5) > 40


def test_any_sun_and_sky_can_be_given(solved, street):
    day = unshade.open_day(solved, "none")
    red = day.under((0, 0, 5), (1, 0, 0), (0, 0, 0))
    white = true_light(street).sun.max(axis=0)
    assert not red[..., 1:].any()
    assert red[22:, :, 0] == pytest.approx(street.albedo[22:, :, 0] * white[0], rel=0.06)
    assert day.at("23:00").max() < 1e-3 < day.at("18:20").max() < day.at("12:00").max()
    with pytest.raises(UnshadeError, match="offset from UTC"):
        day.at("2025-10-25T15:00")
    with pytest.raises(UnshadeError, match="depth"):
        unshade.open_day(solved, "cast")


def test_the_basis_obeys_the_books_equation_for_each_edge_of_the_tree(street, monkeypatch):
    """With no prior and no bounce, two photos give the shading for a sun between them."""
    monkeypatch.setattr(basis, "_PRIOR_SPREAD", np.array([30, 30, 30, 30, 1e-6]))
    monkeypatch.setattr(basis, "ambient_shares", lambda up: (0 * up + 0.5, 0 * up))
    light = true_light(street).scaled(np.array([[1], [0.6], [1], [1.4]]), 1)
    vector = np.array([0.05, 0.1, 0.3])
    pixels = (light.sun * (light.directions @ vector)[:, None] + 0.2 * light.sky)[..., None]
    upright, lit = np.array([[0], [0], [1.0]]), np.full((4, 1), LIT)
    found = basis.solve_basis(pixels, upright, lit, light, 0)[:3, 0, 0]
    assert nodes.spanning_tree(light.directions).tolist() == [[0, 1], [1, 2], [2, 3]]
    for i, j in nodes.spanning_tree(light.directions):
        a, b = light.sky[j, 0] / light.sky[i, 0], light.sun[j, 0] / light.sun[i, 0]
        node = (a * pixels[i, 0, 0] - pixels[j, 0, 0]) / (a * light.sun[i, 0])
        between = light.directions[i] - b / a * light.directions[j]
        assert found @ between == pytest.approx(node, abs=2e-3)


def test_refinement_mends_a_wrong_light(street):
    light, pixels = true_light(street), np.moveaxis(street.sample().layers["images"], 3, 1)
    normals = street.normals[street.land].T
    states = np.where(light.directions @ normals > 0, LIT, SHADED)
    states[np.array([street.shadow(h)[street.land] for h in (-4, -1.5, 1.5, 4)])] = SHADED
    wrong = light.scaled(np.array([[1], [1.2], [1], [1]]), 1)
    mended, _ = basis.refine_lights(pixels[..., street.land], normals, states, wrong, 0, 30)
    assert np.ptp(np.log(mended.sun / light.sun)) < 0.05


def test_a_stroke_spreads_over_its_patch_and_overrules_the_detection(solved, street):
    strokes, patch = np.full((4, 40, 60, 1), UNMARKED), street.shadow(-1.5)
    strokes[1, 30, 21:24] = LIT
    result = unshade.run("sun-sky", street.sample().with_layers(strokes=strokes), shadowless=True)
    kept, removed = (x.layers["shadowless"][1] for x in (result, solved))
    assert (kept[patch] < 0.6 * removed[patch]).all()
    assert psnr_db(kept[~patch], removed[~patch], 0.5) > 40


def test_a_large_picture_takes_its_normals_from_a_grid(street, monkeypatch):
    monkeypatch.setattr(shadows, "_MOST_PIXELS", 250)
    assert worst_psnr(unshade.run("sun-sky", street.sample()), street) > 35


@pytest.mark.parametrize("count", range(4, 18))
def test_groups_hold_every_photo_and_none_twice(count):
    groups = photo_groups(count)
    assert set(np.concatenate(groups)) == set(range(count))
    assert all(len(set(group)) == 4 for group in groups)


@pytest.mark.parametrize(
    ("hours", "words"),
    [((-4, 0, 4), "has 3"), ((-4, 0, 4, 11), "zone"), ((1, 1, 2, 3), "different times")],
)
def test_too_few_photos_are_refused(street, hours, words):
    with pytest.raises(UnshadeError, match=words):
        unshade.run("sun-sky", street.sample(hours))


def test_photos_close_together_get_a_warning(street):
    with pytest.warns(UnshadeWarning, match="span only 1.5 hours"):
        unshade.run("sun-sky", street.sample((0, 0.5, 1, 1.5)))


def test_a_rendered_equinox_is_checked_scored_and_helped_by_more_photos(uniform_set, command):
    assert command("check", uniform_set)[0] == 0
    four, six = (
        unshade.evaluate("outdoor", uniform_set, num_photos=count)["methods"]["sun-sky"]["mean"]
        for count in (4, 6)
    )
    assert six["psnr_db"] > four["psnr_db"] > max(30, four["blend_psnr_db"] + 5)
    assert four["sun_basis_psnr_db"] > 30 and four["sky_basis_psnr_db"] > 27


def test_a_depth_casts_new_shadows_even_with_no_known_pose(uniform_set):
    truth = unshade.open_dataset(uniform_set)[0]
    (given,) = trials(truth, TrialSettings(known_depth=True))
    given = replace(given, camera=replace(given.camera, world_from_camera=np.eye(4)))
    result = unshade.run("sun-sky", given)
    axes = (camera.world_from_camera[:3, :3].T for camera in (result.camera, truth.camera))
    assert angle_deg(*axes).max() < 4
    flat = Sample({k: v for k, v in result.layers.items() if k != "depth"}, record=result.record)
    assert score(result, truth)["ground_psnr_db"] > score(flat, truth)["ground_psnr_db"] + 1


def test_a_rendered_sample_is_an_input_with_its_depth(uniform_set, tmp_path, command):
    source, flags = uniform_set / "samples" / "000000.exr", ("--most-photos", 4, "--sun", "200,35")
    code, _, errors = command("run", "outdoor", source, *flags, "--out", tmp_path)
    assert code == 0, errors
    day = unshade.open_day(tmp_path)
    assert day.shadows == "cast" and len(day.times) == 4
