"""Measuring a capture's lights from the targets that its settings name."""

from dataclasses import replace
from pathlib import Path

from ....core.camera import Camera
from ....core.errors import UnshadeError
from ....core.images import read_mask
from ....core.sample import Sample
from ..calibration.balls import Ball, circle_mask, find_balls
from ..calibration.matte import beams_from_plane, lights_from_matte_ball
from ..calibration.mirror_ball import lights_from_mirror_balls
from ..family import CaptureSettings
from .series import read_target, with_mask


def with_mirror_ball_lights(sample: Sample, settings: CaptureSettings) -> Sample:
    target, sample = _target(sample, settings.mirror_ball, settings, settings.ball_circle)
    balls = _balls(target, settings.ball_diameter)
    if settings.ball_diameter and (len(balls) < 2 or not balls[0].camera.is_perspective):
        raise UnshadeError(
            "locating LEDs needs two or more mirror balls, and --fov or --intrinsics"
        )
    record, distance = dict(sample.record), None
    if settings.ball_diameter:
        # The balls rest on the surface that the object lies on.
        resting = sum(ball.radius - ball.centre[2] for ball in balls) / len(balls)
        distance = record.setdefault("distance_m", float(resting))
    return replace(sample, lights=lights_from_mirror_balls(target, balls, distance), record=record)


def with_matte_ball_lights(sample: Sample, settings: CaptureSettings) -> Sample:
    if sample.lights is not None and sample.lights.positions_m is not None:
        raise UnshadeError("near lights take their intensities from --matte-plane, not from a ball")
    target, sample = _target(sample, settings.matte_ball, settings)
    ball = _balls(target)[0]
    lights = lights_from_matte_ball(target, ball, sample.lights, settings.matte_albedo)
    return replace(sample, lights=lights)


def with_matte_plane_beams(sample: Sample, path: Path, settings: CaptureSettings) -> Sample:
    card, distance = (
        read_target(path, sample, settings.colour_space),
        sample.record.get("distance_m"),
    )
    if sample.lights is None or sample.lights.positions_m is None:
        raise UnshadeError("--matte-plane needs the LEDs' positions, from --lights or mirror balls")
    if card.camera is None or not distance:
        raise UnshadeError("--matte-plane needs --fov, --distance, and photos of the object's size")
    lights = beams_from_plane(card, card.camera, distance, sample.lights, settings.matte_albedo)
    return replace(sample, lights=lights)


def _target(
    sample: Sample,
    path: Path | None,
    settings: CaptureSettings,
    circle: tuple[float, float, float] | None = None,
) -> tuple[Sample, Sample]:
    """The photos of a ball with its mask, and the capture without any ball in its frame."""
    if path is not None and path.is_dir():
        target = read_target(path, sample, settings.colour_space)
        if circle is None and "mask" not in target.layers:
            raise UnshadeError(f"{path} has no mask: add mask.png, white on the ball")
        return with_mask(target, circle and circle_mask(circle, target.shape)), sample
    if circle is not None:
        mask = circle_mask(circle, sample.shape)
    elif path is not None and path.is_file():
        mask = read_mask(path, sample.shape)
    else:
        raise UnshadeError(f"there is no folder or mask {path}")
    rest = sample.mask & ~mask
    return with_mask(sample, mask), with_mask(sample, rest) if rest.any() else sample


def _balls(target: Sample, diameter: float | None = None) -> list[Ball]:
    return find_balls(
        target.mask, target.camera or Camera(target.shape[1], target.shape[0]), diameter or 2
    )
