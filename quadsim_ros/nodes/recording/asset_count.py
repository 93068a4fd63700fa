"""Which meshes and textures a bag has, so that the recorder can wait for the rest."""

from collections.abc import Mapping
from typing import Any

from quadsim_ros.nodes.support.messages import BadMessageError
from quadsim_ros.stack.messages.assets import entries_in, listed_in


class AssetCount:
    """One for all the recorders of a bag. It unpacks nothing."""

    def __init__(self) -> None:
        self._come: set[tuple[str, str | None]] = set()

    def note(self, data: bytes) -> None:
        """Take a serialised message of sim/assets."""
        try:
            for entry, _ in entries_in(data):
                self._come |= {(entry.path, entry.digest), (entry.path, None)}
        except ValueError as error:
            raise BadMessageError(str(error)) from None

    def lacking(self, settings: Mapping[str, Any]) -> list[str]:
        """The paths that a sim/settings lists, and that have not come."""
        return [each[0] for each in listed_in(settings).items() if each not in self._come]
