"""One HTML file that needs no network: text, tables and plotly figures.

Every string given to a page is shown as it is, also inside a figure. The one exception is a
figure's `hovertemplate`, which is markup and must hold nothing that came from a file.
"""

import base64
import hashlib
import html
import importlib.util
import json
import math
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from importlib import resources
from pathlib import Path
from typing import Any, Literal, TypeAlias

import numpy as np

from quadsim_ros.errors import InputError, install_hint
from quadsim_ros.formats.new_file import write_file

Tone: TypeAlias = Literal["plain", "good", "warning", "bad"]

# Told apart with the common kinds of colour blindness, as far as eight colours can be.
COLOURS = ("#0072b2", "#e07b00", "#009e73", "#cc5fa0", "#6a4fc9", "#3fb0e0", "#8c5a2b", "#8a9a00")

# A script runs only if its hash is listed. plotly's WebGL traces generate code, hence the eval.
_POLICY = (
    "default-src 'none'; script-src {hashes} 'unsafe-eval'; style-src 'unsafe-inline'; "
    "img-src data: blob:; base-uri 'none'; form-action 'none'"
)
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\ud800-\udfff]")


@dataclass(frozen=True)
class Cell:
    """A table's cell or a card's value, in a colour that judges it or keys it to a curve."""

    text: str
    tone: Tone = "plain"
    colour: str = ""


def require_plotly() -> None:
    """Raise InputError if plotly is missing. A command calls it before its long work."""
    if importlib.util.find_spec("plotly") is None:
        raise InputError(install_hint("plotly", "bags"))


def titled_axes(x: str, y: str) -> dict[str, Any]:
    """The start of a figure's layout: the titles of its two axes."""
    return {"xaxis": {"title": {"text": x}}, "yaxis": {"title": {"text": y}}}


class Page:
    """A page that is built from top to bottom."""

    def __init__(self, title: str, subtitle: str = "") -> None:
        self._title, self._subtitle = title, subtitle
        self._sections: list[str] = []
        self._blocks: list[str] = []

    def section(self, title: str) -> None:
        """Add a heading, with a link to it at the top of the page."""
        self._blocks.append(f'<h2 id="section-{len(self._sections)}">{_text(title)}</h2>')
        self._sections.append(title)

    def text(self, text: str) -> None:
        """Add a paragraph."""
        self._blocks.append(f"<p>{_text(text)}</p>")

    def notice(self, text: str, tone: Tone = "warning") -> None:
        """Add a paragraph that stands out, in the colour of its tone."""
        self._blocks.append(f'<p class="notice {tone}">{_text(text)}</p>')

    def cards(self, cards: Iterable[tuple[str, str | Cell, str]]) -> None:
        """Add a row of key figures: each a label, a value and a remark."""
        items = "".join(
            f"<div><dt>{_text(label)}</dt>{_cell('dd', value)}"
            f'<dd class="remark">{_text(remark)}</dd></div>'
            for label, value, remark in cards
        )
        self._blocks.append(f'<dl class="cards">{items}</dl>')

    def table(
        self,
        header: Sequence[str | Cell],
        rows: Iterable[Sequence[str | Cell]],
        *,
        folded_under: str = "",
    ) -> None:
        """Add a table. With `folded_under`, only that label shows until it is clicked."""
        head = "".join(_cell("th", cell) for cell in header)
        body = "".join(f"<tr>{''.join(_cell('td', cell) for cell in row)}</tr>" for row in rows)
        table = (
            f'<div class="table"><table><thead><tr>{head}</tr></thead>'
            f"<tbody>{body}</tbody></table></div>"
        )
        if folded_under:
            table = f"<details><summary>{_text(folded_under)}</summary>{table}</details>"
        self._blocks.append(table)

    def figure(
        self,
        figure: Mapping[str, Any],
        title: str = "",
        caption: str = "",
        *,
        height: int = 360,
        half: bool = False,
        linked: bool = False,
    ) -> None:
        """Add a plotly figure, as a dict with its `data` and `layout`, which may hold arrays.

        Two `half` figures stand side by side. All `linked` ones zoom along x together.
        """
        layout = figure.get("layout", {})
        content = {"data": _plain(figure["data"]), "layout": _plain(layout), "linked": linked}
        data = json.dumps(content, separators=(",", ":")).replace("<", "\\u003c")
        self._blocks.append(
            f'<figure class="{"half" if half else "whole"}">'
            f"<figcaption><b>{_text(title)}</b> {_text(caption)}</figcaption>"
            f'<div class="plot" style="height:{height:d}px"></div>'
            f'<script type="application/json">{data}</script></figure>'
        )

    def html(self) -> str:
        """The whole file, with its styles, its scripts and plotly inside it."""
        require_plotly()
        from plotly.offline import get_plotlyjs

        scripts = [get_plotlyjs(), f"const COLOURS = {json.dumps(COLOURS)};\n{_asset('page.js')}"]
        policy = _POLICY.format(hashes=" ".join(map(_hash, scripts)))
        links = "".join(
            f'<a href="#section-{number}">{_text(title)}</a>'
            for number, title in enumerate(self._sections)
        )
        lines = [
            '<!doctype html><html lang="en"><head><meta charset="utf-8">',
            f'<meta http-equiv="Content-Security-Policy" content="{policy}">',
            '<meta name="viewport" content="width=device-width, initial-scale=1">',
            f'<link rel="icon" href="data:,"><title>{_text(self._title)}</title>',
            f"<style>{_asset('page.css')}</style></head><body>",
            f"<header><h1>{_text(self._title)}</h1><p>{_text(self._subtitle)}</p></header>",
            f"<nav>{links}</nav>" if len(self._sections) > 1 else "",
            "<main>",
            *self._blocks,
            "</main>",
            *(f"<script>{script}</script>" for script in scripts),
            "</body></html>\n",
        ]
        return "\n".join(lines)

    def save(self, path: Path, replace: bool = False) -> None:
        """Write the page to a file, which must be new unless it may `replace` one."""
        write_file(path, self.html(), replace=replace)


def _text(text: str, quote: bool = True) -> str:
    return html.escape(_UNPRINTABLE.sub("\ufffd", text), quote)


def _cell(tag: str, content: str | Cell) -> str:
    cell = content if isinstance(content, Cell) else Cell(content)
    key = f'<i style="background:{_text(cell.colour)}"></i>' if cell.colour else ""
    return f'<{tag} class="{cell.tone}">{key}{_text(cell.text)}</{tag}>'


def _plain(value: Any) -> Any:
    """Ready for JSON, with text made safe from plotly's own markup and arrays packed."""
    if isinstance(value, str):
        return _text(value, quote=False).replace("\n", "<br>")
    if isinstance(value, Mapping):
        return {k: v if k == "hovertemplate" else _plain(v) for k, v in value.items()}
    if isinstance(value, np.ndarray) and value.dtype.kind == "f" and value.ndim == 1 and value.size:
        kind = "f4" if value.itemsize <= 4 else "f8"
        return {"dtype": kind, "bdata": base64.b64encode(value.astype(f"<{kind}").data).decode()}
    if isinstance(value, np.ndarray | np.generic):
        return _plain(value.tolist())
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def _asset(name: str) -> str:
    return resources.files("quadsim_ros.analysis").joinpath(name).read_text(encoding="utf-8")


def _hash(script: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()}'"
