"""A thin beam along the body's -z. Out of range reads an infinity, as REP 117 asks."""

import math
from typing import Annotated, TypeAlias

from quadsim_ros.geometry.rays import cast_ray
from quadsim_ros.kernel import Record, kernel, layout
from quadsim_ros.maths.quaternions import quaternion, to_world
from quadsim_ros.maths.vectors import VECTOR, add, vector
from quadsim_ros.physics.plant import Plant
from quadsim_ros.physics.sensor_faults import DROPOUT, RANGE, drift_of, is_frozen
from quadsim_ros.sensors.sampling import SAMPLER, configure_sampler, noise, takes_sample
from quadsim_ros.specs.sensors import RangeFinder

BEAM = layout(sampler=SAMPLER, position=VECTOR, noise="f8", min_range="f8", max_range="f8")
RANGE_SAMPLE = layout(fresh="?", distance="f4")
RangeSample: TypeAlias = Annotated[Record, RANGE_SAMPLE]


def configure_beam(beam: Record, spec: RangeFinder, seed: int) -> None:
    configure_sampler(beam["sampler"], spec.rate, seed, "range")
    for name in ("position", "noise", "min_range", "max_range"):
        beam[name] = getattr(spec, name)


@kernel
def read_beam(beam: Record, plant: Plant, sample: RangeSample) -> None:
    time, fault, body = plant.state["time"], plant.state["faults"][RANGE], plant.state["body"]
    sample["fresh"] = False
    if not takes_sample(beam["sampler"], time):
        return
    orientation = quaternion(body["orientation"])
    start = add(vector(body["position"]), to_world(orientation, vector(beam["position"])))
    down = to_world(orientation, (0.0, 0.0, -1.0))
    distance = cast_ray(plant.shapes, start, down, beam["max_range"])[0]
    distance += noise(beam["sampler"]["stream"], beam["noise"]) + drift_of(fault, time)[0]
    if distance > beam["max_range"]:
        distance = math.inf
    if not is_frozen(fault, time):
        sample["distance"] = distance if distance >= beam["min_range"] else -math.inf
    sample["fresh"] = fault["mode"] != DROPOUT
