"""The meshes and textures that have come on sim/assets, in a bag or live."""

import contextlib
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from quadsim_ros.errors import InputError
from quadsim_ros.formats.asset import Asset
from quadsim_ros.formats.image_file import load_image
from quadsim_ros.formats.mesh import Mesh
from quadsim_ros.formats.mesh_file import load_mesh
from quadsim_ros.specs.obstacle import Obstacle
from quadsim_ros.specs.vehicle import Vehicle
from quadsim_ros.stack.messages.assets import entries_in


class AssetStore:
    """Puts them in place of the paths of obstacles and vehicles, for drawing.

    Nothing that it returns reads a file. With `tries_files`, a file stands in for what is lacking
    if it still has the digest that was flown.
    """

    def __init__(self, tries_files: bool = False) -> None:
        self._tries_files, self.messages = tries_files, 0
        self._by_digest: dict[str, Asset] = {}
        self._latest: dict[str, str | None] = {}  # each path's digest
        self._found: dict[tuple[str, str | None, bool], Asset | None] = {}
        self._problems: dict[str, str] = {}  # by path

    @property
    def notices(self) -> list[str]:
        """One about all that was asked for, and that it lacks."""
        problems = list(self._problems.values())
        more = f" (and {len(problems) - 1} more files)" * (len(problems) > 1)
        return [problem + more for problem in problems[:1]]

    def add_message(self, data: bytes) -> None:
        """Take a serialised message. Raises ValueError if it is garbled."""
        for entry, packed in entries_in(data):
            self._latest[entry.path] = entry.digest
            if entry.digest and entry.size:
                asset = Asset.from_packed(entry.path, entry.digest, packed)
                self._by_digest.setdefault(entry.digest, asset)
        self.messages += 1
        self._found = {key: asset for key, asset in self._found.items() if asset}

    def add(self, files: Mapping[str, Asset | None]) -> None:
        """Take the `files_of` a flight that is in memory. Its vehicle's are read now."""
        for path, held in files.items():
            self._latest[path] = None
            with contextlib.suppress(InputError):
                asset = held or Asset.holding(path, load_mesh(path))
                self._latest[path], self._by_digest[asset.digest] = asset.digest, asset

    def obstacle(self, obstacle: Obstacle, digests: Mapping[str, str | None]) -> Obstacle:
        """Without its mesh it is not `visible`, and without its texture it has none."""
        if not obstacle.visible:
            return obstacle
        changes: dict[str, Any] = {}
        if path := obstacle.texture:
            changes["texture"] = self._find(path, digests.get(path), is_mesh=False)
        if path := obstacle.file:
            mesh = self._find(path, digests.get(path), is_mesh=True)
            changes |= {"file": mesh} if mesh else {"visible": False}
        return replace(obstacle, **changes) if changes else obstacle

    def vehicle(self, vehicle: Vehicle) -> Vehicle:
        """With those of its meshes that have come."""
        if not vehicle.mesh:
            return vehicle
        found = ((each, self._find(each.file, None, is_mesh=True)) for each in vehicle.mesh)
        meshes = tuple(replace(each, file=asset) for each, asset in found if asset)
        return replace(vehicle, mesh=meshes or None)

    def _find(self, path: str, digest: str | None, is_mesh: bool) -> Asset | None:
        if (key := (path, digest := digest or self._latest.get(path), is_mesh)) not in self._found:
            try:
                self._found[key] = self._stored(path, digest, is_mesh)
            except InputError as error:
                found = self._from_file(path, digest, load_mesh if is_mesh else load_image)
                instead = "the unchanged file is drawn" if found else "it is not drawn"
                self._found[key], self._problems[path] = found, f"{error}; {instead}"
        return self._found[key]

    def _stored(self, path: str, digest: str | None, is_mesh: bool) -> Asset:
        if path in self._latest and digest is None:
            raise InputError(f"{path}: it could not be read")
        if digest not in self._by_digest:
            raise InputError(f"{path}: the bag has no copy of it on sim/assets")
        content = self._by_digest[digest].content
        if isinstance(content, Mesh) != is_mesh:
            raise InputError(f"{path}: its stored copy is no {'mesh' if is_mesh else 'image'}")
        asset = Asset.holding(path, content)
        asset.digest = digest
        return asset

    def _from_file(self, path: str, digest: str | None, load: Callable[[str], Any]) -> Asset | None:
        if self._tries_files and digest:
            with contextlib.suppress(InputError):
                if (asset := Asset.holding(path, load(path))).digest == digest:
                    return asset
        return None
