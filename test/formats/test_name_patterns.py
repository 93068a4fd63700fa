import pytest
from command import quadsim

from quadsim_ros.formats.name_patterns import NameSelection

NAMES = (
    "/debug",
    "/debug/error",
    "/uav/debug",
    "/uav/debug/error",
    "/uav/debug/a/b",
    "/uav/debugger",
    "/uav/go/_action/feedback",
)


@pytest.mark.parametrize(
    ("pattern", "chosen"),
    [
        ("debug", ["/uav/debug"]),
        ("/debug", ["/debug"]),
        ("debug/*", ["/uav/debug/error"]),
        ("debug*", ["/uav/debug", "/uav/debugger"]),
        ("debug/**", ["/uav/debug", "/uav/debug/error", "/uav/debug/a/b"]),
        ("/**/error", ["/debug/error", "/uav/debug/error"]),
        ("debug/?/?", ["/uav/debug/a/b"]),
        ("/**", list(NAMES[:-1])),
        ("go/*/feedback", []),
        ("go/_action/*", ["/uav/go/_action/feedback"]),
    ],
)
def test_what_a_pattern_chooses_in_a_namespace(pattern, chosen):
    selection = NameSelection()
    selection.add(pattern, "uav")
    assert [name for name in NAMES if selection.matches(name)] == chosen


def test_a_name_is_missing_only_if_no_vehicle_has_it():
    selection = NameSelection()
    for namespace in ("other", "uav"):
        selection.add("debug", namespace)
        selection.add("plan/*", namespace)
    selection.note_found(selection.matches("/uav/debug"))
    assert selection.complaints("topic", NAMES) == ['"plan/*" matched no topic']


@pytest.mark.parametrize(
    ("given", "advice"),
    [
        ("topics=/debug/.*", "no regular expression"),
        ("topics=one,two", "separate names by spaces"),
        ("topics=debug/", '"debug/**"'),
        ("topics=~/state", "the node's name"),
        ("topics=debug**", "each part is **"),
        ("topics=a//b", "each part is **"),
        ("nodes=[planner, 2nd]", "starts with no digit"),
        ("nodes=*", "put quotes around"),
    ],
)
def test_a_bad_pattern_is_refused_before_the_flight(here, given, advice):
    command = quadsim("fly", "--record", "bag", "--set", f"recorder.{given}")
    assert command.status == 2 and advice in command.output, command.output
    assert not (here / "bag").exists()


def test_a_direct_flight_says_that_they_need_ros():
    command = quadsim("fly", "--direct", "--duration", 0.1, "--set", "recorder.nodes=planner")
    assert command.status == 0 and "recorder.nodes need ROS" in command.output
