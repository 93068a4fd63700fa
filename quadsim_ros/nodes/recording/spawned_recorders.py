"""Gives each vehicle that is spawned in flight a recorder node, in this process."""

from quadsim_ros.nodes.support.base import StackNode
from quadsim_ros.specs.parameters import parameter_values
from quadsim_ros.specs.settings import RecorderSettings
from quadsim_ros.stack.wiring import Member


class SpawnedRecorders:
    """They write to the bag of `recorder`."""

    def __init__(self, recorder: StackNode, settings: RecorderSettings) -> None:
        self._recorder = recorder
        self._member = Member("recorder", parameter_values(settings))
        self._recorded: dict[str, str] = {}

    def follow(self, spawned: dict[str, str]) -> None:
        """Take the present vehicles: by namespace, what tells each from an earlier one there."""
        if spawned == self._recorded:
            return
        gone = dict(self._recorded.items() - spawned.items())
        self._recorder.remove_nodes(lambda node: node.is_added and node.namespace in gone)
        for namespace, _ in spawned.items() - self._recorded.items():
            self._recorder.add_node(self._member.described(namespace))
        self._recorded = spawned
