"""A bag as a stream of messages: MCAP or SQLite, split, compressed or unfinished.

metadata.yaml is not needed, since a killed recorder never writes it.
"""

import contextlib
import os
import re
import shutil
import tempfile
from pathlib import Path
from typing import Any

from quadsim_ros.analysis.bags.channel import Channel, CutShortError, Handler, Progress, Router
from quadsim_ros.specs.errors import InputError, install_hint

try:
    import rosbags  # noqa: F401  it brings the decompressors

    from quadsim_ros.analysis.bags import mcap, sqlite
    from quadsim_ros.analysis.bags.mcap import zstd  # type: ignore[attr-defined]
except ImportError:
    raise InputError(install_hint("rosbags", "bags")) from None

_SUFFIXES = (".mcap", ".db3", ".mcap.zstd", ".db3.zstd")
_ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"


def _files(path: Path) -> list[Path]:
    if path.name == "metadata.yaml":
        path = path.parent
    try:
        found = list(path.iterdir()) if path.is_dir() else [path]
        files = [file for file in found if file.name.lower().endswith(_SUFFIXES) and file.is_file()]
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}") from None
    # A recorder that was killed while it compressed leaves both, and the plain one is whole.
    files = [file for file in files if file.with_suffix("") not in files]
    return sorted(files, key=lambda file: re.sub(r"\d+", lambda n: n[0].zfill(20), file.name))


def is_bag(path: Path) -> bool:
    return bool(_files(path))


def _decompressing(handle: Handler) -> Handler:
    def take(data: bytes, logged: int) -> None:
        if data[:4] == _ZSTD_MAGIC:
            with contextlib.suppress(zstd.ZstdError):
                data = zstd.decompress(data)
        handle(data, logged)

    return take


class Bag(contextlib.ExitStack):
    def __init__(self, path: Path) -> None:
        super().__init__()
        self.path, self.notices = path, list[str]()
        if not path.exists():
            raise InputError(f"{path}: no such bag")
        if not (files := _files(path)):
            raise InputError(f"{path}: not a ROS 2 bag, which is a folder of .mcap or .db3 files")
        whole = path.parent if path.name == "metadata.yaml" else path
        self.name = re.sub(r"(\.mcap|\.db3)(\.zstd)?$", "", whole.resolve().name)
        try:
            self._parts = [part for file in files if (part := self._open(file))]
        except OSError as error:  # no permission, or no room to unpack it
            self.close()
            raise InputError(f"{path}: cannot be read: {error}") from None
        found = (channel for kind, file in self._parts for channel in kind.channels(file))
        self.channels = list(dict.fromkeys(found))
        if not self.channels:
            self.close()
            raise InputError(f"{path}: holds no topics; it is empty, damaged or not a ROS 2 bag")

    def _scratch(self, name: str) -> Path:
        return Path(self.enter_context(tempfile.TemporaryDirectory())) / name

    def _open(self, file: Path) -> tuple[Any, Path] | None:
        if file.suffix == ".zstd":
            plain = self._scratch(file.stem)
            with (
                zstd.open(file) as source,
                plain.open("wb") as target,
                contextlib.suppress(EOFError, zstd.ZstdError),  # reading it then finds the cut
            ):
                shutil.copyfileobj(source, target)
            file = plain
        with file.open("rb") as stream:
            start = stream.read(len(sqlite.MAGIC))
        if start == sqlite.MAGIC and (torn := sqlite.torn_bytes(file)):
            file = Path(shutil.copyfile(file, self._scratch(file.name)))
            os.truncate(file, file.stat().st_size - torn)
        for kind in (mcap, sqlite):
            if start.startswith(kind.MAGIC):
                return kind, file
        self.notices.append(f"{file.name} is empty or damaged, and was left out")
        return None

    def read(self, route: Router, progress: Progress | None = None) -> None:
        """Hand each message, in the order of recording, to the handler of its channel."""

        def through_zstd(channel: Channel) -> Handler | None:
            handle = route(channel)
            return handle and _decompressing(handle)

        sizes = [file.stat().st_size for _, file in self._parts]
        for index, (kind, file) in enumerate(self._parts):
            try:
                for share in kind.read(file, through_zstd):
                    if progress:
                        progress((sum(sizes[:index]) + share * sizes[index]) / sum(sizes))
            except CutShortError:
                notice = f"{file.name} was cut short; all that came before the cut is used"
                self.notices += [notice] * (notice not in self.notices)
