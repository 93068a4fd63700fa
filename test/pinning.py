"""Holds a part of the public interface to its list in interface/listed."""

import re
import tempfile
from pathlib import Path

import pytest
import yaml

LISTS = Path(__file__).parent / "interface" / "listed"
STORED = LISTS.with_name("stored")


def listed(name):
    """Headings, each with its entries."""
    return yaml.safe_load((LISTS / f"{name}.yaml").read_text(encoding="utf-8"))


def entries(headings):
    return {(heading, entry) for heading, under in headings.items() for entry in under}


def hold_to_list(name, found, expected=None):
    """`expected` replaces the list, where some of it cannot be seen."""
    then, now = entries(listed(name) if expected is None else expected), entries(found)
    then -= {old for old in then - now if any(_has_more_choices(new, old) for new in now)}
    if then == now:
        return
    problems = []
    if then - now:
        problems += ["THIS BREAKS USERS. These are public, and are gone or changed; put them back:"]
        problems += [f"  {heading}: {entry}" for heading, entry in sorted(then - now)]
    if now - then:
        problems += [f"These are new. If they are to be kept for good, add them to {name}.yaml:"]
        problems += [f"  {heading}: {entry}" for heading, entry in sorted(now - then)]
    with tempfile.NamedTemporaryFile("w", suffix=f"-{name}.yaml", delete=False) as file:
        file.write(_written(found))
    pytest.fail("\n".join([*problems, f"What was found is in {file.name}"]), pytrace=False)


def _has_more_choices(new, old):
    """As "shape (box|cone|sphere)" has than "shape (box|sphere)", and no other difference."""
    choices = r"\((\w+(?:\|\w+)+)\)"
    now, then = re.split(choices, new[1]), re.split(choices, old[1])
    is_same = new[0] == old[0] and len(then) == 3 and now[::2] == then[::2]
    return is_same and set(now[1].split("|")) > set(then[1].split("|"))


def keys_of(document, name, opaque=()):
    """The keys of each object in a JSON document. Those named in `opaque` are not entered."""
    found = {}

    def enter(value, path):
        if isinstance(value, list):
            for item in value:
                enter(item, f"{path}[]")
        elif isinstance(value, dict):
            found[path] = list(dict.fromkeys([*found.get(path, ()), *value]))
            for key in value:
                if key not in opaque:
                    enter(value[key], f"{path}.{key}")

    enter(document, name)
    return found


def _written(headings):
    """Single words share a line."""
    return "".join(
        yaml.safe_dump(
            {heading: list(under)},
            default_flow_style=False if any(" " in entry for entry in under) else None,
            width=2**10 if any(" " in entry for entry in under) else 90,
        )
        for heading, under in headings.items()
    )
