"""A bag as a stream of messages: MCAP or SQLite, split, compressed or unfinished.

metadata.yaml is not needed, since a killed recorder never writes it.
"""

import contextlib
import os
import re
import shutil
import tempfile
from pathlib import Path

from quadsim_ros.bags.channel import Channel, Handler, Progress, Router
from quadsim_ros.bags.losses import DAMAGED, MISSING, LossLog
from quadsim_ros.bags.metadata import METADATA_FILE, listed_file_count
from quadsim_ros.errors import InputError, install_hint
from quadsim_ros.formats.other_formats import refuse_other_format

try:
    import rosbags  # noqa: F401  it brings the decompressors

    from quadsim_ros.bags import sqlite
    from quadsim_ros.bags.mcap import McapFile
    from quadsim_ros.bags.mcap_records import MAGIC, zstd  # type: ignore[attr-defined]
except ImportError as error:
    raise InputError(install_hint(str(error.name).partition(".")[0], "bags")) from None

_SUFFIXES = (".mcap", ".db3", ".mcap.zstd", ".db3.zstd")
_NUMBERED = re.compile(r"(.*)_(\d{1,5})(\..+)")
_ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"


def _files(path: Path) -> list[Path]:
    if path.name == METADATA_FILE:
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
    """Whether the path is a bag's folder or file, going by the files' names."""
    return bool(_files(path))


def _with_missing(path: Path, files: list[Path]) -> list[Path]:
    """The files, and those that a split bag lacks, going by their numbers and its metadata."""
    names = [_NUMBERED.fullmatch(file.name) for file in files]
    by_number = {int(name[2]): file for name, file in zip(names, files, strict=True) if name}
    forms = {(name[1], name[3].removesuffix(".zstd")) for name in names if name}
    if not path.is_dir() or len(by_number) < len(files) or len(forms) > 1:
        return files
    ((stem, suffix),), listed = forms, listed_file_count(path)
    if listed == len(files):
        return files
    first = 0 if listed > max(by_number) else min(by_number)
    numbers = range(first, max(listed, max(by_number) + 1))
    return [by_number.get(number, path / f"{stem}_{number}{suffix}") for number in numbers]


def _decompressing(handle: Handler, log: LossLog) -> Handler:
    def take(data: bytes, logged: int) -> None:
        if data[:4] == _ZSTD_MAGIC:
            try:
                data = zstd.decompress(data)
            except zstd.ZstdError:
                log.lose(DAMAGED)
                return
        handle(data, logged)

    return take


class Bag(contextlib.ExitStack):
    """A bag that is open for reading. Use it in a `with`, which removes what it has unpacked."""

    def __init__(self, path: Path) -> None:
        super().__init__()
        self.path, self.notices = path, list[str]()
        self.clocks: list[Channel] = []  # whose stamps say when a loss was; Vehicles sets them
        self.log = LossLog()  # of the last `read`
        if not path.exists():
            raise InputError(f"{path}: no such bag")
        if not (files := _files(path)):
            refuse_other_format(path)
            raise InputError(f"{path}: not a ROS 2 bag, which is a folder of .mcap or .db3 files")
        whole = path.parent if path.name == METADATA_FILE else path
        self.name = re.sub(r"(\.mcap|\.db3)(\.zstd)?$", "", whole.resolve().name)
        try:
            self._parts = [(file, self._open(file)) for file in _with_missing(whole, files)]
        except OSError as error:  # no permission, or no room to unpack it
            self.close()
            raise InputError(f"{path}: cannot be read: {error}") from None
        found = (channel for _, part in self._parts if part for channel in part.channels())
        self.channels = list(dict.fromkeys(found))
        if not self.channels:
            self.close()
            raise InputError(f"{path}: holds no topics; it is empty, damaged or not a ROS 2 bag")

    def _scratch(self, name: str) -> Path:
        return Path(self.enter_context(tempfile.TemporaryDirectory())) / name

    def _open(self, file: Path) -> McapFile | sqlite.SqliteFile | None:
        """A reader for one file; None if that is missing, or holds nothing that can be read."""
        if not file.exists():
            return None
        if file.suffix == ".zstd":
            file = self._decompressed(file)
        with file.open("rb") as stream:
            start = stream.read(len(sqlite.MAGIC))
        if start == sqlite.MAGIC:
            if torn := sqlite.torn_bytes(file):
                file = Path(shutil.copyfile(file, self._scratch(file.name)))
                os.truncate(file, file.stat().st_size - torn)
            return sqlite.SqliteFile(file)
        is_mcap = start.startswith(MAGIC) or file.suffix.lower() == ".mcap"
        return McapFile(file) if start and is_mcap else None

    def _decompressed(self, file: Path) -> Path:
        plain = self._scratch(file.stem)
        with zstd.open(file) as source, plain.open("wb") as target:
            try:
                shutil.copyfileobj(source, target)
            except EOFError:
                pass  # reading it then finds the cut
            except zstd.ZstdError:
                self.notices.append(f"{file.name} is damaged, and cannot be decompressed whole")
        return plain

    def read(self, route: Router, progress: Progress | None = None) -> None:
        """Hand each message, in the order of recording, to the handler of its channel.

        What is lost goes into `notices`, also if a handler ends the reading with an exception.
        """
        self.log = LossLog()
        try:
            self.search(route, progress, self.log)
        finally:
            self.notices += [n for n in dict.fromkeys(self.log.notices()) if n not in self.notices]

    def search(
        self, route: Router, progress: Progress | None = None, log: LossLog | None = None
    ) -> None:
        """As `read`, with no notices."""
        log = log or LossLog()

        def routed(channel: Channel) -> Handler | None:
            handle = route(channel)
            if channel in self.clocks or not self.clocks:
                handle = log.following(handle, by_header=bool(self.clocks))
            return handle and _decompressing(handle, log)

        sizes = [part.path.stat().st_size if part else 0 for _, part in self._parts]
        for index, (file, part) in enumerate(self._parts):
            log.file = file.name
            if not part:
                log.lose(DAMAGED if file.exists() else MISSING)
                continue
            for share in part.read(routed, log):
                if progress:
                    progress((sum(sizes[:index]) + share * sizes[index]) / sum(sizes))
