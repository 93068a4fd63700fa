"""A mesh or a texture that no longer depends on its file."""

import functools
from typing import Any

from quadsim_ros.formats.packing import MeshOrImage, digest_of, pack, unpack


class Asset(str):
    """A file's path that holds what the file held, which `load_mesh` and `load_image` return.

    So an obstacle can be flown, drawn and pickled wherever it goes, and is still written with
    its path. Two assets of one path differ if their contents do.
    """

    _packed: bytes | memoryview | None = None

    @classmethod
    def holding(cls, path: str, content: MeshOrImage) -> "Asset":
        """From what was loaded."""
        asset = cls(path)
        asset.content = content
        return asset

    @classmethod
    def from_packed(cls, path: str, digest: str, packed: bytes | memoryview) -> "Asset":
        """It is unpacked and checked when `content` is first read."""
        asset = cls(path)
        asset.digest, asset._packed = digest, packed
        return asset

    @functools.cached_property
    def content(self) -> MeshOrImage:
        """Raises InputError if it came packed, and is damaged."""
        assert self._packed is not None
        return unpack(self._packed, self.digest, self)

    @functools.cached_property
    def digest(self) -> str:
        """Of its content."""
        return digest_of(self.content)

    def packed(self) -> bytes:
        """As `from_packed` takes it."""
        return pack(self.content) if self._packed is None else bytes(self._packed)

    def __eq__(self, other: object) -> bool:
        if str.__eq__(self, other) is not True:
            return False
        return self is other or not isinstance(other, Asset) or self.digest == other.digest

    def __ne__(self, other: object) -> bool:
        return not self == other

    __hash__ = str.__hash__

    def __reduce__(self) -> tuple[Any, ...]:
        return Asset.from_packed, (str(self), self.digest, self.packed())

    def __deepcopy__(self, memo: Any) -> "Asset":
        return self
