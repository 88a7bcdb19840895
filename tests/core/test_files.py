from pathlib import Path

import pytest

from unshade.core.errors import UnshadeError
from unshade.core.files import atomic, natural_order, staged_folder


def test_a_failed_write_leaves_the_old_file_and_no_scraps(tmp_path):
    (tmp_path / "a.txt").write_text("old")
    with pytest.raises(OSError), atomic(tmp_path / "a.txt") as scratch:
        scratch.write_text("half")
        raise OSError
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"a.txt": "old"}


def test_one_clash_keeps_all_staged_files_out(tmp_path):
    (tmp_path / "b").write_text("mine")
    with pytest.raises(UnshadeError, match="--overwrite"), staged_folder(tmp_path, False) as folder:
        for name in "abc":
            (folder / name).write_text("new")
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"b": "mine"}


def test_numbers_sort_by_value_and_letters_ignore_case():
    names = ["2.png", "10.png", "a1.png", "A02.png", "a10.png"]
    assert [path.name for path in sorted(map(Path, names[::-1]), key=natural_order)] == names
