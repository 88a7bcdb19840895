"""Where the sun stands. The world's frame has x east, y north and z up."""

from collections.abc import Sequence
from datetime import UTC, datetime

import ephem
import numpy as np

from .arrays import Array


def sun_directions(times: Sequence[datetime], location: Sequence[float]) -> Array:
    """(N, 3) unit vectors to the sun as it is seen, refracted, from a latitude and longitude."""
    observer, angles = ephem.Observer(), []
    observer.lat, observer.lon = np.radians(location).tolist()
    for time in times:
        if time.utcoffset() is None:
            raise ValueError(f"{time} has no time zone")
        observer.date = time.astimezone(UTC).replace(tzinfo=None)
        sun = ephem.Sun(observer)
        angles.append((sun.az, sun.alt))
    return from_compass(*np.degrees(angles).T)


def from_compass(azimuth_deg: Array | float, elevation_deg: Array | float) -> Array:
    """Unit vectors from bearings, clockwise from north, and angles above the horizon."""
    azimuth, elevation = np.broadcast_arrays(np.radians(azimuth_deg), np.radians(elevation_deg))
    level = np.cos(elevation)
    return np.stack([level * np.sin(azimuth), level * np.cos(azimuth), np.sin(elevation)], axis=-1)


def to_compass(directions: Array) -> tuple[Array, Array]:
    """The azimuths and elevations of vectors, in degrees."""
    east, north, up = np.moveaxis(directions, -1, 0)
    azimuth, elevation = np.arctan2(east, north), np.arctan2(up, np.hypot(east, north))
    return np.degrees(azimuth) % 360, np.degrees(elevation)


def air_mass(directions: Array) -> Array:
    """How much air sunlight crosses, with 1 overhead, by the formula of Kasten and Young."""
    elevation = np.maximum(to_compass(directions)[1], 0)
    return 1 / (np.sin(np.radians(elevation)) + 0.50572 * (elevation + 6.07995) ** -1.6364)


def camera_rotation(heading_deg: float, pitch_deg: float) -> Array:
    """World from camera, for an upright camera that looks along a bearing and above the horizon."""
    forward, right = from_compass(heading_deg, pitch_deg), from_compass(heading_deg + 90, 0)
    return np.column_stack([right, np.cross(right, forward), -forward])
