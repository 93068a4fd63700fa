"""sim/assets: the meshes and textures that sim/settings names, each sent once.

A message is a UInt8MultiArray. Its data is a JSON list of Entry, and their packed forms in turn.
"""

import struct
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from quadsim_ros.errors import InputError
from quadsim_ros.formats.asset import Asset
from quadsim_ros.formats.mesh_file import load_mesh
from quadsim_ros.formats.packing import split_header, with_header
from quadsim_ros.simulation.setup.assets import assets_of
from quadsim_ros.specs.vehicle import Vehicle
from quadsim_ros.specs.world import World

# Serialised by hand, since a message class would convert each byte: the CDR header for
# little-endian, a layout with no dimensions and no offset, and the length of the data.
_OPENING, _CDR = struct.Struct("<4sIII"), b"\0\1\0\0"


class Entry(NamedTuple):
    """One file in a message."""

    path: str
    digest: str | None  # None for a vehicle's mesh that could not be read
    size: int  # bytes; 0 if that content has been sent under another path


def files_of(world: World, vehicle: Vehicle) -> dict[str, Asset | None]:
    """By path. A vehicle's are None, since they are read only when somebody wants them."""
    return {each.file: None for each in vehicle.mesh or ()} | assets_of(world.obstacles)


def digests_of(files: Mapping[str, Asset | None]) -> dict[str, str | None]:
    """As sim/settings lists them."""
    return {path: asset and asset.digest for path, asset in files.items()}


def listed_in(settings: Mapping[str, Any]) -> dict[str, str | None]:
    """Those digests by path, from a sim/settings of any release."""
    section = settings.get("assets")
    files = section.get("files") if isinstance(section, dict) else None
    pairs = files.items() if isinstance(files, dict) else ()
    return {path: digest if isinstance(digest, str) else None for path, digest in pairs}


class AssetMessages:
    """Makes the messages of one simulator. `problems` says which files could not be read."""

    def __init__(self) -> None:
        self._listed: set[tuple[str, str | None]] = set()
        self._sent: set[str] = set()
        self.problems: list[str] = []

    def of(self, files: Mapping[str, Asset | None]) -> bytes | None:
        """The serialised message with those that no earlier one had, if there are any."""
        entries, bodies = [], []
        for path, digest in digests_of(files).items():
            if (path, digest) in self._listed:
                continue
            self._listed.add((path, digest))
            if not (asset := files[path] or self._read(path)):
                entries.append(Entry(path, None, 0))
                continue
            bodies.append(b"" if asset.digest in self._sent else asset.packed())
            entries.append(Entry(path, asset.digest, len(bodies[-1])))
            self._sent.add(asset.digest)
        if not entries:
            return None
        data = with_header(entries, b"".join(bodies))
        return _OPENING.pack(_CDR, 0, 0, len(data)) + data

    def _read(self, path: str) -> Asset | None:
        try:
            return Asset.holding(path, load_mesh(path))
        except InputError as error:
            self.problems.append(f"{error}; that part of the vehicle is not drawn")
            return None


def entries_in(message: bytes) -> Iterator[tuple[Entry, memoryview]]:
    """Each of a serialised message's, with its packed form. Raises ValueError if it is garbled."""
    try:
        listed, rest = split_header(memoryview(message)[_OPENING.size :])
        entries = [Entry(str(path), digest and str(digest), int(n)) for path, digest, n in listed]
    except (TypeError, OverflowError, RecursionError) as error:
        raise ValueError(str(error)) from None
    for entry in entries:
        yield entry, rest[: entry.size]
        rest = rest[entry.size :]
