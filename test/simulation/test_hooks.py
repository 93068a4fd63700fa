"""Controllers, forces and observers, written as a user would write them."""

import dataclasses
import functools
import math

import numpy as np
import pytest
from command import quadsim
from harness import wait_until

from quadsim_ros import (
    Attitude,
    HookError,
    InputError,
    Pose,
    Rates,
    Simulator,
    Throttle,
    Velocity,
    fly,
    load_vehicle,
)
from quadsim_ros.analysis.sweeps.flying import measure
from quadsim_ros.analysis.sweeps.job import prepare_job

IDEAL = load_vehicle("rp1_ideal")
HOVER = IDEAL.hover_speed(9.81)
ALOFT = {"simulator.initial.position": [0, 0, 5], "simulator.initial.rotor_speed": HOVER}
HEAD = "import numpy as np\nfrom quadsim_ros import *\n"


def aloft(duration, mission="none", parameters=None, **more):
    given = ALOFT | (parameters or {})
    return fly(mission, vehicle=IDEAL, duration=duration, parameters=given, **more)


def follow(now):
    setpoint = now.setpoint
    return Velocity(setpoint.velocity + 1.5 * (setpoint.position - now.state.position))


@pytest.mark.parametrize("throttle", [False, True])
def test_motor_commands_reach_the_plant_as_they_are(throttle):
    def values(time):
        return (0.5 if throttle else HOVER) * (1 + 0.01 * np.sin(9 * time + np.arange(4)))

    wrap = Throttle if throttle else list
    result = aloft(0.4, controller=lambda now: wrap(values(now.time)))
    twin = Simulator(IDEAL, position=(0, 0, 5), rotor_speed=HOVER)
    for _ in range(100):
        (twin.step_throttle if throttle else twin.step)(values(twin.time))
    assert result.final_position == twin.state.position.tolist()
    assert (result.outcome, result.tracking_rms) == ("completed", None)


@pytest.mark.parametrize(
    ("output", "part", "expected"),
    [
        (Rates((0, 0, 1), 9.81), "body_rates", (0, 0, 1)),
        (Attitude((0, 0, 2, 2), 9.81), "orientation", (0, 0, 0.5**0.5, 0.5**0.5)),
        (Velocity((1, -2, 0.5)), "velocity", (1, -2, 0.5)),
        (Velocity((0, 0, 0), yaw_rate=0.5), "body_rates", (0, 0, 0.5)),
        (Pose((1, 2, 4), yaw=math.pi / 2), "position", (1, 2, 4)),
        (Pose((1, 2, 4), yaw=math.pi / 2), "orientation", (0, 0, 0.5**0.5, 0.5**0.5)),
    ],
)
def test_each_level_is_flown_by_the_rest_of_the_cascade(output, part, expected):
    trace = aloft(6, controller=lambda now: output).trace
    assert getattr(trace, part)[-1] == pytest.approx(expected, abs=0.01)


@pytest.mark.parametrize("vehicle", ["rp1", "rp1_ideal", "x500"])
def test_it_takes_off_is_scored_and_lands(vehicle):
    result = fly(vehicle=vehicle, controller=follow)
    assert [event.kind for event in result.events] == ["armed", "liftoff", "touchdown", "disarmed"]
    assert result.outcome == "completed" and 0.01 < result.tracking_rms < 0.2


def test_one_that_ignores_the_mission_is_off_track():
    result = fly("square", controller=lambda now: Pose((0, 0, 1.2)), duration=8)
    (cause,) = (event.detail for event in result.events if event.kind == "off_track")
    assert result.outcome == "off_track" and "your controller does not follow" in cause


@pytest.mark.parametrize(
    "output", [[0.5] * 4, [16000] * 4, Throttle([1660] * 4), Rates((0, 0, 0), 0.45)]
)
def test_wrong_units_get_a_hint(output):
    events = fly(controller=lambda now: output, duration=6).events
    assert any("rotor speeds are in rad/s, a Throttle is 0 to 1" in each.detail for each in events)


def test_a_class_is_given_the_vehicle_only_where_it_asks_for_one():
    @dataclasses.dataclass
    class Gains:
        height: float = 0.5

        def __call__(self, now):
            return Pose((0, 0, self.height))

    @dataclasses.dataclass
    class ByName(Gains):
        vehicle: object = None

        def __post_init__(self):
            self.height = self.vehicle.mass

    class ByPlace(Gains):
        def __init__(self, quad):
            self.height = 2 * quad.mass

    heights = [aloft(8, controller=kind).final_position[2] for kind in (Gains, ByName, ByPlace)]
    assert heights == pytest.approx([0.5, IDEAL.mass, 2 * IDEAL.mass], abs=0.02)


def test_the_supervisor_lands_through_it():
    result = fly("figure8", controller=follow, parameters={"simulator.initial.charge": 0.125})
    assert result.outcome == "failsafe" and result.touchdown_speed < 1


def test_the_motors_are_off_while_it_is_disarmed(write):
    mission, armed = write("m.yaml", "format: 1\nsteps: [hold: 0.2, takeoff: 1]"), []

    def eager(now):
        armed.append(now.armed)
        return [1000] * 4

    speeds = fly(mission, controller=eager, duration=0.4).trace.rotor_speeds
    assert armed == [False] * 50 + [True] * 51
    assert not speeds[:51].any() and speeds[51:].all()


def test_the_delay_holds_its_commands_back():
    delayed = {"simulator.command_delay": 0.02}
    speeds = aloft(0.1, parameters=delayed, controller=lambda now: [0] * 4).trace.rotor_speeds
    assert (speeds[:6] == HOVER).all() and (speeds[6:] < HOVER).all()


def test_a_class_is_made_for_the_stated_vehicle_and_called_at_its_period():
    seen = []

    class Slow:
        period = 0.02

        def __init__(self, vehicle, speed):
            self.speed = speed
            seen.append(vehicle.mass)
            vehicle.effectiveness[:] = 0

        def __call__(self, now):
            seen.append((now.time, now.period))
            return [self.speed] * 4

    heavier = {"simulator.overrides.mass": 1.5}
    result = aloft(0.05, parameters=heavier, controller=functools.partial(Slow, speed=HOVER))
    assert seen == [IDEAL.mass, (0, 0.02), (0.02, 0.02), (0.04, 0.02)]
    assert (result.trace.rotor_speeds == HOVER).all() and IDEAL.effectiveness.any()


def test_it_may_fly_a_vehicle_that_the_built_in_one_cannot():
    rotors = [{"position": [0, 0, 0.1 * i], "spin": spin} for i, spin in enumerate(("cw", "ccw"))]
    coaxial = load_vehicle("rp1_ideal", {"rotors": rotors, "mass": 0.4})
    with pytest.raises(InputError, match="need 4 rotors"):
        fly("none", vehicle=coaxial, duration=1)
    with pytest.warns(UserWarning, match="need 4 rotors"):
        result = fly("none", vehicle=coaxial, duration=1, controller=lambda now: Throttle([1, 1]))
    assert result.final_position[2] > 1


@pytest.fixture(scope="module")
def watched():
    """Each `now` is read only after the flight, so it must have been a copy."""
    log = []
    return fly("figure8", world="windy", estimator=True, duration=12, observers=[log.append]), log


def test_an_observer_changes_nothing_and_sees_the_truth(watched):
    result, log = watched
    alone = fly("figure8", world="windy", estimator=True, duration=12)
    assert result.trace_sha256 == alone.trace_sha256
    assert [now.time for now in log] == result.trace.time.tolist()
    for part in ("position", "velocity", "orientation", "body_rates", "rotor_speeds"):
        assert np.array_equal(
            [getattr(now.truth, part) for now in log], getattr(result.trace, part)
        )
    assert (log[0].name, log[0].neighbours) == ("", {})


def test_the_state_is_the_estimate(watched):
    for part, most in ("position", 0.5), ("velocity", 0.2), ("body_rates", 0.2):
        errors = [getattr(now.state, part) - getattr(now.truth, part) for now in watched[1]]
        assert 0 < np.sqrt(np.mean(np.square(errors))) < most


def test_the_setpoint_is_the_scored_one_and_the_reference_foretells_it(watched):
    result, log = watched
    assert np.array_equal([now.setpoint.position for now in log], result.trace.setpoint)
    later = [log[index] for index in (2500, 1750, 2500, 2000)]  # in any order, and twice
    ahead = log[1501].reference([now.time for now in later])
    for part, tolerance in zip(ahead._fields, (1e-9, 1e-9, 1e-9, 0.1, 1e-9, 1e-9), strict=True):
        flown = np.array([getattr(now.setpoint, part) for now in later])
        assert getattr(ahead, part) == pytest.approx(flown, abs=tolerance)
    assert np.abs(ahead.jerk).max() > 0.3
    assert log[1501].reference(10).position.tolist() == ahead.position[0].tolist()
    with pytest.raises(InputError, match="finite times"):
        log[0].reference([math.nan])


def test_the_reference_leads_to_a_python_missions_target(write):
    script, log = write("m.py", "def step(robot):\n  robot.fly(armed=True, x=2, altitude=1)"), []
    fly(script, duration=1, observers=[log.append])
    assert log[-1].reference([20]).position[0] == pytest.approx((2, 0, 1), abs=1e-3)


def test_the_power_is_that_of_the_pack():
    log = []
    result = fly(duration=8, observers=[log.append])
    power = log[-1].power
    assert power.charge == pytest.approx(result.battery_charge, abs=1e-6)
    drawn = sum(now.power.voltage * now.power.current * now.period for now in log) / 3600
    assert drawn == pytest.approx(result.energy_wh, rel=0.01)


def test_a_slow_hook_misses_no_sensor():
    every_tick, slow = [], []

    def seldom(now):
        slow.append(now.sensors)

    seldom.period = 0.076
    fly(duration=2.28, observers=[lambda now: every_tick.append(now.sensors), seldom])
    fixes = [[each.gnss.time for each in log if each.gnss] for log in (every_tick, slow)]
    assert fixes[0] == fixes[1] and len(fixes[0]) > 9
    assert slow[-1].gyro.tolist() == every_tick[-1].gyro.tolist()


def test_forces_add_up_and_obey_newton():
    def east(time, state):
        return (0.5, 0, 0), (0, 0, 0)

    def twist(time, state):
        return (0.25, 0, 0), (0, 0, 0.002 * (time < 0.5))

    trace = aloft(1, controller=lambda now: [HOVER] * 4, forces=[east, twist]).trace
    assert trace.velocity[-1] == pytest.approx((0.75 / IDEAL.mass, 0, 0), abs=1e-9)
    assert trace.body_rates[-1, 2] == pytest.approx(0.002 * 0.5 / IDEAL.inertia[2])


def test_a_spring_swings_at_its_own_frequency():
    def spring(time, state):
        return (-40 * (state.position[0] - 1), 0, 0), np.zeros(3)

    trace = aloft(0.8, controller=lambda now: [HOVER] * 4, forces=[spring]).trace
    half_period = math.pi * math.sqrt(IDEAL.mass / 40)
    assert trace.time[trace.position[:, 0].argmax()] == pytest.approx(half_period, abs=0.004)


def test_in_a_fleet_each_has_its_own_hooks_and_all_see_one_instant():
    logs = {}

    class Log:
        def __call__(self, now):
            self.own = logs[now.name] = getattr(self, "own", [])
            self.own.append(now)
            now.state.position[:] = 99  # which must reach nobody else

    result = fly(vehicles=[{"name": "a"}, {"name": "b"}], duration=2, observers=[Log])
    assert result.trace_sha256 == fly(vehicles=2, duration=2).trace_sha256
    for own, other in ("a", result.vehicles[1]), ("b", result.vehicles[0]):
        assert [now.neighbours.keys() for now in logs[own]] == [{other.name}] * 501
        seen = [now.neighbours[other.name].position for now in logs[own]]
        assert np.array_equal(seen, other.trace.position)


def test_a_fleet_entry_chooses_who_flies_and_each_gets_the_file_anew(write):
    code = "calls = []\ndef climb(now):\n  calls.append(1)\n"
    write("mine.py", HEAD + code + "  return Pose((*now.setpoint.position[:2], len(calls) / 500))")
    entries = "[{}, {controller: ''}, {controller: 'mine.py:climb'}, {controller: 'mine.py:climb'}]"
    fleet = write("fleet.yaml", f"format: 1\nvehicles: {entries}")
    result = fly("hover", vehicles=fleet, duration=6, controller=lambda now: [0] * 4)
    heights = [vehicle.final_position[2] for vehicle in result.vehicles]
    assert heights[0] < 0.1 and heights[1] == pytest.approx(1.2, abs=0.02)
    assert 2 < heights[2] < 3 and heights[3] == pytest.approx(heights[2])


def test_an_exception_shows_the_users_line_and_keeps_the_flight_so_far(write):
    write("maths.py", "def inverse(x):\n    return 1 / x\n")
    code = "from maths import inverse\ndef mine(now):\n    return [inverse(0.5 - now.time)] * 4"
    with pytest.raises(HookError) as caught:
        fly(controller=f"{write('mine.py', code)}:mine")
    text = (
        "maths.py:2: at 0.500 s, controller mine raised ZeroDivisionError: float division by zero"
    )
    assert f"{text}\n    return 1 / x\n  from " in str(caught.value)
    assert str(caught.value).endswith("mine.py:3: return [inverse(0.5 - now.time)] * 4")
    assert isinstance(caught.value.__cause__, ZeroDivisionError)
    result = caught.value.result
    assert (result.outcome, result.sim_time, len(result.trace.time)) == ("interrupted", 0.5, 126)


@pytest.mark.parametrize(
    ("output", "message"),
    [
        (None, "returned None; expected a speed in rad/s for each rotor, or a Throttle"),
        (500.0, "returned 500.0; expected a speed"),
        ({"rotors": 1}, "expected a speed"),
        ([1, 2, 3], r"the rotors' speeds must be 4 numbers, not the shape \(3,\)"),
        (np.ones((4, 1)), r"not the shape \(4, 1\)"),
        ((9.81, np.zeros(3)), "or a Throttle, Rates"),
        (np.ones(4) * 1j, "must be 4 numbers"),
        ([1, 2, 3, math.nan], "must be finite"),
        (Throttle(0.5), "values must be 4 numbers"),
        (Rates(9.81, (0, 0, 0)), "body_rates must be 3 numbers"),
        (Rates((0, 0, 0), math.inf), "thrust must be finite"),
        (Attitude(np.eye(3), 9.81), r"orientation must be 4 numbers, not the shape \(3, 3\)"),
        (Attitude((0, 0, 0, 0), 9.81), "must not be zero"),
        (Pose((0, 0, 1), "north"), "yaw must be one number"),
    ],
)
def test_a_wrong_return_value_is_explained(output, message):
    def mine(now):
        return output

    with pytest.raises(HookError, match=message) as caught:
        fly(controller=mine)
    assert str(caught.value).startswith(f"{__file__}:{mine.__code__.co_firstlineno}: at 0.000 s")


class Uneven:
    period = 0.01

    def __call__(self, now):
        return [0] * 4


class Needy:
    def __init__(self, vehicle, gain):
        self.gain = gain


class Silent:
    pass


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"controller": Uneven}, r"0.01, is not a whole multiple of simulator.tick \(0.004 s\)"),
        ({"controller": Needy}, r"__init__ must take \(self, vehicle\)"),
        ({"controller": Silent}, r"give it `def __call__\(self, now\):`"),
        ({"controller": lambda time, state: 0}, r"must take \(now\)"),
        ({"controller": {"max_tilt_deg": 20}}, "expected a function or a class"),
        ({"controller": "lqr.py"}, "as in lqr.py:MyController"),
        ({"controller": "nowhere.py:Lqr"}, "nowhere.py"),
        ({"controller": follow, "parameters": {"simulator.autopilot": "px4"}}, "must be builtin"),
        ({"forces": follow}, r"forces: expected a list"),
        ({"forces": [follow]}, r"force follow must take \(time, state\)"),
        ({"forces": [lambda time, state: (0, 0, 1)]}, "expected a pair: a force"),
        ({"forces": [lambda time, state: ((0, 0, 1), 0)]}, "the torque must be 3 numbers"),
        ({"observers": [None]}, "expected a function or a class"),
        ({"vehicles": 2, "observers": [lambda now: now.stat]}, "in uav0, observer .* no attribute"),
    ],
)
def test_a_hook_that_cannot_work_is_refused(arguments, message):
    with pytest.raises(InputError, match=message):
        fly(**arguments)


@pytest.mark.parametrize(
    ("code", "status", "message"),
    [
        ("def Mine(now:", 2, "mine.py:1: "),
        ("from nothing_like_it import Mine", 2, "mine.py:1: ModuleNotFoundError"),
        ("from math import *\ndef mine(now): pass", 2, 'it has no Mine; did you mean "mine"?'),
        ("class mine: pass", 2, 'it has no Mine; did you mean "mine"?'),
        (
            "class Mine:\n def __init__(s, v):\n  v.weight",
            2,
            "mine.py:3: controller Mine cannot be",
        ),
        (
            "def Mine(now):\n raise SystemExit(0)",
            1,
            "mine.py:2: at 0.000 s, controller Mine raised",
        ),
    ],
)
def test_the_command_line_names_the_line_without_a_traceback(here, write, code, status, message):
    write("mine.py", code)
    run = quadsim("fly", "--direct", "--controller", "mine.py:Mine")
    assert run.status == status and message in run.output and "Traceback" not in run.output


def test_a_flight_that_its_controller_breaks_off_still_has_its_report(here, write):
    write("mine.py", HEAD + "def mine(now):\n  return Pose((0, 0, 1)) if now.time < 2 else 0")
    run = quadsim("fly", "--direct", "--controller", "mine.py:mine", "--report", "--json")
    assert (run.summary(1)["outcome"], run.summary(1)["sim_time"]) == ("interrupted", 2)
    (page,) = here.glob("*.html")
    assert "world empty · controller mine.py:mine · seed" in page.read_text()


def test_a_second_ctrl_c_ends_a_controller_that_hangs(sandbox, write):
    write("mine.py", "def mine(now):\n  print('stuck', flush=True)\n  while True: pass")
    run = sandbox.fly("--direct", "--controller", "mine.py:mine")
    run.wait_for_text("stuck")
    wait_until(lambda: run.process.send_signal(2) or run.process.poll() is not None)
    assert run.status == 130


def test_a_parameter_file_finds_the_controller_beside_it(write):
    write("mine.py", HEAD + "def mine(now):\n  return Pose((0, 0, 0.5))")
    file = write("p.yaml", "controller: {ros__parameters: {source: 'mine.py:mine'}}")
    result = fly("none", params_file=file, duration=5)
    assert result.final_position[2] == pytest.approx(0.5, abs=0.02)


def test_in_a_sweep_a_failure_is_a_row_with_the_users_own_path(write):
    mine = write("mine.py", HEAD + "def good(now): return Pose((0, 0, 1))\ndef bad(now): 1 / 0")
    grid = "{controller.source: ['mine.py:good', 'mine.py:bad', 'mine.py:absent']}"
    job = prepare_job(write("s.yaml", f"{{format: 1, set: {{duration: 1}}, grid: {grid}}}"))
    mine.unlink()  # as on another machine
    good, bad, absent = (measure(job, row) for row in range(3))
    assert (good["outcome"], bad["outcome"], absent["outcome"]) == ("completed", "error", "refused")
    assert bad["detail"].startswith(f"{mine}:4: ") and absent["detail"].startswith(f"{mine}: ")
