"""Finds the topics of `recorder.topics` on the graph, and subscribes to them."""

import functools
from collections.abc import Callable, Collection
from typing import Any

from rclpy.node import Node

from quadsim_ros.formats.name_patterns import NameSelection
from quadsim_ros.nodes.recording.definitions import definition_of
from quadsim_ros.nodes.recording.tap import Tap
from quadsim_ros.nodes.support.from_content import message_class
from quadsim_ros.nodes.support.wait_set import SharedWaitSet
from quadsim_ros.stack.topics import Cadence, Topic

_REVISIT_PERIOD = 0.25  # s between looks for further publishers of a topic that is recorded


class UserTopics:
    """`store` gets a topic's name and description, a message, and the wall time of its sending."""

    def __init__(
        self,
        define: Callable[[str, str], None],
        store: Callable[[str, Topic, bytes, int], None],
        warn: Callable[[str], None],
    ) -> None:
        self._define, self._store, self._warn = define, store, warn
        self.wanted = NameSelection()
        self.stored_anyway: set[str] = set()
        self.by_name_only: set[str] = set()  # the stack's own, which no pattern chooses
        self._matches: dict[str, list[str]] = {}  # of each topic seen
        self._taps: dict[str, tuple[Tap, str]] = {}
        self._problems: dict[str, str] = {}
        self._next_revisit = 0.0

    def __contains__(self, name: str) -> bool:
        return name in self._taps

    @property
    def are_linked(self) -> bool:
        """Whether every topic found so far has matched its publishers."""
        return all(tap.is_linked for tap, _ in self._taps.values())

    def search(self, node: Node, wait_set: SharedWaitSet, now: float) -> None:
        """Subscribe to wanted topics that have appeared. `now` is wall time, in s."""
        if revisit := now >= self._next_revisit:
            self._next_revisit = now + _REVISIT_PERIOD
        for name, _ in node.get_topic_names_and_types():
            if name not in self._matches:
                self._matches[name] = self.wanted.matches(name, name in self.by_name_only)
            if not self._matches[name] or name in self._problems or (name in self and not revisit):
                continue
            if name in self.stored_anyway:
                self.wanted.note_found(self._matches[name])
            elif publishers := node.get_publishers_info_by_topic(name):
                self.wanted.note_found(self._matches[name])
                self._follow(node, wait_set, name, publishers)

    def close(self, written: Collection[str]) -> list[str]:
        """Returns what the bag lacks. `written` are topics that it has from elsewhere."""
        others = self._matches.keys() - self.by_name_only
        lines = [f"recorder.topics: {line}" for line in self.wanted.complaints("topic", others)]
        lines += [f"the bag lacks {name}: {why}" for name, why in self._problems.items()]
        for name, (tap, _) in self._taps.items():
            tap.close()
            if lost := tap.count.lost:
                lines.append(
                    f"the bag lacks {lost} of {lost + tap.count.taken} messages on {name}; "
                    "publish it reliably with a deeper queue, or fly more slowly"
                )
            elif not (tap.count.taken or name in self._problems or name in written):
                lines.append(f"the bag lacks {name}: it had a publisher, but no message came")
        return lines

    def _follow(
        self, node: Node, wait_set: SharedWaitSet, name: str, publishers: list[Any]
    ) -> None:
        kind = self._taps[name][1] if name in self else publishers[0].topic_type
        if other := {each.topic_type for each in publishers} - {kind}:
            self._give_up(name, f"some of it, since it is {min(other)} as well as {kind}")
        try:
            if name not in self:
                found, take = message_class(kind), functools.partial(self._on_message, name)
                self._define(kind, definition_of(found))
                self._taps[name] = Tap(node, wait_set, found, name, take), kind
            self._taps[name][0].follow([each for each in publishers if each.topic_type == kind])
        except ImportError:
            package = kind.partition("/")[0]
            self._give_up(name, f"{kind} is unknown here; source the workspace that has {package}")
        except Exception as error:  # each middleware raises its own, and the flight must go on
            self._give_up(name, f"cannot subscribe to it: {error}")

    def _give_up(self, name: str, why: str) -> None:
        self._problems[name] = why
        self._warn(f"the bag will lack {name}: {why}")

    def _on_message(self, name: str, data: bytes, sent: int) -> None:
        tap, kind = self._taps[name]
        self._store(name, Topic(kind, "", Cadence.SPORADIC, tap.kept), data, sent)
