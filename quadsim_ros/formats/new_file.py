"""Writes files and folders that appear whole or not at all.

Each is made under a hidden name beside its place, and then renamed. A kill can leave that draft
behind, but its name is never used twice, so it is not in the way of the next try.
"""

import contextlib
import errno
import os
import shutil
from collections.abc import Iterator, Mapping
from pathlib import Path

_DRAFT_PREFIX, _DRAFT_SUFFIX = ".quadsim-", ".part"


class OutputError(OSError):
    """A file could not be written. The message names it, and `errno` is the system's."""

    def __str__(self) -> str:
        return f"{self.filename}: cannot be written: {self.strerror}"


class _ExistsError(OutputError, FileExistsError):
    pass


def write_file(path: Path, content: str | bytes, *, replace: bool = False) -> None:
    """Write a file, text as UTF-8, and make its parents.

    Raises OutputError on any failure, also if `path` exists and `replace` is false.
    """
    write_files({path: content}, replace=replace)


def write_files(files: Mapping[Path, str | bytes], *, replace: bool = False) -> None:
    """As `write_file`, for files that belong together: none appears until all are on the disk."""
    with contextlib.ExitStack() as cleanup:
        drafts = []
        for path, content in files.items():
            with naming(path):
                target = _replaceable(path) if replace else _vacant(path)
                draft = _draft_beside(target)
                cleanup.callback(_discard, draft)
                with draft.open("xb") as file:
                    file.write(content.encode() if isinstance(content, str) else content)
                _sync(draft)
                if replace and target.exists():
                    shutil.copymode(target, draft)
            drafts.append((path, draft, target))
        for path, draft, target in drafts:
            with naming(path):
                if replace:
                    draft.replace(target)
                else:
                    _name_file(draft, target)


@contextlib.contextmanager
def new_folder(path: Path) -> Iterator[Path]:
    """Yield an empty draft folder, which becomes `path` if the block ends without an exception.

    An OutputError from the block names its file as it would have been called under `path`.
    """
    with naming(path):
        draft = _draft_beside(_vacant(path))
        draft.mkdir()
    try:
        yield draft
        for file in draft.rglob("*"):
            if file.is_file():
                with naming(file):
                    _sync(file)
        with naming(path):
            draft.rename(_vacant(path))
    except OutputError as error:
        if Path(error.filename).is_relative_to(draft):
            error.filename = str(path / Path(error.filename).relative_to(draft))
        raise
    finally:
        shutil.rmtree(draft, ignore_errors=True)


@contextlib.contextmanager
def naming(path: Path) -> Iterator[None]:
    """Turn an OSError into an OutputError about `path`, since a failed write names no file."""
    try:
        yield
    except OutputError:
        raise
    except OSError as error:
        kind = _ExistsError if error.errno == errno.EEXIST else OutputError
        raise kind(error.errno, error.strerror or str(error), str(path)) from None


def is_draft(path: Path) -> bool:
    """Whether this is the hidden draft of a file, which a killed writer leaves behind."""
    return path.name.startswith(_DRAFT_PREFIX) and path.name.endswith(_DRAFT_SUFFIX)


def _draft_beside(path: Path) -> Path:
    if not os.path.lexists(path.parent):  # if it is a file, opening the draft gives the true cause
        path.parent.mkdir(parents=True, exist_ok=True)
    return path.parent / f"{_DRAFT_PREFIX}{os.urandom(8).hex()}{_DRAFT_SUFFIX}"


def _vacant(path: Path) -> Path:
    if os.path.lexists(path):  # true also of a link that leads nowhere
        raise OSError(errno.EEXIST, "it exists, and is never overwritten")
    return path


def _replaceable(path: Path) -> Path:
    """The file itself, so that a link to it stays a link."""
    target = Path(os.path.realpath(path))
    if target.exists() and not target.is_file():
        raise OSError(errno.EINVAL, "it is not an ordinary file")
    if target.exists() and not os.access(target, os.W_OK):
        raise OSError(errno.EACCES, os.strerror(errno.EACCES))
    return target


def _name_file(draft: Path, path: Path) -> None:
    try:
        os.link(draft, path)  # unlike a rename, it fails if another process has taken the name
    except OSError:  # that, or a file system without links, such as FAT
        draft.rename(_vacant(path))


def _sync(path: Path) -> None:
    """Some file systems report a full disk only here."""
    with path.open("rb") as file:
        os.fsync(file.fileno())


def _discard(draft: Path) -> None:
    with contextlib.suppress(OSError):
        draft.unlink()
