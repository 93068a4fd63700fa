"""Keeps a spreadsheet from taking the text of a CSV cell for a formula, by an apostrophe."""

import re

# Apostrophes that are there already count too, so that the added one can be told from them.
_FORMULA = re.compile(r"'*(\s*[=+\-@]|[\t\r])")
_NUMBER = re.compile(r"[+-]((\d+\.?\d*|\.\d+)(e[+-]?\d+)?|inf|infinity)", re.ASCII | re.IGNORECASE)


def escape_text(text: str) -> str:
    """For a cell that is known to be text."""
    return f"'{text}" if _FORMULA.match(text) else text


def escape_cell(cell: str) -> str:
    """For a cell that may be text or a written number, which is left as it is."""
    return cell if _NUMBER.fullmatch(cell) else escape_text(cell)


def unescape(cell: str) -> str:
    """The inverse of both."""
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell, 1) else cell
