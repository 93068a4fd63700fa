"""What the pages say, and how they read a box: no browser is needed for these."""

import math

import numpy as np
import pytest

pytest.importorskip("viser")

from quadsim_ros import load_vehicle
from quadsim_ros.deck import palette, readouts
from quadsim_ros.deck.boxes import typed_number
from quadsim_ros.deck.live.clearance import overlap_warning
from quadsim_ros.deck.live.status import commander_of, goal_refusal_of, headline_of, warnings_of
from quadsim_ros.deck.live.vehicle_state import VehicleState
from quadsim_ros.deck.presence import Presence
from quadsim_ros.deck.refusals import with_buttons
from quadsim_ros.deck.replay.moment import _follow_events
from quadsim_ros.deck.vehicle_view import Pose
from quadsim_ros.errors import InputError
from quadsim_ros.events import ERROR, WARNING, Event
from quadsim_ros.specs.presets import presets

FINISHED = {"state": "completed"}


@pytest.mark.parametrize("failure", ["crashed", "failsafe", "off_track"])
def test_a_failure_is_red_whatever_the_mission_says(failure):
    for state in (
        VehicleState(mission=FINISHED, outcome=failure),
        VehicleState(mission={"state": "path"}, outcome=failure, simulator_state="paused"),
        VehicleState(outcome=failure, ended_as=failure),
        VehicleState(outcome="completed", ended_as=failure),  # another vehicle of the fleet
        VehicleState(outcome=failure, ended_as="completed"),  # after its own flight had ended
    ):
        assert headline_of(state)[:2] == (failure, palette.ALARM)


def test_only_the_simulator_can_call_a_flight_completed():
    assert headline_of(VehicleState(mission=FINISHED))[:2] == ("finished", palette.PLAIN)
    state = VehicleState(mission=FINISHED, outcome="completed", ended_as="completed")
    assert headline_of(state) == ("completed", palette.GOOD, "the flight is over")


@pytest.mark.parametrize(
    ("kind", "level", "autopilot", "outcome"),
    [
        ("crash", ERROR, "builtin", "crashed"),
        ("collision", ERROR, "builtin", "crashed"),
        ("collision", WARNING, "builtin", ""),
        ("failsafe", ERROR, "builtin", "failsafe"),
        ("off_track", ERROR, "builtin", "off_track"),
        ("off_track", WARNING, "px4", ""),
    ],
)
def test_a_replay_shows_a_failure_from_its_event_on(kind, level, autopilot, outcome):
    settings = {"simulator": {"autopilot": autopilot}}
    state = VehicleState(settings=settings, events=(Event(1.0, kind, "", level),))
    _follow_events(state)
    assert state.outcome == outcome


def test_straying_is_warned_of_with_its_cause():
    state = VehicleState(events=(Event(1.0, "off_track", "the wind is too strong", ERROR),))
    assert warnings_of(state) == [(ERROR, "Off track: the wind is too strong")]


@pytest.mark.parametrize(
    ("known", "commander"),
    [
        ({"commander": "mission", "mission": {"in_command": "programme"}}, "the programme"),
        ({"commander": "mission", "mission": {"in_command": "operator"}}, "the operator"),
        ({"commander": "pilot"}, "the pilot"),
        ({"settings": {"simulator": {"autopilot": "external"}}}, "your autopilot"),
        ({"settings": {"simulator": {"autopilot": "px4"}}}, "the px4 firmware"),
    ],
)
def test_who_is_in_command(known, commander):
    assert commander_of(VehicleState(**known)) == commander


@pytest.mark.parametrize(
    ("mission", "advice"),
    [
        ({"state": "land", "failsafe": "1"}, "press Reset"),
        ({"state": "pilot"}, "return control"),
        ({"state": "outside"}, 'press "Back to the programme"'),
    ],
)
def test_a_refusal_names_the_way_out(mission, advice):
    assert advice in with_buttons(goal_refusal_of(VehicleState(mission=mission)))
    assert goal_refusal_of(VehicleState(mission={"state": "hold", "failsafe": "0"})) == ""


@pytest.mark.parametrize("commander", ["outside", "pilot"])
def test_a_target_is_refused_as_soon_as_the_page_shows_who_has_taken_command(commander):
    before = VehicleState(mission={"state": "idle"}, commander=commander)
    after = VehicleState(mission={"state": commander}, commander=commander)
    assert goal_refusal_of(before) == goal_refusal_of(after) != ""
    assert goal_refusal_of(VehicleState(mission={"state": "idle"}, commander="mission")) == ""


@pytest.mark.parametrize(
    ("yaw", "text"), [(-0.2, ">0° E"), (90, ">90° N"), (-179.9, ">180° W"), (-45, ">-45° SE")]
)
def test_the_heading_counts_as_the_yaw_box_does(yaw, text):
    half = math.radians(yaw) / 2
    pose = Pose(0.0, np.zeros(3), np.array([0, 0, math.sin(half), math.cos(half)]))
    assert text in readouts.figures(pose, 0.0, "time")


def test_the_heading_of_a_wreck_on_its_back_is_still_where_its_nose_points():
    rolled_over_facing_north = np.array([1, 1, 0, 0]) / math.sqrt(2)
    assert ">90° N" in readouts.figures(Pose(0.0, np.zeros(3), rolled_over_facing_north), 0, "time")


@pytest.mark.parametrize("text", ["", "1,5", "nan", "inf", "1e999", "3 m", "21"])
def test_a_box_refuses_what_is_no_number_in_its_range(text):
    with pytest.raises(InputError, match="; type "):
        typed_number(text, -20, 20)
    assert typed_number(" -.5e1 ", -20, 20) == -5


def test_a_slow_reload_keeps_the_page_open_and_leaving_does_not():
    presence = Presence()
    presence.note_page_request(0)  # such as a health check's
    assert not presence.is_open(set(), 0.1)
    assert presence.is_open({1}, 1)
    presence.note_page_request(2)
    assert presence.is_open(set(), 2.1) and presence.is_open(set(), 30)
    assert presence.is_open({2}, 31) and presence.is_open(set(), 32)
    assert not presence.is_open(set(), 36)


@pytest.mark.parametrize("name", presets("vehicle"))
def test_no_preset_has_overlapping_propellers(name):
    assert overlap_warning(load_vehicle(name)) == ""


def test_propellers_overlap_once_they_are_wider_than_their_hubs_are_apart():
    hubs = [(0.1, -0.1, 0), (-0.1, 0.1, 0), (0.1, 0.1, 0), (-0.1, -0.1, 0)]
    square = {f"rotor{index}.position": hub for index, hub in enumerate(hubs)}
    assert overlap_warning(load_vehicle("rp1", square | {"rotor.diameter": 0.2})) == ""
    warning = overlap_warning(load_vehicle("rp1", square | {"rotor.diameter": 0.23}))
    assert "rotors 0 and 2 overlap by 30 mm" in warning and "up to 0.2 m" in warning
