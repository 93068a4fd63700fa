"""Holds a spec that is made in Python, as by `dataclasses.replace`, to the rules of its file.

A quantity may go beyond its file's range, which is there to catch slips, as long as it can exist.
"""

import dataclasses
import functools
import math
import numbers
import types
import typing
from collections.abc import Callable, Iterator
from typing import Any, Literal, TypeAlias, TypeVar

import numpy as np

from quadsim_ros.errors import InputError, suggest
from quadsim_ros.formats.document import wrap
from quadsim_ros.formats.schema import FieldError, Rule, convert, rules, shown

Kind = TypeVar("Kind", bound=type)
# From a value and its name in messages to the value as a file would have given it.
Check: TypeAlias = Callable[[Any, str], Any]
_LARGEST = 1e9


def checked(spec: Kind) -> Kind:
    """Make this dataclass, and every one nested in it, raise InputError for a bad value.

    A class may let values through that no file can give, with a method `allows(name, value)`.
    """
    unchecked = vars(spec)["__init__"]
    if hasattr(unchecked, "__wrapped__"):
        return spec
    defaults = {each.name: each.default for each in dataclasses.fields(spec)}

    @functools.wraps(unchecked)
    def init(self: Any, **values: Any) -> None:
        checks = _checks(spec)
        for name, value in values.items():
            if name not in checks:
                raise InputError(
                    f"{name}: {spec.__name__} has no such field; {suggest(name, checks)}"
                )
            if value is not defaults[name]:
                values[name] = checks[name](value, name)
        try:
            unchecked(self, **values)
        except FieldError as error:
            raise InputError(str(error)) from None

    spec.__init__ = init  # type: ignore[misc]
    for each in dataclasses.fields(spec):
        for part in _specs_in(each.type):
            checked(part)
    return spec


def _specs_in(kind: Any) -> Iterator[type]:
    if isinstance(kind, type) and dataclasses.is_dataclass(kind):
        yield kind
    for part in typing.get_args(kind):
        yield from _specs_in(part)


@functools.cache
def _checks(spec: Any) -> dict[str, Check]:
    def check_of(name: str, kind: Any, rule: Rule) -> Check:
        default, allows = getattr(spec, name, None), getattr(spec, "allows", lambda *_: False)
        # A default may lie outside the range, to say that the value is left out.
        return _check(kind, rule, lambda number: number == default or allows(name, number))

    return {name: check_of(name, *each) for name, each in rules(spec).items()}


def _check(kind: Any, rule: Rule, is_exempt: Callable[[Any], bool]) -> Check:
    origin, parts = typing.get_origin(kind), typing.get_args(kind)
    if origin in (types.UnionType, typing.Union):
        return _either(parts, rule, is_exempt)
    if origin is tuple:
        return _sequence(_check(parts[0], rule, is_exempt), None if ... in parts else len(parts))
    if kind in (float, int):
        return _number(kind, rule, is_exempt)

    def check(value: Any, name: str) -> Any:
        if origin is Literal:
            if isinstance(value, str):
                return convert(kind, rule, wrap(value, ""), name)
            raise _unexpected(name, " or ".join(parts), value)
        if isinstance(value, kind):
            return value
        if kind is bool and isinstance(value, int | np.bool_) and value in (0, 1):
            return bool(value)
        wanted = {bool: "True or False", str: "text"}.get(kind, f"an object of {kind.__name__}")
        raise _unexpected(name, wanted, value)

    return check


def _either(options: tuple[Any, ...], rule: Rule, is_exempt: Callable[[Any], bool]) -> Check:
    kinds = [option for option in options if option is not type(None)]
    by_shape = {typing.get_origin(kind) is tuple: _check(kind, rule, is_exempt) for kind in kinds}

    def check(value: Any, name: str) -> Any:
        if value is None and len(kinds) < len(options):
            return None
        is_sequence = _is_sequence(value)
        return (by_shape.get(is_sequence) or by_shape[not is_sequence])(value, name)

    return check


def _is_sequence(value: Any) -> bool:
    return (
        isinstance(value, list | tuple | range | set | frozenset) or getattr(value, "ndim", 0) > 0
    )


def _sequence(check_item: Check, length: int | None) -> Check:
    def check(value: Any, name: str) -> Any:
        if not (type(value) is tuple or _is_sequence(value)) or length not in (None, len(value)):
            raise _unexpected(name, f"{length} values" if length else "a list", value)
        items, is_unchanged = [], type(value) is tuple
        for index, item in enumerate(value):
            try:
                items.append(check_item(item, name))
            except InputError:  # names are slow to make, so only the wrong item gets one
                items.append(check_item(item, f"{name}[{index}]"))
            is_unchanged = is_unchanged and items[-1] is item
        return value if is_unchanged else tuple(items)  # some code goes by its identity

    return check


def _number(kind: Any, rule: Rule, is_exempt: Callable[[Any], bool]) -> Check:
    low, high, rule = rule.low, rule.high, dataclasses.replace(rule, reader=None)

    def check(value: Any, name: str) -> Any:
        if type(value) is kind and low <= value <= high and abs(value) != math.inf:
            return value
        number = value.item() if getattr(value, "shape", None) == () else value
        if isinstance(number, bool) or not isinstance(number, numbers.Real):
            raise _unexpected(name, "a number", value)
        if is_exempt(number) or (kind is float and _can_exist(number, rule)):
            return kind(number)
        return convert(kind, rule, wrap(number, ""), name)

    return check


def _can_exist(number: Any, rule: Rule) -> bool:
    """Whether it has a sign that the range has. A range that ends at 1 or below is a share's."""
    has_its_sign = number > 0 or rule.low < 0 or number == rule.low
    return bool(has_its_sign and -_LARGEST <= number <= (_LARGEST if rule.high > 1 else rule.high))


def _unexpected(name: str, wanted: str, value: Any) -> InputError:
    return InputError(f"{name}: expected {wanted}, got {shown(value)}")
