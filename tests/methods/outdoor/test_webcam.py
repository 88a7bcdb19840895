import numpy as np
import pytest
from scipy.ndimage import gaussian_filter

import unshade
from unshade import UnshadeError
from unshade.core.images import read_photo
from unshade.methods.outdoor.alignment import find_drift, shifted
from unshade.methods.outdoor.family import TrialSettings
from unshade.methods.outdoor.overlay import find_overlay
from unshade.methods.outdoor.sky import find_sky
from unshade.methods.outdoor.webcam import Webcam
from unshade.methods.scoring.outdoor import psnr_db, score, trials


def test_with_every_fault_it_beats_the_blend_and_has_a_sky(webcam_day):
    (given,) = trials(webcam_day, TrialSettings(webcam=True))
    result = unshade.run("sun-sky", given, at=webcam_day.record["times"][3])
    scores = score(result, webcam_day)
    assert scores["psnr_db"] > scores["blend_psnr_db"] + 2
    assert scores["ground_psnr_db"] > scores["blend_ground_psnr_db"] - 0.3
    # All the sky is found. Hazy hills of its colour may go with it.
    found = result.layers["sky_mask"][..., 0] > 0.5
    assert found[~webcam_day.mask].mean() > 0.99 and scores["sky_mask_error_percent"] < 5
    assert 0.5 < np.abs(result.record["drift_px"]).max() < 2 and result.record["clock_pixels"]
    sky, wanted = ~webcam_day.mask, Webcam(webcam_day, (0, 0)).ideal(3)
    assert psnr_db(result.layers["relit"][sky], wanted[sky], 1) > 28


@pytest.mark.parametrize("corner", [(0, 0), (1, 0), (0, 1), (1, 1)])
def test_the_clock_is_found_in_each_corner(webcam_day, corner, tmp_path):
    webcam, photos = Webcam(webcam_day, corner), []
    for data in webcam.jpegs([0, 2, 4, 6], np.random.default_rng(0)):
        (tmp_path / "photo.jpg").write_bytes(data)
        photos.append(read_photo(tmp_path / "photo.jpg").linear().mean(axis=2))
    found, area = find_overlay(np.array(photos)), webcam.clock_area()
    assert found[area].mean() > 0.8 and found.sum() < 1.5 * area.sum()


def test_clean_pictures_have_no_clock_and_no_drift(webcam_day):
    webcam = Webcam(webcam_day, (0, 0))
    brightness = np.array([webcam.ideal(index).mean(axis=2) for index in (0, 2, 4, 6)])
    assert not find_overlay(brightness).any()
    assert not find_drift(brightness, np.ones(webcam_day.shape, bool)).any()


def test_drift_is_found_though_the_light_changes_and_another_view_is_refused(webcam_day):
    moves = np.array([[1.3, -0.4], [-0.7, 2], [0.2, -1.1], [-0.8, -0.5]])
    photos = [Webcam(webcam_day, (0, 0)).ideal(index).mean(axis=2) for index in (0, 2, 4, 6)]
    moved = np.array([shifted(photo, move) for photo, move in zip(photos, moves, strict=True)])
    everywhere = np.ones(webcam_day.shape, bool)
    assert find_drift(moved, everywhere) == pytest.approx(-moves, abs=0.2)
    moved[1] = np.roll(moved[1], 40, axis=1)
    with pytest.raises(UnshadeError, match="one fixed view"):
        find_drift(moved, everywhere)


def test_a_passing_car_leaves_no_trace(street):
    sample = street.sample()
    sample.layers["images"][1, 23:27, 40:50] = (0.5, 0.02, 0.02)
    relit = unshade.run("sun-sky", sample, at=street.time(-0.5)).layers["relit"]
    assert psnr_db(relit[23:27, 40:50], street.picture(-0.5)[23:27, 40:50], 0.5) > 30


def test_clouds_are_sky_and_a_view_of_the_ground_has_none(webcam_day):
    photos = np.array([Webcam(webcam_day, (0, 0)).ideal(index) for index in (0, 2, 4, 6)])
    assert not find_sky(np.moveaxis(photos[:, 125:], 3, 1)).any()
    noise = gaussian_filter(np.random.default_rng(0).normal(size=photos.shape[:3]), (0, 5, 12))
    cover = (noise / noise.std() - 0.6).clip(0, 1) * ~webcam_day.mask
    cloudy = photos + cover[..., None] * (0.7 - photos)
    assert np.mean(find_sky(np.moveaxis(cloudy, 3, 1)) == webcam_day.mask) < 0.03
