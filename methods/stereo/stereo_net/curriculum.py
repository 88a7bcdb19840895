"""The order in which stereo-net learns."""

from ...training.course import Course, Phase
from .light_lesson import light_lesson
from .network import STEREO_NET
from .pixel_lesson import point_lesson, scene_lesson
from .spatial_lesson import spatial_lesson


def course() -> Course:
    phases = (
        Phase("points", "pixel", 1, lambda m, s: point_lesson(m["pixel"], s), uses_data=False),
        Phase("scenes", "pixel", 3, lambda m, s: scene_lesson(m["pixel"], s)),
        Phase(
            "spatial",
            "spatial",
            2,
            lambda m, s: spatial_lesson(m["spatial"], m["pixel"], s),
            needs=("pixel",),
        ),
        Phase("lights", "lights", 2, lambda m, s: light_lesson(m["lights"], s)),
    )
    return Course(STEREO_NET, phases)
