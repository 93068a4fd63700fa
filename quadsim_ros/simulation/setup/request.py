"""What a user asked for: a parameter file, the arguments over it, a namespace and remaps."""

import functools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from quadsim_ros.formats.document import Entry
from quadsim_ros.specs.parameters import argument_layers, resolve_and_notify
from quadsim_ros.specs.settings import Settings


@dataclass(frozen=True)
class Request:
    """Each of `layers` lies over the file and the layers before it."""

    params_file: str | Path | None = None
    layers: Sequence[Entry] = ()
    namespace: str = ""
    remappings: Mapping[str, str] = field(default_factory=dict)  # for every node

    def settings(self) -> Settings:
        """The files are read at the first call."""
        return self._settings

    def with_arguments(self, arguments: Mapping[str, Any], spelling: str) -> "Request":
        """With these short names on top. `spelling`, such as "--{}", names one in errors."""
        return replace(self, layers=[*self.layers, *argument_layers(arguments, spelling)])

    @functools.cached_property
    def _settings(self) -> Settings:
        return resolve_and_notify(self.params_file, self.layers, self.namespace)
