"""Turns a document into a typed dataclass, checking each value against its field's rule."""

import dataclasses
import functools
import inspect
import math
import types
import typing
from collections.abc import Callable, Mapping
from dataclasses import MISSING, dataclass
from typing import Any, Literal, TypeAlias, TypeVar

from quadsim_ros.errors import InputError, suggest
from quadsim_ros.formats.document import Entry

Vector: TypeAlias = tuple[float, float, float]
Spec = TypeVar("Spec")

AUTO = "auto"  # how None is written where ROS needs a value
_BOOLEANS = dict.fromkeys(("true", "yes", "on", "1"), True)
_BOOLEANS |= dict.fromkeys(("false", "no", "off", "0"), False)


@dataclass(frozen=True)
class Rule:
    """What one field allows, and the description and unit that messages and docs show for it."""

    doc: str
    unit: str = ""
    low: float = -math.inf
    high: float = math.inf
    live: bool = False  # may change in flight
    words: Mapping[str, float] = dataclasses.field(default_factory=dict)  # names for numbers
    reader: Callable[[Entry, str], Any] | None = None  # replaces the reading by type

    @property
    def allowed(self) -> str:
        """The range with its unit, as in "0 to 5 V"; empty if there are no limits."""
        if math.isinf(self.low) and math.isinf(self.high):
            return ""
        limits = (f"{n:d}" if isinstance(n, int) else f"{n:g}" for n in (self.low, self.high))
        return f"{' to '.join(limits)} {self.unit}".strip()


class FieldError(InputError):
    """Raised by a spec's `__post_init__`; the reader adds the file and line of the field."""

    def __init__(self, name: str, problem: str) -> None:
        super().__init__(f"{name}: {problem}")
        self.name, self.problem = name, problem


def shown(value: Any) -> str:
    """Any Python value in a few words, for a message."""
    try:
        return f"{value!r:.60}"
    except ValueError:  # Python refuses to print the longest integers
        return "a huge number"


def field(
    doc: str,
    default: Any = MISSING,
    unit: str = "",
    limits: tuple[float, float] = (-math.inf, math.inf),
    **options: Any,
) -> Any:
    """Declare a dataclass field that a file may set. `options` are further fields of its Rule."""
    metadata = {"rule": Rule(doc, unit, *limits, **options)}
    return dataclasses.field(default=default, metadata=metadata)


@functools.cache
def rules(spec: type) -> dict[str, tuple[Any, Rule]]:
    """The type and rule of each field that a file may set, by name."""
    hints = typing.get_type_hints(spec)
    ruled = (f for f in dataclasses.fields(spec) if "rule" in f.metadata)
    return {f.name: (hints[f.name], f.metadata["rule"]) for f in ruled}


def read(spec: type[Spec], entry: Entry, key: str = "") -> Spec:
    """Make a spec from a mapping, refusing unknown, missing and bad values. `key` is its name."""
    given = entry.mapping(key)
    known = rules(typing.cast(type, spec))
    prefix = f"{key}." if key else ""
    values = {}
    for name, item in given.items():
        if name not in known:
            raise item.error(prefix + name, f"unknown key; {suggest(name, known)}")
        values[name] = convert(*known[name], item, prefix + name)
    for missing in dataclasses.fields(typing.cast(Any, spec)):
        if missing.name not in given and missing.default is MISSING:
            rule = known[missing.name][1]
            unit = f", in {rule.unit}" if rule.unit else ""
            raise entry.error(prefix + missing.name, f"missing ({rule.doc}{unit})")
    made = object.__new__(spec)
    try:
        inspect.unwrap(spec.__init__)(made, **values)  # past `checked`, since they have been
    except FieldError as error:
        raise given.get(error.name, entry).error(prefix + error.name, error.problem) from None
    return made


def convert(kind: Any, rule: Rule, entry: Entry, key: str) -> Any:
    """One entry as a value of the type `kind`, checked against the rule."""
    if rule.reader:
        return rule.reader(entry, key)
    origin, parts = typing.get_origin(kind), typing.get_args(kind)
    if origin in (types.UnionType, typing.Union):
        return _convert_union(parts, rule, entry, key)
    if origin is tuple:
        items = entry.sequence(key)
        if parts[-1] is not ... and len(items) != len(parts):
            raise entry.error(key, f"expected {len(parts)} values, got {len(items)}")
        return tuple(convert(parts[0], rule, item, f"{key}[{n}]") for n, item in enumerate(items))
    if dataclasses.is_dataclass(kind):
        return read(typing.cast(type, kind), entry, key)
    if isinstance(entry.value, list | dict) or entry.value is None:
        raise entry.error(key, f"expected one value, got {entry.shown()}")
    text = str(entry.value).strip()
    if origin is Literal:
        if text.lower() not in parts:
            raise entry.error(key, f"{entry.shown()} is not known; {suggest(text, parts)}")
        return text.lower()
    if kind is bool:
        if text.lower() not in _BOOLEANS:
            raise entry.error(key, f"expected true or false, got {entry.shown()}")
        return _BOOLEANS[text.lower()]
    return text if kind is str else _convert_number(kind, rule, entry, key)


def _convert_union(options: tuple[Any, ...], rule: Rule, entry: Entry, key: str) -> Any:
    blank = entry.value is None or (isinstance(entry.value, str) and entry.value.lower() == AUTO)
    if blank and type(None) in options:
        return None
    is_list = isinstance(entry.value, list)
    fitting = [option for option in options if (typing.get_origin(option) is tuple) == is_list]
    kind = fitting[0] if fitting and fitting[0] is not type(None) else options[0]
    return convert(kind, rule, entry, key)


def _convert_number(kind: type, rule: Rule, entry: Entry, key: str) -> float:
    text = str(entry.value).strip().lower().replace("\N{MINUS SIGN}", "-")
    try:
        number = float(rule.words.get(text, text))
    except ValueError:
        number = math.nan
    if not math.isfinite(number):
        words = "".join(f' or "{word}"' for word in rule.words)
        advice = "; write decimals with a point, and no separators" if "," in text else ""
        raise entry.error(key, f"expected a finite number{words}, got {entry.shown()}{advice}")
    if kind is int and not number.is_integer():
        raise entry.error(key, f"expected a whole number, got {entry.shown()}")
    if not rule.low <= number <= rule.high:
        raise entry.error(key, f"{text[:60]} is out of range; allowed: {rule.allowed}")
    return int(number) if kind is int else number


def to_plain(value: Any) -> Any:
    """A spec as JSON-ready values that `read` takes back."""
    if isinstance(value, Entry):
        return value.plain()
    if dataclasses.is_dataclass(value):
        items = ((f.name, getattr(value, f.name)) for f in dataclasses.fields(value))
        return {name: to_plain(item) for name, item in items if item is not None}
    if isinstance(value, tuple):
        return [to_plain(item) for item in value]
    return value
