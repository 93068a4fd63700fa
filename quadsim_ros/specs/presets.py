"""Finds a vehicle, world or mission by preset name or path, and follows its `extends` chain."""

import functools
import re
from collections.abc import Callable
from pathlib import Path

from quadsim_ros.errors import InputError, suggest
from quadsim_ros.formats.document import Entry, merge
from quadsim_ros.formats.limits import MAX_EXTENDS
from quadsim_ros.formats.schema import Rule, convert
from quadsim_ros.formats.snapshot import expand_home, is_file
from quadsim_ros.formats.yaml_reader import Respell, read_document
from quadsim_ros.specs.sdf.lookup import description_beside, find_description
from quadsim_ros.specs.sdf.vehicle import vehicle_document
from quadsim_ros.specs.sdf.world import world_document

FORMAT = 1
# The kinds that may be an SDF or a URDF, with what gives such a file our keys.
_FROM_SDF: dict[str, Callable[[Path], Entry]] = {
    "vehicle": vehicle_document,
    "world": world_document,
}


@functools.cache
def config_folder() -> Path:
    """config/ of a checkout, or its copy under share/ in a pip or colcon prefix."""
    package = Path(__file__).resolve().parents[1]
    candidates = [package.parent / "config"]
    candidates += [prefix / "share" / "quadsim_ros" / "config" for prefix in package.parents]
    for candidate in candidates:
        if (candidate / "quadsim.yaml").is_file():
            return candidate
    raise InputError(f"share/quadsim_ros/config is missing above {package}; install it again")


def presets(kind: str) -> dict[str, Path]:
    """The shipped files of a kind, such as "vehicle", by their names."""
    return {path.stem: path for path in sorted((config_folder() / f"{kind}s").glob("*.yaml"))}


def locate(kind: str, name: str | Path, beside: Path = Path()) -> Path:
    """The path of a preset, or else of a file, which may be relative to the folder `beside`."""
    known, name = presets(kind), str(name)
    if name.lower() in known:
        return known[name.lower()]
    if kind in _FROM_SDF and (described := find_description(name, beside)):
        return described
    path = beside / expand_home(Path(name))
    if is_file(path):
        return path
    if path.suffix or len(Path(name).parts) > 1 or not known:
        raise InputError(f"{path}: no such {kind} file")
    raise InputError(f'no {kind} preset or file "{name}"; {suggest(name, known)}')


def beside(folder: Path, entry: Entry) -> Entry:
    """Resolve an entry that names a file, or FILE.py:NAME, against `folder`, if it is there."""
    text = entry.value if isinstance(entry.value, str) else ""
    if text and is_file(folder / re.sub(r"(?<=\.py):\w+$", "", text)):
        return Entry(str(folder / text), entry.origin)
    is_preset = any(text.lower() in presets(kind) for kind in (*_FROM_SDF, "mission"))
    if not is_preset and (model := description_beside(folder, text)):
        return Entry(str(model), entry.origin)
    return entry


def read_layers(kind: str, name: str | Path, respell: Respell | None = None) -> list[Entry]:
    """The documents that make up a file, its furthest base first."""
    path = locate(kind, name)
    layers: list[Entry] = []
    chain: list[Path] = []
    while True:
        if kind in _FROM_SDF and find_description(path):
            return [_FROM_SDF[kind](path), *layers]
        chain.append(path.resolve())
        document = read_document(path, respell)
        entries = document.mapping("")
        _check_format(document, entries.pop("format", None))
        base = entries.pop("extends", None)
        entries.setdefault("name", Entry(path.stem, document.origin))
        layers.insert(0, Entry(entries, document.origin))
        if base is None:
            return layers
        if not isinstance(base.value, str):
            raise base.error("extends", f"expected a preset or a path, got {base.shown()}")
        try:
            path = locate(kind, base.value, path.parent)
        except InputError as error:
            raise base.error("extends", str(error)) from None
        if path.resolve() in chain:
            loop = " -> ".join(link.name for link in (*chain, path))
            raise base.error("extends", f"these files extend each other: {loop}")
        if len(chain) > MAX_EXTENDS:
            raise base.error("extends", f"a chain of more than {MAX_EXTENDS} bases")


def read_merged(kind: str, name: str | Path, respell: Respell | None = None) -> Entry:
    """One document from a preset or file, laid over all that it extends."""
    return merge(*read_layers(kind, name, respell))


def _check_format(document: Entry, given: Entry | None) -> None:
    if given is None:
        raise document.error("format", f'missing; start the file with "format: {FORMAT}"')
    if convert(float, Rule(""), given, "format") != FORMAT:
        raise given.error(
            "format", f"this release reads format {FORMAT}, not {given.shown()}; is it out of date?"
        )
