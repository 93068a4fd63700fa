"""MAVLink mission items: their commands, and the order in which jumps visit them."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum

from quadsim_ros.errors import InputError
from quadsim_ros.formats.limits import MAX_STEPS
from quadsim_ros.mission.importers.itinerary import Itinerary, refusals_at, within


class Command(IntEnum):
    """The values of MAV_CMD that are followed."""

    WAYPOINT = 16
    LOITER_UNLIMITED = 17
    LOITER_TURNS = 18
    LOITER_TIME = 19
    RETURN = 20
    LAND = 21
    TAKE_OFF = 22
    LOITER_TO_ALTITUDE = 31
    ORBIT = 34
    ARC_WAYPOINT = 36
    SPLINE_WAYPOINT = 82
    DELAY = 93
    PAYLOAD_PLACE = 94
    CONDITION_DELAY = 112
    CONDITION_ALTITUDE = 113
    CONDITION_YAW = 115
    JUMP = 177
    CHANGE_SPEED = 178
    TERMINATION = 185
    CHANGE_ALTITUDE = 186
    REPOSITION = 192
    PARACHUTE = 208
    JUMP_TAG = 600
    JUMP_TO_TAG = 601


WITH_A_PLACE = {16, 17, 18, 19, 21, 22, 31, 34, 36, 82, 94, 192}
LANDINGS = (Command.LAND, Command.RETURN)
NO_PLACE, ABOVE_HOME = 2, 3  # frames
_SKIPPED = {
    "camera and gimbal": (
        *(200, 202, 203, 204, 205, 206, 214, 220, 260, 1000, 1001, 2020, 2021, 2800, 42501),
        *range(521, 535),
        *range(2000, 2011),
        *range(2500, 2506),
    ),
    "region-of-interest": (80, 195, 196, 197, 198, 201),
    "servo, relay and payload": (181, 182, 183, 184, 187, 211, 216, 405, 406, 42600),
    "trigger-distance and gate": (114, 4501),
    "set-home": (179,),
    "fence and rally": (207, 5000, 5001, 5002, 5003, 5004, 5005, 5100),
    "autopilot set-up": (
        *(176, 180, 188, 189, 194, 212, 215, 217, 218, 221, 222, 223, 300, 400),
        *(510, 511, 512, 2510, 2511, 2600, 10001, 42007),
    ),
    "user-defined": tuple(range(31005, 31015)),
}
SKIPPED = {command: kind for kind, commands in _SKIPPED.items() for command in commands}
REFUSED = {
    **dict.fromkeys((84, 85, 3000), "is for a VTOL aircraft, and this is a multirotor"),
    **dict.fromkeys((30, 35, 83, 191, 210), "is for a fixed-wing aircraft, not a multirotor"),
    **dict.fromkeys((25, 32, 33), "follows a moving target, which the file does not hold"),
    **dict.fromkeys((92, 42702), "hands control to a program that the file does not hold"),
    **dict.fromkeys((23, 24), "is in a local frame, which a plan does not define"),
    190: "lands at a rally point, and those are not read",
    193: "waits for an operator's word to go on",
    213: "is for a rover, not a multirotor",
    42703: "holds an attitude, and a mission here sets positions",
}
ROUNDS_FOR_EVER = 3
_MAX_VISITS = 10 * MAX_STEPS


@dataclass(frozen=True)
class Item:
    """One MAVLink mission item, in degrees and m. `frame` says what the altitude counts from."""

    where: str  # the file and the item, to start a message with
    number: int  # by which jumps name it
    command: int
    frame: int
    params: tuple[float, ...]  # param1 to param4; NaN where not given
    latitude: float
    longitude: float
    altitude: float

    @property
    def has_place(self) -> bool:
        """Whether it gives a latitude or a longitude."""
        return is_given(self.latitude) or is_given(self.longitude)

    def error(self, problem: str) -> InputError:
        """An error to raise, which names the file and this item."""
        return InputError(f"{self.where}: {problem}")


def is_given(value: float) -> bool:
    """Whether a field is set. Ground stations write zero or NaN for one that is left alone."""
    return value != 0 and not math.isnan(value)


def in_flight_order(items: Sequence[Item], flight: Itinerary) -> Iterator[Item]:
    """The items without their jumps. A jump's count is for the whole flight, nested or not."""
    # Reversed, so that the first of two with one name is the target.
    backwards = list(enumerate(items))[::-1]
    targets = {("item", float(item.number)): index for index, item in backwards}
    targets |= {("tag", i.params[0]): n for n, i in backwards if i.command == Command.JUMP_TAG}
    jumps = {
        index: _read_jump(index, items, targets, flight)
        for index, item in enumerate(items)
        if item.command in (Command.JUMP, Command.JUMP_TO_TAG)
    }
    taken: Counter[int] = Counter()
    index = visits = 0
    while index < len(items):
        visits += 1
        if index in jumps and taken[index] < jumps[index][1]:
            if visits > _MAX_VISITS:
                raise items[index].error(f"the jumps make more than {_MAX_VISITS} items")
            taken[index] += 1
            index = jumps[index][0]
            continue
        if index not in jumps and items[index].command != Command.JUMP_TAG:
            yield items[index]
        index += 1


def _read_jump(
    index: int, items: Sequence[Item], targets: dict[tuple[str, float], int], flight: Itinerary
) -> tuple[int, float]:
    """The index to go to, and how often."""
    jump = items[index]
    target, count = jump.params[:2]
    kind = "item" if jump.command == Command.JUMP else "tag"
    if (destination := targets.get((kind, target))) is None:
        numbers = f"items are numbered {items[0].number} to {items[-1].number}"
        raise jump.error(f"jumps to {kind} {target:g}, which does not exist; {numbers}")
    with refusals_at(jump.where):
        within("the repeat count", count, (-1, 32767), "(-1 is for ever)")
    if count >= 0:
        return destination, int(count)
    if destination > index:
        return destination, math.inf
    flight.note(f"item {jump.number} repeats for ever; its loop is flown {ROUNDS_FOR_EVER} times")
    return destination, ROUNDS_FOR_EVER - 1
