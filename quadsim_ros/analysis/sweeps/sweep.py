"""The sweep file, and the settings of each of its rows."""

import functools
import math
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from quadsim_ros.analysis.sweeps.criteria import Criteria, read_criteria
from quadsim_ros.analysis.sweeps.distributions import (
    KINDS,
    NUMBERS,
    Choice,
    Distribution,
    read_distribution,
    rounded,
    share_for,
)
from quadsim_ros.formats.document import Entry, wrap
from quadsim_ros.formats.limits import MAX_FLIGHTS
from quadsim_ros.formats.schema import FieldError, Rule, convert, field, read
from quadsim_ros.formats.snapshot import expand_home
from quadsim_ros.simulation.setup.request import Request
from quadsim_ros.specs.parameters import ARGUMENTS
from quadsim_ros.specs.presets import beside, read_merged

SEED = "simulator.seed"
_FILES = ("mission", "vehicle", "world", "vehicles", "firmware", "firmware_parameters")
_SHORT_NAMES = (*_FILES, "seed", "duration", "estimator", "autopilot")
_FILE_KEYS = (*_FILES, "source")
# In each part of the file, a mapping with one of these keys is a value, and not more of the name.
_ENDS: dict[str, Collection[str]] = {
    "set": (),
    "grid": ("min", "max", "count", "step"),
    "random": KINDS,
}


@dataclass(frozen=True, kw_only=True)
class _Range:
    min: float = field("the first value", limits=NUMBERS)
    max: float = field("the last value", limits=NUMBERS)
    count: int | None = field("how many", None, limits=(2, MAX_FLIGHTS))
    step: float | None = field("from one to the next", None, limits=(1e-30, 1e30))

    def __post_init__(self) -> None:
        if self.min >= self.max:
            raise FieldError("min", "must be below max")
        if (self.count is None) == (self.step is None):
            raise FieldError("count", "give either count or step")
        if self.step and (self.max - self.min) / self.step > MAX_FLIGHTS:
            raise FieldError("step", f"it gives more than {MAX_FLIGHTS} values")

    def values(self) -> list[str]:
        step = self.step or (self.max - self.min) / ((self.count or 2) - 1)
        count = self.count or math.floor((self.max - self.min) / step + 1e-9) + 1
        values = (self.min + index * step for index in range(count))
        return [rounded(value if abs(value) > step * 1e-9 else 0.0) for value in values]


def _is_section(item: Entry, ends: Collection[str]) -> bool:
    return isinstance(item.value, dict) and bool(item.value) and not item.value.keys() & ends


def _settings(entry: Entry, key: str) -> dict[str, Entry]:
    """By full dotted name."""

    def leaves(item: Entry, name: str) -> Iterator[tuple[str, Entry]]:
        if _is_section(item, _ENDS[key]):
            for inner, child in item.value.items():
                yield from leaves(child, f"{name}.{inner}")
        else:
            yield ARGUMENTS[name] if name in _SHORT_NAMES else name, item

    found: dict[str, Entry] = {}
    for first, section in entry.mapping(key).items():
        for name, item in leaves(section, first):
            if name in found:
                raise item.error(f"{key}.{name}", "given twice; keep one")
            found[name] = item
    return found


def _read_fixed(entry: Entry, key: str) -> tuple[tuple[str, Entry], ...]:
    return tuple(_settings(entry, key).items())


def _read_grid(entry: Entry, key: str) -> tuple[tuple[str, tuple[Entry, ...]], ...]:
    axes, points = [], 1
    for name, item in _settings(entry, key).items():
        if isinstance(item.value, dict) and item.value:
            item = wrap(read(_Range, item, f"{key}.{name}").values(), item.origin)
        if not isinstance(item.value, list) or not item.value:
            expected = "a list of values, or {min: 1, max: 2, count: 5}"
            raise item.error(f"{key}.{name}", f"expected {expected}; got {item.shown()}")
        axes.append((name, tuple(item.value)))
        if (points := points * len(item.value)) > MAX_FLIGHTS:  # before more ranges are spelt out
            raise item.error(f"{key}.{name}", f"that makes more than {MAX_FLIGHTS} flights")
    return tuple(axes)


def _read_random(entry: Entry, key: str) -> tuple[tuple[str, Distribution, str], ...]:
    return tuple(
        (name, read_distribution(item, f"{key}.{name}"), item.origin)
        for name, item in _settings(entry, key).items()
    )


def _read_path(entry: Entry, key: str) -> Path:
    return _folder_of(entry) / expand_home(Path(convert(str, Rule(""), entry, key)))


@dataclass(frozen=True, kw_only=True)
class Sweep:
    """A sweep file. Its rows are numbered from 0."""

    name: str = field("a name for the page", "sweep")
    params: Path | None = field("a parameter file, under all else", None, reader=_read_path)
    set: tuple[tuple[str, Entry], ...] = field("settings of every flight", (), reader=_read_fixed)
    grid: tuple[tuple[str, tuple[Entry, ...]], ...] = field(
        "every combination is flown", (), reader=_read_grid
    )
    random: tuple[tuple[str, Distribution, str], ...] = field(
        "drawn anew for each sample", (), reader=_read_random
    )
    samples: int = field("flights at each point of the grid", 1, limits=(1, MAX_FLIGHTS))
    seed: int = field("source of every draw", 0, limits=(0, 2**53 - 1))
    criteria: Criteria = field("what passes", Criteria(), reader=read_criteria)
    files: tuple[str, ...] = field(
        "what a Python mission or controller opens, from its own folder", ()
    )

    def __post_init__(self) -> None:
        if self.size > MAX_FLIGHTS:
            problem = f"that makes {self.size} flights; allowed: up to {MAX_FLIGHTS}"
            raise FieldError("samples", problem)
        parts: dict[str, str] = {}
        for part in _ENDS:
            for name, *_ in getattr(self, part):
                if parts.setdefault(name, part) != part:
                    raise FieldError(part, f'{name} is also under "{parts[name]}"; keep one')
        for name in self.files:
            if Path(name).is_absolute() or ".." in Path(name).parts:
                raise FieldError("files", f"{name} must be in or below the mission's folder")

    @property
    def points(self) -> int:
        """How many combinations the grid has."""
        return math.prod(len(values) for _, values in self.grid)

    @property
    def size(self) -> int:
        """How many flights there are: the points times the samples."""
        return self.points * self.samples

    @property
    def swept(self) -> list[str]:
        """The full names of the settings that differ between rows."""
        return [name for name, _ in self.grid] + [name for name, _, _ in self.random]

    def varied(self, row: int) -> dict[str, Entry]:
        """Samples count slowest, so more of them only add rows. Grid points share their draws."""
        sample, point = divmod(row, self.points)
        values, stride = {}, self.points
        for name, options in self.grid:
            stride //= len(options)
            values[name] = options[point // stride % len(options)]
        for name, distribution, origin in self.random:
            values[name] = wrap(distribution.draw(f"{self.seed} {sample} {name}"), origin)
        if self._draws_seeds:
            seed = int(share_for(f"{self.seed} {sample} {SEED}") * 2**31)
            values[SEED] = Entry(str(seed), "seed")
        return values

    def request(self, varied: dict[str, Entry]) -> Request:
        """The settings of a flight with these values, over the fixed ones."""
        settings = [*self.set, *varied.items()]
        return Request(self.params, [_anchored(wrap({k: v}, v.origin)) for k, v in settings])

    def listed_values(self) -> Iterator[tuple[str, Entry]]:
        """Every value that is written out, and so might name a file."""
        for name, options in self.grid:
            yield from ((name, option) for option in options)
        for name, distribution, _ in self.random:
            if isinstance(distribution, Choice):
                yield from ((name, option) for option in distribution.options)

    @functools.cached_property
    def _draws_seeds(self) -> bool:
        settings = [*self.set, *self.listed_values()]
        if any(setting[0] == SEED for setting in (*settings, *self.random)):
            return False
        sections = (v.value for name, v in settings if name == "simulator")
        return not any(isinstance(section, dict) and "seed" in section for section in sections)


def load_sweep(source: str | Path) -> Sweep:
    """Read and check a sweep file or preset."""
    return read(Sweep, read_merged("sweep", source, spell_out))


def spell_out(keys: tuple[str, ...], value: Entry) -> str:
    """`mission: demo` becomes `mission.mission: demo`, so that `mission.speed` fits beside it."""
    is_setting = len(keys) == 2 and keys[0] in _ENDS and not _is_section(value, _ENDS[keys[0]])
    return ARGUMENTS[keys[1]] if is_setting and keys[1] in _SHORT_NAMES else keys[-1]


def written(value: Entry) -> str:
    """On one line, as `--set` takes it."""
    return _flow(value.plain(), quoted=False)


def _flow(value: Any, quoted: bool = True) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_flow, value))}]"
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key}: {_flow(item)}" for key, item in value.items()) + "}"
    text = "null" if value is None else str(value)
    if quoted and set(text) & set(",[]{}:#"):
        return yaml.safe_dump(text, default_style='"', width=math.inf).strip()
    return text


def _folder_of(entry: Entry) -> Path:
    return Path(entry.origin.rpartition(":")[0]).parent


def _anchored(entry: Entry, key: str = "") -> Entry:
    """With each file looked for beside the sweep file that names it."""
    if isinstance(entry.value, dict):
        return Entry({k: _anchored(item, k) for k, item in entry.value.items()}, entry.origin)
    if isinstance(entry.value, list):
        return Entry([_anchored(item) for item in entry.value], entry.origin)
    return beside(_folder_of(entry), entry) if key in _FILE_KEYS else entry
