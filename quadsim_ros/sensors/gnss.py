"""A receiver at the centre of mass. A fix keeps the time of its instant, and comes out late."""

from typing import Annotated, TypeAlias

from quadsim_ros.formats.limits import MAX_GNSS_RATE
from quadsim_ros.formats.schema import Vector
from quadsim_ros.kernel import Record, kernel, layout, nanoseconds
from quadsim_ros.maths.geodesy import TANGENT_PLANE, configure_plane, to_geodetic
from quadsim_ros.maths.vectors import VECTOR, add, store, vector
from quadsim_ros.physics.plant import Plant
from quadsim_ros.physics.sensor_faults import DROPOUT, GNSS, drift_of, is_frozen
from quadsim_ros.sensors.sampling import (
    SAMPLER,
    configure_sampler,
    noise,
    takes_sample,
    vector_noise,
    wandered,
)
from quadsim_ros.specs.sensors import MAX_GNSS_LATENCY, Gnss
from quadsim_ros.specs.world import Origin

_QUEUE = round(MAX_GNSS_RATE * MAX_GNSS_LATENCY) + 8

FIX = layout(fresh="?", time="i8", geodetic=VECTOR, velocity=VECTOR)
RECEIVER = layout(
    sampler=SAMPLER,
    plane=TANGENT_PLANE,
    latency="i8",
    wander=VECTOR,
    correlation_time="f8",
    noise="f8",
    velocity_noise="f8",
    error=VECTOR,
    taken="i8",
    delivered="i8",
    queue=(FIX, (_QUEUE,)),
)
GnssSample: TypeAlias = Annotated[Record, FIX]


def wander_of(spec: Gnss) -> Vector:
    return spec.horizontal_error, spec.horizontal_error, spec.vertical_error


def configure_receiver(receiver: Record, spec: Gnss, origin: Origin, seed: int) -> None:
    configure_sampler(receiver["sampler"], spec.rate, seed, "gnss")
    configure_plane(receiver["plane"], origin)
    receiver["latency"], receiver["wander"] = nanoseconds(spec.latency), wander_of(spec)
    for name in ("correlation_time", "noise", "velocity_noise"):
        receiver[name] = getattr(spec, name)
    receiver["error"] = [noise(receiver["sampler"]["stream"], size) for size in wander_of(spec)]


@kernel
def _take_fix(receiver: Record, plant: Plant, fix: Record) -> None:
    sampler, body, error = receiver["sampler"], plant.state["body"], receiver["error"]
    for axis in range(3):
        wander = receiver["wander"][axis]
        error[axis] = wandered(sampler, error[axis], wander, receiver["correlation_time"])
    offset = add(vector(error), vector_noise(sampler["stream"], receiver["noise"]))
    offset = add(offset, drift_of(plant.state["faults"][GNSS], plant.state["time"]))
    store(fix["geodetic"], to_geodetic(receiver["plane"], add(vector(body["position"]), offset)))
    jitter = vector_noise(sampler["stream"], receiver["velocity_noise"])
    store(fix["velocity"], add(vector(body["velocity"]), jitter))
    fix["time"] = plant.state["time"]


@kernel
def read_receiver(receiver: Record, plant: Plant, sample: GnssSample) -> None:
    time, fault, queue = plant.state["time"], plant.state["faults"][GNSS], receiver["queue"]
    if takes_sample(receiver["sampler"], time):
        _take_fix(receiver, plant, queue[receiver["taken"] % _QUEUE])
        receiver["taken"] += 1
    sample["fresh"] = False
    while receiver["delivered"] < receiver["taken"]:
        fix = queue[receiver["delivered"] % _QUEUE]
        if fix["time"] + receiver["latency"] > time:
            return
        receiver["delivered"] += 1
        sample["time"], sample["fresh"] = fix["time"], fault["mode"] != DROPOUT
        if not is_frozen(fault, fix["time"]):
            store(sample["geodetic"], vector(fix["geodetic"]))
            store(sample["velocity"], vector(fix["velocity"]))
