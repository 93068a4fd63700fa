"""Landing onto an obstacle of the world, which may move, and lifting off from one."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from quadsim_ros.control.ground import FASTEST_DRIFT
from quadsim_ros.errors import InputError, suggest
from quadsim_ros.formats.schema import Vector
from quadsim_ros.kernel import Floats
from quadsim_ros.maths.quaternions import to_body
from quadsim_ros.maths.vectors import UP, norm
from quadsim_ros.mission.path import AT_REST, PathBuilder
from quadsim_ros.mission.pieces import ORDER, cut
from quadsim_ros.mission.route import fly_route
from quadsim_ros.mission.steps import BELOW_GROUND, plan
from quadsim_ros.physics.obstacles import centre_offset, obstacle_motion, orientation_of
from quadsim_ros.specs.mission import Land, Programme, Step, unrolled
from quadsim_ros.specs.obstacle import Obstacle

_CLEARANCE = 1.0  # m above its top, where the slow descent begins
_LIFT_OFF = np.array([0.0, 0.0, 0.5, 0.0])  # m/s
_LIFT_OFF_ACCELERATION = 1.5  # m/s^2
# An obstacle's track is followed as a cubic B-spline, which is exact for a steady motion and rounds
# the corners that no vehicle could fly.
_KNOT_SPACING = 0.5  # s
_B_SPLINE = np.array([[1, 4, 1, 0], [-3, 0, 3, 0], [3, -6, 3, 0], [-1, 3, -3, 1]]) / 6


@dataclass(frozen=True)
class Platform:
    """An obstacle to land on. `world_time` is the world's time in s at the flight's time 0."""

    obstacle: Obstacle
    world_time: float

    @cached_property
    def _height(self) -> float:
        """Of its bounds in the world, in m."""
        return float(np.abs(to_body(orientation_of(self.obstacle), UP)) @ self.obstacle.extent)

    @cached_property
    def _top_offset(self) -> Floats:
        """From its `position`."""
        return np.add(centre_offset(self.obstacle), (0.0, 0.0, self._height / 2))

    def top_at(self, time: float) -> Floats:
        """The middle of the top of its bounds, at a time in s."""
        position = obstacle_motion([self.obstacle], max(time + self.world_time, 0.0))[0][0]
        top: Floats = position + self._top_offset
        return top

    @property
    def fastest_climb(self) -> float:
        """The most that it rises or sinks, in m/s."""
        obstacle, path = self.obstacle, self.obstacle.path
        if path is None:
            return abs(obstacle.velocity[2]) if obstacle.velocity else 0.0
        places = [obstacle.position, *path.points, *[obstacle.position] * (path.repeat == "loop")]
        lines = np.diff(places, axis=0)
        slopes = abs(lines[:, 2]) / np.maximum(np.linalg.norm(lines, axis=1), 1e-9)
        return float(path.speed * slopes.max())

    def is_under(self, position: Vector, time: float) -> bool:
        """Whether it may reach to below that position, at a time in s."""
        return math.dist(position[:2], self.top_at(time)[:2]) <= norm(self.obstacle.extent) / 2

    def carries_at_start(self, position: Vector, stance: float) -> bool:
        """Whether a vehicle, which stands `stance` m high, may be standing on it at time 0."""
        lowest = -self._height if self.obstacle.file else 0.0  # a deck may lie below a mast
        return (
            self.is_under(position, 0.0) and lowest <= position[2] - self.top_at(0.0)[2] <= stance
        )

    def miss_of(self, position: Vector, time: float) -> str:
        """In words, if a vehicle that has landed at that position cannot be standing on it."""
        distance = math.dist(position[:2], self.top_at(time)[:2])
        words = f"it has landed {distance:.2f} m from the centre of {self.obstacle.name}"
        return "" if self.is_under(position, time) else words

    def plan_landing(self, step: Land, path: PathBuilder, programme: Programme) -> None:
        """Climb above it, match its motion, close in, and sink through its top."""
        speed, acceleration = step.closing_speed or programme.speed, programme.acceleration
        above = self.top_at(path.time)[2] + _CLEARANCE
        if path.pose[2] < above:
            fly_route(path, [(*path.pose[:2], above)], speed, acceleration)
        top = self._track(np.array([path.time]))[0]
        relative = PathBuilder(path.time, path.pose - top[:, 0])
        relative.blend(-top[:, 1], AT_REST, acceleration)
        fly_route(relative, [(0.0, 0.0, max(relative.pose[2], _CLEARANCE))], speed, acceleration)
        fly_route(relative, [(0.0, 0.0, _CLEARANCE)], step.approach_speed or speed, acceleration)
        sinking = np.array([0.0, 0.0, -step.speed, 0.0])
        relative.blend(AT_REST, sinking, acceleration)
        relative.cruise(sinking, (max(relative.pose[2], 0.0) + BELOW_GROUND) / step.speed)
        self._move_along(path, relative)

    def cruise(self, path: PathBuilder, velocity: Floats, duration: float) -> None:
        """Extend the path at a constant velocity relative to the platform."""
        relative = PathBuilder(path.time, path.pose - self._track(np.array([path.time]))[0, :, 0])
        relative.cruise(velocity, duration)
        self._move_along(path, relative)

    def _move_along(self, path: PathBuilder, relative: PathBuilder) -> None:
        """Extend the path by one that is planned from the platform's top."""
        pieces = relative.pieces()
        first, last = (math.floor(time / _KNOT_SPACING) for time in (path.time, relative.time))
        starts: Floats = np.union1d(pieces["start"], np.arange(first + 1, last + 1) * _KNOT_SPACING)
        coefficients = cut(pieces["start"], pieces["coefficients"], starts) + self._track(starts)
        path.extend(np.diff(starts, append=relative.time), coefficients)

    def _track(self, starts: Floats) -> Floats:
        """Its top's polynomials, pieces x 4 x ORDER, from each of these rising times to a knot."""
        first, last = (math.floor(time / _KNOT_SPACING) for time in starts[[0, -1]])
        knots = np.arange(first - 1, last + 3) * _KNOT_SPACING
        tops = np.array([self.top_at(time) for time in knots])
        windows = np.lib.stride_tricks.sliding_window_view(tops, 4, axis=0)
        coefficients = np.zeros((len(windows), 4, ORDER))
        coefficients[:, :3, :4] = windows @ _B_SPLINE.T / _KNOT_SPACING ** np.arange(4)
        return cut(knots[1:-2], coefficients, starts)


@dataclass(frozen=True)
class Platforms:
    """A world's named obstacles. `world_time` is its time in s at the flight's time 0."""

    obstacles: tuple[Obstacle, ...] = ()
    world_time: float = 0.0

    def of(self, step: Step) -> Platform | None:
        """What the step lands onto; None if it names nothing, or nothing that is there."""
        if not (isinstance(step, Land) and step.onto):
            return None
        found = next((each for each in self.obstacles if each.name == step.onto), None)
        return Platform(found, self.world_time) if found else None

    def problem_with(self, step: Step) -> str:
        """In words, if the step names an obstacle that is not there, or that it cannot land on."""
        if not (isinstance(step, Land) and step.onto):
            return ""
        if platform := self.of(step):
            if not platform.obstacle.solid:
                return f"{step.onto} has solid: false, so the vehicle would sink through it"
            # The controller knows a touchdown only as a descent that is held up.
            climb = platform.fastest_climb
            return (
                f"{step.onto} rises or sinks at {climb:.2g} m/s, so the touchdown would not be "
                f"seen; that must be below the landing's speed, and below {FASTEST_DRIFT:g} m/s"
            ) * (climb >= min(step.speed, FASTEST_DRIFT))
        names = [str(each.name) for each in self.obstacles]
        advice = suggest(step.onto, names) if names else "give a world that has it"
        return f'the world has no obstacle "{step.onto}" to land onto; {advice}'

    def carries_at_start(self, position: Vector, stance: float) -> bool:
        """Whether a vehicle, which stands `stance` m high, starts on one that moves."""
        return any(
            Platform(each, self.world_time).carries_at_start(position, stance)
            for each in self.obstacles
            if each.is_moving and each.solid
        )

    def check(self, programme: Programme) -> None:
        """Raise InputError for the first step that has a problem."""
        for number, step in enumerate(unrolled(programme.steps), 1):
            if problem := self.problem_with(step):
                raise InputError(f"{programme.name}: step {number}: {problem}")

    def plan(self, step: Step, path: PathBuilder, programme: Programme) -> None:
        """Extend the path by any step. Without its platform, a landing is planned in place."""
        if isinstance(step, Land) and (platform := self.of(step)):
            platform.plan_landing(step, path, programme)
        else:
            plan(step, path, programme)


NO_PLATFORMS = Platforms()


def needs_platforms(programme: Programme, start_velocity: Vector) -> bool:
    """Whether the obstacles are worth reading: it lands onto one, or may start on a moving one."""
    steps = unrolled(programme.steps)
    return any(start_velocity) or any(isinstance(step, Land) and step.onto for step in steps)


def lift_off_moving(path: PathBuilder, velocity: Floats, acceleration: float) -> None:
    """Rise clear of what carries the vehicle at that velocity, and only then brake."""
    path.blend(velocity, velocity + _LIFT_OFF, _LIFT_OFF_ACCELERATION)
    path.blend(velocity + _LIFT_OFF, velocity, _LIFT_OFF_ACCELERATION)
    path.blend(velocity, AT_REST, acceleration)
