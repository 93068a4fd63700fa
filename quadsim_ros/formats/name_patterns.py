"""Chooses topics or nodes by name or pattern. As in ROS, * stays in a part and ** spans parts."""

import difflib
import re
from collections.abc import Iterable

_PART = re.compile(r"\*\*|(?!.*(__|\*\*))[A-Za-z_*?][\w*?]*", re.ASCII)
# ROS hides a name that has a part starting with _, so a wildcard does not match that.
_ANY_PARTS = "(/[^/_][^/]*)*"


def pattern_problem(pattern: str) -> str:
    """Why the text is neither a name nor a pattern; empty if it is one."""
    if all(map(_PART.fullmatch, pattern.removeprefix("/").split("/"))):
        return ""
    if "," in pattern:
        advice = "separate names by spaces, or write a list: [one, two]"
    elif pattern.startswith("~"):
        advice = "write the node's name in place of ~"
    elif pattern.endswith("/"):
        advice = f'for all that is under it, write "{pattern}**"'
    elif re.search(r"[.^$|+\\()\[\]]", pattern):
        advice = "it is no regular expression: * matches within a part of a name, ** across parts"
    else:
        advice = "each part is **, or letters, digits, single _, * and ?, and starts with no digit"
    return f'"{pattern}" is no name or pattern; {advice}'


def is_pattern(pattern: str) -> bool:
    """Whether the name has a wildcard."""
    return "*" in pattern or "?" in pattern


def pattern_regex(pattern: str, namespace: str) -> str:
    """A regular expression for the whole of an absolute name. `ros2 bag` reads it too."""
    whole = pattern if pattern.startswith("/") else f"{namespace}/{pattern}"
    return "".join(map(_part_regex, filter(None, whole.split("/"))))


def _part_regex(part: str) -> str:
    if part == "**":
        return _ANY_PARTS
    return "/" + "(?!_)" * (part[0] in "*?") + part.replace("*", "[^/]*").replace("?", "[^/]")


class NameSelection:
    """The names and patterns that the user has asked for, and which of them have matched."""

    def __init__(self) -> None:
        self._regexes: dict[str, dict[str, None]] = {}
        self._found: set[str] = set()

    def __bool__(self) -> bool:
        return bool(self._regexes)

    def add(self, pattern: str, namespace: str, alias: str = "") -> None:
        """Ask for a name or pattern. `alias` is another absolute name for it, as after a remap."""
        regexes = filter(None, [pattern_regex(pattern, namespace), alias])
        self._regexes.setdefault(pattern, {}).update(dict.fromkeys(regexes))

    def matches(self, name: str, by_name_only: bool = False) -> list[str]:
        """The names and patterns that choose an absolute name."""
        return [
            pattern
            for pattern, regexes in self._regexes.items()
            if not (by_name_only and is_pattern(pattern)) and re.fullmatch("|".join(regexes), name)
        ]

    def note_found(self, patterns: Iterable[str]) -> None:
        """Record that these patterns, as `matches` returned them, have matched something."""
        self._found.update(patterns)

    @property
    def missing(self) -> list[str]:
        """The names and patterns that have not been noted as found."""
        return [pattern for pattern in self._regexes if pattern not in self._found]

    def complaints(self, kind: str, present: Iterable[str]) -> list[str]:
        """A line for each name or pattern that has matched no `kind`, with the nearest present."""
        lines, names = [], sorted(present)
        for pattern in self.missing:
            tried = "" if is_pattern(pattern) else next(iter(self._regexes[pattern]))
            where = f" (as {tried})" if tried not in ("", pattern) else ""
            alike = [name for name in names if name.endswith(f"/{pattern.lstrip('/')}")]
            alike += difflib.get_close_matches(tried or pattern, names, n=1, cutoff=0.75)
            hint = f'; did you mean "{alike[0]}"?' if alike else ""
            lines.append(f'"{pattern}"{where} matched no {kind}{hint}')
        return lines
