"""Reads XML as leniently as Gazebo does, into elements that know their file and line."""

import contextlib
import math
import re
from dataclasses import dataclass, field
from pathlib import Path
from xml.parsers import expat

from quadsim_ros.errors import InputError
from quadsim_ros.formats.limits import MAX_XML_DEPTH, MAX_XML_ELEMENTS
from quadsim_ros.formats.other_formats import refuse_other_format
from quadsim_ros.formats.text import read_text

# What Gazebo takes and expat does not: any comment, a late declaration, and a bare ampersand.
_LENIENT = re.compile(
    r"<!\[CDATA\[.*?(?:\]\]>|\Z)|<!--.*?(?:-->|\Z)|<\?.*?(?:\?>|\Z)"
    r"|&(?!(?:amp|lt|gt|quot|apos|#\d{1,7}|#x[0-9a-fA-F]{1,6});)",
    re.S,
)
_LARGEST = 1e20  # files write 1e308 for no limit, and products must stay finite
_ROOTS = ("sdf", "gazebo", "robot", "model")
_TEMPLATES = (
    (r"<xacro:", "xacro", "xacro {name} > {plain}"),
    # Values in Jinja's {{ }} are left until one is needed: PX4's models have them only for ports.
    (r"\{%", "Jinja", "the script of its project, such as PX4's jinja_gen.py"),
    (r"<%", "ERB", "erb {name} > {plain}"),
)


@dataclass(eq=False, slots=True)
class Element:
    """One XML element. A `path` argument names a descendant, as in "geometry/box/size"."""

    tag: str  # with its prefix, as in "gz:type"
    attributes: dict[str, str]
    file: Path
    line: int
    text: str = ""  # without the space around it
    children: list["Element"] = field(default_factory=list)

    @property
    def origin(self) -> str:
        """Where it starts, as "file:line"."""
        return f"{self.file}:{self.line}"

    @property
    def name(self) -> str:
        """Its `name` attribute, or ""."""
        return self.get("name")

    def get(self, attribute: str, default: str = "") -> str:
        """An attribute's value, or the default if it is missing or blank."""
        return self.attributes.get(attribute, "").strip() or default

    def error(self, problem: str) -> InputError:
        """An error to raise, which reads "file:line: <tag>: problem"."""
        return InputError(f"{self.origin}: <{self.tag[:60]}>: {problem}")

    def find_all(self, path: str) -> list["Element"]:
        """Every descendant at this path, in the file's order. "*" matches any tag."""
        found = [self]
        for tag in path.split("/"):
            found = [child for e in found for child in e.children if tag in (child.tag, "*")]
        return found

    def find(self, *paths: str) -> "Element | None":
        """The first descendant at the first of these paths that has one."""
        return next((found for path in paths for found in self.find_all(path)), None)

    def string(self, path: str, default: str = "") -> str:
        """A descendant's text, or the default if it is missing or blank."""
        found = self.find(path)
        return found.text if found and found.text else default

    def flag(self, path: str, default: bool = False) -> bool:
        """A descendant's text as a boolean."""
        return is_true(self.string(path, str(default)))

    def number(self, path: str, default: float) -> float:
        """A descendant's text as one finite number."""
        return self.numbers(path, (default,))[0]

    def numbers(self, path: str, default: tuple[float, ...]) -> tuple[float, ...]:
        """A descendant's text as finite numbers, as many as the default has."""
        found = self.find(path)
        return found.values(len(default)) if found and found.text else default

    def values(self, *counts: int) -> tuple[float, ...]:
        """Its own text as finite numbers, of which there must be one of `counts`."""
        with contextlib.suppress(ValueError):
            values = tuple(float(word) for word in self.text.replace(", ", " ").split())
            if len(values) in counts and all(abs(value) < math.inf for value in values):
                return tuple(min(max(value, -_LARGEST), _LARGEST) for value in values)
        wanted = "a number" if counts == (1,) else f"{' or '.join(map(str, counts))} numbers"
        language = "xacro" if re.search(r"\$[{(]", self.text) else "Jinja" * ("{{" in self.text)
        advice = language and f"; nothing is run here, so expand the file with {language} first"
        raise self.error(f'expected {wanted}, got "{self.text[:60]}"{advice}')


def is_true(text: str) -> bool:
    """SDF's booleans."""
    return text.lower() in ("true", "1")


def read_xml(path: Path) -> Element:
    """The root of an SDF, a URDF or a model.config. Refuses templates and entities."""
    try:
        text = read_text(path, any_format=True)
    except InputError:
        refuse_other_format(path)
        raise
    text, count = _LENIENT.subn(_as_strict_xml, text, MAX_XML_ELEMENTS + 1)
    if count > MAX_XML_ELEMENTS:
        limit = f"the limit of {MAX_XML_ELEMENTS:,} comments and bare ampersands"
        raise InputError(f"{path}: more than {limit}")
    if not text.strip():
        raise InputError(f"{path}: is empty")
    first_tag = re.search(r"<(\w+)", text)
    if not first_tag or first_tag[1] not in _ROOTS:
        refuse_other_format(path)
    _refuse_template(path, text)
    return _TreeBuilder(path).parse(text)


def _as_strict_xml(match: re.Match[str]) -> str:
    if match[0] == "&":
        return "&amp;"
    return match[0] if match[0].startswith("<![") else "\n" * match[0].count("\n")


def _refuse_template(path: Path, text: str) -> None:
    for sign, language, command in _TEMPLATES:
        if found := re.search(sign, text):
            line = text.count("\n", 0, found.start()) + 1
            plain = "expanded.urdf" if re.search(r"<robot[\s>]", text) else "expanded.sdf"
            how = command.format(name=path.name, plain=plain)
            raise InputError(
                f"{path}:{line}: is a template in {language}, and nothing is run here; "
                f"give the file that you get from: {how}"
            )


class _RootClosedError(Exception):
    """Ends the parsing, since Gazebo ignores what follows the root."""


class _TreeBuilder:
    """Uses expat itself, since ElementTree keeps no lines and refuses undeclared prefixes."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.open = [(Element("", {}, path, 0), list[str]())]
        self.count = 0
        self.parser = expat.ParserCreate()
        self.parser.buffer_text = True
        self.parser.StartElementHandler = self._start
        self.parser.EndElementHandler = self._end
        self.parser.CharacterDataHandler = lambda text: self.open[-1][1].append(text)
        self.parser.StartDoctypeDeclHandler = self._doctype

    def parse(self, text: str) -> Element:
        try:
            with contextlib.suppress(_RootClosedError):
                self.parser.Parse(text, True)
        except expat.ExpatError as error:
            inner = self.open[-1][0]
            within = f", inside the <{inner.tag[:60]}> of line {inner.line}" if inner.tag else ""
            problem = f"not valid XML: {expat.ErrorString(error.code)}{within}"
            raise InputError(f"{self.path}:{error.lineno}: {problem}") from None
        return self.open[0][0].children[0]

    def _error(self, problem: str) -> InputError:
        return InputError(f"{self.path}:{self.parser.CurrentLineNumber}: {problem}")

    def _doctype(self, _name: str, _system: object, _public: object, has_subset: int) -> None:
        if has_subset:
            raise self._error("a DOCTYPE that declares entities is not read; write them out")

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        self.count += 1
        if self.count > MAX_XML_ELEMENTS:
            raise self._error(f"more than the limit of {MAX_XML_ELEMENTS:,} elements")
        if len(self.open) > MAX_XML_DEPTH:
            raise self._error(f"nested deeper than {MAX_XML_DEPTH} levels")
        element = Element(tag, attributes, self.path, self.parser.CurrentLineNumber)
        self.open[-1][0].children.append(element)
        self.open.append((element, []))

    def _end(self, _tag: str) -> None:
        element, pieces = self.open.pop()
        element.text = "".join(pieces).strip()
        if len(self.open) == 1:
            raise _RootClosedError
