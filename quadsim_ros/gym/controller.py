"""Turns a policy into a controller, for `fly` and for the controller node."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from quadsim_ros.errors import InputError
from quadsim_ros.gym.actions import Actions
from quadsim_ros.gym.observations import (
    LOOK_AHEAD,
    TARGET,
    Observations,
    ahead_count,
    observation_space,
    write_observation,
)
from quadsim_ros.gym.options import TASKS, read_arguments
from quadsim_ros.kernel import Floats
from quadsim_ros.maths.quaternions import quaternion
from quadsim_ros.maths.vectors import vector
from quadsim_ros.physics.rigid_body import Motion
from quadsim_ros.simulation.hooks.now import Now
from quadsim_ros.simulation.hooks.outputs import Rates
from quadsim_ros.specs.vehicle import Vehicle


def as_controller(
    policy: Callable[[Observations], ArrayLike], env_id: str, **keywords: Any
) -> type:
    """A controller's class that flies a policy, with the mission's setpoint as its target.

    Args:
        policy: A function from one observation to one action.
        env_id: The environment that it was trained in, such as "quadsim_ros/Hover-v0".
        **keywords: Those of that environment. `action`, `max_rate`, `period` and the gravity of
            `world` matter here. Actions are scaled to the vehicle that flies.
    """
    if not callable(policy):
        raise InputError(f"policy: expected a function of an observation, got {policy!r:.60}")
    if not isinstance(env_id, str) or env_id not in TASKS:
        raise InputError(f"env_id: {env_id!r:.60} is not known; allowed: {', '.join(TASKS)}")
    for name in ("num_envs", "max_episode_steps", "autoreset_mode"):
        keywords.pop(name, None)
    _, world, options = read_arguments(**{"task": TASKS[env_id], **keywords})

    class Policy:
        period = options.period

        def __init__(self, vehicle: Vehicle) -> None:
            self._actions = Actions(options, vehicle, world.gravity)
            self._space = observation_space(options, len(vehicle.rotors), self._actions.size)
            self._last_action = np.zeros(self._actions.size)

        def __call__(self, now: Now) -> Rates | Floats | None:
            if not now.armed:
                self._last_action = np.zeros(self._actions.size)
                return None
            action = self._last_action = self._actions.checked(policy(self._observe(now)))
            if self._actions.are_rates:
                return Rates(*self._actions.rates_and_thrust(action))
            return self._actions.rotor_speeds(action)

        def _observe(self, now: Now) -> Observations:
            state, setpoint, target = now.state, now.setpoint, np.zeros(1, TARGET)[0]
            target["position"], target["velocity"] = setpoint.position, setpoint.velocity
            target["yaw"], target["ahead_count"] = setpoint.yaw, ahead_count(options)
            if target["ahead_count"]:
                target["ahead"] = now.reference(np.add(now.time, LOOK_AHEAD)).position
            position, velocity = vector(state.position), vector(state.velocity)
            motion = Motion(
                position, velocity, quaternion(state.orientation), vector(state.body_rates)
            )
            observation = np.empty(self._space.shape, np.float32)
            # Interpreted, which is quick enough for one vehicle, so a node has nothing to compile.
            speeds, hover_speed = state.rotor_speeds, self._actions.hover_speed
            write_observation(observation, motion, target, speeds, hover_speed, self._last_action)
            return observation

    return Policy
