"""Tells our parameters from those of other nodes, among names that are given to every node."""

from collections.abc import Collection, Iterator
from dataclasses import is_dataclass

from quadsim_ros.errors import InputError
from quadsim_ros.formats.document import Entry
from quadsim_ros.formats.schema import convert, rules


def is_typo(written: str, name: str) -> bool:
    """Whether one letter, and not the first, is wrong, missing, added or swapped with the next."""
    pairs = enumerate(zip(written, name, strict=False))
    same = next((place for place, (a, b) in pairs if a != b), min(len(written), len(name)))
    a, b = written[same:], name[same:]
    swapped = a[:2] == b[1::-1] and a[2:] == b[2:]
    return same > 0 and a != b and (a[1:] == b[1:] or a[1:] == b or a == b[1:] or swapped)


def suits(spec: type, name: str, value: Entry) -> bool:
    """Whether the parameter of that name could have that value."""
    try:
        convert(*rules(spec)[name], value, name)
    except InputError:
        return False
    return True


def mistyped(spec: type, written: str, value: Entry, among: Collection[str]) -> str | None:
    """The parameter that was surely meant: it is one typo away, and the value suits it."""
    names = (name for name in rules(spec) if name in among and is_typo(written, name))
    return next((name for name in names if suits(spec, name, value)), None)


def own_part(spec: type, given: dict[str, Entry], among: Collection[str]) -> dict[str, Entry]:
    """The given parameters that the spec has, down into its groups. A typo of one is refused.

    A key that a group lacks, such as `gains.kp`, is taken to be another node's.
    """
    own = {}
    for name, item in given.items():
        if name in among and name in rules(spec):
            (kind, rule), has_keys = rules(spec)[name], isinstance(item.value, dict)
            if is_dataclass(kind) and has_keys and isinstance(kind, type):
                own[name] = Entry(own_part(kind, item.value, rules(kind)), item.origin)
            elif rule.reader or item.value is None or not (is_dataclass(kind) or has_keys):
                own[name] = item
        elif name not in rules(spec) and (meant := mistyped(spec, name, item, among)):
            advice = "If it is another node's, give it in that node's section"
            raise item.error(name, f'unknown parameter; did you mean "{meant}"? {advice}')
    return own


def is_meant_for(spec: type, parameter: Entry, shared: Collection[str]) -> bool:
    """Whether one parameter is the spec's. A typo of a name in `shared` is refused."""
    given = parameter.mapping("")
    return any(dotted(own_part(spec, given, {*shared, *given})))


def dotted(given: dict[str, Entry], prefix: str = "") -> Iterator[str]:
    """The full name of each value."""
    for name, item in given.items():
        if isinstance(item.value, dict):
            yield from dotted(item.value, f"{prefix}{name}.")
        else:
            yield prefix + name
