import pytest
from command import quadsim

from quadsim_ros.specs.presets import config_folder


def test_a_vehicle_gets_its_figures(here):
    command = quadsim("check", "rp1")
    assert command.status == 0
    for figure in ("1660 rad/s", "149.6 W", "it draws 2 W", "min in hover", "any: falls", "65.1 W"):
        assert figure in command.stdout


@pytest.mark.parametrize(
    ("text", "status", "message"),
    [
        ("format: 1\nextends: hexa", 0, "any: stays level, but loses yaw"),
        ("format: 1\nextends: coax_octo", 0, "any: flies on"),
        ("format: 1\nextends: rp1\nmass: 9", 2, "cannot lift itself"),
        ("format: 1\nextends: rp1\ninertia: [1, 1, 9]", 2, "f.yaml:3: inertia: no real body"),
        ("format: 1\nextends: windy", 0, "a valid world file"),
        ("format: 1\nobstacles: [{shape: box, position: [0, 0, 0]}]", 2, "a box has size"),
        ("format: 1\nsteps: [takeoff, land]", 0, "a valid mission file"),
        ("format: 1\nvehicles: [{name: lead}, {}]", 0, "lead, uav1"),
        ("format: 1\nset: {mission: square}", 0, "a valid sweep file"),
        ("simulator: {ros__parameters: {conditions.gust: -1}}", 2, "allowed: 0 to 50 m/s"),
        ((config_folder() / "quadsim.yaml").read_text(), 0, "a valid parameter file"),
    ],
    ids=range(11),
)
def test_each_kind_of_file_is_told_apart_and_judged(here, write, text, status, message):
    command = quadsim("check", write("f.yaml", text))
    assert command.status == status and message in command.output
