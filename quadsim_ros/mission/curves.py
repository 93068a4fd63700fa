"""Curved paths: the path of least snap through waypoints, and circles."""

import math
from typing import Any

import numpy as np

from quadsim_ros.formats.schema import Vector
from quadsim_ros.kernel import Floats
from quadsim_ros.mission.path import PathBuilder, blend_time
from quadsim_ros.mission.pieces import ORDER, YAW

_SAMPLES_PER_PIECE = 48
_RETIMINGS = 12
_ARC = math.pi / 4  # rad per piece: a polynomial then holds the circle to 1e-7 of its radius


def spline_pieces(spline: Any, starts: Floats) -> Floats:
    """A SciPy spline's rising coefficients at each start: pieces x axes x ORDER."""
    terms = [spline(starts, nu=power) / math.factorial(power) for power in range(spline.k)]
    # The top derivative jumps at a knot, and round-off must not pick the side before it.
    terms.append(spline(starts + 1e-7, nu=spline.k) / math.factorial(spline.k))
    return np.pad(np.stack(terms, axis=-1), ((0, 0), (0, 0), (0, ORDER - len(terms))))


def fly_least_snap(
    path: PathBuilder, waypoints: Floats, speed: float, acceleration: float, least_durations: Floats
) -> None:
    """Extend the path through the waypoints by the spline of least snap, from rest to rest.

    That is the interpolating spline of degree 7. A leg is slowed where it would take less than its
    least duration, in s.
    """
    places = np.vstack([path.pose[:3], waypoints])
    distances = np.linalg.norm(np.diff(places, axis=0), axis=1)
    moves = distances > 1e-3
    durations = np.zeros(len(moves))
    if moves.any():
        knots, lengths = places[np.append(True, moves)], distances[moves]
        least = least_durations[moves]
        durations[moves], spline = _timed_spline(knots, lengths, least, speed, acceleration)
        starts = np.cumsum(durations[moves]) - durations[moves]
        pieces = iter(np.pad(spline_pieces(spline, starts), ((0, 0), (0, 1), (0, 0))))
    for duration in durations.tolist():
        if duration:
            coefficients = next(pieces)
            coefficients[YAW, 0] = path.pose[YAW]
            path.append(coefficients, duration)
        path.passing_times.append(path.time)


def _timed_spline(
    places: Floats, distances: Floats, least: Floats, speed: float, acceleration: float
) -> tuple[Floats, Any]:
    """Give time to the pieces that need it most, then scale all so that a limit is just met."""
    from scipy.interpolate import make_interp_spline  # slow to import, and only needed here

    still = [(order, np.zeros(3)) for order in (1, 2, 3)]
    shares = np.linspace(0, 1, _SAMPLES_PER_PIECE)

    def fit(durations: Floats) -> tuple[Any, Floats, float]:
        times = np.append(0, np.cumsum(durations))
        spline = make_interp_spline(times, places, k=7, bc_type=(still, still))
        samples = times[:-1, None] + durations[:, None] * shares
        speeds, accels = (np.linalg.norm(spline(samples, nu=n), axis=2).max(axis=1) for n in (1, 2))
        load = np.max([speeds / speed, np.sqrt(accels / acceleration), least / durations], axis=0)
        return spline, load, float(load.max()) * 1.002  # the peak may lie between two samples

    durations = np.max([distances / speed, np.sqrt(distances / acceleration), least], axis=0)
    for end in (0, -1):
        durations[end] += min(speed / acceleration, durations[end])
    best = None
    for _ in range(_RETIMINGS):
        _, load, worst = fit(durations)
        if best is None or durations.sum() * worst < best.sum():
            best = durations * worst
        durations = durations * np.clip(load / load.mean(), 0.3, 3.0) ** 0.3
    assert best is not None
    return best, fit(best)[0]


def fly_circle(
    path: PathBuilder, centre: Vector, sweep: float, speed: float, acceleration: float, facing: bool
) -> None:
    """Go `sweep` radians anticlockwise about a centre, from rest on the circle to rest."""
    offset = path.pose[:3] - centre
    radius, start = math.hypot(*offset[:2]), math.atan2(offset[1], offset[0])
    first_yaw = path.pose[YAW]
    # The distance along the circle is a straight move, which is then wound round it.
    speed = min(speed, math.sqrt(abs(sweep) * radius * acceleration / 2))
    ramp = blend_time(speed, acceleration)
    speed = min(speed, abs(sweep) * radius / ramp)
    rate = math.copysign(speed / radius, sweep)
    rising = np.polynomial.Polynomial([0, 0, 0, 0, 2.5 / ramp**3, -3 / ramp**4, 1 / ramp**5]) * rate
    steady = sweep / rate - ramp
    line = np.polynomial.Polynomial([0, rate])
    stretches = (
        (rising, ramp),
        (line + rate * ramp / 2, steady),
        (line - rising + (sweep - rate * ramp / 2), ramp),
    )
    nodes = (1 - np.cos(np.linspace(0, math.pi, ORDER))) / 2
    to_coefficients = np.linalg.inv(np.vander(nodes, increasing=True))
    for angle_at, duration in stretches:
        count = math.ceil(abs(rate) * duration / _ARC) * (1 if duration == steady else 4)
        for index in range(count if duration > 1e-6 else 0):
            span = duration / count
            turned = angle_at((index + nodes) * span)
            poses = np.column_stack([np.cos(start + turned), np.sin(start + turned), 0 * turned])
            poses = np.column_stack([radius * poses + centre, first_yaw + turned * facing])
            path.append((to_coefficients @ poses).T / span ** np.arange(ORDER), span)
