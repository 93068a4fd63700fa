"""Puts an apostrophe before CSV text that a spreadsheet would take for a formula."""

import re

# Apostrophes that are there already count too, so that the added one can be told from them.
_FORMULA = re.compile(r"'*(\s*[=+\-@]|[\t\r])")
_NUMBER = re.compile(r"[+-]((\d+\.?\d*|\.\d+)(e[+-]?\d+)?|inf|infinity)", re.ASCII | re.IGNORECASE)


def escape_text(text: str) -> str:
    """Escape a cell that is known to be text."""
    return f"'{text}" if _FORMULA.match(text) else text


def escape_cell(cell: str) -> str:
    """Escape a cell that may be text or a number. A number is left as it is."""
    return cell if _NUMBER.fullmatch(cell) else escape_text(cell)


def unescape(cell: str) -> str:
    """Undo `escape_text` or `escape_cell`."""
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell, 1) else cell
