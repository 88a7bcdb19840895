import os
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest
from hypothesis import settings

from unshade.cli.main import main
from unshade.core.arrays import unit
from unshade.core.lights import Lights, even_cap
from unshade.core.sample import Sample

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=40)
settings.load_profile("seeded")

if not find_spec("torch"):
    collect_ignore = ["methods/training", "methods/stereo/stereo_net", "workflows/test_training.py"]


@pytest.fixture(scope="session")
def real_data():
    if "UNSHADE_DATA" not in os.environ:
        pytest.skip("UNSHADE_DATA is not set")
    return Path(os.environ["UNSHADE_DATA"]).resolve()


@pytest.fixture
def command(capsys, monkeypatch):
    """Runs the command line in this process, and returns its exit code, output and errors."""
    monkeypatch.delenv("UNSHADE_TRACEBACK", raising=False)

    def call(*arguments):
        code = main([str(argument) for argument in arguments])
        return code, *capsys.readouterr()

    return call


@pytest.fixture
def matte_dome():
    """An analytic Lambertian surface that all of its ten lights reach."""
    y, x = np.mgrid[0.4:-0.4:24j, -0.55:0.55:34j]
    normal = unit(np.dstack([x, y, np.ones_like(x)])).astype(np.float32)
    albedo = np.dstack([0.5 + 0.4 * x, 0.5 + 0.5 * y, 0.3 + 0 * x]).astype(np.float32)
    lights = Lights.distant(even_cap(10, 45))
    images = np.moveaxis(normal @ lights.directions.T, 2, 0)[..., None] * albedo
    return Sample({"images": images, "normal": normal, "albedo": albedo}, lights=lights)
