"""Reads a table of numbers however it was delimited, titled and commented."""

import array
import math
import re
from collections import Counter
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from quadsim_ros.errors import InputError
from quadsim_ros.formats.limits import MAX_CELLS
from quadsim_ros.formats.table_layout import Layout, Line, find_layout, is_number, split

_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
_GROUPS = re.compile(r"[+-]?\d{1,3}([.,' ]\d{3})+([.,]\d+)?")
_ONLY_NUMBERS = re.compile(r"[-+.,;|eE0-9 \t]+")
_LARGEST = 1e30  # so that no change of unit, and no square, overflows
_ADVICE = "write it with a decimal point and no thousands separator"


class _Cell(IntEnum):
    EMPTY = 0
    NAN = 1
    TEXT = 2
    NUMBER = 3  # whose separator, if it has one, tells nothing
    POINT = 4  # 1.5
    COMMA = 5  # 1,5
    GROUPED_POINT = 6  # 1.500
    GROUPED_COMMA = 7  # 1,500


@dataclass(frozen=True, eq=False)
class Table:
    """The cells of a file of numbers. Rows and columns count from 0, without the header."""

    path: Path
    header: tuple[str, ...]  # in lower case; empty if there is none
    _rows: list[Line]  # never empty
    _delimiter: str
    _margin: int  # a spreadsheet keeps the empty columns to the left of a table
    _values: NDArray[np.float64]
    _kinds: NDArray[np.uint8]

    def __len__(self) -> int:
        return len(self._rows)

    @property
    def width(self) -> int:
        """The number of columns."""
        return int(self._values.shape[1])

    @property
    def filled(self) -> NDArray[np.bool_]:
        """Rows x columns: whether a cell holds anything."""
        return np.asarray(self._kinds != _Cell.EMPTY)

    def line(self, row: int) -> int:
        """The line of the file, from 1, that holds a row."""
        return self._rows[row][0]

    def place(self, row: int) -> str:
        """A row as "file:line", to start a message with."""
        return f"{self.path}:{self.line(row)}"

    def error(self, row: int, problem: str) -> InputError:
        """An error to raise about a row, which names its file and line."""
        return InputError(f"{self.place(row)}: {problem}")

    def title(self, column: int) -> str:
        """A column as messages name it: by its heading, or else by its number from 1."""
        name = self.header[column] if self.header else ""
        return f'column "{name}"' if name else f"column {column + 1}"

    def is_blank(self, column: int) -> bool:
        """Whether every cell of the column is empty."""
        return not self._kinds[:, column].any()

    def holds_text(self, column: int) -> bool:
        """Whether any cell of the column is neither empty nor a number."""
        return bool((self._kinds[:, column] == _Cell.TEXT).any())

    def numbers(self, column: int, optional: bool = False) -> NDArray[np.float64]:
        """A column of finite numbers. In an optional one, an empty cell or NaN gives NaN."""
        if self.header and self.header[column] in self._repeated_headings:
            raise InputError(f'{self.path}: has two columns "{self.header[column]}"; keep one')
        self._check_separators(column)
        values, kinds = self._values[:, column].copy(), self._kinds[:, column]
        wrong = ~(np.abs(values) <= _LARGEST) & ((kinds > _Cell.NAN) | (not optional))
        if wrong.any():
            cell = self._cell(row := int(wrong.argmax()), column)
            found = f'"{cell}"' if cell else "nothing"
            advice = f"; {_ADVICE}" if _GROUPS.fullmatch(cell) else ""
            problem = f"expected a number such as 1.5, got {found}{advice}"
            if math.isfinite(values[row]):
                problem = f"allowed: up to {_LARGEST:g}, not {cell}"
            raise self.error(row, f"{self.title(column)}: {problem}")
        return values

    def _cell(self, row: int, column: int) -> str:
        cells = split(self._rows[row][1], self._delimiter)[self._margin :]
        return cells[column][:40] if column < len(cells) else ""

    @cached_property
    def _repeated_headings(self) -> set[str]:
        return {name for name, count in Counter(self.header).items() if name and count > 1}

    @cached_property
    def _all_kinds(self) -> set[_Cell]:
        return {kind for kind in _Cell if (self._kinds == kind).any()}

    def _check_separators(self, column: int) -> None:
        """1,234 and 1.234 are read as decimals only where nothing suggests thousands."""
        kinds, seen = self._kinds[:, column], self._all_kinds
        points, commas = {_Cell.POINT, _Cell.GROUPED_POINT}, {_Cell.COMMA, _Cell.GROUPED_COMMA}
        only_quoted = self._delimiter == "," and _Cell.COMMA not in seen
        for grouped, decimal, in_doubt in (
            (_Cell.GROUPED_COMMA, _Cell.COMMA, seen & points or only_quoted),
            (_Cell.GROUPED_POINT, _Cell.POINT, seen & commas),
        ):
            if in_doubt and (kinds == grouped).any() and not (kinds == decimal).any():
                row = int((kinds == grouped).argmax())
                raise self.error(
                    row,
                    f'{self.title(column)}: "{self._cell(row, column)}" may be a decimal or '
                    "thousands; give every number a decimal point and no thousands separator",
                )


def read_table(path: Path) -> Table:
    """Read a file as a table, and refuse it if it has no rows of numbers."""
    if (table := find_table(path)) is None:
        raise InputError(f"{path}: holds no rows of numbers")
    return table


def find_table(path: Path) -> Table | None:
    """Read a file as a table; None if no line holds two numbers or more."""
    if (layout := find_layout(path)) is None:
        return None
    if len(layout.rows) * layout.width > MAX_CELLS:
        raise InputError(f"{path}: more than {MAX_CELLS} cells")
    rows, values, kinds = _read_cells(path, layout)
    margin = int(kinds.any(axis=0).argmax())
    header, values, kinds = tuple(layout.header[margin:]), values[:, margin:], kinds[:, margin:]
    return Table(path, header, rows, layout.delimiter, margin, values, kinds)


def _read_cells(
    path: Path, layout: Layout
) -> tuple[list[Line], NDArray[np.float64], NDArray[np.uint8]]:
    """Into flat arrays, as a long log's cells would take ten times the memory as objects."""
    delimiter, width = layout.delimiter, layout.width
    rows, values, kinds = [], array.array("d"), bytearray()
    # Without decimal commas no separator is in doubt, and most rows can be read at once.
    sign_of_commas = '"' if delimiter == "," else ","
    is_plain = not any(sign_of_commas in text for _, text in layout.rows)
    for line in layout.rows:
        if is_plain and len(numbers := _plain_numbers(line[1], delimiter)) == width:
            values.extend(numbers)
            kinds.extend(bytes([_Cell.NUMBER]) * width)
        else:
            cells = split(line[1], delimiter)
            if not cells or _repeats(layout.header, cells):
                continue
            if len(cells) > width:
                raise InputError(f"{path}:{line[0]}: {_too_wide(len(cells), layout)}")
            for cell in cells + [""] * (width - len(cells)):
                kinds.append(kind := _kind_of(cell))
                values.append(float(cell.replace(",", ".")) if kind > _Cell.TEXT else math.nan)
        rows.append(line)
    shape = len(rows), width
    return rows, np.frombuffer(values).reshape(shape), np.frombuffer(kinds, np.uint8).reshape(shape)


def _plain_numbers(text: str, delimiter: str) -> list[float]:
    if not _ONLY_NUMBERS.fullmatch(text):
        return []
    try:
        return list(map(float, text.rstrip(delimiter).split(delimiter.strip(" ") or None)))
    except ValueError:
        return []


def _repeats(header: list[str], cells: list[str]) -> bool:
    """Files that were joined repeat their header."""
    return len(cells) == len(header) and all(map(str.__eq__, map(str.lower, cells), header))


def _too_wide(count: int, layout: Layout) -> str:
    others = "the header has" if layout.header else "the other rows have"
    hint = "; write decimals with a point" if layout.delimiter == "," else ""
    return f"{count} values, but {others} {layout.width}{hint}"


def _kind_of(cell: str) -> _Cell:
    if not is_number(cell):
        return _Cell.TEXT if cell else _Cell.EMPTY
    if "," in cell:
        return _Cell.GROUPED_COMMA if _THOUSANDS.fullmatch(cell) else _Cell.COMMA
    if "." in cell:
        return _Cell.GROUPED_POINT if _THOUSANDS.fullmatch(cell) else _Cell.POINT
    return _Cell.NAN if cell[-1] in "nN" else _Cell.NUMBER
