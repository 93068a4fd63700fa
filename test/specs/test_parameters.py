import pytest
import yaml

from quadsim_ros import InputError
from quadsim_ros.specs.parameters import (
    argument_layers,
    assignment_layer,
    parameter_values,
    resolve_settings,
)
from quadsim_ros.specs.presets import config_folder
from quadsim_ros.specs.settings import Settings


def test_the_shipped_file_lists_every_parameter_with_its_default():
    shipped = yaml.safe_load((config_folder() / "quadsim.yaml").read_text())
    listed = {node.split("/")[-1]: section["ros__parameters"] for node, section in shipped.items()}
    assert listed == {node: parameter_values(part) for node, part in vars(Settings()).items()}


@pytest.mark.parametrize(
    ("section", "applies"),
    [
        ("simulator: {ros__parameters: {seed: 5}}", True),
        ("simulator: {seed: 5}", True),
        ("/**: {ros__parameters: {seed: 5, my_own: 1}}", True),
        ("/**/simulator: {ros__parameters: {seed: 5}}", True),
        ("/uav/simulator: {ros__parameters: {seed: 5}}", True),
        ("uav: {simulator: {ros__parameters: {seed: 5}}}", True),
        ("/other/simulator: {ros__parameters: {seed: 5}}", False),
        ("my_autopilot: {ros__parameters: {seed: 5}}\nmission:", False),
        ("bag_recorder: {ros__parameters: {topics: [a]}}\nsimulator: {seed: 5}", True),
    ],
)
def test_which_sections_hold_under_a_namespace(write, section, applies):
    settings = resolve_settings(write("p.yaml", section), namespace="uav")
    assert settings.simulator.seed == (5 if applies else 0)


def test_arguments_beat_the_file_which_beats_the_defaults(write):
    file = write("p.yaml", "simulator: {seed: 5, duration: 9, real_time_factor: 3}")
    layers = argument_layers({"seed": "0", "speed": "max", "duration": ""}, "{}:=")
    simulator = resolve_settings(file, layers).simulator
    assert (simulator.seed, simulator.real_time_factor, simulator.duration) == (0, 0, 9)


def test_a_file_is_looked_for_beside_the_parameter_file(write):
    vehicle = write("mine.yaml", "")
    settings = resolve_settings(write("p.yaml", "simulator: {vehicle: mine.yaml}"))
    assert settings.simulator.vehicle == str(vehicle)


@pytest.mark.parametrize(
    ("assignment", "message"),
    [
        ("simulator.tik=1", 'simulator.tik: unknown key; did you mean "tick"?'),
        ("simulater.tick=1", 'did you mean "simulator"?'),
        ("simulator.tick=0.0025", "not a whole multiple of physics_step"),
        ("simulator.initial.position=[]", "expected 3 values, got 0"),
        ("simulator.seed=1.5", "expected a whole number"),
        ("simulator.autopilot=extrenal", 'did you mean "external"?'),
        ("seed", "expected NODE.PARAM=VALUE"),
    ],
)
def test_a_bad_parameter_is_refused(assignment, message):
    with pytest.raises(InputError) as refusal:
        resolve_settings(layers=[assignment_layer(assignment)])
    assert message in str(refusal.value)


@pytest.mark.parametrize(
    "text",
    [
        "simulater: {ros__parameters: {seed: 1, speed: 2}}",
        "/other/simulator: {ros__parameters: {sead: 1}}",
        "simulator: {ros_parameters: {seed: 1}}",
        "/**: {ros__parameters: {sead: 1}}",
    ],
)
def test_a_typo_in_a_file_is_not_taken_for_someone_elses_node(write, text):
    with pytest.raises(InputError, match="did you mean"):
        resolve_settings(write("p.yaml", text))


@pytest.mark.parametrize(
    "pair",
    ["odom_frame: o", "control_rate: 50", "mode: 2", "feedback_gain: 1", "feedback: true"],
)
def test_a_wildcard_for_the_users_nodes_leaves_ours_alone(write, pair):
    file = write("p.yaml", f"/**: {{ros__parameters: {{{pair}}}}}")
    assert resolve_settings(file) == resolve_settings()


@pytest.mark.parametrize("section", ["/Uav/Simulator: {seed: 5}", "Uav: {simulator: {seed: 5}}"])
def test_a_namespace_with_capitals_gets_its_section(write, section):
    assert resolve_settings(write("p.yaml", section), namespace="Uav").simulator.seed == 5
