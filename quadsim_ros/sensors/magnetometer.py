"""The world's field in the body frame, in tesla."""

from typing import Annotated, TypeAlias

from quadsim_ros.formats.schema import Vector
from quadsim_ros.kernel import Record, kernel, layout
from quadsim_ros.maths.quaternions import quaternion, to_body
from quadsim_ros.maths.vectors import VECTOR, add, scale, store, vector
from quadsim_ros.physics.plant import Plant
from quadsim_ros.physics.sensor_faults import DROPOUT, MAGNETOMETER, drift_of, is_frozen
from quadsim_ros.sensors.sampling import SAMPLER, configure_sampler, takes_sample, vector_noise
from quadsim_ros.specs.sensors import Magnetometer

MICROTESLA = 1e-6

COMPASS = layout(sampler=SAMPLER, field=VECTOR, bias=VECTOR, noise="f8")
FIELD_SAMPLE = layout(fresh="?", field=VECTOR)
MagnetometerSample: TypeAlias = Annotated[Record, FIELD_SAMPLE]


def configure_compass(compass: Record, spec: Magnetometer, field_ut: Vector, seed: int) -> None:
    configure_sampler(compass["sampler"], spec.rate, seed, "magnetometer")
    compass["field"], compass["noise"] = scale(field_ut, MICROTESLA), spec.noise_ut * MICROTESLA
    compass["bias"] = vector_noise(compass["sampler"]["stream"], spec.bias_ut * MICROTESLA)


@kernel
def read_compass(compass: Record, plant: Plant, sample: MagnetometerSample) -> None:
    time, fault = plant.state["time"], plant.state["faults"][MAGNETOMETER]
    sample["fresh"] = False
    if not takes_sample(compass["sampler"], time):
        return
    true = to_body(quaternion(plant.state["body"]["orientation"]), vector(compass["field"]))
    error = add(vector_noise(compass["sampler"]["stream"], compass["noise"]), drift_of(fault, time))
    if not is_frozen(fault, time):
        store(sample["field"], add(add(true, vector(compass["bias"])), error))
    sample["fresh"] = fault["mode"] != DROPOUT
