"""Fits a vehicle to any mix of files."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from quadsim_ros.analysis.fitting.base import Base
from quadsim_ros.analysis.fitting.pooling import average, overlay
from quadsim_ros.analysis.fitting.result import Coefficient, Fit
from quadsim_ros.analysis.fitting.stand_file import read_stand
from quadsim_ros.analysis.fitting.stands import fit_stand
from quadsim_ros.analysis.fitting.vehicle_file import VehicleFile
from quadsim_ros.errors import InputError

_ORDER = ("mass", "inertia", "rotor", "power", "aerodynamics")


@dataclass(frozen=True)
class Fitted:
    """The outcome of `quadsim fit`: the base, what was found, and the file to write."""

    base: Base
    fit: Fit
    file: VehicleFile


def fit_measurements(
    paths: Sequence[Path], base: Base | None, density: float, diameter: float | None
) -> Fitted:
    """Fit stand tests, and then flights. `density` (kg/m^3) and `diameter` (m) are the stand's.

    Without a base, a bag gives its own vehicle, and a stand the preset that suits its rotor.
    """
    # These bring in SciPy, which would slow the start of every other command.
    from quadsim_ros.analysis.fitting.flight_file import is_flight, read_flight
    from quadsim_ros.analysis.fitting.flights import fit_free_flights
    from quadsim_ros.analysis.fitting.free_flight import find_free_flight

    logs = [read_flight(path) for path in paths if is_flight(path)]
    stands = [path for path in paths if path not in [log.path for log in logs]]
    if logs and base is None:
        flown = next((log.flown for log in logs if log.flown), None)
        if flown is None:
            raise InputError(
                f"{logs[0].path}: a flight log does not say what flew; give --vehicle a preset "
                "or a file with the mass and the rotors"
            )
        base = Base.described(flown)
    fit = Fit(_given(diameter))
    if stands:
        base, fit = _fit_stands(stands, base, density, diameter)
    assert base
    if logs:
        start = VehicleFile(base, fit, installed=False).vehicle
        flights, _ = fit_free_flights([find_free_flight(log, start) for log in logs], start)
        fit = overlay(fit, flights)
        if base.stated_diameter is None and not fit.find("rotor.diameter"):
            # The terms hold for this size, which would otherwise change with the new kf.
            fit = overlay(fit, Fit(_given(start.rotors[base.strongest].diameter)))
    ordered = sorted(fit.coefficients, key=lambda found: _ORDER.index(found.key.split(".")[0]))
    fit = dataclasses.replace(fit, coefficients=tuple(ordered))
    file = VehicleFile(base, fit, installed=bool(logs))
    return Fitted(base, dataclasses.replace(fit, notes=(*fit.notes, *file.notes)), file)


def _given(diameter: float | None) -> tuple[Coefficient, ...]:
    return (Coefficient("rotor.diameter", diameter, 0.0, "m"),) if diameter else ()


def _fit_stands(
    paths: Sequence[Path], base: Base | None, density: float, diameter: float | None
) -> tuple[Base, Fit]:
    stated = base.stated_diameter if base else None
    tests = [read_stand(path, density, diameter, stated) for path in paths]
    sizes = {test.diameter for test in tests if test.diameter}
    if len(sizes) > 1:
        listed = " and ".join(f"{size:.4g} m" for size in sorted(sizes))
        raise InputError(f"the tables are of propellers of {listed}; fit one propeller at a time")
    diameter = diameter or next(iter(sizes), None)
    notes = []
    if base is None:
        kf = fit_stand(tests[0], Base.named("rp1").vehicle, diameter).coefficients[0].value
        base = Base.nearest(kf)
        notes.append(
            f"the base is {base.source}, the preset with the nearest kf; --vehicle names your own"
        )
    fit = average([fit_stand(t, base.vehicle, diameter or base.stated_diameter) for t in tests])
    coefficients = (*fit.coefficients, *_given(diameter))
    if base.vehicle.aerodynamics and base.vehicle.aerodynamics.kf_growth:
        # The base's growth would bend the square law that was fitted.
        coefficients += (Coefficient("aerodynamics.kf_growth", 0.0, 0.0, ""),)
    return base, dataclasses.replace(fit, coefficients=coefficients, notes=(*notes, *fit.notes))
