from datetime import datetime, timedelta

import numpy as np
import pytest

import unshade
from unshade.core.sample import Sample
from unshade.core.sun import from_compass, sun_directions
from unshade.methods.outdoor.illumination import Illumination

PLACE = (-33.9, 151.2)


class Street:
    """An analytic view: sky, a row of walls and roofs, and a lawn that a shadow crosses."""

    def __init__(self, date):
        self.noon = datetime.fromisoformat(f"{date}T12:00+10:00")
        self.normals = np.zeros((40, 60, 3)) + (0, 0, 1)
        facings = from_compass(np.array([40, 310, 0, 50, 300, 20]), np.array([0, 0, 0, 50, 45, 60]))
        self.normals[10:22] = facings.repeat(10, axis=0)
        self.albedo = np.random.default_rng(0).uniform(0.7, 1.3, (40, 60, 1)) * (0.3, 0.27, 0.2)
        self.albedo[22:, :, 0] *= 0.6
        self.land = np.arange(40)[:, None].repeat(60, axis=1) >= 10

    def time(self, hour):
        return (self.noon + timedelta(hours=hour)).isoformat()

    def light(self, hour):
        sun = sun_directions([datetime.fromisoformat(self.time(hour))], PLACE)
        return Illumination.clear_day(sun).scaled(np.array([1.3, 1.2, 1.1]), 1.6)

    def shadow(self, hour):
        shadow = np.zeros((40, 60), bool)
        shadow[28:36, round(26 + 5 * hour) : round(34 + 5 * hour)] = True
        return shadow

    def picture(self, hour, has_shadow=True):
        light = self.light(hour)
        direct = (self.normals @ light.directions[0]).clip(0) * ~(self.shadow(hour) & has_shadow)
        up = self.normals[..., 2:]
        ambient = (0.5 + 0.4 * up) * light.sky + (0.07 - 0.06 * up) * light.level_sun
        lit = self.albedo * (direct[..., None] * light.sun + ambient)
        return np.where(self.land[..., None], lit, light.sky).astype(np.float32)

    def sample(self, hours=(-4, -1.5, 1.5, 4)):
        record = {"times": [self.time(hour) for hour in hours], "location": PLACE}
        return Sample({"images": np.array([self.picture(hour) for hour in hours])}, record=record)


@pytest.fixture(scope="session")
def street():
    return Street("2025-10-25")


@pytest.fixture(scope="session")
def equinox_street():
    return Street("2025-09-22")


@pytest.fixture(scope="session")
def solved(street):
    return unshade.run("sun-sky", street.sample(), shadowless=True)


def _rendered(tmp_path_factory, preset, **recipe):
    pytest.importorskip("bpy")
    folder = tmp_path_factory.mktemp(preset)
    unshade.synthesize("outdoor", folder, preset, count=1, seed=1, **recipe)
    return folder


@pytest.fixture(scope="session")
def uniform_set(tmp_path_factory):
    camera = {"heading_deg": 10, "height_m": 18}
    day = {"location": (40, 0), "step_minutes": 80}
    return _rendered(tmp_path_factory, "uniform", size=(120, 80), samples=4, day=day, camera=camera)


@pytest.fixture(scope="session")
def webcam_day(tmp_path_factory):
    day = {"location": (45, 9), "date": "2025-05-10", "step_minutes": 100, "lowest_sun_deg": 15}
    recipe = {"size": (270, 180), "samples": 2, "day": day, "camera": {"heading_deg": 20}}
    return unshade.open_dataset(_rendered(tmp_path_factory, "webcam", **recipe))[0]
