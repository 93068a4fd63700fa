"""The presets against real flights: force xy and z (N); position, rates held and whole body (m)"""

import argparse
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from quadsim_ros import InputError, load_vehicle
from quadsim_ros.analysis.fitting.comparison import Errors, compare, pooled
from quadsim_ros.analysis.fitting.flight_file import read_flight
from quadsim_ros.analysis.fitting.flights import fit_free_flights
from quadsim_ros.analysis.fitting.free_flight import FreeFlight, find_free_flight

# A fit starts from these assumed areas and no other air term, so that no flight leaks into it.
DRAG_AREAS = {"racer": [0.005, 0.005, 0.01], "crazyflie": 5e-4}
ROTOR_TERMS = ("kd", "kz", "kh", "ki", "kw", "kf_growth")


def figures(errors: Sequence[Errors]) -> str:
    values = list(pooled(errors).figures().values())[:4]
    return "  ".join("     -" if value is None else f"{value:.4f}" for value in values)


def carrying_kf(flights: Sequence[FreeFlight], mass: float) -> float:
    """It needs neither the accelerometer nor the velocity, if the flights start and end at rest."""
    lifts = [
        Rotation.from_quat(part.states["orientation"]).as_matrix()[:, 2, 2]
        * (part.rotor_speeds**2).sum(axis=1)
        for flight in flights
        for part in flight.stretches
    ]
    return float(mass * flights[0].log.world.gravity / np.concatenate(lifts).mean())


def measure(folder: Path) -> Iterator[tuple[str, str]]:
    for name, area in DRAG_AREAS.items():
        preset = load_vehicle(name)
        paths = sorted(folder.glob(f"{name}*.csv"))
        if len(paths) < 2:
            yield name, f"needs two or more {name}*.csv in {folder}"
            continue
        flights = [find_free_flight(read_flight(path), preset) for path in paths]
        plain = load_vehicle(name, {"aerodynamics": None})
        base = load_vehicle(
            name, {"aerodynamics": {"drag_area": area, **dict.fromkeys(ROTOR_TERMS, 0)}}
        )
        for found in fit_free_flights(flights, base)[0].coefficients:
            yield f"{name}: {found.key}", f"{found.value:.4g} ± {found.uncertainty:.2g}"
        yield f"{name}: the kf that carries its weight", f"{carrying_kf(flights, preset.mass):.4g}"
        for label, vehicle in (("kf alone", plain), ("the preset", preset)):
            yield f"{name}: {label}", figures([compare(flight, vehicle) for flight in flights])
        for label, refine in (("without ki, kw, kf_growth", False), ("all terms", True)):
            errors = []
            for left_out in flights:
                others = [flight for flight in flights if flight is not left_out]
                errors.append(compare(left_out, fit_free_flights(others, base, refine)[1]))
                yield f"{left_out.log.path.stem} left out, {label}", figures(errors[-1:])
            yield f"{name}: each left out, {label}", figures(errors)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="benchmarks.flights", description=__doc__)
    parser.add_argument("folder", type=Path, help="with racer*.csv and crazyflie*.csv")
    folder = parser.parse_args().folder
    print(__doc__)
    try:
        for label, figure in measure(folder):
            print(f"  {label:<58}{figure}", flush=True)
    except InputError as error:
        parser.error(str(error))
