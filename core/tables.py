"""Tables of numbers as people type them and spreadsheets save them."""

import csv
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from .arrays import Array
from .errors import UnshadeError
from .files import read_text

MAX_TABLE_BYTES = 2**22
_NUMBER = re.compile(r"[+-]?([0-9]+(\.[0-9]*|,[0-9]+)?|[.,][0-9]+)([eE][+-]?[0-9]+)?")
_NOT_FINITE = re.compile(r"[+-]?(nan|inf|infinity)", re.IGNORECASE)
# A spreadsheet's #DIV/0! or #N/A is a broken number, not a comment.
_COMMENT = re.compile(r"(^|\s)(#|//|%)(\s|$)|^(#(?![A-Z/0]+[!?]|N/A)|//|%)")
_TWO_HEADINGS = re.compile(r"[^0-9,;]+,[^0-9,;]+")
# A row of spaced numbers that a spreadsheet has quoted, or that MATLAB ends with a semicolon.
_LONE_CELL = re.compile(r'"([^"]+)"[;,]*|([^;"]*[^;",])[;,]+')
_SUMMARY = re.compile(r"(grand )?(total|sum|mean|average):?", re.IGNORECASE)
_TYPOGRAPHY = str.maketrans({"\u2212": "-", "\xa0": " ", "\u202f": " ", "\ufeff": "", "\x1a": ""})


@dataclass(frozen=True)
class Row:
    line: int
    cells: tuple[str, ...]

    @property
    def number_count(self) -> int:
        return sum(map(is_number, self.cells))


@dataclass(frozen=True)
class Table:
    path: Path
    preamble: list[Row]
    """What stands above the numbers: titles, a count, a header."""
    rows: list[Row]

    def fault(self, row: Row, message: str) -> UnshadeError:
        return UnshadeError(f"{self.path}, line {row.line}: {message}")

    def numbers(self, columns: Sequence[int]) -> Array:
        """The (rows, columns) values of some columns, all of which must be finite numbers."""
        return np.array([[self._number(row, column) for column in columns] for row in self.rows])

    def numeric_columns(self) -> list[int]:
        """The columns that mostly hold numbers, so that one mistyped cell is reported."""
        return [
            column
            for column in range(len(self.rows[0].cells))
            if 2 * sum(is_number(row.cells[column]) for row in self.rows) > len(self.rows)
        ]

    def transposed(self) -> "Table":
        columns = zip(*(row.cells for row in self.rows), strict=True)
        return Table(self.path, [], [Row(self.rows[0].line, cells) for cells in columns])

    def _number(self, row: Row, column: int) -> float:
        cell = row.cells[column]
        if not is_number(cell) or not math.isfinite(value := float(cell.replace(",", "."))):
            raise self.fault(row, f"{cell[:40]!r} is not a finite number")
        return value


def is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell) or _NOT_FINITE.fullmatch(cell))


def read_table(path: Path) -> Table:
    """Read rows of equal length, split by spaces, tabs, commas, semicolons or bars.

    Decimal commas, quotes, comments, empty rows and columns, and text above or below are accepted.
    """
    lines = _read_lines(path)
    # Only a header can say that 0,60 is two numbers.
    in_pairs = any(map(_TWO_HEADINGS.fullmatch, lines))
    try:
        rows = [Row(line, _cells(text, in_pairs)) for line, text in enumerate(lines, 1)]
    except csv.Error as error:
        raise UnshadeError(f"{path} is not a table: {error}") from None
    rows = [row for row in rows if any(row.cells) and not _SUMMARY.fullmatch(row.cells[0])]
    # A title or a count may hold a number or two, so the rows richest in numbers are the table.
    least = min(3, max((row.number_count for row in rows), default=0))
    found = [
        index
        for index, row in enumerate(rows)
        if row.number_count >= max(least, 1) and (_is_wide(row) or _text_cells(row) < 2)
    ]
    if not found:
        raise UnshadeError(f"{path} holds no rows of numbers")
    first, last = found[0], found[-1]
    # A mistyped first or last row must be reported, not taken for a title or a footer.
    while first > 0 and _is_damaged(rows[first - 1], rows[found[0]]):
        first -= 1
    while last + 1 < len(rows) and _is_damaged(rows[last + 1], rows[found[-1]]):
        last += 1
    above = {row.cells for row in rows[:first]}
    body = [row for row in rows[first : last + 1] if row.number_count or row.cells not in above]
    return _aligned(Table(path, rows[:first], body))


def read_text_rows(path: Path) -> list[Row]:
    """The rows, of any length, of a table of names and other text. Comment lines are left out."""
    rows = []
    for line, text in enumerate(_read_lines(path), 1):
        if not text.strip() or _COMMENT.match(text):
            continue
        try:
            splits = (_split(text, separator) for separator in "\t;|,")
            cells = next((cells for cells in splits if len(cells) > 1), None)
            if cells is None:  # Only spaces: a file's name, and then the rest.
                cells = _join_name((*_split(" ".join(text.split()), " "), "0"))[:-1]
                cells = (cells[0], " ".join(cells[1:]))
        except csv.Error as error:
            raise UnshadeError(f"{path} is not a table: {error}") from None
        rows.append(Row(line, cells))
    return rows


def _read_lines(path: Path) -> list[str]:
    if path.stat().st_size > MAX_TABLE_BYTES:
        raise UnshadeError(f"{path} is over the limit of {MAX_TABLE_BYTES >> 20} MB for a table")
    return read_text(path).translate(_TYPOGRAPHY).splitlines()


def _is_wide(row: Row) -> bool:
    return row.number_count >= 3


def _text_cells(row: Row) -> int:
    return sum(map(bool, row.cells)) - row.number_count


def _is_damaged(row: Row, sound: Row) -> bool:
    decimals = sum(is_number(cell) and not cell.isdecimal() for cell in row.cells)
    return _is_wide(sound) and (decimals > 0 or row.number_count > 1) and _text_cells(row) <= 2


def _cells(text: str, in_pairs: bool) -> tuple[str, ...]:
    text = text.strip(" ")
    if comment := _COMMENT.search(text):
        # numpy writes its header as a comment.
        text = text[: comment.start()] or re.sub(r"\S*[0-9]\S*", "", text[comment.end() :])
    if lone := _LONE_CELL.fullmatch(text):
        text = lone[1] or lone[2]
    for separator in ";|":
        if separator in text:
            return _split(text, separator)
    splits = [_split(text, "\t")] if "\t" in text else []
    splits += [_join_name(_split(" ".join(text.strip("[]() ").split()), " "))]
    by_comma = _split(text.strip("[](), ") if text[:1] in "[(" else text, ",")
    counts = [sum(map(is_number, cells)) for cells in splits]
    best = splits[counts.index(max(counts))]
    commas = sum(map(is_number, by_comma))
    if in_pairs and len(by_comma) == 2 and max(counts) < 2 and "\t" not in text:
        return by_comma
    is_heading = not max(counts) and len(by_comma) > 2 and "\t" not in text
    return by_comma if is_heading or commas > max(*counts, 2) or _is_named(by_comma) else best


def _is_named(cells: tuple[str, ...]) -> bool:
    """Whether commas split a row into text and numbers with decimal points."""
    return len(cells) > 1 and any("." in cell and is_number(cell) for cell in cells)


def _split(text: str, separator: str) -> tuple[str, ...]:
    cells = next(csv.reader([text], delimiter=separator, skipinitialspace=True), [])
    return tuple(cell.strip().strip("'") for cell in cells)


def _join_name(cells: tuple[str, ...]) -> tuple[str, ...]:
    """Put together a leading file name that its own spaces have split."""
    for index, cell in enumerate(cells):
        if re.search(r"\.[A-Za-z][A-Za-z0-9]{1,3}$", cell) and not is_number(cell):
            if any(map(is_number, cells[index + 1 :])):
                return (" ".join(cells[: index + 1]), *cells[index + 1 :])
            break
    return cells


def _aligned(table: Table) -> Table:
    """The table with every row as long as the usual one, and without empty columns."""
    lengths = [max(i for i, cell in enumerate(row.cells, 1) if cell) for row in table.rows]
    counts = [row.number_count for row in table.rows]
    usual = int(np.bincount(counts).argmax())
    for row, length, count in zip(table.rows, lengths, counts, strict=True):
        if count != usual and length != lengths[counts.index(usual)]:
            raise table.fault(row, f"expected {usual} numbers like the other rows, found {count}")
    width = max(lengths)
    used = [i for i in range(width) if any(any(row.cells[i : i + 1]) for row in table.rows)]

    def fitted(row: Row) -> Row:
        return Row(row.line, tuple("".join(row.cells[i : i + 1]) for i in used))

    # A header that lacks the empty columns is already aligned.
    preamble = [fitted(row) if len(row.cells) >= width else row for row in table.preamble]
    return Table(table.path, preamble, list(map(fitted, table.rows)))
