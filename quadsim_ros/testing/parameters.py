"""The parameters that a test has set, with what they were at the launch."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from quadsim_ros.errors import InputError
from quadsim_ros.stack.run_time.next_flight import ONLY_AT_THE_ROOT
from quadsim_ros.stack.topics import absolute
from quadsim_ros.testing.programs import as_parameter

if TYPE_CHECKING:
    from quadsim_ros.nodes.support.stack_client import StackClient

Values = dict[tuple[str, str], Any]  # by the full name of the node, and the parameter's


class SetParameters:
    """`launched` has the settings of our nodes by their full names, without those left to auto."""

    def __init__(
        self, client: "StackClient", launched: Mapping[str, Any], namespace: str, folder: Path
    ) -> None:
        self._client, self._launched = client, launched
        self._namespace, self._folder = namespace, folder
        self._originals: Values = {}
        self._present: Values = {}

    def set(self, parameters: Mapping[str, Any]) -> None:
        """Set all of them, or with an InputError none."""
        self._set(self._resolved(parameters))

    def set_only(self, parameters: Mapping[str, Any]) -> None:
        """The same, with all others back at their launch values."""
        wanted = self._resolved(parameters)
        self._set({key: self._originals[key] for key in self._present} | wanted)
        self._present = {key: self._present[key] for key in wanted}

    def _set(self, values: Values) -> None:
        for node, name in values.keys() - self._originals.keys():
            self._originals[node, name] = self._original(node, name)
        values = {key: as_parameter(key[1], value, self._folder) for key, value in values.items()}
        for key, value in values.items():  # a user's node may take no 2 for a 2.0
            if type(value) is int and isinstance(self._originals[key], float):
                values[key] = float(value)
        before, done = self._originals | self._present, list[str]()

        def send(node: str, source: Values) -> None:
            names = (name for owner, name in values if owner == node)
            self._client.set_parameters(node, {name: source[node, name] for name in names})

        try:
            # A vehicle is set last, since the reset that it brings cannot be undone.
            for node in sorted(
                {node for node, _ in values}, key=lambda n: ((n, "vehicle") in values, n)
            ):
                send(node, values)
                done.append(node)
        except InputError:
            for node in done:
                send(node, before)
            raise
        self._present |= values

    def _resolved(self, parameters: Mapping[str, Any]) -> Values:
        """In a fleet a node's plain name means that of each vehicle, which may differ."""
        found: Values = {}
        for written, value in parameters.items():
            role, _, name = written.partition(".")
            node = absolute(role, self._namespace)
            each = [
                other for other in self._launched if other.endswith(f"/{role}") and other != node
            ]
            is_the_fleets = role == "simulator" and name in (*ONLY_AT_THE_ROOT, "sensor_seed")
            found |= {(n, name): value for n in (each if each and not is_the_fleets else [node])}
        return found

    def _original(self, node: str, name: str) -> Any:
        """One of ours that was left to auto may read as a number."""
        present, settings = self._client.get_parameter(node, name), self._launched.get(node)
        for key in name.split(".") if settings else ():
            if (settings := (settings or {}).get(key)) is None:
                return "auto"
        return as_parameter(name, present, self._folder)
