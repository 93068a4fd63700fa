"""Who says where the vehicle should be: the supervisor, the operator, or the programme."""

from collections import deque
from collections.abc import Callable, Iterable
from typing import Literal, TypeAlias

import numpy as np

from quadsim_ros.control.ground import FASTEST_DRIFT, RAMP_TIME
from quadsim_ros.control.reference import (
    BY_OTHERS,
    BY_POSITION,
    BY_ROTORS,
    GUIDANCE,
    Guidance,
    GuidanceArray,
)
from quadsim_ros.events import ERROR, INFO, WARNING, Event
from quadsim_ros.formats.schema import Vector
from quadsim_ros.kernel import NANOSECONDS
from quadsim_ros.maths.vectors import clamp, vector
from quadsim_ros.mission.course import Course, PlannedStep
from quadsim_ros.mission.guide import (
    GUIDE,
    NEVER,
    STILL,
    Guide,
    GuideArray,
    guide_or_ask,
    has_landed,
    is_due,
    is_still,
    keeps_height,
)
from quadsim_ros.mission.platforms import NO_PLATFORMS, Platforms
from quadsim_ros.mission.robot import ScriptCommand
from quadsim_ros.mission.script import Script, ScriptError
from quadsim_ros.mission.supervisor import Supervisor, raises_alarm
from quadsim_ros.mission.tracking import TrackWatch, is_off_track
from quadsim_ros.physics.readings import (
    FEEDBACK,
    Feedback,
    FeedbackArray,
    OdometryRecord,
    climb_rate,
)
from quadsim_ros.specs.mission import GoTo, Hold, Land, Programme, Step, TakeOff, unrolled
from quadsim_ros.specs.settings import MissionSettings
from quadsim_ros.specs.vehicle import Vehicle

FlownBy: TypeAlias = Literal["builtin", "user", "outside", "firmware"]
USER_UNITS = "rotor speeds are in rad/s, a Throttle is 0 to 1, and a thrust is in m/s^2"

_STUCK = 0.3  # m/s
_LEAST_CLIMB = 0.3  # m: a take-off this high that gains under a tenth of it has failed
_FALL_SHOWS = NANOSECONDS // 2  # this long after a disarm, a vehicle in the air is no longer still


class Mission:
    """Makes each GUIDANCE, and takes the decisions that the compiled guide asks for.

    `flown_by` is the built-in controller or the user's, which obey it, or an outside autopilot, for
    which it is only a reference. `records` are a blank GUIDE and GUIDANCE to work in, if they are
    to be a simulation's. `platforms` are what its steps may land onto.
    """

    def __init__(
        self,
        programme: Programme,
        settings: MissionSettings,
        vehicle: Vehicle,
        gravity: float,
        tick: float,
        flown_by: FlownBy = "builtin",
        records: tuple[GuideArray, GuidanceArray] | None = None,
        platforms: Platforms = NO_PLATFORMS,
        starts_at_rest: bool = False,
    ) -> None:
        self.records, self.output = records or (np.zeros(1, GUIDE), np.zeros(1, GUIDANCE))
        self.record: Guide = self.records[0]
        self.guidance: Guidance = self.output[0]
        ours, self.record["controller_tells_landing"] = flown_by != "outside", flown_by == "builtin"
        self.record["period"] = settings.period(tick)
        speed, acceleration = settings.operator.speed, settings.operator.acceleration
        self.record["chase"]["pace"] = speed, acceleration
        self.course = Course(self.records, self.guidance, RAMP_TIME if ours else 0.0, platforms)
        self.state = "idle"
        self.in_command: Literal["nobody", "programme", "operator", "supervisor"] = "nobody"
        self.yielded_to = ""  # "pilot" or "outside", while the controller obeys one of them
        self.outside_activity = "ended"  # as the arbiter last told
        self._once_obeyed: list[Callable[[], None]] = []
        self.requests: deque[Callable[[], None]] = deque()  # the operator's, for the next update
        self._stance = 0.02 - min((foot[2] for foot in vehicle.contact.feet), default=0.0)
        self._heard: list[tuple[str, bool]] = [("mission", False)]  # the last acted on, then news
        self.rotor_count = len(vehicle.rotors)
        self._programme, self._ours = programme, ours
        self._operators_limits = Programme(steps=(), speed=speed, acceleration=acceleration)
        self._steps_left = list(unrolled(programme.steps))
        self.script: Script | None = None
        if programme.script:
            given = settings.step_timeout, programme.offset, programme.function
            self.script = Script(programme.script, self.rotor_count, *given)
        self._script_has_flown = False
        self._is_users = flown_by == "user"
        self._supervisor = Supervisor(self.record["watch"], settings, vehicle, gravity, ours)
        self.track = TrackWatch(self.record["track"], settings.max_error, self._stance)
        self._may_fall_until = -1 if starts_at_rest else 0  # it may stand on a raised floor
        self._is_aboard = False  # it has landed or started on a platform, and not armed since
        self._time, self._odometry = 0, np.zeros(1, FEEDBACK)[0]["odometry"]
        self._events: list[Event] = []

    @property
    def state(self) -> str:
        """What the mission is doing, such as a step's keyword, "hold" or "idle"."""
        return self._state

    @state.setter
    def state(self, state: str) -> None:
        self._state, self.guidance["landing"] = state, state == Land.keyword

    @property
    def position(self) -> Vector:
        """The vehicle's position in the world, in m, as far as it knows."""
        return vector(self._odometry["position"])

    @property
    def is_parked(self) -> bool:
        """Whether the vehicle is disarmed, and stands on something, which may carry it along."""
        most_climb = FASTEST_DRIFT if self._is_aboard else STILL
        if self.guidance["armed"] or not keeps_height(self._odometry, most_climb):
            return False
        # At time 0, and just after a disarm, even a vehicle in mid-air is still.
        return (
            self._is_aboard or self._time > self._may_fall_until or self.position[2] < self._stance
        )

    @property
    def _has_landed(self) -> bool:
        return has_landed(self.record, self.guidance["armed"], self._time)

    def load_kernels(self) -> None:
        """Load the compiled code, so that the first tick does not wait for it."""
        guide_or_ask(np.zeros(1, GUIDE), self.course.pieces, 0, np.zeros(1, FEEDBACK), self.output)
        self.course.sample([0])

    def take_over(self, odometry: OdometryRecord) -> bool:
        """Arm if the vehicle is in the air, for a node restarted in flight. True if it did."""
        self.guidance["armed"] = odometry["position"][2] > self._stance + _LEAST_CLIMB
        return bool(self.guidance["armed"])

    def is_due(self, time: int) -> bool:
        """Whether the latest setpoint has run out by a time in ns."""
        return is_due(self.guidance, time)

    def update(self, time: int, feedback: FeedbackArray) -> Guidance:
        """The GUIDANCE from `time`, in ns since the reset, until the next one is due."""
        self._time, self._odometry = time, feedback[0]["odometry"]
        if self.in_command == "nobody":
            self.resume()
        for news in self._heard[1:]:
            self._yield_or_return(*news)
        del self._heard[:-1]
        while self.requests:
            self.requests.popleft()()
        if self.yielded_to:
            self.course.drift(time, self._odometry)
        while not guide_or_ask(self.records, self.course.pieces, time, feedback, self.output):
            self.decide(time, feedback[0])
        return self.guidance

    def take_events(self) -> list[Event]:
        """The mission's events since the last call."""
        events, self._events = self._events, []
        return events

    def decide(self, time: int, feedback: Feedback) -> None:
        """Answer one of the guide's reasons to ask."""
        self._time, self._odometry = time, feedback["odometry"]
        if self.in_command == "nobody":
            self.resume()
        elif raises_alarm(self.record["watch"], self.guidance["armed"], feedback):
            if reason := self._supervisor.judge(feedback):
                self._fail_safe(reason)
        elif is_off_track(self.record["track"], time):
            self.track.judge(vector(self.guidance["now"]["position"]), self.state, time)
        elif time >= self.record["step_ends"] or self._has_landed:
            self._end_step()
        else:
            self._run_script(feedback)

    def hear_controller(self, commander: str, armed: bool, outside_activity: str) -> None:
        """Note whom the controller obeys. Every change counts at the next update, however brief."""
        self.outside_activity = outside_activity
        if (commander, armed) != self._heard[-1]:
            self._heard.append((commander, armed))

    def _yield_or_return(self, commander: str, armed: bool) -> None:
        """Step aside while the controller obeys the pilot or an outside node; then come back."""
        if self.in_command == "supervisor":
            return
        if commander in ("pilot", "outside"):
            self._leave_programme(stay=True)
            self.yielded_to = self.state = commander
            self.track.forget()
            if self.guidance["armed"]:
                self._may_fall_until, self._is_aboard = self._time + _FALL_SHOWS, False
            self.guidance["armed"], self.guidance["level"] = armed, BY_OTHERS
        elif self.yielded_to:
            self.yielded_to = ""
            if self.in_command == "programme":
                self.resume()
            else:
                self.operate([])
            while self._once_obeyed:
                self._once_obeyed.pop(0)()

    def once_obeyed(self, action: Callable[[], None]) -> None:
        """Do what the operator asks: now, or when the controller has let go of an outside hold."""
        if not self.yielded_to:
            return action()
        self.in_command = "operator"
        self.guidance["resumes"] += 1
        self._once_obeyed.append(action)

    def resume(self) -> None:
        """Put the programme in command, from its start or from where it was left."""
        if self.in_command == "nobody" and not self._time:
            self._is_aboard = self.course.platforms.carries_at_start(self.position, self._stance)
        self.in_command = "programme"
        self._once_obeyed.clear()
        if self.yielded_to:  # the controller lets go when it sees this, and says so
            self.guidance["resumes"] += 1
            return
        steps = self._steps_left
        if steps and isinstance(steps[0], GoTo) and not self.guidance["armed"] and self._time:
            steps = [TakeOff(altitude=steps[0].position[2]), *steps]
        self._fly(steps, self._programme)
        self.record["script_due"] = self._time if self.script else NEVER
        if self._is_users and self._programme.is_empty and not self._time:  # it goes its own way
            self._arm(True)
            self.state, self.guidance["level"] = "controller", BY_OTHERS

    def operate(self, steps: Iterable[Step]) -> None:
        """Fly the operator's steps, and then hold."""
        self._leave_programme()
        self._fly(steps, self._operators_limits)

    def go_to(self, position: Vector, yaw: float) -> None:
        """Fly to the operator's goal: a position in the world in m, and a yaw in rad."""
        self._leave_programme()
        self._chase(position, yaw, "goal")

    def landing(self) -> Land:
        """A landing step from here: faster from higher up, so that the reserve of charge lasts."""
        return Land(approach_speed=clamp(float(self._odometry["position"][2]) / 20, 1.5, 5.0))

    @property
    def is_still(self) -> bool:
        """Whether the vehicle is at rest, as far as it knows."""
        return is_still(self._odometry, STILL)

    def disarm(self) -> None:
        """Stop the motors at once, and leave the operator in command."""
        self._leave_programme()
        self._arm(False)
        self._rest()

    def _leave_programme(self, stay: bool = False) -> None:
        if self.in_command == "programme" and not self.yielded_to:
            self._steps_left = [] if self.script else self.course.remaining(self._time)
            self.record["script_due"] = NEVER
        if not stay:
            self.in_command = "operator"

    def _fly(self, steps: Iterable[Step], limits: Programme) -> None:
        self.course.follow(steps, limits, self._time, self._odometry, self.is_parked)
        self.track.forget()
        self.guidance["level"] = BY_POSITION
        self._start_step()

    def _chase(self, position: Vector, yaw: float, state: str) -> None:
        if self.state != state or position != vector(self.record["chase"]["position"]):
            self.track.expect(position, self.position, "its target")
        self.course.chase(position, yaw, self._time, self._odometry, self.is_parked)
        self.state, self.guidance["level"] = state, BY_POSITION
        self._arm(True)

    def _rest(self) -> None:
        self.course.drift(self._time, self._odometry)
        self.track.forget()
        self.state, self.guidance["level"] = "idle", BY_POSITION

    def _end_step(self) -> None:
        ended = self.course.current
        if self._is_finishing:
            return self._finish_on_arrival()
        if ended is None or isinstance(ended.step, Land):
            landed = self._has_landed
            if not landed and self._may_yet_land() and self.course.sink_further():
                return None
            if not landed:
                self._report("landing_not_seen", "the vehicle never came to rest", WARNING)
            self._arm(False)
            if landed:
                self._may_fall_until = 0
            if landed and ended and (platform := self.course.platforms.of(ended.step)):
                self._is_aboard = True
                self.track.note(platform.miss_of(self.position, self._time / NANOSECONDS))
            if self._ours and not landed and self.in_command == "programme":
                self.guidance["failsafe"] = True
                return self._finish()
            if self.script and self.in_command == "programme":
                return self._finish()
        elif self._ours and self._did_not_lift_off(ended):
            return self._fail_safe("it did not lift off" + f" ({USER_UNITS})" * self._is_users)
        else:
            self._expect_arrival(ended)
        self._start_step()

    def _expect_arrival(self, ended: PlannedStep) -> None:
        has_held = isinstance(ended.step, Hold) and self.track.was_near(self._time)
        if self.guidance["armed"] and not has_held:
            what = f"the end of {ended.step.keyword}"
            self.track.expect_now(vector(ended.end_pose), self.position, self._time, what)

    def _did_not_lift_off(self, ended: PlannedStep) -> bool:
        start = ended.start_pose[2]
        climb, gained = ended.end_pose[2] - start, self.position[2] - start
        is_stuck = climb >= _LEAST_CLIMB and abs(gained) < 0.1 * climb and self.is_still
        return isinstance(ended.step, TakeOff) and is_stuck

    def _may_yet_land(self) -> bool:
        """A landing is planned to below the ground, but an estimate's ground may be lower still."""
        if not self.guidance["armed"]:
            return False
        return self._ours or climb_rate(self._odometry) < -STILL

    def _start_step(self) -> None:
        step = self.course.next_step(self._time, self._odometry)
        if step:
            self._begin(step)
        elif self.in_command == "supervisor" or (
            self.in_command == "programme" and self._programme.steps
        ):
            self._finish_on_arrival()
        else:
            self.state = "hold" if self.guidance["armed"] else "idle"

    def _begin(self, step: Step) -> None:
        if problem := self.course.platforms.problem_with(step):
            self._report("mission_error", problem, ERROR)
            return self._fail_safe("there is nothing to land onto", even_as_a_reference=True)
        self.state, parked = step.keyword, self.is_parked
        # One that is stuck would otherwise lean on the obstacle all the way down, and tip over.
        is_stuck = self.record["track"]["is_astray"] and is_still(self._odometry, _STUCK)
        leaves_a_ride = (
            parked and step.needs_flight and self.course.has_been_carried(self._odometry)
        )
        # `onto`, because the obstacle may have been moved.
        if leaves_a_ride or (isinstance(step, Land) and (is_stuck or step.onto)):
            self.course.plan_again(self._time, self._odometry, parked and step.needs_flight)
        if step.needs_flight or not parked:
            self._arm(True)

    def change_platforms(self, platforms: Platforms) -> None:
        """Take a world that has changed in flight. A landing onto what has changed starts again."""
        before, self.course.platforms = self.course.platforms, platforms
        current = self.course.current
        if current and before.of(current.step) != platforms.of(current.step):
            self.requests.append(self._begin_again)

    def _begin_again(self) -> None:
        if (current := self.course.current) and isinstance(current.step, Land):
            self._begin(current.step)

    @property
    def _is_finishing(self) -> bool:
        return self.course.current is None and not self.record["ends_on_landing"]

    def _finish_on_arrival(self) -> None:
        """The flight ends with the mission, so the last step is judged first."""
        if self.track.awaits_arrival:
            self.record["step_ends"] = self._time + 1
        else:
            self._finish()

    def _finish(self) -> None:
        self.state, self.guidance["finished"] = "completed", True
        self.record["step_ends"] = self.record["script_due"] = NEVER
        self.record["ends_on_landing"] = False

    def _run_script(self, feedback: Feedback) -> None:
        assert self.script
        self.record["script_due"] = self._time + 1
        try:
            self._obey(self.script.step(self._time, feedback))
        except ScriptError as error:
            self._report("mission_error", str(error), ERROR)
            self._fail_safe("the mission's step() failed", even_as_a_reference=True)

    def _obey(self, command: ScriptCommand) -> None:
        self._script_has_flown = self._script_has_flown or command.armed
        if not command.armed:
            self._arm(False)
            self._rest()
            self.record["ends_on_landing"] = self._script_has_flown
        elif command.rotors is not None:
            self._arm(True)
            self.course.drift(self._time, self._odometry)
            self.track.forget()
            self.state, self.guidance["level"] = "rotors", BY_ROTORS
            self.guidance["throttles"][: len(command.rotors)] = command.rotors
        elif not command.land:
            self._chase((command.x, command.y, command.altitude), command.yaw, "script")
        elif self.course.current is None:
            self._fly([self.landing()], self._operators_limits)

    def _fail_safe(self, reason: str, even_as_a_reference: bool = False) -> None:
        if not (self._ours or even_as_a_reference):
            self._report("supervisor", f"{reason}; your autopilot should land", WARNING)
        elif self.in_command != "supervisor":
            self._report("failsafe", f"{reason}, so it lands", ERROR)
            self.in_command, self.yielded_to, self.guidance["failsafe"] = "supervisor", "", True
            self.record["script_due"] = NEVER
            self.requests.clear()
            self._fly([self.landing()], self._operators_limits)

    def _arm(self, armed: bool) -> None:
        if armed != self.guidance["armed"]:
            self.guidance["armed"], self._may_fall_until = armed, self._time + _FALL_SHOWS
            self._is_aboard = False
            by = self._programme.name if self.in_command == "programme" else self.in_command
            self._report("armed" if armed else "disarmed", by)

    def _report(self, kind: str, detail: str, level: int = INFO) -> None:
        self._events.append(Event(self._time / NANOSECONDS, kind, detail, level))
