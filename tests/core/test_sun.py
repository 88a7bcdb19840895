from datetime import UTC, datetime

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from unshade.core.sun import air_mass, camera_rotation, from_compass, sun_directions, to_compass


def test_the_sun_matches_the_worked_example_of_reda_and_andreas():
    time = datetime.fromisoformat("2003-10-17T12:30:30-07:00")
    azimuth, elevation = to_compass(sun_directions([time], (39.742476, -105.1786))[0])
    assert (azimuth, 90 - elevation) == pytest.approx((194.340, 50.112), abs=0.01)


def test_at_an_equinox_the_sun_keeps_to_the_plane_of_the_equator():
    times = [datetime(2025, 3, 20, hour, tzinfo=UTC) for hour in (9, 12, 15)]
    suns = sun_directions(times, (-30, 0))
    assert suns @ from_compass(0, -30) == pytest.approx(0, abs=0.003)
    assert suns[0, 0] > 0 > suns[2, 0] and suns[1, 1] > 0


def test_a_time_with_no_zone_is_refused():
    with pytest.raises(ValueError, match="no time zone"):
        sun_directions([datetime(2025, 1, 1, 12)], (0, 0))


@given(st.floats(0.1, 359), st.floats(-89, 89))
def test_a_camera_looks_along_its_bearing_and_stays_upright(heading, pitch):
    rotation = camera_rotation(heading, pitch)
    assert to_compass(-rotation[:, 2]) == pytest.approx((heading, pitch), abs=1e-6)
    assert np.linalg.det(rotation) == pytest.approx(1) and rotation[2, 1] > 0


def test_air_mass_is_the_secant_until_near_the_horizon():
    masses = air_mass(from_compass(0, np.array([90, 30, 0])))
    assert masses == pytest.approx([1, 2, 38], rel=0.01)
