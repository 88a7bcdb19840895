import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageCms, PngImagePlugin

from unshade.core import images
from unshade.core.colour import decode, linear_to_srgb, srgb_to_linear
from unshade.core.errors import UnshadeError
from unshade.core.exr import layer_channels, write_exr
from unshade.core.images import read_mask, read_photo, read_photos, write_image
from unshade.core.preview import preview

NOISE = np.random.default_rng(0).integers(0, 256, (40, 56, 3), np.uint8)


@given(st.floats(0, 4))
def test_the_srgb_curve_inverts(value):
    assert srgb_to_linear(linear_to_srgb(np.array(value))) == pytest.approx(value, abs=1e-7)


def test_mid_grey_decodes_to_the_standards_value():
    assert decode(np.uint8([128]), "srgb") == pytest.approx(0.21586, abs=1e-5)


@pytest.mark.parametrize("name", ["a.png", "é a.tif"])
def test_sixteen_bits_stay_distinct_and_linear_and_only_the_preview_is_brightened(tmp_path, name):
    codes = np.full((4, 6, 3), 1000, np.uint16)
    codes[0, 1] = 1001
    write_image(tmp_path / name, codes)
    values = read_photo(tmp_path / name).linear()
    assert np.array_equal(np.rint(values * 65535), codes)
    assert preview("images", values, np.ones((4, 6), bool)).min() > 250


def test_exif_orientation_turns_the_picture(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(NOISE).save(tmp_path / "turned.jpg", exif=exif)
    Image.fromarray(NOISE).save(tmp_path / "plain.jpg")
    turned, plain = (read_photo(tmp_path / name).codes for name in ("turned.jpg", "plain.jpg"))
    assert np.array_equal(turned, np.rot90(plain, -1))


@pytest.mark.parametrize("name", ["a.png", "a.tif", "a.tga"])
def test_alpha_is_a_mask_and_leaves_the_colour_alone(tmp_path, name):
    codes = np.tile(np.uint8([200, 100, 50, 160]), (4, 6, 1))
    codes[0, :, 3] = 0
    Image.fromarray(codes).save(tmp_path / name)
    photo = read_photo(tmp_path / name)
    assert photo.codes[2, 2].tolist() == [200, 100, 50]
    assert np.array_equal(photo.alpha, codes[..., 3] > 0)
    assert np.array_equal(read_mask(tmp_path / name, (4, 6)), photo.alpha)


@pytest.mark.parametrize(
    ("mode", "name"),
    [("L", "a.png"), ("LA", "a.png"), ("P", "a.png"), ("CMYK", "a.tif"), ("CMYK", "a.jpg")],
)
def test_other_colour_modes_read_as_rgb(tmp_path, mode, name):
    picture = Image.new("RGB", (6, 4), (204, 102, 51)).convert(mode)
    picture.save(tmp_path / name)
    photo = read_photo(tmp_path / name)
    assert np.allclose(photo.codes, np.asarray(picture.convert("RGB")), atol=2)
    assert photo.alpha is None


def test_the_response_is_the_users_then_the_tags_then_the_depths(tmp_path):
    def saved(name, **options):
        Image.fromarray(NOISE).save(tmp_path / name, **options)
        return read_photo(tmp_path / name)

    gamma = PngImagePlugin.PngInfo()
    gamma.add(b"gAMA", (100_000).to_bytes(4))
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    assert (saved("a.png").tag, saved("a.png").response()) == (None, "srgb")
    assert saved("a.jpg").tag is None
    assert saved("b.png", pnginfo=gamma).response() == "linear"
    assert saved("b.png", pnginfo=gamma).response("srgb") == "srgb"
    assert saved("c.tif", icc_profile=profile).tag == "srgb"
    write_image(tmp_path / "d.png", NOISE.astype(np.uint16), "srgb")
    assert read_photo(tmp_path / "d.png").response() == "srgb"


@pytest.mark.parametrize("name", ["a.jpg", "a.png", "a.tif"])
def test_a_truncated_file_is_refused(tmp_path, name):
    path = tmp_path / name
    Image.fromarray(NOISE).save(path)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    with pytest.raises(UnshadeError, match="not a readable image"):
        read_photo(path)


def test_other_faults_are_named(tmp_path, monkeypatch):
    write_image(tmp_path / "a.png", NOISE)
    write_image(tmp_path / "b.png", 0 * NOISE[1:])
    write_exr(tmp_path / "c.exr", layer_channels(np.full((4, 6, 3), np.nan, np.float32)))
    with pytest.raises(UnshadeError, match=r"b.png is 56x39.*a.png is 56x40"):
        read_photos([tmp_path / "a.png", tmp_path / "b.png"])
    with pytest.raises(UnshadeError, match="is empty"):
        read_mask(tmp_path / "b.png", (39, 56))
    with pytest.raises(UnshadeError, match="not finite"):
        read_photo(tmp_path / "c.exr")
    monkeypatch.setattr(images, "MAX_PIXELS", 100)
    with pytest.raises(UnshadeError, match="over the limit"):
        read_photo(tmp_path / "a.png")
