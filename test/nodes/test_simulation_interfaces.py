"""The standard services, called as any client calls them. Run it with a 1.x and with a 2.x."""

import contextlib
import math
import re

import pytest

pytest.importorskip("rclpy")
pytest.importorskip("simulation_interfaces")

from geometry_msgs.msg import Vector3
from harness import Sandbox
from nav_msgs.msg import Odometry
from probe import DEEP, TICK, Autopilot, Probe, stamp_of, xyz
from simulation_interfaces import srv
from simulation_interfaces.msg import (
    Bounds,
    EntityCategory,
    EntityFilters,
    EntityState,
    Result,
    SimulationState,
    SimulatorFeatures,
    TagsFilter,
)

OK, FAILED = Result.RESULT_OK, Result.RESULT_OPERATION_FAILED
NOT_FOUND, UNSUPPORTED = Result.RESULT_NOT_FOUND, Result.RESULT_FEATURE_UNSUPPORTED
Spawned, Reset = srv.SpawnEntity.Response, srv.ResetSimulation.Request
IS_2 = hasattr(srv.SpawnEntity.Request, "entity_resource")
BOX = "{shape: box, size: [1, 1, 1]}"


class Client:
    def __init__(self, probe):
        self.probe = probe

    def call(self, name, /, **fields):
        service = re.sub(r"\B[A-Z]", r"_\g<0>", name).lower()
        return self.probe.call(getattr(srv, name), service, **fields)

    def go(self, state):
        return self.call("SetSimulationState", state=SimulationState(state=state))

    def state_of(self, name):
        return self.call("GetEntityState", entity=name).state

    def names(self, **filters):
        return self.call("GetEntities", filters=EntityFilters(**filters)).entities

    def move(self, name, x, z, speed=0.0, w=1.0, frame="world"):
        state = EntityState()
        state.header.frame_id, state.pose.orientation.w, state.twist.linear.y = frame, w, speed
        state.pose.position.x, state.pose.position.z = float(x), float(z)
        flags = {"set_pose": True, "set_twist": True} if IS_2 else {}
        return self.call("SetEntityState", entity=name, state=state, **flags)

    def spawn(self, name, uri="", text="", x=3.0, frame="", **fields):
        request = srv.SpawnEntity.Request(name=name, **fields)
        resource = request.entity_resource if IS_2 else request
        resource.uri, resource.resource_string = uri, text
        request.initial_pose.header.frame_id, request.initial_pose.pose.position.x = frame, x
        given = {key: getattr(request, key) for key in request.get_fields_and_field_types()}
        return self.call("SpawnEntity", **given)


@pytest.fixture(scope="module")
def launched(tmp_path_factory):
    with contextlib.closing(Sandbox(tmp_path_factory.mktemp("stack"))) as sandbox:
        program = sandbox.fly("hover", "--set", "simulator.start_paused=true")
        with contextlib.closing(Probe(sandbox.domain)) as probe:
            yield program, Client(probe)


@pytest.fixture
def client(launched):
    launched[1].go(SimulationState.STATE_PAUSED)
    assert launched[1].call("ResetSimulation").result.result == OK
    return launched[1]


def test_a_step_answers_after_exactly_its_ticks(client):
    odometry = client.probe.collect(Odometry, "odom", DEEP)
    first = stamp_of(client.probe.until(lambda: odometry)[-1])
    assert client.call("StepSimulation", steps=100).result.result == OK
    assert stamp_of(state := client.state_of("vehicle")) == first + 100 * TICK
    client.probe.until(lambda: stamp_of(odometry[-1]) == first + 100 * TICK)
    assert {stamp_of(each) for each in odometry} == set(range(first, first + 101 * TICK, TICK))
    assert state.pose == odometry[-1].pose.pose
    assert client.call("GetSimulationState").state.state == SimulationState.STATE_PAUSED


def test_an_autopilot_can_step_the_simulator_that_waits_for_it(simulator, probe):
    simulator(start_paused=True, initial__position=[0.0, 0.0, 9.0])
    client, autopilot = Client(probe), Autopilot(probe)
    for tick in (1, 2):
        assert client.move("vehicle", tick, 9).result.result == OK
        autopilot.send(velocity=[0.0] * 4)
        assert client.call("StepSimulation").result.result == OK
        probe.until(lambda: stamp_of(autopilot.latest) == tick * TICK)  # noqa: B023
        assert autopilot.latest.pose.pose.position.x == tick
    assert client.state_of("vehicle").acceleration.linear.z == pytest.approx(-9.81)


def test_entities_are_spawned_found_moved_and_deleted(client):
    assert client.spawn("uav1", "racer", entity_namespace="guest").entity_name == "uav1"
    assert client.spawn("box", text=BOX, frame="uav1").result.result == OK
    belt = "{shape: sphere, radius: 1, velocity: [0, 0, 0]}"
    assert client.spawn("box", text=belt, x=20.0, allow_renaming=True).entity_name == "box_1"
    odometry = client.probe.collect(Odometry, "guest/odom")
    assert client.move("uav1", -4, 5, speed=2.0).result.result == OK
    assert client.move("box_1", 20, 1, speed=1.0).result.result == OK
    client.call("StepSimulation", steps=25)

    assert xyz(client.state_of("box").pose.position)[0] == 6
    assert xyz(client.state_of("box_1").pose.position) == pytest.approx([20, 0.1, 1])
    position = client.probe.until(lambda: odometry)[-1].pose.pose.position
    assert xyz(position) == pytest.approx([-4, 0.2, 4.95], abs=0.21)
    robots = [EntityCategory(category=EntityCategory.CATEGORY_ROBOT)]
    assert client.names(categories=robots) == ["vehicle", "uav1"]
    assert client.names(filter="^box") == ["box", "box_1"]
    near = Bounds(type=Bounds.TYPE_SPHERE, points=[Vector3(x=8.0), Vector3(x=1.6)])
    assert client.names(bounds=near) == ["box"]
    assert len(client.call("GetEntitiesStates").states) == 4
    assert client.call("GetEntityInfo", entity="uav1").info.description == "racer in /guest"

    assert client.call("ResetSimulation", scope=Reset.SCOPE_STATE).result.result == OK
    assert client.state_of("uav1").pose.position.x == 3 and len(client.names()) == 4
    for name in ("uav1", "box"):
        assert client.call("DeleteEntity", entity=name).result.result == OK
    assert client.call("ResetSimulation", scope=Reset.SCOPE_SPAWNED).result.result == OK
    assert client.names() == ["vehicle"]
    client.probe.until(lambda: not client.probe.node.count_publishers("/guest/odom"))
    assert client.call("StepSimulation", steps=2).result.result == OK


MISUSES = [
    (lambda c: c.call("GetEntityState", entity="nobody"), NOT_FOUND),
    (lambda c: c.call("DeleteEntity", entity="nobody"), NOT_FOUND),
    (lambda c: c.move("nobody", 1, 1), NOT_FOUND),
    (lambda c: c.call("DeleteEntity", entity="vehicle"), FAILED),
    (lambda c: c.move("vehicle", math.nan, 1), srv.SetEntityState.Response.INVALID_POSE),
    (lambda c: c.move("vehicle", 1, 1, w=0.0), srv.SetEntityState.Response.INVALID_POSE),
    (lambda c: c.move("vehicle", 3, 0.1), srv.SetEntityState.Response.INVALID_POSE),
    (lambda c: c.move("vehicle", 1e6, 1), srv.SetEntityState.Response.INVALID_POSE),
    (lambda c: c.move("vehicle", 1, 1, frame="moon"), srv.SetEntityState.Response.INVALID_POSE),
    (lambda c: c.move("vehicle", 1, 1, speed=1e3), FAILED),
    (lambda c: c.move("box", 3, 0, speed=1.0), FAILED),
    (lambda c: c.spawn("box", "box", x=9.0), Spawned.NAME_NOT_UNIQUE),
    (lambda c: c.spawn("", "box", x=9.0), Spawned.NAME_INVALID),
    (lambda c: c.spawn("a b", "box", x=9.0), Spawned.NAME_INVALID),
    (lambda c: c.spawn("new"), Spawned.NO_RESOURCE),
    (lambda c: c.spawn("new", "model.usd"), Spawned.UNSUPPORTED_FORMAT),
    (lambda c: c.spawn("new", "gone.yaml"), NOT_FOUND),
    (lambda c: c.spawn("new", text="shape: box"), Spawned.RESOURCE_PARSE_ERROR),
    (lambda c: c.spawn("new", "rp1", x=9.0, entity_namespace="1 2"), Spawned.NAMESPACE_INVALID),
    (lambda c: c.spawn("new", "rp1", x=9.0, entity_namespace="/"), Spawned.NAMESPACE_INVALID),
    (lambda c: c.spawn("new", "rp1", x=9.0, entity_namespace="a" * 230), Spawned.NAMESPACE_INVALID),
    (lambda c: c.call("GetEntities", filters=EntityFilters(filter="a{99999999999}")), FAILED),
    (lambda c: c.spawn("new", "rp1"), Spawned.INVALID_POSE),
    (lambda c: c.spawn("new", "box", x=0.0), Spawned.INVALID_POSE),
    (lambda c: c.spawn("new", "box", x=math.inf), Spawned.INVALID_POSE),
    (lambda c: c.spawn("new", text="autopilot: px4", x=9.0), UNSUPPORTED),
    (lambda c: c.call("ResetSimulation", scope=Reset.SCOPE_TIME | Reset.SCOPE_STATE), UNSUPPORTED),
    (lambda c: c.call("GetEntities", filters=EntityFilters(filter="(")), FAILED),
    (
        lambda c: c.call("GetEntities", filters=EntityFilters(tags=TagsFilter(tags=["a"]))),
        UNSUPPORTED,
    ),
    (
        lambda c: c.go(SimulationState.STATE_PAUSED),
        srv.SetSimulationState.Response.ALREADY_IN_TARGET_STATE,
    ),
    (lambda c: c.go(9), srv.SetSimulationState.Response.INCORRECT_TRANSITION),
]


@pytest.mark.parametrize(("misuse", "code"), MISUSES)
def test_each_misuse_has_its_code_and_cause_and_changes_nothing(client, misuse, code):
    client.spawn("box", "box")
    before = client.call("GetEntitiesStates")
    result = misuse(client).result
    assert result.result == code and result.error_message
    assert client.call("GetEntitiesStates") == before


def test_a_reset_that_keeps_what_was_spawned_is_refused_if_that_is_in_the_way(client):
    client.move("vehicle", -3, 2)
    assert client.spawn("second", "rp1", x=0.0).result.result == OK
    result = client.call("ResetSimulation", scope=Reset.SCOPE_STATE).result
    assert (
        result.result == FAILED and "vehicle and second start 0.00 m apart" in result.error_message
    )
    assert client.state_of("vehicle").pose.position.x == -3


def test_it_plays_and_stops_and_says_what_it_cannot_do(client):
    features = client.call("GetSimulatorFeatures").features.features
    assert SimulatorFeatures.STEP_SIMULATION_MULTIPLE in features
    assert SimulatorFeatures.SIMULATION_RESET_TIME not in features
    assert "never goes back" in client.call("ResetSimulation").result.error_message
    assert client.go(SimulationState.STATE_PLAYING).result.result == OK
    assert client.call("StepSimulation").result.result == FAILED
    assert client.spawn("second", "rp1").result.result == OK
    client.probe.until(lambda: client.state_of("vehicle").pose.position.z > 0.3)
    assert client.go(SimulationState.STATE_STOPPED).result.result == OK
    assert client.call("GetSimulationState").state.state == SimulationState.STATE_STOPPED
    assert client.names() == ["vehicle"] and client.state_of("vehicle").pose.position.z < 0.2


def test_quitting_ends_the_stack(launched, client):
    client.go(SimulationState.STATE_QUITTING)
    assert launched[0].summary()["outcome"] == "interrupted"
