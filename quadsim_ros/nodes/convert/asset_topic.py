"""Publishes sim/assets, and listens to it."""

import functools
import re
from typing import Any

from quadsim_ros.bags.assets import AssetStore
from quadsim_ros.formats.asset import Asset
from quadsim_ros.nodes.support.base import StackNode
from quadsim_ros.nodes.support.messages import BadMessageError
from quadsim_ros.nodes.support.on_demand import OnDemand
from quadsim_ros.stack.messages.assets import AssetMessages, digests_of, listed_in
from quadsim_ros.stack.topics import ASSETS

_FULL_NAME = re.compile(r"(/(?!\d)\w+)+", re.ASCII)


class AssetTopic:
    """One for all the vehicles of a simulator, in the namespace of the first."""

    def __init__(self, node: StackNode, is_recorded: bool) -> None:
        self.name, self._log = node.resolve_topic_name(ASSETS), node.log
        self._messages, self._offered = AssetMessages(), set[tuple[str, str | None]]()
        self._publisher = OnDemand(node.publisher(ASSETS), is_recorded, keeps_all=True)

    def offer(self, files: dict[str, Asset | None]) -> None:
        """Those of a vehicle and its world, whenever they may have changed."""
        if not (listed := set(digests_of(files).items())) <= self._offered:
            self._offered |= listed
            self._publisher.offer(functools.partial(self._messages.of, files))

    def housekeeping(self) -> None:
        """Call it often."""
        self._publisher.housekeeping()
        while self._messages.problems:
            self._log.warning(self._messages.problems.pop(0))


class AssetListener:
    """One for all the vehicles that a node shows. It subscribes only where there are assets."""

    def __init__(self, node: StackNode) -> None:
        self.store, self._node, self._topics = AssetStore(), node, set[str]()

    def follow(self, settings: dict[str, Any]) -> None:
        """Subscribe to the topic that a sim/settings names."""
        topic = settings["assets"]["topic"] if listed_in(settings) else ""
        if _FULL_NAME.fullmatch(topic) and topic not in self._topics:
            self._topics.add(topic)
            self._node.subscribe(ASSETS, self._on_message, name=topic, latched=True, raw=True)

    def _on_message(self, data: bytes) -> None:
        try:
            self.store.add_message(data)
        except ValueError as error:
            raise BadMessageError(str(error)) from None
