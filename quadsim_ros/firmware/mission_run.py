"""Has the firmware fly the mission, and judges whether it did."""

from quadsim_ros.events import WARNING
from quadsim_ros.firmware.autopilot import Autopilot
from quadsim_ros.firmware.connection import Connection, Task
from quadsim_ros.firmware.job import FirmwareJob
from quadsim_ros.firmware.telemetry import Telemetry
from quadsim_ros.firmware.upload import MissionError, upload
from quadsim_ros.kernel import NANOSECONDS, nanoseconds
from quadsim_ros.maths.vectors import norm, subtract
from quadsim_ros.mission.importers.items import LANDINGS, Command, Item

_STATES: dict[int, str] = {  # as our own steps are called
    **{Command.TAKE_OFF: "takeoff", Command.LAND: "land", Command.RETURN: "return"},
    **dict.fromkeys((Command.DELAY, Command.LOITER_TIME, Command.LOITER_UNLIMITED), "hold"),
}
_WAITS = (Command.WAYPOINT, Command.SPLINE_WAYPOINT, Command.LOITER_TIME, Command.DELAY)
_STUCK_AFTER = 60 * NANOSECONDS  # at one item, beyond its own wait, and within:
_STUCK_WITHIN = 2.0  # m
_LOG_CLOSING = NANOSECONDS  # a firmware closes its log after it disarms


class MissionRun:
    """The programme, as the firmware's own mission."""

    def __init__(
        self, connection: Connection, telemetry: Telemetry, autopilot: Autopilot, job: FirmwareJob
    ) -> None:
        self._connection, self._telemetry, self._autopilot = connection, telemetry, autopilot
        self._job, self._name = job, job.dialect.name
        self._items: list[Item] = []
        self._index = 0
        self._has_flown = False
        self._other_mode = ""  # in which it last flew, as after a fence or by another station

    @property
    def state(self) -> str:
        """What the present item does."""
        if not (self._items and (self._telemetry.armed or self._has_flown)):
            return "waiting"
        return _STATES.get(self._items[self._index].command, "goto")

    def fly(self) -> Task[None]:
        """From the start, or from where it was left, to the end. Raises MissionError."""
        telemetry, autopilot = self._telemetry, self._autopilot
        while not autopilot.is_ready:
            yield
        if not self._items:
            items = self._job.items(telemetry.earth)[0]
            self._items = yield from upload(self._connection, self._job.dialect, items, self._warn)
            telemetry.report("ground_station", f"{self._name} has the mission")
        yield from autopilot.set_mode("mission")
        yield from autopilot.arm()
        yield from self._follow()
        if telemetry.armed:
            return
        yield from self._connection.sleep(_LOG_CLOSING)
        item = self._items[self._index]
        if telemetry.has_failed_safe:
            return
        if self._other_mode and item.command != Command.RETURN:  # for which PX4 has a mode
            raise MissionError(
                f"{item.where}: {self._name} left the mission for {self._other_mode}"
            )
        if not (self._has_flown and item.command in LANDINGS):
            raise MissionError(f"{item.where}: {self._name} has disarmed before the mission's end")

    def _follow(self) -> Task[None]:
        """Until it disarms, or has flown the last item in the air."""
        connection, telemetry, last = self._connection, self._telemetry, len(self._items) - 1
        ends_in_the_air = self._job.programme.ends and self._items[last].command not in LANDINGS
        since, place = connection.time, telemetry.position
        while telemetry.armed:
            if not telemetry.is_landed:
                self._has_flown = True
                self._other_mode = "" if telemetry.is_in("mission") else telemetry.mode
            reached, current = map(telemetry.fresh, ("MISSION_ITEM_REACHED", "MISSION_CURRENT"))
            if ends_in_the_air and reached and reached.seq == last:
                return
            # After the landing it goes back to the first item.
            is_over = self._has_flown and telemetry.is_landed
            index = min(current.seq, last) if current and not is_over else self._index
            has_moved = norm(subtract(telemetry.position, place)) > _STUCK_WITHIN
            has_moved &= not telemetry.is_lost
            if index != self._index or has_moved or not self._may_be_stuck:
                self._index, since, place = index, connection.time, telemetry.position
            item = self._items[index]
            wait = item.params[0] if item.command in _WAITS and item.params[0] > 0 else 0.0
            if telemetry.is_lost and connection.time - since > _STUCK_AFTER:
                # Without a height it cannot tell that it has landed, and never disarms.
                return self._warn(f"{self._name} has no position, and has not disarmed")
            if connection.time - since > _STUCK_AFTER + nanoseconds(wait):
                raise MissionError(
                    f"{item.where}: {self._name} has got no further for "
                    f"{_STUCK_AFTER // NANOSECONDS} s, in mode {telemetry.mode}"
                )
            yield from connection.sleep(NANOSECONDS // 50)

    @property
    def _may_be_stuck(self) -> bool:
        is_endless = self._items[self._index].command == Command.LOITER_UNLIMITED
        return self._telemetry.is_lost or not is_endless

    def _warn(self, detail: str) -> None:
        self._telemetry.report("ground_station", detail, WARNING)
