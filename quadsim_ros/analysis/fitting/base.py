"""The vehicle that a fitted file extends."""

import math
import os
from dataclasses import dataclass
from pathlib import Path

from quadsim_ros.specs.presets import locate, presets, read_layers
from quadsim_ros.specs.vehicle import Vehicle, load_vehicle


@dataclass(frozen=True)
class Base:
    """The vehicle that gives a fit all that is not fitted, and where it came from."""

    source: str | None  # a preset or a path; None for a vehicle that a bag describes
    vehicle: Vehicle

    @classmethod
    def named(cls, source: str) -> "Base":
        """The base from a preset's name or a path."""
        return cls(source, load_vehicle(source))

    @classmethod
    def described(cls, vehicle: Vehicle) -> "Base":
        """The base for a bag's vehicle, which goes by a preset's name if it equals that preset."""
        is_preset = vehicle.name in presets("vehicle") and load_vehicle(vehicle.name) == vehicle
        return cls(vehicle.name if is_preset else None, vehicle)

    @classmethod
    def nearest(cls, kf: float) -> "Base":
        """The preset, of those with a power section, whose rotors are most like this one."""
        bases = [base for base in map(cls.named, presets("vehicle")) if base.vehicle.power]
        fewest = min(len(base.vehicle.rotors) for base in bases)
        return min(
            (base for base in bases if len(base.vehicle.rotors) == fewest),
            key=lambda base: abs(math.log(base.vehicle.rotors[0].kf / kf)),
        )

    @property
    def strongest(self) -> int:
        """The index of the first rotor with the largest kf."""
        strengths = [rotor.kf for rotor in self.vehicle.rotors]
        return strengths.index(max(strengths))

    @property
    def stated_diameter(self) -> float | None:
        """The strongest rotor's diameter in m; None if the files leave it to follow from kf."""
        rotor = self.vehicle.rotors[self.strongest]
        probe = self.changed({"rotor.kf": rotor.kf / 2}).rotors[self.strongest]
        return rotor.diameter if probe.diameter == rotor.diameter else None

    @property
    def files(self) -> list[Path]:
        """The paths of the base's file and of all that it extends."""
        layers = read_layers("vehicle", self.source) if self.source else []
        return [Path(layer.origin) for layer in layers]

    def changed(self, values: dict[str, object]) -> Vehicle:
        """The base's vehicle with these overrides, by dotted keys."""
        return load_vehicle(self.source or self.vehicle, values)

    def as_seen_from(self, folder: Path) -> str:
        """What a file in that folder must write after `extends`."""
        assert self.source
        if self.source.lower() in presets("vehicle"):
            return self.source.lower()
        path = locate("vehicle", self.source)
        if path.is_absolute():
            return str(path)
        relative = os.path.relpath(path.parent.resolve() / path.name, folder.resolve())
        return relative if relative.startswith("../") else f"./{relative}"
