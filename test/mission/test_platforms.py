"""Landing onto an obstacle that moves, riding it, and taking off from it."""

import numpy as np
import pytest
from harness import ROOT
from rig import Rig

from quadsim_ros import InputError, Pose, fly, load_world
from quadsim_ros.control.ground import LANDED
from quadsim_ros.control.outside_commands import VelocityCommand
from quadsim_ros.mission.platforms import Platforms

WORLD = ROOT / "examples/platform_world.yaml"  # its top is at 0.5 m, from -4, 4 east at 1 m/s
ONTO = "{takeoff: 2}, {land: {onto: platform}}"
STANDING = 0.5 + 0.04  # rp1's feet


@pytest.fixture
def mission(write):
    return lambda steps: write("m.yaml", f"format: 1\nspeed: 2\nsteps: [{steps}]")


def deck(position=(-4, 4, 0.3), **motion):
    box = {"name": "platform", "shape": "box", "size": [2, 2, 0.4], "position": list(position)}
    return load_world({"obstacles": [box | motion]})


def kinds(result):
    return [event.kind for event in result.events]


def on_deck(rig):
    return rig.position - (rig.plant.time / 1e9 - 4, 4, STANDING)


def test_rp1_lands_on_a_platform_at_1_m_s_and_stays_on_it(mission):
    result = fly(mission(ONTO + ", {hold: 60}"), world=WORLD)
    assert result.outcome == "completed" and result.touchdown_speed < 0.4
    assert kinds(result) == ["armed", "liftoff", "touchdown", "disarmed"]
    time, position = result.trace.time[-15000:], result.trace.position[-15000:]
    offset = position - np.outer(time, (1, 0, 0)) - (-4, 4, STANDING)
    assert abs(offset).max() < 0.01 and np.ptp(offset, axis=0).max() < 1e-6


@pytest.mark.parametrize(
    "options",
    [{}, {"vehicle": "x500"}, {"estimator": True}, {"controller": f"{ROOT}/examples/lqr.py:Lqr"}],
    ids=["rp1", "tall", "estimator", "a user's controller"],
)
def test_the_example_rides_takes_off_and_returns(options):
    result = fly(ROOT / "examples/platform_mission.yaml", world=WORLD, **options)
    assert kinds(result) == ["armed", "liftoff", "touchdown", "disarmed"] * 2
    assert result.outcome == "completed" and result.max_tilt_deg < 15
    assert result.final_position[:2] == pytest.approx([0, 0], abs=0.6 if options else 0.01)


def test_it_follows_a_path_round_its_corners(mission):
    world = deck(path={"points": [[0, 4, 0.3], [0, 8, 0.3]], "acceleration": 0.5})
    result = fly(mission(ONTO + ", {hold: 10}"), world=world)
    assert result.final_position == pytest.approx([0, 8, STANDING], abs=0.03)


def test_it_stays_disarmed_on_one_that_rises(mission):
    result = fly(mission(ONTO + ", {hold: 5}"), world=deck(velocity=[1, 0, 0.2]))
    assert kinds(result) == ["armed", "liftoff", "touchdown", "disarmed"]
    assert result.final_position[2] == pytest.approx(STANDING + 0.2 * result.sim_time, abs=0.01)


def test_it_climbs_above_a_roof_before_it_closes_in(mission):
    result = fly(mission("{land: {onto: platform}}"), world=deck(position=(3, 0, 4)))
    assert result.final_position == pytest.approx([3, 0, 4.24], abs=0.01)
    assert kinds(result) == ["armed", "liftoff", "touchdown", "disarmed"]


def test_a_start_on_it_rides_until_the_take_off(mission):
    start = {"simulator.initial.position": (-4, 4, 0.5)}
    result = fly(mission("{hold: 3}, {takeoff: 2}"), world=WORLD, parameters=start)
    assert kinds(result) == ["armed", "liftoff"] and result.events[0].time == pytest.approx(3)
    assert result.tracking_max < 0.05


def ship(folder, mast):
    """The deck of WORLD, as a mesh that is turned and lies far from its origin."""
    trimesh = pytest.importorskip("trimesh")
    from made_meshes import mesh_obstacle

    hull = trimesh.creation.box(bounds=[(4, 2, -1.4), (6, 4, -1)])
    hull += trimesh.creation.box(bounds=[(4, 2, -1), (4.1, 2.1, mast - 1)])
    keys = {"position": (-1, -1, 1.5), "rpy_deg": (0, 0, 90), "velocity": (1, 0, 0)}
    return load_world({"obstacles": [mesh_obstacle(folder, hull, name="platform", **keys)]})


@pytest.mark.parametrize("mast", [0.01, 3])
def test_it_lands_on_the_middle_of_a_mesh_whose_origin_is_elsewhere(mission, mast, tmp_path):
    result = fly(mission(ONTO + ", {hold: 1}"), world=ship(tmp_path, mast))
    assert result.outcome == "completed"
    assert result.final_position == pytest.approx([result.sim_time - 4, 4, STANDING], abs=0.01)


@pytest.mark.parametrize("mast", [0.01, 3])
def test_a_start_on_such_a_mesh_is_aboard(mast, tmp_path):
    platforms = Platforms(ship(tmp_path, mast).obstacles)
    assert platforms.carries_at_start((-4, 4, STANDING), 0.06)
    assert not platforms.carries_at_start((-4, 4, STANDING + mast + 0.1), 0.06)
    assert not platforms.carries_at_start((-1, -1, STANDING), 0.06)


def test_a_start_above_one_that_is_not_solid_is_not_aboard():
    platforms = Platforms(deck(solid=False, velocity=[1, 0, 0]).obstacles)
    assert not platforms.carries_at_start((-4, 4, STANDING), 0.06)


@pytest.mark.parametrize(
    ("steps", "world", "cause"),
    [
        ("{land: {onto: platfrom}}", deck(), 'step 1: .* did you mean "platform"'),
        (ONTO, "empty", 'step 2: the world has no obstacle "platform"'),
        (ONTO, deck(solid=False), "step 2: platform has solid: false"),
        (ONTO, deck(velocity=[0, 0, 0.5]), "rises or sinks at 0.5 m/s"),
        (ONTO, deck(path={"points": [[-1, 4, 4.3]]}), "rises or sinks at 0.8 m/s"),
        (ONTO + ", hold: 1, {takeoff: 0.4}", deck(), "step 4: .* already stands at 0.50 m"),
        ("{land: {closing_speed: 2}}", "empty", "closing_speed"),
    ],
)
def test_what_cannot_be_landed_onto_is_refused(mission, steps, world, cause):
    with pytest.raises(InputError, match=cause):
        fly(mission(steps), world=world)


def test_a_landing_beside_it_is_off_track(mission):
    def aside(now):
        return Pose(now.setpoint.position + (0, 0.4, 0), 0.0)

    result = fly(mission(ONTO), world=deck(size=[0.2, 0.2, 0.4]), controller=aside)
    assert result.outcome == "off_track" and result.final_position[2] < 0.1
    assert "landed 0.40 m from the centre of platform" in str(result.events)


def test_velocity_commands_land_on_it_and_it_rides_on_after_them():
    rig = Rig("hover", {"simulator.world": str(WORLD)})
    rig.run(3)

    def steer(climb):
        x, y, _ = np.clip(-on_deck(rig), -2, 2)
        rig.arbiter.command(VelocityCommand((1 + x, y, climb), 0.0))

    rig.run(10, lambda: steer(0.0))
    rig.run(4, lambda: steer(-0.35))
    assert rig.controller.record["ground"]["phase"] == LANDED
    assert not rig.run(5)["command"].any() and abs(on_deck(rig)).max() < 0.03
    assert rig.operator.land()[0]
    rig.run(2)
    assert not rig.arbiter.armed and rig.operator.land() == (True, "already down")
    rig.run(1)
    assert abs(on_deck(rig)).max() < 0.03 and "off_track" not in rig.kinds


@pytest.mark.parametrize("way", ["takeoff", "goal"])
def test_the_operator_takes_off_from_it(mission, way):
    rig = Rig(mission(ONTO + ", hold"), {"simulator.world": str(WORLD)})
    rig.run(18)
    assert rig.kinds[-1] == "disarmed"
    rig.operator.takeoff() if way == "takeoff" else rig.operator.go_to((10.0, 0.0, 1.2), 0.0)
    rig.run(10)
    assert rig.kinds[4:] == ["armed", "liftoff"]
    assert rig.position[2] == pytest.approx(1.2, abs=0.02)


def test_a_platform_that_goes_from_the_world_in_flight_ends_in_a_failsafe(mission):
    rig = Rig(mission(ONTO), {"simulator.world": str(WORLD)})
    rig.run(4)
    rig.mission.change_platforms(Platforms())
    rig.run(20)
    assert rig.kinds[2:] == ["mission_error", "failsafe", "touchdown", "disarmed"]


def test_a_platform_that_is_moved_in_flight_is_flown_to(mission):
    rig = Rig(mission(ONTO), {"simulator.world": str(WORLD)})
    rig.run(1)
    rig.mission.change_platforms(Platforms(deck(position=(3, -3, 0.3)).obstacles))
    rig.run(30)  # no such box is there, so it sinks on to the ground
    assert rig.position == pytest.approx([3, -3, 0.04], abs=0.02)
