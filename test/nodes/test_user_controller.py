"""A user's controller in the controller node."""

import re

import pytest

pytest.importorskip("rclpy")

from harness import ROOT, wait_until

from quadsim_ros import fly

# Every number that it is told goes into its command, so any that differs changes the trace.
USES_ALL = """
import hashlib
import numpy as np
from quadsim_ros import Velocity

def numbers(value):
    parts = vars(value).values() if hasattr(value, "__dict__") else value
    if isinstance(value, tuple | list) or hasattr(value, "__dict__"):
        return b"".join(map(numbers, parts))
    return value.tobytes() if isinstance(value, np.ndarray) else repr(value).encode()

class UsesAll:
    period = 0.012

    def __init__(self, vehicle):
        self.digest = hashlib.sha256(repr(vehicle.describe()).encode())

    def __call__(self, now):
        ahead = now.reference(now.time + np.array([0.1, 1.0]))
        told = [now.time, now.period, now.name, now.armed, now.state, now.setpoint, ahead]
        self.digest.update(numbers([*told, now.sensors, now.power, *now.neighbours.items()]))
        noise = np.frombuffer(self.digest.digest()[:3], np.uint8) / 1e4
        return Velocity(now.setpoint.position - now.state.position + noise)
"""
FLEET = """
format: 1
vehicles:
  - {name: a, mission: brief.yaml, parameters: {estimator.enabled: true}}
  - {name: b, mission: chase.py, vehicle: hexa, parameters: {simulator.command_delay: 0.008}}
  - {name: c, controller: ""}
"""


def without_timing(summary):
    return {k: v for k, v in summary.items() if k not in ("wall_time", "real_time_factor")}


def test_the_lqr_example_has_one_trace_direct_and_over_ros(sandbox):
    lqr = f"{ROOT}/examples/lqr.py:Lqr"
    tick = 0.008  # its period
    options = "--world", "windy", "--controller", lqr, "--set", f"simulator.tick={tick}"
    stack = sandbox.fly("figure8", *options, "--speed", "max")
    direct = fly("figure8", world="windy", controller=lqr, parameters={"simulator.tick": tick})
    assert without_timing(stack.summary()) == without_timing(direct.summary())


def test_all_of_now_is_the_same_over_ros_even_after_a_neighbour_has_ended(sandbox, write):
    write("brief.yaml", "format: 1\nsteps: [takeoff: 0.1]")
    write("chase.py", "def step(robot):\n  robot.fly(armed=True, x=robot.time / 4, altitude=1)")
    source, fleet = f"{write('mine.py', USES_ALL)}:UsesAll", write("fleet.yaml", FLEET)
    options = "--controller", source, "--vehicles", fleet, "--duration", 2, "--namespace", "team"
    stack = sandbox.fly(*options, "--speed", "max")
    direct = fly(controller=source, vehicles=fleet, duration=2).vehicles
    assert [each.sim_time < 1.9 for each in direct] == [True, False, False]
    traces = [each["trace_sha256"] for each in stack.summary()["vehicles"]]
    assert traces == [each.trace_sha256 for each in direct]


def test_a_reset_makes_it_anew_and_an_exception_ends_the_stack_with_the_users_line(
    sandbox, write, probe
):
    code = """import os
from quadsim_ros import Pose
class Mine:
    def __init__(self, vehicle):
        self.is_second = os.path.exists("flown")
    def __call__(self, now):
        open("flown", "w").close()
        assert not (self.is_second and now.time > 0.1), f"second flight, {now.time}"
        return Pose((0, 0, 1))
"""
    write("mine.py", code)
    stack = sandbox.fly("hover", "--controller", "mine.py:Mine", "--no-lockstep")
    wait_until((sandbox.folder / "flown").exists)
    assert probe.trigger("sim/reset").success
    assert stack.status == 1 and "Traceback" not in stack.output
    # Without lockstep, the machine's load decides which tick it sees first.
    told = re.search(r"mine.py:8: at (\S+) s, .*AssertionError: second flight, (\S+)", stack.output)
    assert told and float(told[1]) == pytest.approx(float(told[2])), stack.output
