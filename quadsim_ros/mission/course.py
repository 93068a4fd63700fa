"""Sets what the guide follows: a list of steps, a target to chase, or the vehicle itself."""

import math
from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from quadsim_ros.control.reference import BY_POSITION, POINT, Guidance, Point, Points, hold_at
from quadsim_ros.formats.schema import Vector
from quadsim_ros.kernel import NANOSECONDS, Floats, nanoseconds
from quadsim_ros.maths.quaternions import heading, quaternion, to_world
from quadsim_ros.maths.vectors import vector
from quadsim_ros.mission.guide import NEVER, STILL, GuideArray, is_still, preview
from quadsim_ros.mission.path import AT_REST, PathBuilder, blend_time
from quadsim_ros.mission.pieces import Pieces
from quadsim_ros.mission.platforms import Platforms, lift_off_moving
from quadsim_ros.physics.readings import OdometryRecord
from quadsim_ros.specs.mission import GoTo, Land, Programme, Step, TakeOff, Waypoints

_GENTLE_STOP = 0.7  # s: at low speed, firmer than this is only a jolt
_BRAKING = 4.5  # m/s^2, which the default tilt limit allows
_CARRIED = 0.1  # m from where a step was planned to start
_DEEPEST = -100.0  # m: no estimate is so wrong, so a landing gives up there


class WayBack(GoTo):
    """To where a programme was left."""


@dataclass(frozen=True)
class PlannedStep:
    """A step on the path. Poses are x, y, z and yaw; times are s since the reset."""

    step: Step
    start_pose: Floats
    end_pose: Floats
    ends: float  # s
    passing_times: list[float]


class Course:
    """The path being flown. It is planned up to the next landing, whose end is not known ahead."""

    def __init__(
        self, guides: GuideArray, guidance: Guidance, ramp_time: float, platforms: Platforms
    ) -> None:
        self._ramp_time, self.platforms = ramp_time, platforms
        self._guides, self._guide, self._guidance = guides, guides[0], guidance
        self.pieces = PathBuilder(0.0, AT_REST).pieces()
        self.plans_made = 0
        self.current: PlannedStep | None = None
        self.home: Floats | None = None
        self._limits = Programme(steps=())
        self._unplanned: deque[Step] = deque()
        self._planned: deque[PlannedStep] = deque()

    def follow(
        self,
        steps: Iterable[Step],
        limits: Programme,
        time: int,
        odometry: OdometryRecord,
        parked: bool,
    ) -> None:
        """Brake, and then fly these. `next_step` starts the first.

        A vehicle that is `parked`, disarmed on the ground, first waits for `ramp_time` seconds. If
        what it stands on moves, it brakes only once it has lifted off.
        """
        self._limits, self._unplanned = limits, deque(steps)
        self._planned.clear()
        pose, velocity = self._present_state(odometry)
        self.home = pose[:2] if self.home is None else self.home
        path = PathBuilder(time / NANOSECONDS, pose, self.home)
        rides = parked and not is_still(odometry, STILL)
        if not rides:
            path.blend(velocity, AT_REST, _braking(pose[2], velocity, limits.acceleration))
        while self._unplanned:
            step = self._unplanned.popleft()
            start, passed = path.pose.copy(), len(path.passing_times)
            if parked and step.needs_flight:
                path.cruise(velocity if rides else AT_REST, self._ramp_time)
                if rides:
                    lift_off_moving(path, velocity, limits.acceleration)
                parked = False
            self.platforms.plan(step, path, limits)
            passing = path.passing_times[passed:]
            self._planned.append(PlannedStep(step, start, path.pose.copy(), path.time, passing))
            if isinstance(step, Land) or math.isinf(path.time):
                break
        self._use(path.pieces())
        self.plans_made += 1

    def next_step(self, time: int, odometry: OdometryRecord) -> Step | None:
        """Start and return the next step, or None. After a landing it plans the rest first."""
        if self.current and isinstance(self.current.step, Land):
            self.follow(self._unplanned, self._limits, time, odometry, parked=True)
        self.current = self._planned.popleft() if self._planned else None
        ends = self.current.ends if self.current else math.inf
        self._guide["step_ends"] = NEVER if math.isinf(ends) else nanoseconds(ends)
        self._guide["ends_on_landing"] = bool(self.current and isinstance(self.current.step, Land))
        self._guide["last_moving"], self._guide["controller_landed"] = time, False
        return self.current.step if self.current else None

    def plan_again(self, time: int, odometry: OdometryRecord, parked: bool) -> None:
        """Start the present step again, from where the vehicle is."""
        assert self.current
        steps, self.current = [self.current.step, *self._later_steps], None
        self.follow(steps, self._limits, time, odometry, parked)
        self.next_step(time, odometry)

    def has_been_carried(self, odometry: OdometryRecord) -> bool:
        """Whether a parked vehicle moves, or is no longer where the present step starts."""
        assert self.current
        distance = math.dist(self.current.start_pose[:3], odometry["position"])
        return distance > _CARRIED or not is_still(odometry, STILL)

    @property
    def _later_steps(self) -> list[Step]:
        return [planned.step for planned in self._planned] + list(self._unplanned)

    def sink_further(self) -> bool:
        """Lengthen a landing that has not met the ground. False if it has gone far enough."""
        assert self.current and isinstance(self.current.step, Land)
        pose, speed = self.current.end_pose, self.current.step.speed
        if pose[2] <= _DEEPEST:
            return False
        path = PathBuilder(self.current.ends, pose)
        sinking = np.array([0.0, 0.0, -speed, 0.0])
        if platform := self.platforms.of(self.current.step):
            platform.cruise(path, sinking, 1.0)
        else:
            path.cruise(sinking, 1.0)
        self.pieces = path.pieces()
        self.current = replace(self.current, end_pose=path.pose, ends=path.time)
        self._guide["step_ends"] = nanoseconds(path.time)
        return True

    def chase(
        self, position: Vector, yaw: float, time: int, odometry: OdometryRecord, parked: bool
    ) -> None:
        """Ease toward a target that may change at any time. A `parked` vehicle waits first."""
        chase = self._guide["chase"]
        if not (self._guide["is_chasing"] and self._setpoint_is_flown):
            pose, velocity = self._present_state(odometry)
            if parked and not is_still(odometry, STILL):  # it is carried on while it waits
                pose += velocity * self._ramp_time
            hold_at(vector(pose), pose[3], chase["reference"])
            chase["reference"]["velocity"] = velocity[:3]
            chase["time"] = time + parked * nanoseconds(self._ramp_time)
            if self._setpoint_is_flown:
                chase["reference"]["acceleration"] = self._guidance["next"]["acceleration"]
            self._use(self.pieces)
            self._guide["is_chasing"] = True
        chase["position"], chase["yaw"] = position, yaw

    def drift(self, time: int, odometry: OdometryRecord) -> None:
        """Let the setpoint go along with a vehicle that something else flies."""
        pose, velocity = _vehicle_state(odometry)
        path = PathBuilder(time / NANOSECONDS, pose)
        path.cruise(velocity, self._guide["period"] / NANOSECONDS)
        self._use(path.pieces())

    def remaining(self, time: int) -> list[Step]:
        """The steps still to fly, led by the way back to where they are now left."""
        later = self._later_steps
        if self.current is None:
            return later
        step, pose = self.current.step, self.current.start_pose
        if isinstance(step, WayBack):
            return [step, *later]
        if later and isinstance(later[0], WayBack):  # it was still taking off for that
            return later
        if isinstance(step, Waypoints):
            passed = sum(passing <= time / NANOSECONDS for passing in self.current.passing_times)
            step = replace(step, waypoints=step.waypoints[passed:] or step.waypoints[-1:])
        if isinstance(step, GoTo | Waypoints | TakeOff):
            pose = _pose_of(self._guidance["next"])
        x, y, z, yaw = pose.tolist()
        z = step.altitude if isinstance(step, TakeOff) else max(z, 0.0)
        way_back = WayBack(position=(x, y, z), yaw_deg=math.degrees(yaw))
        return [way_back, step, *later] if self._guidance["armed"] else [step, *later]

    def sample(self, times: list[int]) -> Points:
        """POINTs of the way ahead, at rising times in ns."""
        return sample_course(self._guides, self.pieces, times)

    @property
    def _setpoint_is_flown(self) -> bool:
        is_flown = self._guidance["armed"] and self._guidance["level"] == BY_POSITION
        return bool(is_flown and self._guidance["next"]["time"])

    def _present_state(self, odometry: OdometryRecord) -> tuple[Floats, Floats]:
        """Go on from the setpoint, unless the vehicle was not following it."""
        point = self._guidance["next"]
        strayed = math.dist(point["position"], odometry["position"]) > 1.0
        if strayed or not self._setpoint_is_flown:
            return _vehicle_state(odometry)
        return _pose_of(point), np.append(point["velocity"], 0.0)

    def _use(self, pieces: Pieces) -> None:
        self.pieces, self.current = pieces, None
        self._guide["is_chasing"] = self._guide["ends_on_landing"] = False
        self._guide["step_ends"] = NEVER


def sample_course(guides: GuideArray, pieces: Pieces, times: Floats | list[int]) -> Points:
    """POINTs at rising times in ns, on what one GUIDE follows: its pieces, or its target."""
    points = np.zeros(len(times), POINT)
    points["time"] = times
    preview(guides.copy(), pieces, points)
    return points


def _braking(height: float, velocity: Floats, acceleration: float) -> float:
    """Firm enough to stop a descent in half of the height that is left."""
    longest = max(height / max(-velocity[2], 1e-9), 0.1)
    speed = math.hypot(*velocity)
    braking = max(acceleration, min(speed / _GENTLE_STOP, _BRAKING))
    while blend_time(speed, braking) > longest:
        braking *= 1.2
    return braking


def _pose_of(record: Point | OdometryRecord) -> Floats:
    return np.append(record["position"], heading(quaternion(record["orientation"])))


def _vehicle_state(odometry: OdometryRecord) -> tuple[Floats, Floats]:
    velocity = to_world(quaternion(odometry["orientation"]), vector(odometry["velocity_body"]))
    return _pose_of(odometry), np.array([*velocity, 0.0])
