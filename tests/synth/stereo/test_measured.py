import numpy as np
import pytest

from unshade import UnshadeError
from unshade.core.merl import CHANNEL_SCALES, SHAPE, read_merl

pytest.importorskip("torch")
from unshade.synth.stereo.materials import ALBEDO, COLUMNS
from unshade.synth.stereo.measured import fit_principled

COLOUR = np.array([0.8, 0.5, 0.2])


def test_a_matte_table_is_fitted_by_matte_paint():
    row = fit_principled(np.broadcast_to(np.float32(COLOUR / np.pi), (*SHAPE, 3)).copy())
    assert np.allclose(row[ALBEDO], COLOUR, atol=0.01)
    assert row[COLUMNS["metallic"]] < 0.01


def test_a_ggx_table_is_fitted_by_that_metal():
    half, difference = ((np.arange(90) + 0.5) / 90) ** [[2], [1]] * np.pi / 2
    alpha = 0.3**2
    facets = alpha**2 / (np.pi * (np.cos(half) ** 2 * (alpha**2 - 1) + 1) ** 2)
    lobe = np.outer(facets, 1 / (4 * np.cos(difference) ** 2))
    table = np.broadcast_to(lobe[..., None, None] * COLOUR, (*SHAPE, 3))
    row = fit_principled(table.astype(np.float32))
    assert np.allclose(row[ALBEDO], COLOUR, atol=0.04)
    assert row[[COLUMNS["metallic"], COLUMNS["roughness"]]] == pytest.approx([1, 0.3], abs=0.03)


def test_unmeasured_cells_read_as_zero_and_a_short_file_is_refused(tmp_path):
    stored = np.ones((3, *SHAPE))
    stored[:, 5, 6, 7] = -1
    content = np.array(SHAPE, "<i4").tobytes() + stored.tobytes()
    (tmp_path / "a.binary").write_bytes(content)
    table = read_merl(tmp_path / "a.binary")
    assert np.allclose(table[5, 6, 6:8], [CHANNEL_SCALES, [0, 0, 0]])
    (tmp_path / "a.binary").write_bytes(content[:-8])
    with pytest.raises(UnshadeError, match="not a whole MERL table"):
        read_merl(tmp_path / "a.binary")
