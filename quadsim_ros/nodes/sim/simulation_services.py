"""The services of simulation_interfaces for the whole simulation: features, state and steps."""

import importlib
from collections.abc import Callable
from typing import Any

from simulation_interfaces.msg import Result, SimulationState, SimulatorFeatures

from quadsim_ros.nodes.sim.control import Control
from quadsim_ros.nodes.support.wait_set import Reply
from quadsim_ros.stack.run_time.refusal import RefusalError, refused_as
from quadsim_ros.stack.run_time.tasks import Task

_FEATURES = (
    *("SPAWNING", "SPAWNING_RESOURCE_STRING", "SPAWNING_ENTITIES", "SPAWNABLES", "DELETING"),
    *("ENTITY_STATE_GETTING", "ENTITY_STATE_SETTING", "ENTITY_INFO_GETTING", "ENTITY_CATEGORIES"),
    *("SIMULATION_RESET", "SIMULATION_RESET_STATE", "SIMULATION_RESET_SPAWNED"),
    *("SIMULATION_STATE_GETTING", "SIMULATION_STATE_SETTING", "SIMULATION_STATE_PAUSE"),
    *("STEP_SIMULATION_SINGLE", "STEP_SIMULATION_MULTIPLE"),
)
_NO_REWINDING = "time never goes back: a reset starts the flight again at the stamp on sim/epoch"


def serve(control: Control, name: str, handle: Callable[[Any, Any], Task | None]) -> None:
    """Offer the standard service of that name, if the installed release has it.

    `handle` gets the request and the response. It may be a task, and may raise RefusalError.
    """
    types = importlib.import_module("simulation_interfaces.srv")
    if (kind := getattr(types, name.title().replace("_", ""), None)) is None:
        return

    def task(request: Any, reply: Reply) -> Task:
        response = kind.Response()
        yield from with_result(response, lambda: handle(request, response))
        reply(response)

    root = control.shared.root
    root.subscribed.add_service(kind, name, lambda *call: control.tasks.start(task(*call)))


def with_result(response: Any, work: Callable[[], Task | None]) -> Task:
    """Do the work, and write how it went into the response's `result`, if it has one."""
    result = getattr(response, "result", Result())
    try:
        with refused_as("RESULT_OPERATION_FAILED"):
            yield from work() or ()
        result.result = Result.RESULT_OK
    except RefusalError as error:
        # A service's own codes are on its response. An early release lacks some of them.
        general = getattr(Result, error.code, Result.RESULT_OPERATION_FAILED)
        result.result, result.error_message = getattr(response, error.code, general), str(error)


class SimulationServices:
    """Stopped is paused at the start of a flight, after a request to stop."""

    def __init__(self, control: Control) -> None:
        self._control, self._clock = control, control.clock
        self._stopped_at: int | None = None  # the stamp
        serve(control, "get_simulator_features", self._get_features)
        serve(control, "get_simulation_state", self._get_state)
        serve(control, "set_simulation_state", self._set_state)
        serve(control, "step_simulation", self._step)
        serve(control, "reset_simulation", self._reset)

    @property
    def _state(self) -> int:
        if not self._clock.paused:
            return int(SimulationState.STATE_PLAYING)
        is_stopped = self._stopped_at == self._clock.stamp
        return int(SimulationState.STATE_STOPPED if is_stopped else SimulationState.STATE_PAUSED)

    def _get_features(self, request: Any, response: Any) -> None:
        known = (getattr(SimulatorFeatures, name, None) for name in _FEATURES)
        response.features.features = [feature for feature in known if feature is not None]
        response.features.spawn_formats = ["yaml", "sdf", "urdf"]
        response.features.custom_info = f"quadsim_ros. A step is one tick, and {_NO_REWINDING}."

    def _get_state(self, request: Any, response: Any) -> None:
        response.state.state = self._state

    def _set_state(self, request: Any, response: Any) -> None:
        wanted, clock = request.state.state, self._clock
        if wanted == self._state and not clock.steps_left:
            raise RefusalError("ALREADY_IN_TARGET_STATE", "it is in that state already")
        if wanted == SimulationState.STATE_QUITTING:
            if folder := self._control.shared.root.status_folder:
                folder.post("quit", {})
            clock.ending.finish("interrupted")
        elif wanted == SimulationState.STATE_STOPPED:
            self._control.reset()
            clock.pause(True)
            self._stopped_at = clock.stamp
        elif wanted in (SimulationState.STATE_PLAYING, SimulationState.STATE_PAUSED):
            is_done, message = clock.pause(wanted == SimulationState.STATE_PAUSED)
            if not is_done:
                raise RefusalError("STATE_TRANSITION_ERROR", message)
            self._stopped_at = None
        else:
            problem = f"state {wanted} cannot be set; allowed: stopped, playing, paused, quitting"
            raise RefusalError("INCORRECT_TRANSITION", problem)

    def _step(self, request: Any, response: Any) -> Task:
        if not self._clock.paused:
            raise RefusalError("RESULT_OPERATION_FAILED", "it is playing; pause it first")
        yield from self._control.tasks.step(request.steps)

    def _reset(self, request: Any, response: Any) -> None:
        scope, state, spawned = request.scope, request.SCOPE_STATE, request.SCOPE_SPAWNED
        if scope in (request.SCOPE_DEFAULT, request.SCOPE_ALL):
            scope = state | spawned
            response.result.error_message = f"all is reset but the clock, since {_NO_REWINDING}"
        if scope & ~(state | spawned):
            cause = _NO_REWINDING if scope & request.SCOPE_TIME else f"scope {scope} is not known"
            raise RefusalError("RESULT_FEATURE_UNSUPPORTED", cause)
        if scope & state:
            self._control.reset(keeps_spawned=not scope & spawned)
        else:
            self._control.entities.delete_spawned()
