"""Finds the delimiter, the header and the rows of a table among its titles and comments."""

import csv
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from quadsim_ros.errors import InputError
from quadsim_ros.formats.limits import MAX_LINE_LENGTH, MAX_LINES, MAX_TABLE_BYTES
from quadsim_ros.formats.text import read_text

Line = tuple[int, str]  # its number, from 1, and its text

_DELIMITERS = ("\t", ";", ",", "|", " ")  # the earlier wins a tie
# A row that starts with a spreadsheet's error, such as #REF!, is damaged data and no comment.
_COMMENT = re.compile(r'\s*(?!"?#([A-Z/0]+[!?]|N/A))"?(#|%|//|```)+')
_REMARK = re.compile(r"\s(#|//)\s.*")
_NUMBER = re.compile(r"[+-]?((\d+(,\d+|\.\d*)?|\.\d+)(e[+-]?\d+)?|nan|inf|infinity)", re.I | re.A)
_WORD = re.compile(r'"[^"]*"|\S+(?: [(\[][^)\]]{0,40}[)\]])?')  # "x (m)" is one heading
_UNIT = re.compile(
    r"[(\[].*[)\]]|[mck]?m|ft|[mμun]?s|deg|rad|m/s|°|-+"
    r"|rpm|rad/s|hz|(k?g|oz|lb)f?(/w)?|m?n([ ·⋅*.]?m)?|m?[vaw]|%"
)
_OPEN_CELL = re.compile(r'(^|[,;\t] ?)"[^"]*$')
_SUMMARY = re.compile(r"((grand |sub)?totals?|sum|average|mean):?", re.I)
_INVISIBLE = dict.fromkeys([0xFEFF, 0x200B]) | {0x2212: "-"}
_SAMPLED_LINES = 200
_OPENING_LINES = 2000  # among which the rows must begin
_LINES_IN_A_CELL = 10
_LONGEST_HEADING = 200


@dataclass(frozen=True)
class Layout:
    """How a file's lines make up a table, before any cell is read as a number."""

    delimiter: str
    header: list[str]  # in lower case; empty if there is none
    rows: list[Line]  # some may hold nothing but delimiters, or the header again
    width: int


def is_number(cell: str) -> bool:
    """Whether a cell is a number, with a decimal point or comma. NaN and infinity count."""
    return _NUMBER.fullmatch(cell) is not None


def split(line: str, delimiter: str) -> list[str]:
    """A line's cells, without quotes, outer spaces, or empty cells at the end."""
    if delimiter == " ":
        cells = _WORD.findall(line)
    elif '"' in line:
        cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
    else:
        cells = line.split(delimiter)
    cells = [cell.strip().strip("\"'").strip() for cell in cells]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def find_layout(path: Path) -> Layout | None:
    """Work out a file's layout; None if no line holds two numbers or more."""
    lines = list(_lines(path))
    content = [_without_remark(line) for line in lines if not _COMMENT.match(line[1])]
    sample = [text for _, text in content[:: len(content) // _SAMPLED_LINES + 1]]
    delimiter = max(_DELIMITERS, key=lambda d: _score(sample, d))
    opening = [split(text, delimiter) for _, text in content[:_OPENING_LINES]]
    first = _first_data_row(opening)
    if first is None:
        return None
    widths = [len(cells) for cells in opening[first:] if cells]
    above = [text for number, text in lines if number < content[first][0]]
    header = _header(above[-_OPENING_LINES:], delimiter, widths)
    rows = content[first:]
    while len(rows) > 1 and _is_footer(split(rows[-1][1], delimiter)):
        rows.pop()
    return Layout(delimiter, header, rows, len(header) or Counter(widths).most_common(1)[0][0])


def _lines(path: Path) -> Iterator[Line]:
    """The file's lines that are not empty. A quoted cell may run over several."""
    text = read_text(path, MAX_TABLE_BYTES).rstrip("\x1a\n")
    if text.count("\n") >= MAX_LINES:
        raise InputError(f"{path}: more than {MAX_LINES} lines")
    lines = text.split("\n")
    del text
    for index, line in enumerate(lines):
        if '"' in line and line.count('"') % 2 and _OPEN_CELL.search(line):
            following = lines[index + 1 : index + _LINES_IN_A_CELL]
            taken = next((n for n, other in enumerate(following, 1) if '"' in other), 0)
            if taken and following[taken - 1].count('"') % 2 and not _COMMENT.match(line):
                line = " ".join([line, *following[:taken]])
                lines[index + 1 : index + 1 + taken] = [""] * taken
        if not line.isascii():
            line = unicodedata.normalize("NFKC", line).translate(_INVISIBLE)
        if len(line) > MAX_LINE_LENGTH:
            raise InputError(f"{path}:{index + 1}: longer than {MAX_LINE_LENGTH} characters")
        if line:
            yield index + 1, line


def _without_remark(line: Line) -> Line:
    number, text = line
    return (number, _REMARK.sub("", text)) if "#" in text or "//" in text else line


def _count(cells: list[str]) -> int:
    return sum(map(is_number, cells))


def _score(lines: list[str], delimiter: str) -> int:
    """A lone number, as in a title, must not tip the choice: spaces would swallow empty cells."""
    counts = (_count(split(line, delimiter)) for line in lines)
    return sum(count for count in counts if count > 1)


def _first_data_row(rows: list[list[str]]) -> int | None:
    """A damaged first row counts as data, so that it is refused and not dropped as a title."""
    counts = list(map(_count, rows))
    usual = Counter(count for count in counts if count >= 2).most_common(1)
    if not usual:
        return None
    width = len(rows[counts.index(usual[0][0])])
    return next(
        index
        for index, (count, cells) in enumerate(zip(counts, rows, strict=True))
        if 2 * count > usual[0][0] or (len(cells) == width and is_number(cells[0]))
    )


def _is_footer(cells: list[str]) -> bool:
    """A spreadsheet's row of totals would be read as one more point."""
    return not cells or bool(_SUMMARY.fullmatch(next(filter(None, cells))))


def _header(above: list[str], delimiter: str, widths: list[int]) -> list[str]:
    """The nearest line of names above the data, with the units from a line below it."""
    plain = [line for line in reversed(above) if not _COMMENT.match(line)]
    comments = [line[found.end() :] for line in reversed(above) if (found := _COMMENT.match(line))]
    # A comment is the header only where no plain line is, and only if it has the right width.
    candidates = [(line, delimiter, delimiter == " ") for line in plain]
    candidates += [(line, other, True) for line in comments for other in (delimiter, ",", " ")]
    units: list[str] = []
    widest = max(widths)
    for line, separator, may_be_prose in candidates:
        cells = _headings(line, separator)
        if len(cells) < widths[0] or _count(cells) or (may_be_prose and len(cells) > widest):
            continue
        if not all(_UNIT.fullmatch(cell) for cell in cells if cell):
            pairs = zip(cells, units + [""] * len(cells), strict=False)
            return [f"{name} ({unit.strip('()[]')})" if unit else name for name, unit in pairs]
        units = [cell.strip("-") for cell in cells]
    # Too short, but names all the same: the rows are then refused for their extra cells.
    short = (_headings(line, delimiter) for line in plain if delimiter != " ")
    return next((cells for cells in short if len(cells) > 2 and not _count(cells)), [])


def _headings(line: str, delimiter: str) -> list[str]:
    return [cell.lower()[:_LONGEST_HEADING] for cell in split(line, delimiter)]
