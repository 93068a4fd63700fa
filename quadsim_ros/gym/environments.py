"""Gymnasium's two interfaces to Episodes: one environment, and a vector of them."""

from collections.abc import Mapping
from typing import Any

import gymnasium
import numpy as np
from gymnasium.error import ResetNeeded
from gymnasium.spaces import Box
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import ArrayLike, NDArray

from quadsim_ros.api.arguments import whole_number
from quadsim_ros.errors import InputError
from quadsim_ros.formats.schema import shown
from quadsim_ros.kernel import Floats
from quadsim_ros.learning.episodes import Episodes
from quadsim_ros.learning.observations import Observations

Flags = NDArray[np.bool_]
Info = dict[str, Any]


class SingleEnvironment(gymnasium.Env[Observations, ArrayLike]):
    """One vehicle. `gymnasium.make` adds the limit on an episode's length."""

    metadata: Info = {"render_modes": ["rgb_array"]}  # noqa: RUF012

    def __init__(self, **keywords: Any) -> None:
        self._episodes, self._slots = Episodes(1, keywords), np.zeros(1, np.int64)
        self.batch, self.render_mode = self._episodes.batch, self._episodes.options.render_mode
        self.metadata = _metadata(self._episodes)
        self.observation_space, self.action_space = _spaces(self._episodes)
        self._has_started = False

    def reset(
        self, *, seed: int | None = None, options: Info | None = None
    ) -> tuple[Observations, Info]:
        """Begin the first episode of a seed, or else the next one."""
        _check_options(options)
        seed = _checked_seed(seed)
        super().reset(seed=seed)
        if seed is not None or not self._has_started:
            self._episodes.seed(0, _any_seed(self.np_random) if seed is None else seed)
        self._episodes.start(self._slots)
        self._has_started = True
        return self._episodes.observe(self._slots)[0], self._info()

    def step(self, action: ArrayLike) -> tuple[Observations, float, bool, bool, Info]:
        """Hold the action for a period."""
        if not self._has_started:
            raise ResetNeeded("call reset before step")
        rewards, terminated = self._episodes.step(self._episodes.actions.checked(action)[None])
        observation = self._episodes.observe(self._slots)[0]
        return observation, rewards.item(), terminated.item(), False, self._info()

    def render(self) -> Any:
        """With a `render_mode`, the camera's rows x columns x red, green and blue."""
        return self._episodes.image(0) if self.render_mode else None

    def _info(self) -> Info:
        return {name: values.item() for name, values in self._episodes.info().items()}


class VectorEnvironment(VectorEnv[Observations, ArrayLike, NDArray[Any]]):
    """Many vehicles in one Batch. It returns what a SyncVectorEnv of single ones would."""

    def __init__(
        self,
        num_envs: int = 1,
        max_episode_steps: int | None = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        **keywords: Any,
    ) -> None:
        self.num_envs = count = whole_number("num_envs", num_envs)
        # -1 is as for gymnasium.make.
        is_endless = isinstance(max_episode_steps, int | None) and max_episode_steps in (None, -1)
        self._limit = np.inf if is_endless else whole_number("max_episode_steps", max_episode_steps)
        self._mode = _checked_mode(autoreset_mode)
        self._episodes, self._slots = Episodes(count, keywords), np.arange(count, dtype=np.int64)
        self.batch, self.render_mode = self._episodes.batch, self._episodes.options.render_mode
        self.metadata = _metadata(self._episodes) | {"autoreset_mode": self._mode}
        self.single_observation_space, self.single_action_space = _spaces(self._episodes)
        self.observation_space = batch_space(self.single_observation_space, count)
        self.action_space = batch_space(self.single_action_space, count)
        self._observations = np.zeros((count, len(self._episodes.bounds)), np.float32)
        self._has_started, self._ended = False, np.zeros(count, bool)

    def reset(
        self, *, seed: int | list[int | None] | None = None, options: Info | None = None
    ) -> tuple[Observations, Info]:
        """Begin new episodes: all, or those of `options["reset_mask"]`.

        `seed` is one for each, or one number, to which environment i adds i.
        """
        mask, seeds = self._mask_in(options), self._seeds_in(seed)
        if not (self._has_started or mask.all()):
            raise ResetNeeded("the first reset must be of all environments")
        super().reset(seed=seeds[0])
        slots = self._slots[mask]
        for slot in slots.tolist():
            if (own := seeds[slot]) is not None or not self._has_started:
                self._episodes.seed(slot, _any_seed(self.np_random) if own is None else own)
        self._episodes.start(slots)
        self._has_started, self._ended[slots] = True, False
        self._observations[slots] = self._episodes.observe(slots)
        return self._observations.copy(), self._info(mask)

    def step(self, actions: ArrayLike) -> tuple[Observations, Floats, Flags, Flags, Info]:
        """Hold a row of actions for a period in each, and reset as `autoreset_mode` says."""
        if not self._has_started:
            raise ResetNeeded("call reset before step")
        episodes, final = self._episodes, {}
        rewards, terminated = episodes.step(episodes.actions.checked(actions, (self.num_envs,)))
        truncated = episodes.steps >= self._limit
        if self._mode is AutoresetMode.NEXT_STEP and len(slots := self._slots[self._ended]):
            episodes.start(slots)
            rewards[slots], terminated[slots], truncated[slots] = 0.0, False, False
        self._observations, self._ended = episodes.observe(self._slots), terminated | truncated
        if self._mode is AutoresetMode.SAME_STEP and len(slots := self._slots[self._ended]):
            final = self._final_info()
            episodes.start(slots)
            self._observations[slots] = episodes.observe(slots)
        info = self._info(np.ones(self.num_envs, bool)) | final
        return self._observations.copy(), rewards, terminated, truncated, info

    def render(self) -> Any:
        """With a `render_mode`, a tuple with each vehicle's image."""
        return tuple(map(self._episodes.image, range(self.num_envs))) if self.render_mode else None

    def _info(self, mask: Flags) -> Info:
        info = self._episodes.info()
        return info | {f"_{name}": mask.copy() for name in info}

    def _final_info(self) -> Info:
        ended, observations = self._ended, np.full(self.num_envs, None, object)
        for slot in self._slots[ended].tolist():
            observations[slot] = self._observations[slot].copy()
        final: Info = {"final_obs": observations, "final_info": self._info(ended)}
        return final | {f"_{name}": ended.copy() for name in final}

    def _mask_in(self, options: Info | None) -> Flags:
        _check_options(options, "reset_mask")
        mask = (options or {}).get("reset_mask", np.ones(self.num_envs, bool))
        if not isinstance(mask, np.ndarray) or mask.dtype != bool or mask.shape != (self.num_envs,):
            expected = f"an array of {self.num_envs} booleans"
            raise InputError(f"reset_mask: expected {expected}, got {shown(mask)}")
        return mask

    def _seeds_in(self, seed: Any) -> list[int | None]:
        if not isinstance(seed, list | tuple | np.ndarray):
            first = _checked_seed(seed)
            return [None if first is None else first + slot for slot in range(self.num_envs)]
        if np.shape(np.array(seed, object)) != (self.num_envs,):
            raise InputError(f"seed: expected one, or a list of {self.num_envs}; got {shown(seed)}")
        return [_checked_seed(each) for each in seed]


def _spaces(episodes: Episodes) -> tuple[Any, Any]:
    """Those of one vehicle's observation and action."""
    actions = Box(-1.0, 1.0, (episodes.actions.size,), np.float32)
    return Box(-episodes.bounds, episodes.bounds), actions


def _metadata(episodes: Episodes) -> Info:
    return SingleEnvironment.metadata | {"render_fps": 1.0 / episodes.options.period}


def _any_seed(generator: np.random.Generator) -> int:
    return int(generator.integers(2**63))


def _checked_seed(seed: Any) -> int | None:
    if seed is None:
        return None
    if isinstance(seed, bool) or not isinstance(seed, int | np.integer) or seed < 0:
        raise InputError(f"seed: expected a whole number of at least 0, got {shown(seed)}")
    return int(seed)


def _checked_mode(given: AutoresetMode | str) -> AutoresetMode:
    try:
        return AutoresetMode(given)
    except ValueError:
        allowed = ", ".join(mode.value for mode in AutoresetMode)
        raise InputError(
            f"autoreset_mode: {shown(given)} is not known; allowed: {allowed}"
        ) from None


def _check_options(options: Any, *allowed: str) -> None:
    if options is not None and not (isinstance(options, Mapping) and set(options) <= set(allowed)):
        takes = f"only {', '.join(allowed)}" if allowed else "none"
        raise InputError(f"options: this reset takes {takes}; got {shown(options)}")
