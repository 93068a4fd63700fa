import copy
import math
from dataclasses import replace

import numpy as np
import pytest

from quadsim_ros import Batch, InputError, Simulator, load_vehicle, load_world
from quadsim_ros.control.controller import Controller
from quadsim_ros.control.gains import Timing
from quadsim_ros.control.outside_commands import AttitudeCommand, TrajectoryCommand, VelocityCommand
from quadsim_ros.control.reference import POINT
from quadsim_ros.maths.quaternions import from_roll_pitch_yaw, from_yaw
from quadsim_ros.physics.starting import Start, started_plant
from quadsim_ros.simulation.simulation import Simulation
from quadsim_ros.simulation.threads import share_out
from quadsim_ros.simulation.tick import ESTIMATING, INTEGRATING
from quadsim_ros.simulation.vehicle import SimulatedVehicle
from quadsim_ros.specs.controller_settings import ControllerSettings

RP1 = load_vehicle("rp1")
HEAVY = load_vehicle("rp1", {"mass": 1.3, "rotor0.kf": 8e-7})
MIXED = [RP1, HEAVY, *map(load_vehicle, ["rp1_ideal", "hexa", "crazyflie", "coax_octo"])]
ROUGH = load_world(
    {
        "conditions": {"wind": [2, 1, 0], "gust": 1.5, "turbulence": 0.7},
        "obstacles": [{"shape": "box", "position": [5, 0, 1], "size": [2, 2, 2]}],
        "schedule": [{"time": 0.3, "damage": {"rotor": 1, "thrust_share": 0.9}}],
    }
)


def bits(values, row=..., rotors=None):
    """Of a State or a power state, or of one row of it."""
    return {
        name: np.asarray(value)[row].ravel()[: rotors if name[:3] in "rot esc" else None].tobytes()
        for name, value in vars(values).items()
    }


def test_each_vehicle_matches_a_simulator_bit_for_bit():
    random = np.random.default_rng(1)
    starts = {
        "position": [[0, 0, 0], [5, 0, 2], [0, 0, 0], [0, 0, 3], [1, 2, 0.2], [2.5, 0, 1]],
        "velocity": [[0, 0, 0]] * 4 + [[0, 0, -5], [4, 0, 0]],
        "orientation": [[0, 0, 0, 1]] * 3 + [[0.1, 0.2, 0.3, 2]] * 3,
        "body_rates": [[0, 0, 0]] * 3 + [[1, -2, 0.5]] * 3,
        "rotor_speed": [0, 0, 100, 9e4, 500, 300],
        "charge": [1, 0.5, 1, 0.9, 0.3, 0.7],
        "seed": [5, 4, 3, 2**53 - 1, 1, 0],
    }
    batch = Batch(MIXED, world=ROUGH, threads=3, **starts)
    singles = [
        Simulator(vehicle, world=ROUGH, **{name: each[index] for name, each in starts.items()})
        for index, vehicle in enumerate(MIXED)
    ]
    for turn in range(8):
        method, top = (("step", 2500), ("step_throttle", 1.1))[turn % 2]
        commands = random.uniform(0.4 * top, top, (6, 8))
        if turn == 4:
            batch.set_conditions([1, 3], failed_rotor=2, wind=(0, -4, 0))
            for index in (1, 3):
                singles[index].set_conditions(failed_rotor=2, wind=(0, -4, 0))
        getattr(batch, method)(commands, 0.101)
        for index, single in enumerate(singles):
            rotors = len(single.vehicle.rotors)
            getattr(single, method)(commands[index, :rotors], 0.101)
            assert bits(batch.state, index, rotors) == bits(single.state)
            assert bits(batch.power, index, rotors) == bits(single.power)
            assert batch.wind[index].tolist() == single.wind.tolist()
    assert batch.time.tolist() == [single.time for single in singles]
    assert batch.take_events() == {i: sorted(single.events) for i, single in enumerate(singles)}
    assert batch.take_events() == {}
    crashed = [any(event.kind == "crash" for event in single.events) for single in singles]
    assert batch.crashed.tolist() == crashed and len(set(crashed)) == 2
    assert not batch.state.rotor_speeds[0, 4:].any()


class Commanded:
    """One vehicle, under the controller as its node runs it."""

    def __init__(self, vehicle, model, seed):
        start = started_plant(vehicle, ROUGH, Start(seed=seed), 0.001)
        self.vehicle = SimulatedVehicle(Simulation(ROUGH, 0.004), 0, vehicle, start, seed)
        settings = ControllerSettings(max_tilt_deg=40, max_speed=3)
        self.controller = Controller(model, 9.81, settings, Timing(tick=0.004))
        self.controller.arbiter.arm(True)

    def hold(self, command, ticks, continues=False):
        self.controller.arbiter.command(command, continues=continues)
        vehicle, data = self.vehicle, self.vehicle.simulation.data
        for _ in range(ticks):
            vehicle.run(ESTIMATING)
            motors = self.controller.update(vehicle.time, data.feedback, data.guidance)
            vehicle.plant.inputs["command"] = motors[0]
            vehicle.run(INTEGRATING)


@pytest.mark.parametrize("model", [None, "rp1"])
def test_setpoints_match_the_built_in_controller_bit_for_bit(model):
    vehicles = MIXED[:3] if model else MIXED[:4]
    settings = {"max_tilt_deg": 40, "max_speed": 3}
    batch = Batch(vehicles, world=ROUGH, seed=7, model=model, controller=settings, threads=2)
    singles = [Commanded(each, RP1 if model else each, 7 + i) for i, each in enumerate(vehicles)]

    def compare(commands, ticks, continues=False):
        for index, (single, command) in enumerate(zip(singles, commands, strict=False)):
            single.hold(command, ticks, continues)
            for name in ("position", "velocity", "orientation"):
                theirs = single.vehicle.plant.state["body"][name]
                assert getattr(batch.state, name)[index].tobytes() == theirs.tobytes()

    goals = [(0.2 * index, -0.5, 2.0) for index in range(len(vehicles))]
    for _ in range(2):
        batch.step_pose(goals, 0.8, yaw=0.4)
        compare([TrajectoryCommand.of_pose(goal, from_yaw(0.4)) for goal in goals], 200)
    for east in (1.0, 1.05, 1.1, 2.0):  # a jump, a smooth stream, and a jump
        motion = {"velocity": (0.5, 0, 0), "acceleration": (0, 0.3, 0), "yaw_rate": 0.2}
        point = (
            singles[0].vehicle.time,
            (east, 0, 2),
            from_yaw(0.1),
            (0.5, 0, 0),
            0.2,
            (0, 0.3, 0),
        )
        batch.step_trajectory((east, 0, 2), 0.1, yaw=0.1, **motion)
        points = np.array([point], POINT)
        compare([TrajectoryCommand.of_one_point(points, 0.5) for _ in singles], 25, continues=True)
    for velocity in ((0.0, 1.0, 0.5), (-4.0, 1.0, 2.0)):
        batch.step_velocity(velocity, 0.2, yaw_rate=9)
        compare([VelocityCommand(velocity, 9.0)] * 4, 50)
    tilted = from_roll_pitch_yaw(0.2, -0.1, 1.0)
    batch.step_attitude(tilted, 11.0, 0.2, body_rates=(0, 0, 0.1))
    compare([AttitudeCommand(tilted, (0, 0, 0.1), 11.0)] * 4, 50)
    batch.step_rates((-0.5, 0.2, 50), 10.0, 0.1)
    compare([AttitudeCommand(None, (-0.5, 0.2, 50), 10.0)] * 4, 25)
    batch.step_pose((0, 0, -1), 0.1)
    compare([TrajectoryCommand.of_pose((0, 0, 0), from_yaw(0)) for _ in singles], 25)
    assert (batch.state.position[:, 2] > 1).all()


def test_a_reset_touches_only_its_vehicles_and_replays_exactly():
    batch = Batch([RP1, HEAVY] * 150, world="windy")
    batch.step_pose((0, 0, 1), 0.9)
    first, unbroken = batch.state, copy.deepcopy(batch)
    assert len(np.unique(first.position, axis=0)) == 300
    mask = np.arange(300) % 10 > 0
    batch.set_conditions(mask, failed_rotor=0)
    batch.reset(mask)
    assert batch.time.tolist() == np.where(mask, 0, 0.9).tolist()
    for each in (batch, unbroken):
        each.step_pose((0, 0, 1), 0.9)
    assert bits(batch.state, mask) == bits(first, mask)
    assert bits(batch.state, ~mask) == bits(unbroken.state, ~mask)

    batch.reset([7, 2], position=[(1, 2, 3), (4, 5, 6)], seed=99 - 2)
    batch.step_throttle([0.5] * 4)
    batch.reset([])
    batch.reset()
    assert batch.state.position[[7, 2]].tolist() == [[1, 2, 3], [4, 5, 6]]
    assert batch.wind[2].tolist() == Simulator(world="windy", seed=99).wind.tolist()


def test_setpoints_take_over_from_motor_commands():
    batch = Batch("rp1", 2, position=(0, 0, 5), rotor_speed=1660)
    batch.step_pose((3, 0, 5), 0.5)
    batch.step([1660] * 4, 0.501)
    batch.step_pose([(0, 0, 5), (1, 1, 6)], 10)
    assert batch.state.position == pytest.approx(np.array([(0, 0, 5), (1, 1, 6)]), abs=0.01)


def test_threads_cover_each_vehicle_once_and_pass_on_a_failure():
    for count, steps in ((1, 10**6), (7, 1000), (1001, 1), (50_000, 3)):
        pieces = []
        share_out(lambda _, *piece, seen=pieces: seen.append(piece), count, steps, 4)
        assert [index for piece in sorted(pieces) for index in range(*piece)] == [*range(count)]
    with pytest.raises(ZeroDivisionError):
        share_out(lambda _, begin, end: 1 / (end - 1000), 1000, 10, 4)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda b: b.step(np.ones((4, 3))), r"expected the shape \(3, 4\), or \(4,\) for all"),
        (lambda b: b.step([[1] * 4, [1, 1, math.nan, 1], [1] * 4]), r"rotor_speeds\[1, 2\]: nan"),
        (lambda b: b.step([[1] * 4, [1]]), "expected an array of numbers"),
        (lambda b: b.step_throttle("full"), "expected an array of numbers"),
        (lambda b: b.step([1] * 4, 0.0015), "multiple of physics_step"),
        (lambda b: b.step([1] * 4, math.nan), "duration"),
        (lambda b: b.step_pose((0, 0, 1), 0.003), "multiple of tick"),
        (lambda b: b.step_pose((0, 0, 1), -1), "duration"),
        (lambda b: b.step_pose((0, 0, 1), yaw=math.inf), "yaw: inf"),
        (lambda b: b.step_velocity((1e200, 0, 0)), "allowed: finite"),
        (lambda b: b.step_attitude((0, 0, 0, 0), 9.81), "must not be zero"),
        (lambda b: b.step_rates((0, 0, 0), [1, 2]), "or one number for all"),
        (lambda b: b.reset(3), "indices from 0 to 2"),
        (lambda b: b.reset([True, False]), "a mask of 3"),
        (lambda b: b.reset([0, 2], position=[(0, 0, 1), (5, 0, 1)]), "vehicle 2 is inside"),
        (lambda b: b.reset(1, position=(0, 0, -1)), "vehicle 1 is below"),
        (lambda b: b.reset(charge=[1, 2, 1]), r"charge\[1\]: 2"),
        (lambda b: b.reset(seed=0.5), "whole"),
        (lambda b: b.set_conditions(failed_rotor=4), "does not exist"),
        (lambda _: Batch("rp1", 0), "count"),
        (lambda _: Batch([]), "expected a preset"),
        (lambda _: Batch([RP1, RP1], 3), "2 given for a batch of 3"),
        (lambda _: Batch(model="hexa"), "has 6 rotors"),
        (lambda _: Batch(tick=0.0015), "tick"),
        (lambda _: Batch(tick=0.1, physics_step=0.1), "time_constant"),
        (lambda _: Batch(controller={"max_tilt": 3}), "max_tilt_deg"),
        (lambda _: Batch(replace(RP1, rotors=RP1.rotors[:3])).step_pose((0, 0, 1)), "4 rotors"),
    ],
)
def test_bad_input_is_named_and_changes_nothing(call, message):
    batch = Batch(RP1, 3, world=ROUGH)
    batch.step_pose((0, 0, 1), 0.2)
    twin = copy.deepcopy(batch)
    with pytest.raises(InputError, match=message):
        call(batch)
    for _ in range(2):
        for each in (batch, twin):
            each.step_pose((0, 0, 1), 0.1)
        assert bits(batch.state) == bits(twin.state)
        batch.reset()
        twin.reset()


def test_it_flies_the_same_without_numba(sandbox):
    code = (
        "from quadsim_ros import Batch\n"
        "batch = Batch('rp1', 2, world='windy', position=(0, 0, 1))\n"
        "batch.step([1700] * 4, 0.02)\n"
        "batch.step_trajectory((0, 0, 1.1), 0.1, velocity=(1, 0, 0))\n"
        "batch.set_conditions(1, wind=(0, 3, 0))\n"
        "batch.step_attitude((0, 0, 0, 2), 10, 0.02)\n"
    )
    hidden = "import sys; sys.modules['numba'] = None\n"
    run = sandbox.python("-c", f"{hidden}{code}print(*batch.state.velocity.ravel())")
    assert run.status == 0 and "Numba is not installed" in run.output, run.output
    names = {}
    exec(code, names)
    compiled = names["batch"].state.velocity.ravel()
    assert [float(word) for word in run.stdout.split()] == pytest.approx(compiled, abs=1e-12)
