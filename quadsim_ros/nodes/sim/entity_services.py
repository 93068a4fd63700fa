"""The services of simulation_interfaces for entities, in its 1.x and its 2.x forms."""

import functools
import re
from typing import Any

from simulation_interfaces import msg

from quadsim_ros.maths.quaternions import quaternion, to_body, to_world
from quadsim_ros.maths.vectors import ZERO, vector
from quadsim_ros.nodes.sim.control import Control
from quadsim_ros.nodes.sim.entities import Pose, in_frame_of
from quadsim_ros.nodes.sim.simulation_services import serve, with_result
from quadsim_ros.nodes.support.messages import check_frame, header, set_xyz, set_xyzw, xyz, xyzw
from quadsim_ros.stack.run_time.present_world import can_move
from quadsim_ros.stack.run_time.refusal import RefusalError, refused_as
from quadsim_ros.stack.run_time.resources import UNIT_SHAPES, spawnables
from quadsim_ros.stack.run_time.tasks import Task

_CATEGORY = msg.EntityCategory


class EntityServices:
    """Poses and twists are in the world frame, which these may also call `world`."""

    def __init__(self, control: Control) -> None:
        self._control, self._entities = control, control.entities
        serve(control, "get_entities", self._get_entities)
        serve(control, "get_entities_states", self._get_states)
        serve(control, "get_entity_state", self._get_state)
        serve(control, "get_entity_info", self._get_info)
        serve(control, "set_entity_state", self._set_state)
        serve(control, "get_spawnables", self._get_spawnables)
        serve(control, "spawn_entity", self._spawn)
        serve(control, "spawn_entities", self._spawn_several)
        serve(control, "delete_entity", self._delete)

    @property
    def _world_frame(self) -> str:
        return self._control.shared.first.node.world_frame

    def _get_entities(self, request: Any, response: Any) -> None:
        filters, entities = request.filters, self._entities
        if filters.tags.tags:
            raise RefusalError("RESULT_FEATURE_UNSUPPORTED", "entities have no tags")
        try:
            names = list(filter(re.compile(filters.filter).search, entities.names))
        except (re.error, OverflowError, RecursionError) as error:
            raise RefusalError("RESULT_OPERATION_FAILED", f"filter: {error}") from None
        if categories := {each.category for each in filters.categories}:
            names = [name for name in names if self._category(name) in categories]
        if (bounds := filters.bounds).type != bounds.TYPE_EMPTY:
            if bounds.type != bounds.TYPE_SPHERE:
                raise RefusalError("RESULT_FEATURE_UNSUPPORTED", "bounds can only be a sphere")
            if len(bounds.points) != 2:
                raise RefusalError("RESULT_OPERATION_FAILED", "a sphere's bounds have two points")
            centre, (radius, _, _) = map(xyz, bounds.points)
            names = [name for name in names if entities.distance(name, centre) <= radius]
        response.entities = names

    def _get_states(self, request: Any, response: Any) -> None:
        self._get_entities(request, response)
        response.states = [self._state_message(name) for name in response.entities]

    def _get_state(self, request: Any, response: Any) -> None:
        response.state = self._state_message(request.entity)

    def _get_info(self, request: Any, response: Any) -> None:
        self._entities.state_of(name := request.entity)
        response.info.category.category = self._category(name)
        if vehicle := self._entities.vehicles.get(name):
            response.info.description = f"{vehicle.scene.vehicle.name} in /{vehicle.node.namespace}"
        else:
            response.info.description = self._entities.world.obstacles[name].shape

    def _set_state(self, request: Any, response: Any) -> Task:
        yield from self._control.between_ticks()
        state, name = request.state, request.entity
        orientation = self._entities.pose_of(name)[1]
        self._check_frame(state.header.frame_id)
        pose = twist = None
        if getattr(request, "set_pose", True):  # 1.x sets both
            orientation = (pose := _pose(state.pose))[1]
        if getattr(request, "set_twist", True):
            twist = xyz(state.twist.linear), to_body(orientation, xyz(state.twist.angular))
        if not (pose or twist):
            problem = "neither set_pose nor set_twist is true, and an acceleration cannot be set"
            raise RefusalError("RESULT_OPERATION_FAILED", problem)
        if twist and any(twist[0]) and self._category(name) == _CATEGORY.CATEGORY_STATIC_OBJECT:
            problem = f"{name} is static; one that is to move needs a velocity, if only [0, 0, 0]"
            raise RefusalError("RESULT_OPERATION_FAILED", problem)
        self._entities.set_state(name, pose, twist)

    def _get_spawnables(self, request: Any, response: Any) -> None:
        for uri in spawnables():
            each = msg.Spawnable(description="1 m across" if uri in UNIT_SHAPES else "a multirotor")
            _resource_of(each).uri = uri
            response.spawnables.append(each)
        if request.sources:
            response.result.error_message = f"not searched: {', '.join(request.sources)}"

    def _spawn(self, request: Any, response: Any) -> Task:
        yield from self._control.between_ticks()
        named, frame = _resource_of(request), request.initial_pose.header.frame_id
        resource = self._entities.read(named.uri, named.resource_string)
        pose = _pose(request.initial_pose.pose)
        if frame in self._entities.names:
            pose = in_frame_of(self._entities.pose_of(frame), pose)
        else:
            self._check_frame(frame, " or an entity's name")
        response.entity_name = yield from self._entities.spawn(
            request.name, resource, pose, request.entity_namespace, request.allow_renaming
        )

    def _spawn_several(self, request: Any, response: Any) -> Task:
        for each in request.spawn_requests:
            response.results.append(result := msg.SpawnResult())
            yield from with_result(result, functools.partial(self._spawn, each, result))
        if failed := sum(each.result.result != msg.Result.RESULT_OK for each in response.results):
            problem = f"{failed} of {len(response.results)} were not spawned"
            raise RefusalError("ENTITIES_SPAWN_FAILED", problem)

    def _delete(self, request: Any, response: Any) -> Task:
        yield from self._control.between_ticks()
        self._entities.delete(request.entity)

    def _category(self, name: str) -> int:
        if name in self._entities.vehicles:
            return int(_CATEGORY.CATEGORY_ROBOT)
        moves = can_move(self._entities.world.obstacles[name])
        return int(_CATEGORY.CATEGORY_DYNAMIC_OBJECT if moves else _CATEGORY.CATEGORY_STATIC_OBJECT)

    def _check_frame(self, frame: str, alternative: str = "") -> None:
        if frame != "world":
            with refused_as("INVALID_POSE"):
                check_frame(frame, self._world_frame, alternative)

    def _state_message(self, name: str) -> Any:
        state, vehicle = self._entities.state_of(name), self._entities.vehicles.get(name)
        orientation = quaternion(state.orientation.tolist())
        linear, angular = vehicle.simulated.acceleration if vehicle else (ZERO, ZERO)
        message = msg.EntityState(header=header(self._control.clock.stamp, self._world_frame))
        set_xyz(message.pose.position, state.position.tolist())
        set_xyzw(message.pose.orientation, orientation)
        set_xyz(message.twist.linear, state.velocity.tolist())
        set_xyz(message.twist.angular, to_world(orientation, vector(state.body_rates.tolist())))
        set_xyz(message.acceleration.linear, linear)
        set_xyz(message.acceleration.angular, to_world(orientation, angular))
        return message


def _resource_of(message: Any) -> Any:
    """What has `uri`: in 2.x a field, and in 1.x the message itself."""
    return getattr(message, "entity_resource", message)


def _pose(pose: Any) -> Pose:
    with refused_as("INVALID_POSE"):
        return xyz(pose.position), xyzw(pose.orientation)
