import numpy as np
import pytest

from unshade.core.colour import srgb_to_linear
from unshade.core.stack import Stack

RNG = np.random.default_rng(0)
CODES = RNG.integers(0, 256, (4, 9, 7, 3), np.uint8)
AMBIENT = RNG.uniform(0, 0.1, (9, 7, 3)).astype(np.float32)
KNOTS = RNG.uniform(0.5, 2, (4, 3, 7, 3)).astype(np.float32)
GAIN = np.apply_along_axis(lambda k: np.interp(np.arange(9), [0, 4, 8], k), 1, KNOTS)
WHOLE = np.maximum(srgb_to_linear(CODES / 255) - AMBIENT, 0) * GAIN
INDICES = [
    ...,
    2,
    np.s_[:, 3:8],
    np.s_[:, [1, 8], [0, 6]],
    np.s_[..., 1],
    (1, AMBIENT[..., 0] > 0.05),
]


@pytest.mark.parametrize("index", INDICES)
def test_any_part_is_decoded_and_corrected_like_the_whole(index):
    part = Stack(CODES, "srgb", AMBIENT, KNOTS)[index]
    assert part.dtype == np.float32
    np.testing.assert_allclose(part, WHOLE[index], atol=1e-5)


def test_taken_photos_keep_their_own_gains():
    taken = Stack(CODES, "srgb", AMBIENT, KNOTS).take(np.array([3, 1]))
    assert taken.codes.dtype == np.uint8
    np.testing.assert_allclose(np.asarray(taken), WHOLE[[3, 1]], atol=1e-5)
