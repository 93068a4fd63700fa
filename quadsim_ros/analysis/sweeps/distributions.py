"""What a setting may be drawn from. A draw depends on its label alone, on any machine."""

import hashlib
import math
from dataclasses import dataclass
from statistics import NormalDist

from quadsim_ros.errors import suggest
from quadsim_ros.formats.document import Entry
from quadsim_ros.formats.schema import FieldError, Rule, convert, field, read

KINDS = ("uniform", "log_uniform", "integer", "normal", "choice")
NUMBERS = (-1e15, 1e15)
_EDGE = 2.0**-53


def share_for(label: str) -> float:
    """A number from the label's hash, uniform between 0 and 1, and never either."""
    bits = int.from_bytes(hashlib.sha256(label.encode()).digest()[:8], "big") >> 12
    return (bits + 0.5) / 2**52


def rounded(number: float) -> str:
    """A drawn number as text, to nine digits. That text is what flies, so a row is exact."""
    return f"{number:.9g}"


@dataclass(frozen=True)
class Interval:
    """A uniform, log_uniform or integer distribution between two ends."""

    kind: str
    low: float
    high: float

    def draw(self, label: str) -> Entry | str:
        """The number for this label, as text. An integer may be either end."""
        share = share_for(label)
        if self.kind == "integer":
            return str(int(self.low) + int(share * (self.high - self.low + 1)))
        if self.kind == "log_uniform":
            return rounded(self.low ** (1 - share) * self.high**share)
        return rounded(self.low + share * (self.high - self.low))


@dataclass(frozen=True, kw_only=True)
class Normal:
    """A normal distribution, which `min` and `max` truncate."""

    mean: float = field("the middle", limits=NUMBERS)
    sd: float = field("the standard deviation", limits=(1e-30, 1e15))
    min: float = field("nothing below it is drawn", -math.inf)
    max: float = field("nothing above it is drawn", math.inf)

    def __post_init__(self) -> None:
        if not self.min <= self.mean <= self.max:
            raise FieldError("mean", "must lie between min and max")

    def draw(self, label: str) -> Entry | str:
        """The number for this label, as text."""
        bell = NormalDist(self.mean, self.sd)
        low, high = bell.cdf(self.min), bell.cdf(self.max)
        share = low + share_for(label) * (high - low)
        return rounded(bell.inv_cdf(min(max(share, _EDGE), 1 - _EDGE)))


@dataclass(frozen=True)
class Choice:
    """One of a list of values, each as likely as the others."""

    options: tuple[Entry, ...]

    def draw(self, label: str) -> Entry | str:
        """The option for this label."""
        return self.options[int(share_for(label) * len(self.options))]


@dataclass(frozen=True)
class Components:
    """A vector, each part of which is drawn by itself."""

    parts: tuple["Distribution", ...]

    def draw(self, label: str) -> list[object]:
        """A value of each part, whose label is this one with the part's index."""
        return [part.draw(f"{label}[{index}]") for index, part in enumerate(self.parts)]


Distribution = Interval | Normal | Choice | Components


def read_distribution(entry: Entry, key: str) -> Distribution:
    """Read one distribution, such as {uniform: [1, 2]}, or a vector with some among its parts."""
    if isinstance(entry.value, list) and any(isinstance(p.value, dict) for p in entry.value):
        parts = []
        for index, part in enumerate(entry.value):
            drawn = isinstance(part.value, dict)
            parts.append(read_distribution(part, f"{key}[{index}]") if drawn else Choice((part,)))
        return Components(tuple(parts))
    if not isinstance(entry.value, dict) or len(entry.value) != 1:
        last = key.rpartition(".")[2]
        advice = suggest(last, KINDS) if "." in key else f"allowed: {', '.join(KINDS)}"
        raise entry.error(key, f"expected one distribution, as in {{uniform: [1, 2]}}; {advice}")
    ((kind, given),) = entry.value.items()
    key = f"{key}.{kind}"
    if kind not in KINDS:
        raise given.error(key, f"unknown distribution; {suggest(kind, KINDS)}")
    if kind == "choice":
        if not given.sequence(key):
            raise given.error(key, "the list is empty")
        return Choice(tuple(given.sequence(key)))
    if kind == "normal":
        return read(Normal, given, key)
    pair = tuple[int, int] if kind == "integer" else tuple[float, float]
    low, high = convert(pair, Rule("", "", *NUMBERS), given, key)
    if low > high:
        raise given.error(key, f"{low:g} is above {high:g}; the lower end comes first")
    if kind == "log_uniform" and low <= 0:
        raise given.error(key, "both ends must be above 0")
    return Interval(kind, low, high)
