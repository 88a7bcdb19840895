import numpy as np
import pytest

from unshade import UnshadeWarning, evaluate, height, run


@pytest.mark.parametrize(("method", "most"), [("least-squares", 6.4), ("l1", 5.5)])
def test_the_grey_ball_is_a_sphere(studio, real_data, method, most):
    folder = real_data / "mirror-ball"
    result = run(method, folder / "gray", mirror_ball=folder / "chrome")
    row, column = np.argwhere(result.mask).mean(axis=0) + 0.5
    sphere, mask = studio.sphere(column, row, np.sqrt(result.mask.sum() / np.pi), result.shape)
    assert result.record["colour_space"] == "linear"
    assert studio.error(result, sphere, mask & result.mask) < most


def test_an_rti_capture_names_its_missing_photo(real_data):
    with pytest.warns(UnshadeWarning, match=r"image47\.jpg"):
        result = run("least-squares", real_data / "rti/item12")
    assert len(result.lights) == 47
    assert result.layers["normal"][..., 2].mean() > 0.7


def test_robust_solvers_beat_least_squares_on_diligent(real_data):
    def errors(methods, **settings):
        report = evaluate(methods, real_data / "diligent/readingPNG", **settings)
        return [scores["mean"]["angular_error_deg"] for scores in report["methods"].values()]

    plain, robust = errors("least-squares,l1")
    assert robust < 0.9 * plain
    assert errors("semi-calibrated", unknown_intensities=True)[0] < plain + 1


@pytest.mark.parametrize("name", ["cat", "harvest", "reading"])
def test_bilateral_halves_the_depth_error(real_data, name):
    folder, errors = real_data / "integration" / name, []
    for integrator in ("horn-brooks", "bilateral"):
        result = height(folder, integrator=integrator)
        relief, truth = result.layers["height"][result.mask, 0], np.load(folder / "depth_gt.npz")
        depth, truth = (
            result.camera.focal_px[0] + relief.mean() - relief,
            truth["depth_gt"][result.mask],
        )
        errors.append(np.abs(depth * np.median(truth / depth) - truth).mean())
    assert errors[1] < errors[0] / 2
