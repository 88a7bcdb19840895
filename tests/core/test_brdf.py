import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from unshade.core.lights import cap_directions, even_cap

torch = pytest.importorskip("torch")
from unshade.core.brdf import Disney, shade_disney, shade_lambert  # noqa: E402

UP = torch.tensor([[0.0, 0, 1]])
WHITE = torch.ones(1, 3)
DOME = torch.tensor(even_cap(40_000, 90)).float()
fractions = st.floats(0.02, 0.95)


def albedo(reflected):
    return float(reflected.mean()) * 2 * np.pi


@given(st.lists(fractions, min_size=17, max_size=17))
def test_disney_is_reciprocal_and_positive(numbers):
    material = Disney(torch.tensor([numbers[:3]]), *numbers[3:13])
    pair = cap_directions(np.array(numbers[13:15]), np.array(numbers[15:]), 90)
    a, b = torch.tensor(pair).float()[:, None]
    forth, back = shade_disney(material, UP, a, b), shade_disney(material, UP, b, a)
    assert torch.allclose(forth / b[0, 2], back / a[0, 2], rtol=2e-3)
    assert (forth > 0).all()


@given(st.floats(0.05, 1))
def test_a_metals_highlight_has_ggxs_height(roughness):
    peak = shade_disney(Disney(WHITE * 0.6, metallic=1.0, roughness=roughness), UP, UP, UP)
    assert float(peak.mean()) == pytest.approx(0.6 / (4 * np.pi * roughness**4), rel=1e-3)


def test_the_clear_coat_has_its_published_height():
    black = Disney(0 * WHITE, specular=0.0, clearcoat=1.0, clearcoat_gloss=0.0)
    distribution = (0.01 - 1) / (np.pi * np.log(0.01) * 0.01)
    expected = 0.25 * 0.04 * distribution / 4
    assert float(shade_disney(black, UP, UP, UP).mean()) == pytest.approx(expected, rel=1e-3)


@pytest.mark.parametrize("anisotropic", [0.0, 0.6])
def test_a_smooth_white_metal_returns_nearly_all_light(anisotropic):
    metal = Disney(WHITE, metallic=1.0, roughness=0.3, anisotropic=anisotropic)
    assert 0.96 < albedo(shade_disney(metal, UP, UP, DOME)) <= 1.003


def test_matte_paint_returns_its_albedo_and_nothing_from_behind():
    assert albedo(shade_lambert(WHITE * 0.4, UP, DOME)) == pytest.approx(0.4, rel=1e-4)
    assert not shade_disney(Disney(WHITE, sheen=1.0, clearcoat=1.0), UP, UP, -DOME).any()


def test_shared_and_per_point_lights_agree():
    normals, lights = DOME[::5000], DOME[::9000]
    material, views = Disney(normals.abs(), anisotropic=0.5), UP.expand(8, 3)
    each = shade_disney(material, normals, views, lights.expand(8, -1, -1))
    assert torch.allclose(each, shade_disney(material, normals, views, lights), atol=1e-5)
