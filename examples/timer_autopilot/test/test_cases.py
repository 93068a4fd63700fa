"""A regression suite: five starts, each with a payload that drops, a push and a crate to land on.

One launch flies them all. A case gives the same flight, bit for bit, when it is run alone.
"""

import sys

import pytest

from quadsim_ros.testing import running

AUTOPILOT = [sys.executable, "-m", "timer_autopilot.autopilot"]
AUTOPILOT += ["--ros-args", "-p", "use_sim_time:=true"]
MISSION = {"steps": [{"goto": {"position": [0, 0, 1.5]}}, {"hold": 2}, "land"]}
CARRYING = {"time": 0, "payload": {"mass": 0.15, "position": [0.01, 0, -0.05]}}
WORLD = {"schedule": [CARRYING, {"time": 1, "payload": {"mass": 0}}]}
STARTS = {
    "level": {"position": (1, 0, 1.5)},
    "high": {"position": (0, 1, 3)},
    "tilted": {"position": (-1, 0, 2), "roll": 0.6},
    "thrown": {"position": (0, -1, 2), "velocity": (2, 0, 1)},
    "turned": {"position": (1, 1, 2), "yaw": 1.0, "body_rates": (0, 2, 0)},
}

stack = running(
    autopilot="external", control_period=0.01, mission="none", nodes=[AUTOPILOT]
).fixture()


@pytest.mark.parametrize("case", STARTS)
def test_it_recovers_and_lands_on_the_crate(stack, case, record_property):
    stack.reset(mission=MISSION, world=WORLD, rotor_speed=1660.0, **STARTS[case])
    stack.spawn("crate", {"shape": "box", "size": [1, 1, 0.5]}, position=(0, 0, 0.25))

    stack.wait_until(lambda: stack.time >= 1.5)
    stack.apply(force=(0, 3, 0))
    stack.wait_until(lambda: stack.time >= 1.8)
    stack.apply()

    stack.wait_until(lambda: any(event.kind == "touchdown" for event in stack.events))
    x, y, z = stack.state.position
    assert abs(x) < 0.1 and abs(y) < 0.1 and z > 0.5
    assert stack.summary["touchdown_speed"] < 1.0
    assert not {"crash", "collision", "not_repeatable"} & {event.kind for event in stack.events}
    record_property("trace", stack.summary["trace_sha256"])
