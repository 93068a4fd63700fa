"""The rules of what changes in a running stack, without DDS."""

import math
from dataclasses import replace

import pytest
from lockstep_rig import SECOND, TICK, Rig

from quadsim_ros import InputError, load_world
from quadsim_ros.maths.quaternions import IDENTITY, from_yaw
from quadsim_ros.specs.obstacle import Obstacle, ObstaclePath
from quadsim_ros.specs.settings import Initial, SimulatorSettings
from quadsim_ros.specs.world import Conditions
from quadsim_ros.stack.domains import claim_domain
from quadsim_ros.stack.run_time.next_flight import NextFlight
from quadsim_ros.stack.run_time.present_world import PresentWorld, placed
from quadsim_ros.stack.run_time.refusal import RefusalError
from quadsim_ros.stack.run_time.resources import read_resource
from quadsim_ros.stack.run_time.spawned_vehicle import members_of, plan_spawned
from quadsim_ros.stack.run_time.tasks import Tasks

BALL = Obstacle(name="ball", shape="sphere", radius=1, position=(5, 0, 1))
WORLD = load_world({"obstacles": [{"shape": "box", "size": [1, 1, 1], "position": [3, 0, 0.5]}]})


class Driven(Rig):
    def __init__(self, **changes):
        super().__init__(**changes)
        self.tasks, self.answers, act = Tasks(self.clock), [], self.clock.act
        self.clock.act = lambda: (self.tasks.work(), act(), self.tasks.work())[1]

    def ask(self, task):
        def answered():
            try:
                yield from task
                self.answers.append((self.vehicle.published[-1] // TICK, len(self.vehicle.scored)))
            except RefusalError as error:
                self.answers.append(str(error))

        self.tasks.start(answered())


@pytest.fixture
def paused():
    rig = Driven(start_paused=True)
    rig.vehicle.answer_every_tick()
    return rig.start()


def test_steps_that_overlap_each_answer_after_their_own_last_tick(paused):
    for ticks in (100, 0, 5):
        paused.ask(paused.tasks.step(ticks))
    paused.run(5)
    assert sorted(tick for tick, _ in paused.answers)[1:] == [100, 105]
    assert paused.vehicle.ticks == 105


def test_a_step_does_not_wait_for_the_answer_to_its_last_tick():
    rig = Driven(start_paused=True).start()
    rig.run(0.1)
    rig.vehicle.command(0)
    rig.ask(rig.tasks.step(1))
    rig.run(0.1)
    assert rig.answers == [(1, 1)]


@pytest.mark.parametrize(
    ("interrupt", "cause"),
    [
        (lambda rig: rig.clock.pause(True), "it was paused or resumed after 7 of 50 ticks"),
        (lambda rig: rig.clock.reset(), "the flight was reset meanwhile"),
        (lambda rig: setattr(rig.vehicle, "ends_after", 9), "the flight ended after 9 of 50 ticks"),
    ],
)
def test_a_step_that_is_cut_short_says_why(paused, interrupt, cause):
    paused.is_kept_open = True
    paused.ask(paused.tasks.step(50))
    paused.fly(7)
    interrupt(paused)
    paused.run(1)
    assert paused.answers == [cause] and paused.vehicle.ticks <= 9


def test_a_change_at_full_speed_falls_between_a_score_and_the_next_tick():
    rig = Driven()
    rig.vehicle.answer_every_tick()
    rig.start().fly(10)
    rig.ask(rig.tasks.between_ticks(2.0))
    rig.fly(20)
    assert rig.answers == [(10, 11)]


def test_a_change_is_made_after_its_patience_if_the_tick_gets_no_answer():
    rig = Driven().start()
    rig.ask(rig.tasks.between_ticks(2.0))
    rig.run(1.9)
    assert not rig.answers
    rig.run(0.2)
    assert rig.answers == [(0, 0)]


@pytest.mark.parametrize(
    "motion", [{"velocity": (1, 0, 0)}, {"path": ObstaclePath(points=((9, 0, 1),), repeat="loop")}]
)
def test_an_obstacle_starts_to_move_when_it_is_spawned_and_again_at_a_reset(motion):
    world = PresentWorld(WORLD)
    world.put(placed(replace(BALL, **motion), (5, 0, 1), IDENTITY, 21.0), 21 * SECOND)
    assert world.state_of("ball", 23 * SECOND).position == pytest.approx([7, 0, 1])
    assert world.distance("ball", (7, 3, 1), 23 * SECOND) == pytest.approx(2)
    world.remove("box_0", 23 * SECOND)
    assert (world.since, list(world.obstacles)) == (23 * SECOND, ["ball"])

    world.restart(WORLD, 30 * SECOND)
    assert list(world.obstacles) == ["box_0", "ball"] and list(world.spawned) == ["ball"]
    assert world.state_of("ball", 31 * SECOND).position == pytest.approx([6, 0, 1])


def test_a_pose_keeps_an_obstacles_own_motion_and_a_twist_replaces_it():
    on_a_path = replace(BALL, path=ObstaclePath(points=((9, 0, 1),)))
    turned = placed(on_a_path, (0, 1, 2), from_yaw(math.pi / 2), 0.0)
    assert turned.path == on_a_path.path and turned.rpy_deg == pytest.approx((0, 0, 90))
    assert not placed(on_a_path, (0, 1, 2), IDENTITY, 0.0, (0, 0, 0)).is_moving


def test_a_new_world_brings_its_conditions_but_for_those_that_were_set():
    first = NextFlight.load(SimulatorSettings(conditions=Conditions(gust=1.5)), None)
    second, _ = first.changed(replace(first.scene.settings, world="windy"), {"world"})
    shown, windy = second.scene.settings.conditions, load_world("windy").conditions
    assert (shown.wind, shown.gust) == (windy.wind, 1.5) and any(windy.wind)


def test_a_start_is_checked_in_the_world_of_the_next_flight():
    flight = NextFlight.load(SimulatorSettings(), None, WORLD)
    inside = replace(flight.scene.settings, initial=Initial(position=(3, 0, 0.2)))
    with pytest.raises(InputError, match="inside an obstacle, box_0"):
        flight.changed(inside, {"initial.position"})
    assert flight.changed(inside, {"initial.position", "world"})[0].scene.world.name == "empty"


def test_a_resource_is_a_preset_a_file_or_text(write):
    vehicle = "format: 1\nextends: rp1\nname: heavy\nmass: 1.2\n"
    assert read_resource(write("my quad.yaml", vehicle).as_uri(), "").name == "heavy"
    assert read_resource("", vehicle).name == "heavy"
    assert read_resource("racer", "ignored").entity.vehicle.value == "racer"
    assert read_resource(str(write("a.yaml", "{shape: sphere, radius: 2}")), "").entity.radius == 2
    assert read_resource("", "{name: scout, start: [1, 2, 0]}").pose == ((1, 2, 0), IDENTITY)


@pytest.mark.parametrize(
    ("uri", "text", "code", "cause"),
    [
        ("", " ", "NO_RESOURCE", "are empty"),
        ("racr", "", "RESULT_NOT_FOUND", 'did you mean "racer"'),
        ("x500.usd", "", "UNSUPPORTED_FORMAT", "cannot be spawned"),
        ("model://no_such_model", "", "RESULT_NOT_FOUND", "GZ_SIM_RESOURCE_PATH"),
        ("", "# nothing", "RESOURCE_PARSE_ERROR", "neither a shape nor a vehicle"),
        ("", "<mujoco/>", "UNSUPPORTED_FORMAT", "XML cannot be spawned"),
        ("", "<sdf/>", "RESOURCE_PARSE_ERROR", "resource_string:1: <sdf>: holds no <model>"),
        ("", "{shape: mesh, file: gone.stl}", "RESOURCE_PARSE_ERROR", "file: .*gone.stl: cannot"),
        ("", "shape: box\nsize: [1, .nan, 1]", "RESOURCE_PARSE_ERROR", r"string:2: size\[1\]"),
        ("", "format: 1\nextends: rp1\nmas: 1", "RESOURCE_PARSE_ERROR", "resource_string:3: mas"),
    ],
)
def test_a_bad_resource_has_its_code_and_cause(uri, text, code, cause):
    with pytest.raises(RefusalError, match=cause) as refusal:
        read_resource(uri, text)
    assert refusal.value.code == code


def spawn(text, seconds=0):
    settings = SimulatorSettings(vehicle="x500", tick=0.01, autopilot="external", seed=4)
    launched = NextFlight.load(settings, None).scene
    world = replace(WORLD, obstacles=(replace(BALL, velocity=(-1, 0, 0)),))
    entry, peers = read_resource("", text).entity, {"recorder": {"directory": "bag"}}
    return plan_spawned(entry, Initial(), launched, peers, world, seconds * SECOND, 1)


def test_a_spawned_vehicle_is_like_the_launched_one_but_waits_for_a_command():
    plan = spawn("name: two")
    assert plan.scene.vehicle.name == "x500"
    assert plan.programme.is_empty and plan.settings.simulator.seed_of_sensors == 5
    members = members_of(plan, "two", "two")
    assert [member.name for member in members] == ["controller", "mission", "simulator"]
    assert "recorder" in members[-1].parameters["peers"]


def test_its_mission_may_land_onto_an_obstacle_and_its_python_must_start(write):
    mission = write("m.yaml", "format: 1\nsteps: [takeoff, {land: {onto: ball}}]")
    assert spawn(f"mission: {mission}", seconds=20).programme.name == "m"
    broken = write(
        "c.py", "class C:\n    def __init__(self, vehicle): 1 / 0\n    def __call__(self, now): ..."
    )
    with pytest.raises(RefusalError, match="ZeroDivisionError"):
        spawn(f"controller: {broken}:C")


@pytest.mark.parametrize(
    ("text", "seconds", "code"),
    [
        ("name: two", 5, "INVALID_POSE"),  # the ball has come to its start
        ("mission: gone.yaml", 0, "RESOURCE_PARSE_ERROR"),
        ("parameters: {simulator.tick: 0.002}", 0, "RESOURCE_PARSE_ERROR"),
        ("parameters: {estimator.enabled: true}", 0, "RESULT_FEATURE_UNSUPPORTED"),
        ("autopilot: betaflight", 0, "RESULT_FEATURE_UNSUPPORTED"),
    ],
)
def test_a_vehicle_that_cannot_be_spawned_is_refused(text, seconds, code):
    with pytest.raises(RefusalError) as refusal:
        spawn(text, seconds)
    assert refusal.value.code == code


def test_no_two_hold_one_domain(monkeypatch):
    first, lock = claim_domain()
    monkeypatch.setattr("quadsim_ros.stack.domains._next", first - 2)  # so that it comes next
    second, other = claim_domain()
    with lock, other:
        assert first != second
