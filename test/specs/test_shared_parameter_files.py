"""Parameter files that also serve other nodes. `check` and `fly` say the same of them."""

import pytest
from command import quadsim

from quadsim_ros import fly
from quadsim_ros.specs.parameters import resolve_settings

OURS = "simulator: {ros__parameters: {seed: 2}}\n"


def wildcard(pairs):
    return f"/**: {{ros__parameters: {{{pairs}}}}}\n"


@pytest.mark.parametrize(
    ("text", "status", "message"),
    [
        (wildcard("airframe: {weight: 3}"), 0, "nothing in it is ours"),
        (wildcard("use_sim_time: true"), 0, "nothing in it is ours"),
        ("planner: {ros__parameters: {horizon: 3}}", 2, "nothing in it is ours"),
        (wildcard("my_gain: 3") + OURS, 0, "are ignored: my_gain"),
        (wildcard("gains: {kp: 3, rate: 9}") + OURS, 0, "are ignored: gains.kp"),
        (wildcard("max_tilt: 20") + OURS, 0, 'max_tilt (did you mean "max_tilt_deg"?)'),
        (wildcard("durration: 3") + OURS, 2, 'did you mean "duration"?'),
        (wildcard("port: /dev/ttyUSB0") + OURS, 2, "port under /** also reaches our node"),
        ("my_controller: {ros__parameters: {max_speed: 1}}\n" + OURS, 0, "section is ignored"),
        ("camera: {ros__parameters: {fps: 3}}\n" + wildcard("a: 1"), 0, "nothing in it is ours"),
        ("/uav/" + OURS, 0, "under /uav holds only in that namespace"),
    ],
    ids=range(11),
)
def test_check_and_fly_agree(here, write, text, status, message):
    file = write("p.yaml", text)
    checked = quadsim("check", file)
    flown = quadsim("fly", "--direct", "--duration", 0.1, "--params", file)
    for command in (checked, flown):
        assert command.status == status and command.output.count(message) == 1, command.output
    assert "valid" not in checked.output or "nothing" not in message


@pytest.mark.parametrize(
    "pair",
    ["my_gain: 3", "gain: 3", "min_speed: 1", "cost: 2", "gains: [1, 2]", "camera: {fps: 3}"],
)
def test_another_nodes_name_changes_nothing_of_ours(write, pair):
    assert resolve_settings(write("p.yaml", wildcard(pair) + OURS)) == resolve_settings(
        write("ours.yaml", OURS)
    )


def test_our_part_of_a_shared_group_is_taken_and_python_is_warned_of_the_rest(write):
    file = write("p.yaml", wildcard("initial: {position: [3, 0, 0], guess: 1}"))
    with pytest.warns(UserWarning, match="are ignored: initial.guess"):
        assert fly("none", params_file=file, duration=0.1).final_position[0] == 3
