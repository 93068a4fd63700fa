"""Judges the `params_file` that an included launch file gets, which may be its parent's own."""

from collections.abc import Callable, Collection
from pathlib import Path

from quadsim_ros.errors import InputError
from quadsim_ros.formats.schema import rules
from quadsim_ros.formats.snapshot import expand_home
from quadsim_ros.formats.text import read_text
from quadsim_ros.formats.yaml_reader import parse
from quadsim_ros.specs.parameter_file import NODES, SHARED_NAMES, sections_in
from quadsim_ros.specs.parameters import resolve_settings


def judge_inherited_file(
    path: Path, check: Callable[[Path], object] = resolve_settings, unused: Collection[str] = ()
) -> tuple[bool, str]:
    """Whether to read it as ours, and a notice, if one is needed.

    A file that gives a node of ours one of its own parameters is ours, with all its mistakes.
    So is one that is missing, since the path may be mistyped. Any other must pass `check`.
    `unused` are the nodes that this stack does not run, whose names the user may have taken.
    """
    try:
        text = read_text(expand_home(path))
    except InputError:
        return True, ""
    shared: set[str] = set()
    try:
        for selector, section in sections_in(parse(text, str(path)), strict=False):
            node = selector.rpartition("/")[2].lower()
            names = {name.partition(".")[0] for name in section.mapping(selector)}
            if node in NODES and node not in unused and names & rules(NODES[node]).keys():
                return True, ""
            shared |= names & SHARED_NAMES if node in ("*", "**") else set()
        check(path)
    except InputError as error:
        notice = f"params_file is left to the including launch file, as it is not ours: {error}"
        return False, notice
    if not shared:
        return True, ""
    return True, (
        f"{path} sets {', '.join(sorted(shared))} for every node, the simulator's too. If it is "
        'not meant for them, include this launch file with params_file:=""'
    )
