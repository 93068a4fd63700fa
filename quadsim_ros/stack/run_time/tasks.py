"""Requests that take time, such as steps. Each is a generator, which yields while it must wait."""

from collections.abc import Generator, Iterator
from typing import Any, TypeAlias

from quadsim_ros.stack.lockstep.clock import IS_OVER, SimClock
from quadsim_ros.stack.run_time.refusal import RefusalError

Task: TypeAlias = Generator[None, None, Any]


class WasResetError(RefusalError):
    """The flight started again before a step was done."""


class Tasks:
    """They run only in `work`, so never within a tick or within another node's callback."""

    def __init__(self, clock: SimClock) -> None:
        self._clock = clock
        self._new: list[Iterator[None]] = []
        self._waiting: list[Iterator[None]] = []

    def start(self, task: Iterator[None]) -> None:
        """Run the task from the next `work` on."""
        self._new.append(task)

    def work(self) -> bool:
        """Let each go on, in their order. True if any has begun or ended."""
        if not (self._new or self._waiting):
            return False
        before, tasks, self._new = len(self._waiting), self._waiting + self._new, []
        self._clock.is_held = False
        self._waiting = [task for task in tasks if next(task, "ended") is None]
        return len(tasks) != before or len(self._waiting) != before

    def between_ticks(self, patience: float) -> Task:
        """Wait until this tick is answered and scored, so that a change acts alike on every run.

        The caller may be the very node that owes the answer: hence `patience`, in s of wall time.
        """
        clock = self._clock
        deadline = clock.now() + patience
        while not clock.is_scored and clock.now() < deadline:
            clock.is_held = True
            yield

    def step(self, ticks: int) -> Task:
        """Pause after so many more ticks, and wait until the last of them is published."""
        clock = self._clock
        if clock.ending.ended_as or clock.ending.is_finished:
            raise RefusalError("RESULT_INCORRECT_STATE", IS_OVER)
        epoch, first = clock.epoch, clock.ticks_flown + clock.steps_left
        clock.step(ticks)
        while True:
            done = max(clock.ticks_flown - first, 0)
            if clock.epoch != epoch:
                raise WasResetError("RESULT_OPERATION_FAILED", "the flight was reset meanwhile")
            if done >= ticks and clock.is_published:
                return
            if clock.ending.ended_as or clock.ending.is_finished:
                cause = "the flight ended"
            elif done < ticks and not clock.steps_left:
                cause = "it was paused or resumed"
            else:
                yield
                continue
            raise RefusalError("RESULT_OPERATION_FAILED", f"{cause} after {done} of {ticks} ticks")
