from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from unshade.core.errors import UnshadeError
from unshade.core.settings import fill, setting, to_plain


@dataclass(frozen=True)
class Inner:
    mode: Literal["one", "two"] = setting("one", "")


@dataclass(frozen=True)
class Outer:
    count: int = setting(1, "", 0, 100)
    level: float | None = setting(None, "")
    size: tuple[int, int] = setting((4, 3), "", 1)
    file: Path | None = setting(None, "")
    switch: bool = setting(False, "")
    inner: Inner = field(default_factory=Inner)


def test_spellings_on_a_command_line_become_values():
    values = {"count": "7", "size": "64x48", "file": "a b.txt", "inner": {"mode": "TWO"}}
    assert fill(Outer, values) == Outer(7, None, (64, 48), Path("a b.txt"), False, Inner("two"))
    assert fill(Outer, {"size": 5}).size == (5, 5)


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"count": 2.5}, "count must be a whole number"),
        ({"count": True}, "count must be a whole number"),
        ({"count": 101}, "at most 100"),
        ({"level": "nan"}, "level must be a number"),
        ({"switch": "no"}, "true or false"),
        ({"size": "1x2x3"}, "takes 2 numbers"),
        ({"cuont": 1}, "did you mean count"),
        ({"inner": {"mode": "three"}}, "inner.mode is one of one, two"),
        ({"inner": 3}, "must be a table"),
    ],
)
def test_mistakes_are_named(values, message):
    with pytest.raises(UnshadeError, match=message):
        fill(Outer, values)


@given(
    st.sampled_from(["count", "level", "size", "switch", "inner"]),
    st.one_of(st.text(), st.floats(), st.integers(), st.none(), st.lists(st.integers())),
)
def test_any_value_is_refused_or_survives_a_round_trip(name, value):
    try:
        settings = fill(Outer, {name: value})
    except UnshadeError as error:
        assert name in str(error)
    else:
        assert fill(Outer, to_plain(settings)) == settings
