"""Turns YAML into a tree of entries, and stops at the first limit that it passes."""

import functools
import itertools
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import yaml

from quadsim_ros.errors import InputError
from quadsim_ros.formats.document import Entry, check_depth, merge, nest
from quadsim_ros.formats.limits import MAX_VALUES
from quadsim_ros.formats.text import read_text

# From the keys that lead to a value, and the value, to the key that it is filed under.
Respell: TypeAlias = Callable[[tuple[str, ...], Entry], str]

_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)  # libyaml is ten times as fast
_LONGEST_KEPT = 200_000  # characters
_NULLS = ("~", "null", "Null", "NULL")
_WHOLE, _DECIMALS = re.compile(r"[+-]?\d+"), re.compile(r"\d+([eE][+-]?\d+)?")
_ADVICE = {
    "\t": "indent with spaces, not tabs",
    "`": "remove the ``` lines around the file",
    "*": "put quotes around a text that starts with *",
}


def read_document(path: Path, respell: Respell | None = None) -> Entry:
    """Read a YAML file as a tree of entries. The tree may be cached, so do not change it."""
    text = read_text(path)
    return (_parse_once if len(text) <= _LONGEST_KEPT else parse)(text, str(path), respell)


@functools.lru_cache(maxsize=64)
def _parse_once(text: str, source: str, respell: Respell | None) -> Entry:
    """Parsing a flight's files takes longer than flying it. Nobody changes a tree in place."""
    return parse(text, source, respell)


def parse(
    text: str, source: str, respell: Respell | None = None, *, numbered: bool = True
) -> Entry:
    """Parse YAML text. Each entry's origin is `source`, with its line if `numbered`."""
    text = text.replace("\N{NO-BREAK SPACE}", " ")  # as copied from a web page
    reader = _Reader(source, numbered, respell)
    try:
        return reader.read(yaml.parse(text, Loader=_LOADER))
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line if error.problem_mark else 0
        start = "".join(text.split("\n", line + 1)[line : line + 1]).lstrip(" ")[:1]
        problem = _ADVICE.get(start, error.problem)
        raise InputError(f"{reader.origin(line)}: not valid YAML: {problem}") from None
    except (yaml.YAMLError, UnicodeError) as error:
        raise InputError(f"{source}: not valid YAML: {str(error).splitlines()[0]}") from None


class _Anchor(NamedTuple):
    entry: Entry
    values: int
    levels: int


class _Reader:
    """Works on the parser's events, so a file beyond a limit is never held or expanded."""

    def __init__(self, source: str, numbered: bool, respell: Respell | None) -> None:
        self._source, self._numbered, self._respell = source, numbered, respell
        self._anchors: dict[str, _Anchor] = {}
        self._values = self._deepest = 0

    def origin(self, line: int) -> str:
        return f"{self._source}:{line + 1}" if self._numbered else self._source

    def read(self, events: Iterator[Any]) -> Entry:
        self._events, root = events, Entry(None, self._source)
        for event in events:
            if isinstance(event, yaml.NodeEvent):
                document = self._node(event, self._source, (), 0)
                if root.value and document.value:
                    problem = 'a second document begins; remove the "---", or split the file'
                    raise InputError(f"{self._place(event)}: {problem}")
                root = root if root.value else document
        return root

    def _place(self, event: Any) -> str:
        return self.origin(event.start_mark.line)

    def _count(self, values: int, depth: int, place: str) -> None:
        check_depth(depth, place)
        self._values, self._deepest = self._values + values, max(self._deepest, depth)
        if self._values > MAX_VALUES:
            raise InputError(f"{place}: more than {MAX_VALUES} values, counting aliases")

    def _node(self, event: Any, place: str, keys: tuple[str, ...], depth: int) -> Entry:
        if isinstance(event, yaml.AliasEvent):
            if (anchor := self._anchors.get(str(event.anchor))) is None:
                raise InputError(f"{place}: *{event.anchor} needs a complete &{event.anchor} above")
            self._count(anchor.values, depth + anchor.levels, place)
            return Entry(anchor.entry.value, place)
        values, deepest, self._deepest = self._values, self._deepest, depth
        self._count(1, depth, place)
        if isinstance(event, yaml.ScalarEvent):
            entry = Entry(_scalar(event), place)
        elif isinstance(event, yaml.SequenceStartEvent):
            entry = Entry(self._sequence(keys, depth), place)
        else:
            entry = self._mapping(place, keys, depth)
        if event.anchor:
            levels = self._deepest - depth
            self._anchors[event.anchor] = _Anchor(entry, self._values - values, levels)
        self._deepest = max(self._deepest, deepest)
        return entry

    def _members(self) -> Iterator[Any]:
        return itertools.takewhile(lambda e: isinstance(e, yaml.NodeEvent), self._events)

    def _sequence(self, keys: tuple[str, ...], depth: int) -> list[Entry]:
        items, events = [], []
        for event in self._members():
            items.append(self._node(event, self._place(event), (*keys, "-"), depth + 1))
            events.append(event)
        # [1,2,3] is three numbers, and so is [0,0, 1.5]. But [1,5, 2] may be two.
        if all(_is_bare(event) and "." not in event.value for event in events):
            pairs = list(itertools.pairwise(events))
            if not all(_touch(*pair) for pair in pairs):
                for pair in pairs:
                    self._refuse_decimal_comma(*pair)
        return items

    def _mapping(self, place: str, keys: tuple[str, ...], depth: int) -> Entry:
        pairs: list[tuple[str, Entry]] = []
        inherited, last = None, None
        for key in self._members():
            where = self._place(key)
            if not isinstance(key, yaml.ScalarEvent):
                raise InputError(f"{where}: a key must be a name")
            self._refuse_decimal_comma(last, key)
            name, last = key.value, next(self._events)
            inner = (*keys, name.lower())
            item = self._node(last, where, inner, depth + 1 + name.count("."))
            if name != "<<":
                pairs.append((self._respell(inner, item) if self._respell else name, item))
            elif inherited:
                raise item.error(name, "given twice; write <<: [*first, *second]")
            else:
                inherited = item.value if isinstance(item.value, list) else [item]
        bases = [Entry(base.mapping("<<"), place) for base in reversed(inherited or [])]
        return merge(*bases, nest(pairs, place))

    def _refuse_decimal_comma(self, first: Any, second: Any) -> None:
        if not (_is_bare(first) and _is_bare(second) and _touch(first, second)):
            return
        if _WHOLE.fullmatch(first.value) and _DECIMALS.fullmatch(second.value):
            raise InputError(
                f'{self._place(first)}: "{first.value[:20]},{second.value[:20]}" may be one number '
                "or two; write decimals with a point, and a space after each comma"
            )


def _scalar(event: Any) -> Any:
    if _is_bare(event) and not event.value:
        return {}  # a heading with nothing under it changes nothing
    return None if _is_bare(event) and event.value in _NULLS else event.value


def _is_bare(event: Any) -> bool:
    return isinstance(event, yaml.ScalarEvent) and not event.style and not event.tag


def _touch(first: Any, second: Any) -> bool:
    """Whether just a comma stands between them."""
    end, start = first.end_mark, second.start_mark
    return bool((end.line, end.column + 1) == (start.line, start.column))
