"""A copy of the user's files, which the loaders can read in place of the disk."""

import contextlib
import os
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

if TYPE_CHECKING:
    from quadsim_ros.formats.asset import Asset

Loaded = TypeVar("Loaded")


@dataclass
class Snapshot:
    """Every file that was read or looked for, so that another machine can load the same."""

    texts: dict[Path, str] = field(default_factory=dict)  # by the path that the loader asked for
    assets: dict[str, "Asset"] = field(default_factory=dict)  # meshes and images, likewise
    lookups: dict[str, str] = field(default_factory=dict)  # what each search of the disk gave
    found: set[Path] = field(default_factory=set)  # by `is_file`, whether read or not
    folder: Path = field(default_factory=Path.cwd)
    home: Path = field(default_factory=lambda: expand_home(Path("~")))
    complete: bool = False  # until then it takes in every file that is read
    loaded: dict[tuple[Any, ...], Any] = field(default_factory=dict)

    @contextlib.contextmanager
    def in_use(self) -> Iterator[None]:
        """Within the block, the loaders read from this snapshot, and add to it until complete."""
        token = _current.set(self)
        try:
            yield
        finally:
            _current.reset(token)


_current: ContextVar[Snapshot | None] = ContextVar("snapshot", default=None)


def recall(path: Path) -> str | None:
    """A file's text from the snapshot in use; None if there is none, or it lacks the file."""
    snapshot = _current.get()
    return snapshot.texts.get(path) if snapshot else None


def remember(path: Path, text: str) -> str:
    """Add a file's text to the snapshot in use, unless that is complete. Returns the text."""
    if (snapshot := _current.get()) and not snapshot.complete:
        snapshot.texts[path] = text
    return text


def looked_up(question: str, search: Callable[[], str]) -> str:
    """`search()`, or its earlier answer from the snapshot in use; "" if nothing is found."""
    snapshot = _current.get()
    if snapshot is None:
        return search()
    if question not in snapshot.lookups and not snapshot.complete:
        snapshot.lookups[question] = search()
    return snapshot.lookups.get(question, "")


def recall_asset(path: str) -> "Asset | None":
    """A mesh or an image from the snapshot in use; None if there is none, or it lacks the file."""
    snapshot = _current.get()
    return snapshot.assets.get(path) if snapshot else None


def carried(path: str, read: Callable[[str], Loaded]) -> Loaded:
    """What an Asset or the snapshot in use holds for a mesh or an image, or else `read(path)`."""
    from quadsim_ros.formats.asset import Asset  # a program imports this module before NumPy

    content: Any
    if asset := path if isinstance(path, Asset) else recall_asset(path):
        content = asset.content
    else:
        content = read(path)
        if (snapshot := _current.get()) and not snapshot.complete:
            snapshot.assets[path] = Asset.holding(path, content)
    loaded: Loaded = content
    return loaded


def absolute(path: Path) -> Path:
    """From the working folder, or that of the snapshot in use."""
    snapshot = _current.get()
    return snapshot.folder / path if snapshot else path.absolute()


def is_replaying() -> bool:
    """Whether the loaders read a complete snapshot, whose files have all been read before."""
    snapshot = _current.get()
    return bool(snapshot and snapshot.complete)


def once(load: Callable[..., Loaded], *arguments: Any) -> Loaded:
    """`load(*arguments)`, cached while a complete snapshot is in use, whose files cannot change."""
    snapshot = _current.get()
    if not (snapshot and snapshot.complete):
        return load(*arguments)
    if (key := (load, *arguments)) not in snapshot.loaded:
        snapshot.loaded[key] = load(*arguments)
    loaded: Loaded = snapshot.loaded[key]
    return loaded


def is_file(path: Path) -> bool:
    """Whether the path exists and is no folder. A pipe counts, so that the reader can refuse it."""
    snapshot = _current.get()
    if snapshot and snapshot.complete:
        return path in snapshot.texts or str(path) in snapshot.assets or path in snapshot.found
    # Unlike Path's, these do not raise for a name that is too long, or a folder that is closed.
    exists = os.path.exists(path) and not os.path.isdir(path)  # noqa: PTH110, PTH112
    if snapshot and exists:
        snapshot.found.add(path)
    return exists


def expand_home(path: Path) -> Path:
    """Expand a leading ~, to the snapshot's home if one is in use. It never raises."""
    if (snapshot := _current.get()) and path.parts[:1] == ("~",):
        return snapshot.home.joinpath(*path.parts[1:])
    try:
        return path.expanduser()
    except (RuntimeError, ValueError):  # no such user, so the ~ is part of the name
        return path
