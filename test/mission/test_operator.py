import pytest
from rig import Rig, hovering

from quadsim_ros import fly
from quadsim_ros.control.outside_commands import VelocityCommand


def test_take_off_go_land_and_take_off_again():
    rig = Rig("none")
    for _ in range(2):
        assert rig.operator.takeoff()[0]
        rig.run(4)
        assert rig.position[2] == pytest.approx(1.2, abs=0.01) and rig.mission.state == "hold"
        rig.operator.go_to((3.0, 1.0, 4.0), 1.0)
        rig.run(8)
        assert [*rig.position, rig.attitude[2]] == pytest.approx([3, 1, 4, 1], abs=0.01)
        assert rig.operator.land() == (True, "landing")
        rig.run(12)
        assert rig.position == pytest.approx([3, 1, 0.04], abs=0.02) and rig.mission.state == "idle"
    assert rig.kinds == ["armed", "liftoff", "touchdown", "disarmed"] * 2
    assert rig.operator.land() == (True, "already down")


def test_a_goal_is_kept_within_the_limits():
    rig = hovering()
    assert rig.operator.go_to((100.0, -100.0, 100.0), 0.0) == (
        True,
        "the goal is held to 20, -20, 15 m",
    )
    rig.run(25)
    assert rig.position == pytest.approx([20, -20, 15], abs=0.02)


def test_disarming_cuts_the_drive_at_any_height():
    rig = hovering()
    rig.operator.disarm()
    assert not rig.run(1)["command"][5:].any() and "crash" in rig.kinds


@pytest.mark.parametrize("action", ["hold", "land"])
def test_the_programme_resumes_where_it_was_left(write, action):
    route = "{route: [[4, 0, 1.2], [4, 8, 1.2], [0, 8, 1.2]]}"
    text = f"format: 1\nspeed: 2\nsteps: [takeoff, {route}, land]"
    rig = Rig(write("m.yaml", text))
    rig.run(9)
    assert 2 < rig.position[1] < 6
    getattr(rig.operator, action)()
    rig.run(10)
    stopped = rig.position
    assert rig.run(2)["position"][-1] == pytest.approx(stopped, abs=0.01)
    rig.operator.resume()
    path = rig.run(60)["position"]
    assert rig.mission.state == "completed" and path[:, 1].min() > 2
    assert path[-1] == pytest.approx([0, 8, 0.04], abs=0.02)


def test_the_supervisor_lands_below_12_percent():
    result = fly("hover", duration=60, parameters={"simulator.initial.charge": 0.125})
    (failsafe,) = (event for event in result.events if event.kind == "failsafe")
    assert result.outcome == "failsafe" and "below 12%" in failsafe.detail
    # 0.5 % of 3 Ah at 14.4 V, less the 63 J that spin the rotors up, at the hover's 147.6 W.
    assert failsafe.time == pytest.approx((0.005 * 3 * 3600 * 14.4 - 63) / 147.6, abs=0.3)
    assert result.touchdown_speed <= 0.45


def test_the_supervisor_lands_beyond_the_fence_whoever_is_in_command():
    rig = hovering(parameters={"mission.fence.max_range": 5})
    rig.run(30, lambda: rig.arbiter.command(VelocityCommand((3.0, 0.0, 0.0), 0.0)))
    assert rig.mission.state == "completed" and rig.mission.guidance["failsafe"]
    assert 5 < rig.position[0] < 9.5 and "crash" not in rig.kinds
    assert not rig.operator.takeoff()[0] and not rig.arbiter.arm(True)[0]


def test_a_vehicle_that_never_leaves_the_ground_has_not_completed():
    with pytest.warns(UserWarning, match="cannot lift"):
        assert fly(parameters={"simulator.overrides.mass": 6}).outcome == "failsafe"


def test_a_mission_longer_than_the_pack_is_announced(write):
    with pytest.warns(UserWarning, match=r"takes 20\.\d min, and rp1.s pack lasts about 16\.2"):
        fly(write("m.yaml", "format: 1\nsteps: [takeoff, {hold: 1200}, land]"), duration=1)


@pytest.mark.parametrize("action", ["hold", "goal"])
def test_a_fast_descent_is_stopped_above_the_ground(write, action):
    text = "format: 1\nspeed: 8\nacceleration: 5\nsteps: [{takeoff: 20}, {goto: [12, 0, 1]}, land]"
    rig = Rig(write("m.yaml", text))
    rig.run(8.8)
    assert rig.body["velocity"][2] < -6
    rig.operator.hold() if action == "hold" else rig.operator.go_to((12.0, 0.0, 8.0), 0.0)
    assert rig.run(8)["position"][:, 2].min() > 1


def test_asking_again_and_again_to_land_lands():
    rig = hovering()
    rig.run(6, rig.operator.land)
    assert rig.kinds == ["armed", "liftoff", "touchdown", "disarmed"]


def test_on_a_roof_land_does_nothing_and_take_off_climbs(write):
    roof = "format: 1\nobstacles: [{shape: box, position: [0, 0, 1.5], size: [3, 3, 3]}]"
    place = {"simulator.world": write("w.yaml", roof), "simulator.initial.position": (0, 0, 3)}
    rig = Rig("none", place)
    rig.run(0.1)
    rig.operator.land()
    assert not rig.run(1)["command"].any()
    rig.operator.takeoff()
    assert rig.run(4)["position"][-1, 2] == pytest.approx(3.04 + 1.2, abs=0.02)


def test_an_interrupted_way_back_leaves_no_detour():
    rig = hovering("demo")
    for east, seconds in ((8.0, 2), (0.0, 40)):
        rig.operator.go_to((east, 0.0, 1.2), 0.0)
        rig.run(8)
        rig.operator.resume()
        path = rig.run(seconds)["position"]
    assert rig.mission.state == "completed" and path[:, 0].max() < 2.05


def test_the_reserve_lasts_for_a_landing_from_400_m(write):
    high = write("m.yaml", "format: 1\nsteps: [{takeoff: {altitude: 400, speed: 3}}, hold]")
    assert (
        fly(high, duration=2000, parameters={"simulator.initial.charge": 0.4}).outcome == "failsafe"
    )
