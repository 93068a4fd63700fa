"""A scenario, and what comes of flying it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from quadsim_ros.analysis.verification.check import Check
from quadsim_ros.analysis.verification.exhibit import Exhibit
from quadsim_ros.analysis.verification.tuning import Tuning

Findings = Iterator[Check | Exhibit]


@dataclass(frozen=True)
class Outcome:
    """The checks and exhibits of one scenario, at one tuning."""

    tuning: Tuning
    checks: list[Check]
    exhibits: list[Exhibit]


@dataclass(frozen=True)
class Scenario:
    """A function that flies and yields checks and exhibits, with its usual tuning."""

    fly: Callable[[Tuning], Findings]
    defaults: Tuning = Tuning()  # what `quadsim verify` flies

    def run(self, tuning: Tuning | None = None) -> Outcome:
        """Fly at a tuning, or else the usual one. Raises InputError if that does not suit it."""
        tuning = tuning or self.defaults
        findings = list(self.fly(tuning))
        checks = [each for each in findings if isinstance(each, Check)]
        return Outcome(tuning, checks, [each for each in findings if isinstance(each, Exhibit)])
