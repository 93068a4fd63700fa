import itertools
import math

import numpy as np
import pytest
from firmware_rig import Rig, plan_for

from quadsim_ros.control.outside_commands import TeleopCommand
from quadsim_ros.control.reference import BY_OTHERS, BY_POSITION
from quadsim_ros.firmware.guided import Pose, Velocity

HOP = "format: 1\nsteps: [{takeoff: 2}, {goto: [3, 1, 2]}, land]\n"
HOME = "0 1 0 16 0 0 0 0 52 4 0 1"
TAKE_OFF, EAST = "3 22 0 0 0 0 0 0 2 1", "3 16 0 0 0 0 52 4.00005 2 1"


def wpl(*items):
    rows = (f"{number} 0 {item}" for number, item in enumerate(items, 1))
    return "\n".join(["QGC WPL 110", HOME, *rows]).replace(" ", "\t").replace("\t", " ", 2)


@pytest.fixture
def rig(kind, binary, write, monkeypatch):
    waits = ("autopilot._PATIENCE", "autopilot._PATIENCE_FOR_POSE", "mission_run._STUCK_AFTER")
    for patience in waits:  # to give up sooner
        monkeypatch.setattr(f"quadsim_ros.firmware.{patience}", 6 * 10**9)
    rigs = []

    def make(mission=HOP, settings=(), **misbehaviour):
        source = write("trip.txt", mission) if "\n" in mission else mission
        rigs.append(Rig(plan_for(kind, binary, source, **dict(settings)), **misbehaviour))
        return rigs[-1]

    yield make
    for each in rigs:
        each.close()


@pytest.mark.filterwarnings("ignore:.*has no gnss")
def test_without_gnss_it_gives_px4_the_origin_and_names_the_pose_that_fails(rig, kind, write):
    blind = write("v.yaml", "format: 1\nextends: rp1_ideal\nsensors: {gnss: {present: false}}")
    flight = rig(settings={"simulator.vehicle": str(blind)}, STANDIN_LOST=1).run()
    origins = {(m.latitude, m.longitude) for m in flight.firmware.heard if "ORIGIN" in m.get_type()}
    assert origins == ({(520_000_000, 40_000_000)} if kind == "px4" else set())
    assert flight.states[-1] == "not_flown" and not flight.told("armed")
    assert "external/odometry has given it none in 6 s" in flight.told("mission_error")[0]


def test_it_waits_uploads_arms_and_ends_after_the_landing(rig):
    flight = rig(STANDIN_READY=4).run()
    assert flight.position == pytest.approx([3, 1, 0], abs=0.03)
    assert [s for s in flight.states if s != "hold"] == [
        "waiting",
        "takeoff",
        "goto",
        "land",
        "completed",
    ]
    kinds = [event.kind for event in flight.events if event.kind != "firmware_mode"]
    assert kinds == ["ground_station"] * 3 + ["armed", "disarmed"]
    assert flight.told("ground_station")[0].endswith(": its arming checks")
    assert flight.told("firmware_mode") in (["hold", "mission"], ["STABILIZE", "AUTO"])
    assert next(event.time for event in flight.events if event.kind == "armed") > 4


def test_a_link_that_loses_packets_only_slows_it(rig):
    flight, count = rig(), itertools.count()
    flight.firmware.loses = lambda packet: next(count) % 7 == 3
    assert flight.run().states[-1] == "completed"
    assert flight.position == pytest.approx([3, 1, 0], abs=0.03)


def test_its_estimate_and_setpoint_are_in_the_world_wherever_it_starts(rig):
    mission = "format: 1\nsteps: [{takeoff: 2}, {goto: [13, 20, 2]}, hold]\n"
    flight = rig(mission, {"simulator__initial__position": [10, 20, 0]}).run(6)
    guidance, telemetry = flight.station.guidance, flight.station.telemetry
    assert flight.position == pytest.approx([3, 0, 2], abs=0.02)
    flight.push = np.array([0.3, 0.0, 0.2])
    flight.run(0.1)
    assert telemetry.estimate["position"] == pytest.approx([13, 20.3, 1.8], abs=0.03)
    assert guidance["now"]["position"] == pytest.approx([13, 20, 2], abs=0.03)
    assert (guidance["level"], guidance["armed"], flight.station.finding) == (BY_POSITION, True, "")
    flight.push = np.array([3.0, 0.0, 0.0])
    assert "3.00 m from the firmware's setpoint" in flight.run(1.1).station.finding
    assert flight.run(7).states[-1] == "hold"  # an endless hold is not stuck


def test_a_mission_that_ends_in_the_air_ends_there(rig):
    flight = rig("format: 1\nsteps: [{goto: [0, 2, 1]}]\n").run()
    assert flight.states[-1] == "completed" and flight.position == pytest.approx([0, 2, 1], abs=0.2)


@pytest.mark.parametrize(
    ("misbehaviour", "reason"),
    [
        (
            "STANDIN_NO_ARM",
            "it to arm. It said: Arm: the stand-in has been told to refuse, and so it",
        ),
        ("STANDIN_STUCK", "has got no further for 6 s"),
    ],
)
def test_it_gives_up_with_the_reason(rig, misbehaviour, reason):
    flight = rig(**{misbehaviour: 1}).run()
    assert flight.states[-1] == "not_flown" and reason in flight.told("mission_error")[0]
    assert len(flight.told("firmware_text")) <= 1  # a repeat is no news


@pytest.mark.parametrize("is_failsafe", [False, True])
def test_a_landing_short_of_the_end_is_not_the_mission(rig, is_failsafe):
    flight = rig()
    flight.run(until=lambda: flight.position[0] > 1)
    flight.firmware.mode, flight.firmware.is_failsafe = "land", is_failsafe
    flight.run()
    assert flight.station.guidance["failsafe"] == bool(flight.told("failsafe")) == is_failsafe
    if not is_failsafe:
        assert (
            flight.states[-1] == "not_flown" and "step 2 (goto)" in flight.told("mission_error")[0]
        )


def test_a_failsafe_without_a_position_ends_although_the_estimate_drifts(rig):
    flight = rig()
    flight.run(until=lambda: flight.position[0] > 1)
    flight.firmware.is_failsafe = flight.firmware.parameters["STANDIN_STUCK"] = True
    for _ in range(8):
        flight.push[0] += 3
        flight.run(1)
    assert flight.station.guidance["finished"] and flight.station.guidance["failsafe"]
    assert "has no position" in flight.told("ground_station")[-1]


def test_nor_is_a_landing_in_another_mode_during_the_last_item(rig):
    flight = rig()
    flight.run(until=lambda: flight.states[-1:] == ["land"])
    flight.firmware.mode = "land"
    assert flight.run().states[-1] == "not_flown"
    assert "left the mission for land" in flight.told("mission_error")[0].lower()


@pytest.mark.parametrize("kind", ["px4"])
def test_a_rejection_on_px4s_console_ends_the_wait(rig):
    flight = rig(STANDIN_NO_ARM=1)
    flight.station.autopilot.console = lambda: ["WARN  [navigator] Mission rejected: too far\t"]
    assert flight.run(4).told("mission_error") == ["PX4 says: Mission rejected: too far"]


def test_a_plan_goes_up_as_it_is_but_for_what_the_firmware_refuses(rig, kind):
    camera, jump = "2 530 0 2 0 0 0 0 0 1", "3 177 3 2 0 0 0 0 0 1"
    flight = rig(wpl(TAKE_OFF, camera, EAST, jump, "3 20 0 0 0 0 0 0 0 1")).run()
    items = flight.firmware.items
    assert flight.states[-1] == "completed"
    is_px4 = kind == "px4"
    assert [i.command for i in items] == (
        [22, 530, 16, 177, 20] if is_px4 else [16, 22, 16, 177, 20]
    )
    assert (items[2].x, items[2].y, items[2].z, items[2].frame) == (520000000, 40000500, 2, 3)
    assert (items[3].param1, items[3].param2, items[3].frame) == (2, 2, 2 if is_px4 else 3)
    warnings = [text for text in flight.told("ground_station") if "item 2" in text]
    assert len(warnings) == (not is_px4)


@pytest.mark.parametrize("kind", ["px4"])
def test_an_item_that_moves_the_vehicle_is_never_left_out(rig):
    flight = rig(wpl(TAKE_OFF, "3 115 90 10 1 0 0 0 0 1", EAST)).run()
    assert flight.states == ["waiting", "not_flown"] and not flight.told("armed")
    assert "trip.txt:4: item 2: PX4 refuses command 115" in flight.told("mission_error")[0]


def test_it_warns_of_a_parameter_that_the_firmware_has_under_no_name(rig, write):
    file = write("mine.parm", "NO_SUCH_GAIN 2\nSTANDIN_READY 0.2\n")
    flight = rig("none", {"simulator__firmware_parameters": str(file)}).run(7)
    (warning,) = (event.detail for event in flight.events if event.level)
    assert warning.endswith("has no parameter NO_SUCH_GAIN")


def test_without_a_mission_it_only_listens(rig):
    flight = rig("none").run(7)
    flight.firmware.armed, flight.firmware.mode = True, "guided"  # as by another ground station
    flight.run(1)
    sent = {(each.get_type(), getattr(each, "command", 0)) for each in flight.firmware.heard}
    assert sent == {("COMMAND_LONG", 511), ("PARAM_REQUEST_READ", 0)}
    assert flight.states == ["waiting", "idle", "firmware"] and flight.told("armed")


def test_the_operator_flies_it_and_may_ask_before_it_is_ready(rig):
    flight = rig("none", STANDIN_READY=2)
    operator = flight.operator
    assert operator.takeoff()[1].endswith("is ready")
    assert flight.run(6).position == pytest.approx([0, 0, 1.2], abs=0.01)
    assert flight.states[-2:] == ["takeoff", "hold"]
    assert operator.go_to((30.0, 0.0, 2.0), math.pi) == (True, "the goal is held to 20, 0, 2 m")
    assert flight.run(2).position[0] == pytest.approx(4, abs=0.2)  # at the operator's speed
    assert math.sin(flight.firmware.heading) == pytest.approx(-1)  # west
    assert operator.hold()[0] and flight.run(2).position[0] == pytest.approx(4, abs=0.2)
    assert operator.land() == (True, "landing") and not flight.run(4).firmware.armed
    assert operator.go_to((4.0, 1.0, 1.0), 0.0)[0]
    assert flight.run(4).position == pytest.approx([4, 1, 1], abs=0.02)
    assert operator.disarm()[0] and not flight.run(0.2).firmware.armed


def test_an_outside_node_arms_it_takes_over_and_hands_back(rig):
    flight = rig("none").run(2)
    operator, pose = flight.operator, Pose((1.0, 2.0, 3.0), math.pi / 2)
    assert not operator.follow(pose) and not flight.run(2).firmware.armed
    assert operator.arm(True)[0] and operator.follow(pose)
    assert flight.run(4).position == pytest.approx([1, 2, 3], abs=0.01)
    assert flight.station.guidance["level"] == BY_OTHERS
    operator.follow(Velocity((1.0, 0.0, 0.0), 0.0, by_heading=True, until=flight.time + 10**9))
    assert "still sending" in operator.land()[1]
    assert flight.run(3).position == pytest.approx([1, 3, 3], abs=0.06)
    assert len(flight.told("command_timeout")) == 1
    assert operator.land() == (True, "landing")
    assert not flight.run(5).firmware.armed


def test_a_climb_on_cmd_vel_arms_it_but_not_against_a_disarm(rig):
    flight, up = rig("none").run(2), TeleopCommand((0.0, 0.0, 0.5), 0.0)

    def hold_key():
        flight.operator.follow_velocity(up)

    assert not flight.operator.follow_velocity(TeleopCommand((0.5, 0.0, 0.0), 0.0))
    assert not flight.run(1).firmware.armed
    assert flight.run(4, hold_key).position[2] > 1
    flight.operator.arm(False)
    assert not flight.run(2, hold_key).firmware.armed


def test_a_disarm_holds_against_a_stream_and_a_pose_never_arms_again(rig):
    flight, pose = rig("none").run(2), Pose((0.0, 0.0, 2.0), 0.0)
    flight.operator.arm(True)
    assert flight.run(1).firmware.armed
    flight.operator.arm(False)
    flight.operator.follow(pose)
    assert not flight.run(1).firmware.armed
    flight.operator.resume()
    flight.operator.takeoff()
    assert flight.run(1).firmware.armed
    flight.firmware.armed = False  # as after it has stood idle
    assert not flight.run(0.1).operator.follow(pose) and not flight.run(1).firmware.armed


def test_the_mission_goes_on_after_the_operator(rig):
    flight = rig()
    flight.run(until=lambda: flight.position[0] > 1)
    flight.operator.hold()
    assert flight.run(3).position[0] < 2 and flight.states[-1] == "hold"
    flight.operator.resume()
    assert flight.run().states[-1] == "completed" and flight.position[0] == pytest.approx(
        3, abs=0.03
    )
    assert not flight.operator.takeoff()[0]
