"""One trace, however the stack is run."""

import json
import random
import time

import psutil
import pytest

pytest.importorskip("rclpy")

from rosbags.rosbag2 import Reader

from quadsim_ros import fly
from quadsim_ros.simulation.setup.request import Request
from quadsim_ros.specs.parameters import argument_layers
from quadsim_ros.stack.fleet_wiring import wire_request
from quadsim_ros.stack.processes import command_for


def without_timing(summary):
    return {k: v for k, v in summary.items() if k not in ("wall_time", "real_time_factor")}


def test_demo_at_full_speed_is_the_direct_flight(sandbox):
    stack = sandbox.fly("--speed", "max")
    assert len({stack.node(name).pid for name in ("simulator", "controller", "mission")}) == 3
    summary = stack.summary()
    assert without_timing(summary) == without_timing(fly().summary())
    assert summary["outcome"] == "completed" and summary["tracking_rms"] <= 0.03
    assert not sandbox.survivors()


def test_a_flight_that_is_off_track_is_the_direct_one_and_exits_with_1(sandbox, write):
    gale = write("w.yaml", "format: 1\nschedule: [{time: 0.7, wind: [40, 0, 0]}]")
    summary = sandbox.fly("--speed", "max", "--world", gale, "--duration", 2).summary(1)
    assert summary["outcome"] == "off_track"
    assert without_timing(summary) == without_timing(fly(world=gale, duration=2).summary())


def test_random_delays_and_a_loaded_machine_change_nothing(sandbox):
    stack = sandbox.fly("--speed", "max", "--duration", 4)
    nodes = [stack.node(name) for name in ("simulator", "controller", "mission")]
    stack.wait_for_text("armed")
    load = sandbox.python("-c", "while True: pass")
    draw = random.Random(1)
    # The long delays outlast the simulator's patience, so that ticks are published again.
    for delay in [0.7, 0.7, 0.7] + [draw.uniform(0, 0.03) for _ in range(45)]:
        nodes.append(node := nodes.pop(0))
        try:
            node.suspend()
            time.sleep(delay)
            node.resume()
        except psutil.NoSuchProcess:
            break
        time.sleep(draw.uniform(0, 0.02))
    load.process.kill()
    assert stack.summary()["trace_sha256"] == fly(duration=4).trace_sha256


@pytest.mark.parametrize(
    "order",
    [
        "simulator controller mission",
        "controller mission simulator",
        "mission simulator controller",
    ],
)
def test_any_start_order_gives_the_direct_trace(sandbox, probe, order):
    arguments = {"speed": "max", "duration": 1, "summary": sandbox.folder / "summary.json"}
    stack = wire_request(Request(layers=argument_layers(arguments, "{}")))
    members, started = {member.name: member for member in stack.members}, {}
    for name in order.split():
        started[name] = sandbox.module(*command_for(members[name], "", sandbox.folder)[2:])
        if len(started) < len(order.split()):  # after the last, the flight may end unseen
            probe.until(lambda name=name: name in probe.node.get_node_names())
    assert started["simulator"].status == 0
    summary = json.loads(arguments["summary"].read_text())
    assert summary["trace_sha256"] == fly(duration=1).trace_sha256


def test_at_real_time_a_users_file_holds_in_a_namespace_and_arguments_beat_it(
    sandbox, probe, write
):
    # Integers for floats, a mixed list and 1e-3 all trip ROS's own parser.
    file = write(
        "mine é.yaml",
        """
        simulator:
          ros__parameters:
            seed: 5
            duration: 100
            tick: 8e-3
            command_delay: 3e-3
            initial: {position: [0, 1, 1.5], yaw: 1, rotor_speed: 1660}
            overrides: {mass: 1, rotor0.kf: 8e-7, contact.feet: [], inertia: [3e-3, 3e-3, 0.004]}
        /**:
          ros__parameters: {use_sim_time: true, max_tilt_deg: 20, rate: 30}
        """,
    )
    # Paused, because this short flight could end before DDS has shown it to the probe.
    options = ("--duration", 2, "--seed", 7, "--set", "simulator.start_paused=true")
    stack = sandbox.fly("--namespace", "lab/uav", "--params", file, *options)
    settings = probe.latched_json("/lab/uav/sim/settings")
    probe.pause(False, "/lab/uav/sim/pause")
    assert (settings["seed"], settings["controller"]["max_tilt_deg"]) == (7, 20)
    summary = stack.summary()
    assert summary["sim_time"] == 2
    assert summary["final_position"][:2] == pytest.approx([0, 1], abs=0.3)
    assert summary["trace_sha256"] == fly(params_file=file, duration=2, seed=7).trace_sha256


def test_without_numba_the_stack_flies_with_one_hint(sandbox):
    sandbox.uninstall("numba")
    stack, direct = (sandbox.fly("--duration", 1, *how) for how in ([], ["--direct"]))
    assert stack.summary()["trace_sha256"] == direct.summary()["trace_sha256"]
    assert stack.output.count("numba>=") == 1


def test_our_controller_also_flies_free_running(sandbox):
    options = ("--no-lockstep", "--speed", 0.25, "--duration", 3, "--record", "bag")
    assert sandbox.fly(*options).summary()["final_position"] == pytest.approx([0, 0, 1.2], abs=0.1)
    # A status bears the tick on which a setpoint was first used. A busy machine delays some.
    with Reader(sandbox.folder / "bag") as bag:
        due, used = (
            {stamp for _, stamp, _ in bag.messages(bag.topics[topic].connections)}
            for topic in ("/mission/setpoint", "/controller/status")
        )
    assert len(due & used) > len(due) / 2
