"""Finds the vehicles in a bag, and their topics, which a remap may have renamed."""

import contextlib
import json
import re
from collections.abc import Sequence
from typing import Any

from quadsim_ros.bags.cdr import string_data
from quadsim_ros.bags.channel import Channel, Handler
from quadsim_ros.bags.decoding import UNREADABLE
from quadsim_ros.bags.storage import Bag
from quadsim_ros.errors import InputError, suggest
from quadsim_ros.formats.name_patterns import pattern_problem, pattern_regex
from quadsim_ros.stack.topics import ASSETS, TOPICS, absolute

# The first of these that a vehicle has tells the time.
CLOCKS = ("odom", "odometry/filtered", "imu/data", "rotors/state")
_OF_A_VEHICLE = (*CLOCKS, "rotors/telemetry", "battery_state", "mission/setpoint", "sim/summary")
_SETTINGS, _MOST_NAMED = "sim/settings", 10
_OTHER_TEXTS = tuple(
    f"/{name}"
    for name, topic in TOPICS.items()
    if topic.type == TOPICS[_SETTINGS].type and name != _SETTINGS
)


class _AllFoundError(Exception):
    pass


def _name(channel: Channel) -> str:
    return f"/{channel.topic.lstrip('/')}"


def _remaps(settings: dict[str, Any]) -> dict[str, str]:
    topics = settings.get("topics")
    pairs = topics.items() if isinstance(topics, dict) else ()
    return {name: real for name, real in pairs if name in TOPICS and isinstance(real, str)}


def _first_settings(bag: Bag) -> dict[str, dict[str, Any]]:
    """Each simulator's first settings by topic, found by content as the topic may be remapped."""
    texts = (each for each in bag.channels if each.type == TOPICS[_SETTINGS].type)
    unseen = {name for name in map(_name, texts) if not name.endswith(_OTHER_TEXTS)}
    found: dict[str, dict[str, Any]] = {}

    def route(channel: Channel) -> Handler | None:
        def look(data: bytes, logged: int) -> None:
            if name not in unseen:
                return
            unseen.remove(name)
            with contextlib.suppress(*UNREADABLE):
                settings = json.loads(string_data(data))
                remaps = _remaps(settings)
                own = remaps.get(_SETTINGS)
                if name == own or (own is None and name.endswith(f"/{_SETTINGS}")):
                    found[name] = settings
                    unseen.difference_update(remaps.values())
            if not unseen:
                raise _AllFoundError

        return look if (name := _name(channel)) in unseen else None

    if unseen:
        with contextlib.suppress(_AllFoundError):
            bag.search(route)
    return found


class Vehicles:
    """The vehicles of a bag. Each is a namespace, given without outer slashes."""

    def __init__(self, bag: Bag) -> None:
        self.bag = bag
        self._channels: dict[tuple[str, str], list[Channel]] = {}
        for channel in bag.channels:
            self._channels.setdefault((_name(channel), channel.type), []).append(channel)
        found = _first_settings(bag)
        self._renamed = {real for each in found.values() for real in _remaps(each).values()}
        self.settings = self._by_namespace(found)  # the first of each vehicle that has any
        spaces = {*self.settings, *self._namespaces_with(*_OF_A_VEHICLE)}
        counts = {s: sum(bool(self.channels(name, s)) for name in _OF_A_VEHICLE) for s in spaces}
        spawned = {space for space, each in self.settings.items() if each.get("spawned") is True}
        self._all = sorted(
            filter(counts.get, spaces), key=lambda s: (s in spawned, -counts[s], len(s), s)
        )
        self.spawned = [space for space in self._all if space in spawned]
        # Our recorder stores the settings of all its vehicles, so vio/odom is just a user's topic.
        is_ours = any("recorder" in settings for settings in found.values())
        simulated = [space for space in self._all if space in self.settings and is_ours]
        self.namespaces = simulated or self._all  # the launched one with the most topics first
        clocks = (self.channels(name, space) for space in self.namespaces[:1] for name in CLOCKS)
        self.clocks = bag.clocks = next(filter(None, clocks), [])

    def channels(self, name: str, namespace: str) -> list[Channel]:
        """The channels that hold one of a vehicle's topics, such as "odom"."""
        real = _remaps(self.settings.get(namespace, {})).get(name) or absolute(name, namespace)
        return self._channels.get((real, TOPICS[name].type), [])

    def asset_channels(self) -> list[Channel]:
        """Those of sim/assets, which only the first vehicle of a fleet has."""
        return [each for space in self._all for each in self.channels(ASSETS, space)]

    def matching(self, pattern: str, namespaces: Sequence[str]) -> list[Channel]:
        """The channels for a name or pattern: from the root, in these vehicles, or as remapped."""
        is_sound = not pattern_problem(name := pattern.rstrip("/"))
        for spaces in ([""], namespaces):
            regexes = [pattern_regex(name, space) for space in spaces if is_sound]
            regex = re.compile("|".join([*regexes, re.escape(f"/{name.lstrip('/')}")]))
            if found := [each for each in self.bag.channels if regex.fullmatch(_name(each))]:
                return found
        own = (self.channels(name, space) for space in namespaces if name in TOPICS)
        return [channel for channels in own for channel in channels]

    def choose(self, wanted: str | None) -> str:
        """The wanted namespace, checked; or else the first, with a notice if there are others."""
        path, names = self.bag.path, [f"/{space}" for space in self.namespaces]
        if not names:
            raise InputError(f"{path}: holds no vehicle; it has none of {', '.join(_OF_A_VEHICLE)}")
        if wanted is None and len(names) > 1:
            notice = f"this is the vehicle in {names[0]}; --namespace chooses "
            more = f", and {len(names) - _MOST_NAMED} more" * (len(names) > _MOST_NAMED)
            self.bag.notices.append(notice + ", ".join(names[1:_MOST_NAMED]) + more)
        if wanted is not None and wanted.strip("/") not in self._all:
            raise InputError(f'{path}: no vehicle in "{wanted}"; {suggest(wanted, names)}')
        return self.namespaces[0] if wanted is None else wanted.strip("/")

    def _namespaces_with(self, *names: str) -> set[str]:
        """The namespaces that have any of these topics, not remapped."""
        return {
            real.removesuffix(name).strip("/")
            for real, kind in self._channels
            for name in names
            if real.endswith(f"/{name}") and kind == TOPICS[name].type and real not in self._renamed
        }

    def _by_namespace(self, found: dict[str, dict[str, Any]]) -> dict[str, dict[str, Any]]:
        moved = [name for name, settings in found.items() if _SETTINGS in _remaps(settings)]
        in_place = (name for name in found if name not in moved)
        placed = {name.removesuffix(_SETTINGS).strip("/"): found[name] for name in in_place}
        marked = self._namespaces_with("sim/epoch", "vehicle/description")
        for name in moved:
            # The topic no longer tells the namespace, so it is one that a simulator left marks in.
            free = sorted((marked or self._namespaces_with(*_OF_A_VEHICLE)) - placed.keys())
            around = [space for space in free if name.startswith(f"/{space}/")]
            placed.setdefault((around[::-1] or free or [""])[0], found[name])
        return placed
