"""Answers quadsim_ros.testing, on sim/request and sim/reply. Their JSON is internal.

Topics, since no standard service carries such requests. A request may be sent again: it is carried
out once, and answered each time.
"""

import json
import math
from dataclasses import asdict, replace
from typing import Any

from std_msgs.msg import String

from quadsim_ros.errors import InputError
from quadsim_ros.formats.document import wrap
from quadsim_ros.formats.schema import Rule, Vector, convert, to_plain
from quadsim_ros.maths.quaternions import Quaternion
from quadsim_ros.nodes.sim.control import PATIENCE, Control
from quadsim_ros.nodes.support.messages import json_object, unit
from quadsim_ros.stack.run_time.driven_vehicle import HeldWrench
from quadsim_ros.stack.run_time.tasks import Task, WasResetError
from quadsim_ros.stack.topics import absolute

_REPLIES_KEPT = 16


class ClientRequests:
    """Each `_do_` method is a request. A name that is None means the first vehicle."""

    def __init__(self, control: Control) -> None:
        self._control, self._entities, self._clock = control, control.entities, control.clock
        self._publisher = control.shared.root.publisher("sim/reply")
        self._replies: dict[str, str] = {}  # by the request's id; empty while it is at work
        control.shared.root.subscribe("sim/request", self._on_request, reliable=True)

    def _on_request(self, message: Any) -> None:
        request = json_object(message.data)
        if (identity := str(request.pop("id", ""))) not in self._replies:
            self._replies = dict(list(self._replies.items())[-_REPLIES_KEPT:]) | {identity: ""}
            self._control.tasks.start(self._answer(identity, request))
        elif self._replies[identity]:
            self._publisher.publish(String(data=self._replies[identity]))

    def _answer(self, identity: str, request: dict[str, Any]) -> Task:
        try:
            reply = {"value": (yield from getattr(self, f"_do_{request.pop('do')}")(**request))}
        except (ValueError, TypeError, KeyError, AttributeError, IndexError) as error:
            reply = {"error": str(error)}
        text = json.dumps(reply | {"id": identity}, default=lambda array: array.tolist())
        self._replies[identity] = text
        self._publisher.publish(String(data=text))

    @property
    def _is_in_lockstep(self) -> bool:
        """A spawned vehicle that nobody commands does not count."""
        return all(
            each.barrier.lockstep or (each.node.is_added and each.barrier.commanded_at is None)
            for each in self._entities.vehicles.values()
        )

    def _settled(self) -> Task:
        """A test is never the autopilot, so in lockstep it can wait for that one's answer."""
        yield from self._control.tasks.between_ticks(math.inf if self._is_in_lockstep else PATIENCE)

    def _name(self, name: str | None) -> str:
        if not isinstance(name, str | None):
            raise InputError(f"name: expected an entity's, got {name}; give the rest by keyword")
        return next(iter(self._entities.vehicles)) if name is None else name

    def _do_attach(self) -> Task:
        """Pause, and outlast each flight. Returns our nodes' settings, by their full names."""
        shared = self._control.shared
        self._clock.pause(True)
        while not shared.is_kept_open():
            yield
        self._clock.ending.outlasts_duration, settings = True, dict[str, Any]()
        for node in shared.nodes:
            vehicle = next((v for v in shared.vehicles.values() if v.node is node), shared.first)
            own = to_plain(replace(vehicle.scene.settings, conditions=vehicle.next_flight.given))
            roles = {"simulator": own, **(vehicle.peers if vehicle.node is node else {})}
            settings |= {absolute(role, node.namespace): each for role, each in roles.items()}
        return settings

    def _do_status(self) -> Task:
        yield from ()
        first = self._control.shared.first
        return {
            "time": first.barrier.flight_time,
            "tick": first.scene.settings.tick,
            "is_over": self._clock.ending.ended_as is not None,
            "lockstep": self._is_in_lockstep,
        }

    def _do_entities(self) -> Task:
        yield from ()
        return self._entities.names

    def _do_state(self, name: str | None) -> Task:
        yield from ()
        return asdict(self._entities.state_of(self._name(name)))

    def _do_result(self) -> Task:
        yield from ()
        result = self._clock.ending.so_far()
        summary = result.summary()
        for each in (summary, *summary.get("vehicles", ())):
            if each["outcome"] == "completed" and not self._clock.ending.ended_as:
                each["outcome"] = "interrupted"  # as it would be if the test ended here
        return {"summary": summary, "events": list(map(asdict, result.events))}

    def _do_pause(self, paused: bool) -> Task:
        self._clock.pause(paused)
        yield from ()

    def _do_step(self, ticks: int) -> Task:
        """It ends early with the flight. One that waited for its autopilot starts again."""
        self._entities.check_running()
        try:
            yield from self._control.tasks.step(ticks)
        except WasResetError:
            return (yield from self._do_step(ticks))
        except InputError:
            if not self._clock.ending.ended_as:
                raise
        yield from self._settled()
        return (yield from self._do_status())

    def _do_reset(self) -> Task:
        self._clock.pause(True)
        self._control.reset()
        yield from self._settled()

    def _do_set_state(self, name: str | None, **given: Any) -> Task:
        yield from self._settled()
        now = self._entities.state_of(name := self._name(name))

        def value(key: str, count: int = 3) -> Any:
            return _numbers(key, getattr(now, key) if given[key] is None else given[key], count)

        pose = value("position"), unit(value("orientation", 4))
        has_twist = given["velocity"] is not None or given["body_rates"] is not None
        twist = (value("velocity"), value("body_rates")) if has_twist else None
        self._entities.set_state(name, pose, twist)

    def _do_apply(self, name: str | None, force: Any, torque: Any, in_body: bool) -> Task:
        yield from self._settled()
        wrench = HeldWrench(_numbers("force", force), _numbers("torque", torque), in_body)
        self._entities.push(self._name(name), wrench)

    def _do_spawn(self, name: str, uri: str, text: str, position: Any, turn: Any) -> Task:
        yield from self._settled()
        pose = _numbers("position", position), unit(_numbers("orientation", turn, 4))
        yield from self._entities.spawn(name, self._entities.read(uri, text), pose)

    def _do_delete(self, name: str) -> Task:
        yield from self._settled()
        self._entities.delete(name)


def _numbers(name: str, values: Any, count: int = 3) -> Any:
    return convert(Vector if count == 3 else Quaternion, Rule(""), wrap(values, ""), name)
