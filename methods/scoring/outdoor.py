"""Scores for outdoor relighting: a day's other hours, from a few of its pictures."""

import io
from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime, timedelta
from statistics import fmean

import numpy as np
from PIL import Image

from ...core.arrays import Array
from ...core.colour import linear_to_srgb
from ...core.errors import UnshadeError
from ...core.sample import Sample
from ...core.settings import fill, to_plain
from ...core.stack import Stack
from ..outdoor.course import nearest_two
from ..outdoor.family import TrialSettings
from ..outdoor.relighter import Relighter
from ..outdoor.webcam import Webcam

_LEAST_GAP = timedelta(hours=1)
_WHITE_PERCENTILE = 99
_PSNRS = ("psnr_db", "ground_psnr_db", "blend_psnr_db", "blend_ground_psnr_db")


def trials(truth: Sample, settings: TrialSettings) -> Iterator[Sample]:
    """What a method is given of a day: some pictures, their times and the place."""
    chosen, _ = _split_day(truth, settings)
    layers = {"images": _photos(truth, settings)}
    if settings.known_depth:
        layers["depth"] = truth.layers["depth"]
    record = {
        "times": [truth.record["times"][index] for index in chosen],
        "location": truth.record["location"],
        "trial": to_plain(settings),
    }
    yield Sample(layers, truth.camera if settings.known_depth else None, record=record)


def score(result: Sample | None, truth: Sample | None) -> dict[str, float]:
    """Mean PSNR over the times that are an hour or more from every photo, with nothing fitted.

    It is taken outside cast shadows and over the whole ground, for the result and for a blend of
    the two nearest photos. No answer counts as 0 dB.
    """
    if result is None or truth is None:
        return dict.fromkeys(_PSNRS[:2], 0.0)
    settings = fill(TrialSettings, result.record["trial"])
    chosen, unseen = _split_day(truth, settings)
    relighter, photos = Relighter(result, settings.shadows), np.asarray(_photos(truth, settings))
    seconds = np.array([time.timestamp() for time in _times(truth)])
    white = 1 if settings.webcam else display_white(truth)
    webcam, ground, scores = _webcam(truth, settings)[0], truth.mask, defaultdict(list)
    if settings.webcam:  # Nothing can know what the clock hides.
        ground &= ~webcam.clock_area()
    for index in unseen:
        wanted = webcam.ideal(index) if settings.webcam else truth.layers["images"][index]
        first, second, share = nearest_two(seconds[chosen], seconds[index])
        pictures = {
            "": relighter.at(truth.record["times"][index]),
            "blend_": (1 - share) * photos[first] + share * photos[second],
        }
        regions = {"psnr_db": ground & ~cast_shadow(truth, index), "ground_psnr_db": ground}
        for prefix, picture in pictures.items():
            for name, region in regions.items():
                if region.any():
                    scores[prefix + name].append(psnr_db(picture[region], wanted[region], white))
    means = {name: fmean(values) for name, values in scores.items()}
    return means | _basis_scores(result, truth, chosen)


def psnr_db(values: Array, wanted: Array, white: float) -> float:
    """On sRGB values from 0 to 1, as they would be shown."""
    shown, right = (linear_to_srgb((x / white).clip(0, 1)) for x in (values, wanted))
    return float(-10 * np.log10(np.mean((shown - right) ** 2) + 1e-10))


def display_white(truth: Sample) -> float:
    return float(np.percentile(truth.layers["images"][:, truth.mask], _WHITE_PERCENTILE))


def cast_shadow(truth: Sample, index: int) -> Array:
    """Where a surface faces the sun but does not get it."""
    assert truth.lights
    faces_sun = truth.layers["normal"] @ truth.lights.directions[index] > 0
    return faces_sun & (truth.layers["shadow"][index, ..., 0] > 0.5)


def _times(truth: Sample) -> list[datetime]:
    return [datetime.fromisoformat(time) for time in truth.record["times"]]


def _split_day(truth: Sample, settings: TrialSettings) -> tuple[Array, list[int]]:
    """The pictures that are given, and those that are scored."""
    times = _times(truth)
    last = len(times) - 1 - settings.margin
    chosen = np.unique(np.linspace(settings.margin, last, settings.num_photos).round().astype(int))
    if last - settings.margin + 1 >= settings.num_photos:
        gaps = [min(abs(time - times[index]) for index in chosen) for time in times]
        if unseen := [index for index, gap in enumerate(gaps) if gap >= _LEAST_GAP]:
            return chosen, unseen
    raise UnshadeError(f"this day has no picture an hour from all of {settings.num_photos} others")


def _webcam(truth: Sample, settings: TrialSettings) -> tuple[Webcam, np.random.Generator]:
    rng = np.random.default_rng([settings.seed, truth.record.get("index", 0)])
    return Webcam.watching(truth, rng), rng


def _photos(truth: Sample, settings: TrialSettings) -> Stack:
    chosen, _ = _split_day(truth, settings)
    if not settings.webcam:
        return Stack(truth.layers["images"][chosen], "linear")
    webcam, rng = _webcam(truth, settings)
    return Stack(
        np.array([Image.open(io.BytesIO(file)) for file in webcam.jpegs(chosen, rng)]), "srgb"
    )


def _basis_scores(result: Sample, truth: Sample, chosen: Array) -> dict[str, float]:
    """A basis is known up to a factor in each channel, so those are fitted first."""
    scores = {}
    for name, wanted in (
        ("sun_basis", truth.layers["sun_basis"][chosen]),
        ("sky_basis", truth.layers["sky_basis"]),
    ):
        found, wanted = (
            x[..., truth.mask, :].reshape(-1, 3) for x in (result.layers[name], wanted)
        )
        gain = wanted.sum(axis=0, dtype=float) / (found.sum(axis=0, dtype=float) + 1e-12)
        white = float(np.percentile(wanted, _WHITE_PERCENTILE))
        scores[f"{name}_psnr_db"] = psnr_db(found * gain, wanted, white)
    is_sky = result.layers["sky_mask"][..., 0] > 0.5
    return scores | {"sky_mask_error_percent": 100 * float(np.mean(is_sky == truth.mask))}
