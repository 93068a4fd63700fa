"""Air and contact, against closed forms."""

import math

import numpy as np

from quadsim_ros.analysis.verification.check import Check, invariant
from quadsim_ros.analysis.verification.exhibit import Chart, Exhibit, named
from quadsim_ros.analysis.verification.recording import record, wrench_of
from quadsim_ros.analysis.verification.rigid_body import HOVER, LEVEL, OFF, WEIGHT
from quadsim_ros.analysis.verification.scenario import Findings
from quadsim_ros.analysis.verification.tuning import Tuning
from quadsim_ros.specs.world import load_world

LONG_STEP = Tuning(step=0.01)
_FOOT = 0.04  # m below rp1's centre
_RADIUS = 0.0635  # m, of its propellers


def terminal_velocity(tuning: Tuning) -> Findings:
    """The speed of a fall against quadratic drag, on the way and at its limit."""
    simulator = tuning.simulator("rp1", position=(0, 0, 660))
    flight = record(simulator, [(2.0, OFF), (25.0, OFF)], tuning.step, stride=25)
    terminal = math.sqrt(2 * WEIGHT / (1.225 * 0.02))
    fall, on_the_way = -flight.velocity[:, 2], terminal * np.tanh(9.81 * flight.time / terminal)
    charts = [
        Chart("Speed of fall, m/s", flight.time, {"model": fall}, (), {"theory": on_the_way}),
        Chart("Height, m", flight.time, {"z": flight.position[:, 2]}),
    ]
    yield Exhibit("the fall", flight, charts)
    early = flight.row(2.0)
    yield Check("after 2 s, m/s", fall[early], on_the_way[early], 1e-8)
    yield Check("after 25 s, m/s", fall[-1], terminal, 1e-5)


def ground_effect(tuning: Tuning) -> Findings:
    """The gain in thrust at one rotor radius above the ground."""
    simulator = tuning.simulator("rp1", position=(0, 0, _RADIUS), rotor_speed=HOVER)
    flight = record(simulator, [(2.0, LEVEL)], tuning.step, stride=5, probe=wrench_of)
    gain, radii = flight.readings["force"][:, 2] / WEIGHT, flight.position[:, 2] / _RADIUS
    at_rest = 1 / (1 - 1 / (4 * radii) ** 2)
    charts = [
        Chart("Lift over weight", flight.time, {"model": gain}, (), {"if held still": at_rest}),
        Chart("Height, in rotor radii", flight.time, {"z": radii}),
    ]
    yield Exhibit("let go at one radius", flight, charts)
    yield Check("thrust gain at one radius", gain[0], 16 / 15, 1e-9)


def turbulence(tuning: Tuning) -> Findings:
    """The variance and correlation of turbulence, to 3 standard errors, in a very fast wind."""
    world = load_world({"conditions": {"wind": (100, 0, 0), "turbulence": 2}})
    spacing = tuning.whole(0.1)
    flight = record(
        tuning.simulator("rp1_ideal", world=world),
        [(30_000 * spacing, OFF)],
        tuning.step,
        stride=round(spacing / tuning.step),
        probe=lambda simulator: {"wind": simulator.wind},
    )
    time, eddies = flight.time[1:], flight.readings["wind"][1:] - (100, 0, 0)
    names, spreads = ("along", "across", "up"), (4, 4, 4 * 0.53**2)
    so_far = np.cumsum(eddies**2, axis=0) / np.arange(1, len(eddies) + 1)[:, None]
    theory = {"theory": spreads[0], "": spreads[2]}
    gusts = Chart("Gusts, m/s", time[:150], named(names, eddies[:150]))
    yield Exhibit("the first eddies", flight, [gusts])
    settling = Chart("Variance so far", time[100:], named(names, so_far[100:]), (), theory)
    yield Exhibit("the whole record", flight, [settling])
    variances = (eddies**2).mean(axis=0)
    for name, variance, expected in zip(names, variances, spreads, strict=True):
        yield Check(f"variance {name}, m^2/s^2", variance, expected, 0.065 * expected)
    along, across, _ = (eddies[7:] * eddies[:-7]).mean(axis=0) / variances
    apart = 7 * 100 * spacing
    lengths = apart / 67.4
    yield Check(f"correlation along, {apart:.3g} m", along, math.exp(-lengths), 0.04)
    yield Check("correlation across", across, (1 - lengths / 2) * math.exp(-lengths), 0.04)


def bounce(tuning: Tuning) -> Findings:
    """The height of the first bounce at a restitution of 0.5, and the rest that follows."""
    changes = {"aerodynamics": None, "contact.restitution": 0.5}
    simulator = tuning.simulator("rp1", changes, position=(0, 0, 0.4 + _FOOT))
    flight = record(simulator, [(2.0, OFF)], tuning.step)
    heights, rebound = flight.position[:, 2] - _FOOT, 0.5**2 * 0.4
    charts = [
        Chart("Height, m", flight.time, {"feet": heights}, (), {"a quarter": rebound}),
        Chart("Climb, m/s", flight.time, {"model": flight.velocity[:, 2]}),
    ]
    yield Exhibit("a drop of 0.4 m", flight, charts)
    # It turns round within one step's travel of the ground.
    travel = math.sqrt(2 * 9.81 * 0.4) * tuning.step
    yield Check("height of the first, m", heights[flight.time > 0.3].max(), rebound, travel)
    yield invariant("height at rest, m", heights[-1], 1e-9)


def slide(tuning: Tuning) -> Findings:
    """The distance and direction of a slide against Coulomb friction."""
    simulator = tuning.simulator("rp1", {"aerodynamics": None}, velocity=(1.6, 1.2, 0))
    flight = record(simulator, [(1.0, OFF)], tuning.step)
    braking, speeds = 0.6 * 9.81, np.linalg.norm(flight.velocity, axis=1)
    slowing = np.maximum(2 - braking * flight.time, 0)
    distances = np.hypot(*flight.position[:, :2].T)
    covered = (2**2 - slowing**2) / (2 * braking)
    charts = [
        Chart("Speed, m/s", flight.time, {"model": speeds}, (), {"theory": slowing}),
        Chart("Distance, m", flight.time, {"model": distances}, (), {"theory": covered}),
    ]
    yield Exhibit("a shove", flight, charts)
    x, y, _ = flight.position[-1]
    yield Check("distance from 2 m/s, m", math.hypot(x, y), covered[-1], 2 * tuning.step)
    yield Check("direction, rad", math.atan2(y, x), math.atan2(1.2, 1.6), 1e-4)
    yield invariant("speed at the end, m/s", speeds[-1])
