import struct
import sys

import numpy as np
import pytest

from unshade import UnshadeError
from unshade.core.images import read_photo

BYTE, SHORT, LONG, RATIONAL = 1, 3, 4, 10


def write_dng(path, mosaic):
    """The least that makes a DNG: one uncompressed RGGB mosaic whose primaries are sRGB's."""
    height, width = mosaic.shape
    pixels = mosaic.astype("<u2").tobytes()
    from_xyz = [32406, -15372, -4986, -9689, 18758, 415, 557, -2040, 10570]
    matrix = b"".join(struct.pack("<ii", value, 10000) for value in from_xyz)
    tags = [
        (254, LONG, 1, 0),
        (256, LONG, 1, width),
        (257, LONG, 1, height),
        (258, SHORT, 1, 16),
        (259, SHORT, 1, 1),
        (262, SHORT, 1, 32803),
        (273, LONG, 1, 8),
        (277, SHORT, 1, 1),
        (278, LONG, 1, height),
        (279, LONG, 1, len(pixels)),
        (33421, SHORT, 2, 0x00020002),
        (33422, BYTE, 4, 0x02010100),
        (50706, BYTE, 4, 0x0401),
        (50717, LONG, 1, 4095),
        (50721, RATIONAL, 9, 8 + len(pixels)),
    ]
    header = struct.pack("<2sHI", b"II", 42, 8 + len(pixels) + len(matrix))
    directory = struct.pack("<H", len(tags)) + b"".join(struct.pack("<HHII", *tag) for tag in tags)
    path.write_bytes(header + pixels + matrix + directory + bytes(4))


def test_raw_photos_stay_linear_and_on_one_scale(tmp_path):
    pytest.importorskip("rawpy")
    for level in (400, 1600, 3600):
        write_dng(tmp_path / "a.DNG", np.full((48, 64), level))
        photo = read_photo(tmp_path / "a.DNG")
        assert photo.codes.shape == (48, 64, 3)
        np.testing.assert_allclose(photo.linear()[24, 32], level / 4095, rtol=0.01)


def test_a_damaged_raw_file_is_named(tmp_path):
    pytest.importorskip("rawpy")
    (tmp_path / "a.nef").write_bytes(b"no photo" * 100)
    with pytest.raises(UnshadeError, match=r"a\.nef is not a readable RAW"):
        read_photo(tmp_path / "a.nef")


def test_without_the_extra_the_message_names_it(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "rawpy", None)
    (tmp_path / "a.cr2").touch()
    with pytest.raises(UnshadeError, match=r"unshade\[raw\]"):
        read_photo(tmp_path / "a.cr2")
