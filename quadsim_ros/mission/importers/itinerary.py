"""Collects the steps of an imported flight, and supplies what its file leaves out."""

import contextlib
import math
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

from quadsim_ros.errors import InputError
from quadsim_ros.formats.limits import MAX_STEPS
from quadsim_ros.formats.schema import Vector
from quadsim_ros.mission.yaw_profile import TURN_RATE
from quadsim_ros.specs import mission as spec
from quadsim_ros.specs.world import Origin

LOW_HEIGHT = 1.5  # m: where the slow last part of a landing begins
JUST_CLEAR = 0.35  # m: as near to the ground as is flown without landing
_CLIMB, _DESCENT, _LAST_DESCENT = 3.0, 1.5, 0.35  # m/s
_RELEASE_TIME = 1.0  # s, of a payload
_ACCELERATION = 2.5  # m/s^2
_SAME_PLACE = 1e-3  # m
_NOT_WORTH_A_TURN = 2.0  # m


class Refusal(Exception):  # noqa: N818
    """What is wrong with an item or a row. The caller adds where, as with `refusals_at`."""


@contextlib.contextmanager
def refusals_at(where: object) -> Iterator[None]:
    """Turn a Refusal in the block into an InputError that starts with the file, line or item."""
    try:
        yield
    except Refusal as refusal:
        raise InputError(f"{where}: {refusal}") from None


def within(name: str, value: float, limits: tuple[float, float], unit: str = "") -> float:
    """Return the value, or raise a Refusal that gives the limits."""
    low, high = limits
    if not low <= value <= high:
        given = "not given" if math.isnan(value) else f"{value:.10g}"
        raise Refusal(f"{name} is {given}; allowed: {low:g} to {high:g} {unit}".strip())
    return value


def from_compass(heading: float) -> float:
    """Degrees clockwise from north, as degrees anticlockwise from east."""
    return math.remainder(90.0 - heading, 360.0)


class Itinerary:
    """Builds a programme step by step, tracking where the vehicle is, in m, and if it flies."""

    def __init__(self, path: Path, speed: float, home: Origin | None = None) -> None:
        self.path, self.home = path, home
        self.default_speed = self.speed = speed
        self.place: Vector = (0.0, 0.0, 0.0)
        self.airborne = False
        self.endless = False
        self._steps: list[spec.Step] = []
        self._run: list[spec.Waypoint] = []  # waypoints that will become one Route
        self._yaw: float | None = None  # in degrees, while it is one that the file gave
        self._keeps_heading = False  # on the next leg
        self._size = 0
        self._notices: dict[str, None] = {}  # in order, and each once

    def note(self, *notices: str) -> None:
        """Add notices for the user. Each text is kept once."""
        self._notices.update(dict.fromkeys(notices))

    def add(self, step: spec.Step) -> None:
        """Append a step. The caller updates `place` if the step moves the vehicle."""
        self._end_run()
        self._count(step.size)
        self._steps.append(step)

    def set_speed(self, speed: float) -> None:
        """Set the speed, in m/s, of the steps that follow."""
        if within("the speed", speed, spec.SPEEDS, "m/s") != self.speed:
            self._end_run()
            self.speed = speed

    def take_off(self, altitude: float) -> None:
        """Climb from the ground to an altitude in m."""
        altitude = max(altitude, 0.05)
        self.add(spec.TakeOff(altitude=altitude, speed=min(self.speed, _CLIMB)))
        self.place, self.airborne = (*self.place[:2], altitude), True

    def ensure_airborne(self, altitude: float) -> None:
        """If on the ground, add a take-off to this altitude, with a notice."""
        if not self.airborne:
            self.note(f"a take-off to {altitude:.3g} m was added")
            self.take_off(altitude)

    def fly_to(self, place: Vector, yaw_deg: float | None = None) -> None:
        """Fly to a place, taking off if need be. Without a yaw the nose points along the leg."""
        self.ensure_airborne(place[2])
        keeps_heading, self._keeps_heading = self._keeps_heading, False
        if yaw_deg is not None and yaw_deg != self._yaw:
            self.add(spec.GoTo(position=place, yaw_deg=yaw_deg, speed=self.speed))
            self._yaw = yaw_deg
        elif math.dist(place, self.place) > _SAME_PLACE:
            if keeps_heading and yaw_deg is None:
                self.add(spec.GoTo(position=place, heading="keep", speed=self.speed))
            else:
                self._count(1)
                self._run.append(place if yaw_deg is None else (*place, yaw_deg))
                self._yaw = yaw_deg
        self.place = place

    def line_up(self, place: Vector, yaw_deg: float | None) -> None:
        """Fly to the place of a take-off or landing, keeping the heading if that is close by."""
        self._keeps_heading |= math.dist(place[:2], self.place[:2]) < _NOT_WORTH_A_TURN
        self.fly_to(place, yaw_deg)

    def hold(self, duration: float) -> None:
        """Wait for `duration` s; zero adds no step."""
        if within("the time to wait", duration, (0, 1e6), "s"):
            self.add(spec.Hold(duration=duration))

    def hold_for_ever(self) -> None:
        """Wait until the flight is stopped, so that no landing is added."""
        self.add(spec.Hold())
        self.endless = True

    def turn(self, step: spec.Yaw, for_next_leg: bool = False) -> None:
        """Yaw on the spot. With `for_next_leg`, the next leg keeps that heading."""
        self.ensure_airborne(LOW_HEIGHT)
        self.add(step)
        self._yaw, self._keeps_heading = step.to_deg, for_next_leg

    def orbit(
        self,
        centre: Vector,
        radius: float,
        turns: float,
        speed: float | None = None,
        facing: spec.Heading | Literal["centre"] = "along",
    ) -> None:
        """Fly to a circle and round it: clockwise if the radius, in m, is positive."""
        self.ensure_airborne(centre[2])
        x, y, z = centre
        bearing = math.atan2(self.place[1] - y, self.place[0] - x + 1e-9)
        size = abs(radius)

        def on_circle(angle: float) -> Vector:
            return (x + size * math.cos(angle), y + size * math.sin(angle), z)

        self._keeps_heading |= facing == "keep"
        self.fly_to(on_circle(bearing))
        speed = speed or min(self.speed, math.sqrt(0.7 * _ACCELERATION * size), TURN_RATE * size)
        self.add(
            spec.Orbit(
                centre=centre,
                radius=size,
                turns=turns,
                speed=speed,
                direction="cw" if radius > 0 else "ccw",
                face_centre=facing == "centre",
                heading=None if facing == "centre" else facing,
            )
        )
        self._yaw = None
        self.place = on_circle(bearing - math.copysign(math.tau * turns, radius))

    def place_payload(self, most: float) -> None:
        """Descend by at most `most` m, wait, and climb back."""
        height = self.place[2]
        lowest = max(height - most, JUST_CLEAR)
        if lowest < height:
            self._move_vertically(min(max(lowest, LOW_HEIGHT), height), _DESCENT)
            self._move_vertically(lowest, _LAST_DESCENT)
        self.hold(_RELEASE_TIME)
        self._move_vertically(height, min(self.speed, _CLIMB))

    def _move_vertically(self, height: float, speed: float) -> None:
        if height != self.place[2]:
            self.place = (*self.place[:2], height)
            self.add(spec.Vertical(position=self.place, speed=speed))

    def return_home(self) -> None:
        """Fly back and land at the start, which an offset or a fleet may have moved."""
        if self.airborne or math.hypot(*self.place[:2]) > _SAME_PLACE:
            self.ensure_airborne(LOW_HEIGHT)
            self.add(spec.Return(speed=self.speed))
            self.place = (0.0, 0.0, self.place[2])
        self.land()

    def land(self) -> None:
        """Land in place, slowly for the last part. On the ground it does nothing."""
        if not self.airborne:
            return
        x, y, z = self.place
        if z > LOW_HEIGHT + 0.5:
            self._move_vertically(LOW_HEIGHT, _DESCENT)
        self.add(spec.Land())
        self.place, self.airborne = (x, y, 0.0), False

    def finish(self) -> spec.Programme:
        """The programme, with a landing added if it ends in the air. Refuses an empty one."""
        self._size = 0  # the landing is ours, so it is not held against the file
        if self.airborne and not self.endless:
            self.note("a landing was added at the last point")
            self.land()
        if not any(isinstance(step, spec.TakeOff) for step in self._steps):
            raise InputError(f"{self.path}: nothing to fly; it needs a take-off or a waypoint")
        return spec.Programme(
            name=self.path.stem,
            speed=self.default_speed,
            acceleration=_ACCELERATION,
            heading="along",
            steps=tuple(self._steps),
            home=self.home,
            notices=tuple(self._notices),
        )

    def _end_run(self) -> None:
        if self._run:
            self._steps.append(spec.Route(waypoints=tuple(self._run), speed=self.speed))
            self._run = []

    def _count(self, size: int) -> None:
        self._size += size
        if self._size > MAX_STEPS:
            raise Refusal(f"more than {MAX_STEPS} steps and waypoints, with the repeats")
