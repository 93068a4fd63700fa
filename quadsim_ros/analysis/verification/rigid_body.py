"""The rigid body, rotors and ground rule, on rp1_ideal.

Seven figures are stored results of a separate DOP853 integration, which the tests repeat. They are
held to half of their last digit, and apply only to the tuning that was integrated.
"""

import math
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from quadsim_ros.analysis.verification.check import Basis, Check, integrated, invariant, largest
from quadsim_ros.analysis.verification.exhibit import (
    Chart,
    Exhibit,
    attitude_chart,
    named,
    position_chart,
    speeds_chart,
)
from quadsim_ros.analysis.verification.recording import Recording, record, wrench_of
from quadsim_ros.analysis.verification.scenario import Findings
from quadsim_ros.analysis.verification.tuning import INERTIA, LAG, STEP, Tuning
from quadsim_ros.api.simulator import Simulator
from quadsim_ros.errors import InputError
from quadsim_ros.kernel import Floats
from quadsim_ros.maths.quaternions import quaternion, to_world
from quadsim_ros.maths.vectors import vector
from quadsim_ros.specs.world import World

WEIGHT, KF = 9.81, 8.9e-7
HOVER = math.sqrt(WEIGHT / 4 / KF)
TUMBLER = Tuning(inertia=(2e-3, 4e-3, 6e-3))
LEVEL = np.full(4, HOVER)
OFF = np.zeros(4)
_ROLLING = np.array([-40.0, 40.0, 40.0, -40.0])
_UNEVEN = np.array([70.0, -20.0, 35.0, -45.0])
_SIXTH_DIGIT = 5e-7
_ROUND_OFF = 2e-12  # well above what a manoeuvre gathers
_TURNS = ("roll", "pitch", "yaw")


def _hovering(tuning: Tuning) -> Simulator:
    return tuning.simulator("rp1_ideal", position=(0, 0, 1), rotor_speed=HOVER)


def _travel(flight: Recording, rows: ArrayLike) -> float:
    pose = np.hstack([flight.position, flight.orientation])[np.asarray(rows)]
    return largest(pose - pose[0])


def _thrust_chart(flight: Recording) -> Chart:
    thrust, asked = (KF * (each**2).sum(axis=1) for each in (flight.rotor_speeds, flight.commands))
    return Chart("Thrust, N", flight.time, {"total": thrust}, [asked], {"weight": WEIGHT})


def rotor_signs(tuning: Tuning) -> Findings:
    """The thrust and the three torques of each rotor alone, and their balance together."""
    signs = [(-1, -1, -1), (1, 1, -1), (1, -1, 1), (-1, 1, 1)]
    sizes = (0.154515, 0.154515, 0.031784)
    places = ("front right", "rear left", "front left", "rear right")
    moved, settled = 0.0, 20 * tuning.lag
    stride = math.ceil(tuning.lag / LAG * STEP / tuning.step)
    for index, speeds in enumerate([*(np.eye(4) * 0.9 * HOVER), 0.9 * LEVEL]):
        simulator = tuning.simulator("rp1_ideal")
        flight = record(simulator, [(settled, speeds)], tuning.step, stride, probe=wrench_of)
        moved = max(moved, _travel(flight, flight.time >= 0))
        force, torque = flight.readings["force"][-1], flight.readings["torque"][-1]
        torques = named(_TURNS, flight.readings["torque"])
        if index == len(signs):
            balance = Chart("Torque, N m", flight.time, torques)
            charts = [speeds_chart(flight), balance, _thrust_chart(flight)]
            yield Exhibit("all four", flight, charts)
            yield invariant("all four: torque, N m", largest(torque), 1e-12)
            yield Check("all four: share of the weight", force[2] / WEIGHT, 0.81, _SIXTH_DIGIT)
            continue
        # Apart, since roll and pitch may be equal, and one would hide the other.
        roll = Chart("Torque, N m", flight.time, {"roll": torques.pop("roll")})
        charts = [speeds_chart(flight), roll, replace(roll, measured=torques)]
        yield Exhibit(f"rotor {index}, {places[index]}", flight, charts)
        # The figure is 1.986525 in the limit, so its last digit is a tie.
        yield Check(f"rotor {index}: thrust, N", force[2], 1.98653, 1e-5)
        for axis, name in enumerate(_TURNS):
            expected = signs[index][axis] * sizes[axis]
            yield Check(f"rotor {index}: {name}, N m", torque[axis], expected, _SIXTH_DIGIT)
    yield invariant("movement", moved)


def _stepped(tuning: Tuning, start: float) -> tuple[Exhibit, Floats]:
    """A 10 % step of the rotors, and the share of it that the closed form has at each time."""
    schedule = [(start, LEVEL), (max(0.25, start + 3.3 * tuning.lag), 1.1 * LEVEL)]
    flight = record(_hovering(tuning), schedule, tuning.step)
    since = np.maximum(flight.time - start, 0)
    share = -np.expm1(-since / tuning.lag)
    # The integral of g ((1 + share / 10)^2 - 1).
    climb = 9.81 * (0.21 * (since - tuning.lag * share) - 0.005 * tuning.lag * share**2)
    charts = [
        replace(speeds_chart(flight, [0]), theory={"63 %": HOVER * (1 - 0.1 * math.expm1(-1))}),
        _thrust_chart(flight),
        Chart("Climb, m/s", flight.time, {"model": flight.velocity[:, 2]}, (), {"theory": climb}),
    ]
    return Exhibit(f"a lag of {tuning.lag * 1000:g} ms", flight, charts), share


def motor_step(tuning: Tuning) -> Findings:
    """The rotors' lag behind a step of 10 %, and the climb that follows."""
    start, usual_step = tuning.whole(0.05), tuning.step == STEP
    exhibit, closed_form = _stepped(tuning, start)
    yield exhibit
    flight = exhibit.flight
    share = (flight.rotor_speeds[:, 0] / HOVER - 1) / 0.1
    for lags, name in ((1, "one lag"), (3, "three lags")):
        row = flight.row(start + lags * tuning.lag)
        yield Check(f"share after {name}", share[row], round(float(closed_form[row]), 3), 5e-4)
    yield Check("off the closed form, rad/s", largest(share - closed_form) * 0.1 * HOVER, 0, 1e-4)
    climb, usual = flight.velocity[flight.row(0.25), 2], usual_step and tuning.lag == LAG
    yield integrated("climb at 0.25 s, m/s", climb, 0.369839, _SIXTH_DIGIT, usual)
    slower, _ = _stepped(replace(tuning, lag=0.06), start)
    yield replace(slower, name="60 ms, to compare")
    climb = slower.flight.velocity[slower.flight.row(0.25), 2]
    yield integrated("the same, lag 60 ms", climb, 0.290087, _SIXTH_DIGIT, usual_step)


def roll_pulse(tuning: Tuning) -> Findings:
    """The roll, drift and sink after two opposite pulses of roll torque."""
    start, pulse = tuning.whole(0.1), tuning.whole(0.12)
    doublet = [(start + pulse, LEVEL + _ROLLING), (start + 2 * pulse, LEVEL - _ROLLING)]
    flight = record(_hovering(tuning), [(start, LEVEL), *doublet, (1.5, LEVEL)], tuning.step)
    charts = [speeds_chart(flight, (0, 1)), attitude_chart(flight), position_chart(flight)]
    yield Exhibit("the doublet", flight, charts)
    # A pure roll feels only the inertia about x.
    usual = (tuning.lag, tuning.inertia[0], tuning.step) == (LAG, INERTIA[0], STEP)
    x, _, _, w = flight.orientation[-1]
    yield integrated("roll at 1.5 s, rad", 2 * math.atan2(x, w), 0.176510, _SIXTH_DIGIT, usual)
    yield integrated("y, m", flight.position[-1, 1], -1.370412, _SIXTH_DIGIT, usual)
    yield integrated("z, m", flight.position[-1, 2], 0.885843, _SIXTH_DIGIT, usual)
    lengths = np.linalg.norm(flight.orientation, axis=1)
    yield invariant("quaternion's norm off 1", largest(lengths - 1), 1.78e-15)


def _tumble(name: str, tuning: Tuning) -> tuple[Exhibit, list[float], Floats]:
    """A weightless spin about y, the times of its flips, and its angular momentum in the world."""
    simulator = tuning.simulator(
        "rp1_ideal", world=World(gravity=1e-6), position=(0, 0, 1), body_rates=(0.1, 6, 0.1)
    )
    flight = record(simulator, [(5.0, OFF)], tuning.step)
    rate = flight.body_rates[:, 1]
    before = np.flatnonzero(rate[:-1] * rate[1:] < 0)
    flips = flight.time[before] + tuning.step * rate[before] / (rate[before] - rate[before + 1])
    spins = (flight.body_rates * tuning.inertia).tolist()
    pairs = zip(flight.orientation.tolist(), spins, strict=True)
    momentum = np.array([to_world(quaternion(q), vector(spin)) for q, spin in pairs])
    charts = [
        Chart("Body rates, rad/s", flight.time, named("xyz", flight.body_rates)),
        Chart("Momentum in the world, g m²/s", flight.time, named("xyz", 1000 * momentum)),
    ]
    return Exhibit(name, flight, charts), flips.tolist(), momentum


def middle_axis(tuning: Tuning) -> Findings:
    """A free body flips about its middle axis only, and keeps its energy and momentum."""
    exhibit, flips, momentum = _tumble("the inertias as set", tuning)
    yield exhibit
    usual = (tuning.inertia, tuning.step) == (TUMBLER.inertia, STEP)
    first, second, *_ = flips + 2 * [0.0 if usual else math.nan]
    yield integrated("first flip, s", first, 1.6718, 5e-5, usual)
    yield integrated("second flip, s", second, 4.6353, 5e-5, usual)
    energy = (exhibit.flight.body_rates**2 * tuning.inertia).sum(axis=1)
    allowed = 1e-10 * tuning.error_growth(4)
    yield invariant("drift of energy", largest(energy / energy[0] - 1), allowed)
    drift = largest(momentum - momentum[0]) / math.hypot(*momentum[0])
    yield invariant("drift of angular momentum", drift, allowed)
    least, middle, most = sorted(tuning.inertia)
    for name, inertia in (("largest", (least, most, middle)), ("smallest", (middle, least, most))):
        exhibit, flips, _ = _tumble(f"y the {name}", replace(tuning, inertia=inertia))
        yield exhibit
        yield invariant(f"flips about the {name} axis", len(flips))


def _manoeuvre(tuning: Tuning, offsets: Floats, pulse: float) -> Recording:
    schedule = [(pulse, LEVEL + offsets), (2 * pulse, LEVEL - offsets), (4 * pulse, LEVEL)]
    return record(_hovering(tuning), schedule, tuning.step)


def mirror(tuning: Tuning) -> Findings:
    """A manoeuvre with left and right exchanged gives the mirror image of the flight."""
    flight = _manoeuvre(tuning, _UNEVEN, tuning.whole(0.16))
    image = _manoeuvre(tuning, _UNEVEN[[2, 3, 0, 1]], tuning.whole(0.16))
    sideways = {"original": flight.position[:, 1], "image": image.position[:, 1]}
    charts = [speeds_chart(flight), attitude_chart(flight), Chart("y, m", flight.time, sideways)]
    yield Exhibit("original", flight, charts, beside={"image": image})
    yield invariant("position, m", largest(flight.position - image.position * (1, -1, 1)), 1e-12)
    turned = image.orientation * (-1, 1, -1, 1)
    yield invariant("orientation", largest(flight.orientation - turned), 1e-12)


def convergence(tuning: Tuning) -> Findings:
    """The integrator is of fourth order, going by one manoeuvre at four step sizes."""
    steps = [tuning.step * factor for factor in (4, 2, 1, 0.5)]
    if steps[0] > tuning.lag:
        raise InputError(
            f"This scenario also flies at four times the step, and {steps[0] * 1000:g} ms is "
            f"longer than the motor lag of {tuning.lag * 1000:g} ms. "
            "Shorten the step, or lengthen the lag."
        )
    pulse = replace(tuning, step=steps[0]).whole(0.16)
    flights = [_manoeuvre(replace(tuning, step=step), _UNEVEN, pulse) for step in steps]
    states = [
        np.hstack([flight.position, flight.velocity, flight.orientation])[:: 2**halvings]
        for halvings, flight in enumerate(flights)
    ]
    changes = np.linalg.norm(np.diff(states, axis=0), axis=2)
    names = [f"{step * 1000:g} ms" for step in steps]
    digits = named(names[:-1], np.log10(np.maximum(changes[:, 1:].T, 1e-17)))
    chart = Chart("Change on halving, log₁₀", flights[0].time[1:], digits)
    for name, flight in zip(names, flights, strict=True):
        charts = [chart, speeds_chart(flight), attitude_chart(flight)]
        yield Exhibit(f"steps of {name}", flight, charts)
    ends = changes[:, -1]
    for name, step, coarse, fine in zip(names, steps, ends, ends[1:], strict=False):
        exemption = ""
        if step > tuning.lag / 4:
            exemption = "the order shows only at steps well below the lag"
        elif fine < _ROUND_OFF:
            exemption = "the error is lost in round-off"
        order = math.log2(coarse / fine)
        yield Check(f"order, from {name}", order, 4, 0.1, exemption, Basis.PROPERTY)


def ground_contact(tuning: Tuning) -> Findings:
    """The vehicle rests until thrust passes weight, leaves in that step, and lands to rest."""
    times = np.arange(1, round(3 / tuning.step) + 1) * tuning.step
    shares = np.interp(times, (0, 1, 2, 3), (0.9, 1.03, 0.9, 0.9))
    schedule = [(time, share * LEVEL) for time, share in zip(times, shares, strict=True)]
    flight = record(tuning.simulator("rp1_ideal", rotor_speed=0.9 * HOVER), schedule, tuning.step)
    height = Chart("Height, mm", flight.time, {"z": 1000 * flight.position[:, 2]})
    yield Exhibit("the hop", flight, [_thrust_chart(flight), height])
    able = int(np.argmax(KF * (flight.rotor_speeds**2).sum(axis=1) > WEIGHT))
    airborne = np.flatnonzero(flight.position[:, 2] > 0)
    last_at_rest = airborne[0] - 1 if airborne.size else 0
    yield invariant("movement below the weight", _travel(flight, np.arange(able + 1)))
    yield invariant("steps late in leaving", int(last_at_rest - able))
    yield invariant("depth below the ground, m", largest(np.minimum(flight.position[:, 2], 0)))
    yield invariant("height at the end, m", flight.position[-1, 2])
    yield invariant("movement after landing", _travel(flight, flight.time > 2.5))
