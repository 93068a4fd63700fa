"""The magnetometer: the world's field in its own axes, in tesla."""

from dataclasses import dataclass
from typing import Annotated, Any, TypeAlias

from quadsim_ros.formats.schema import field
from quadsim_ros.kernel import Record, kernel, layout
from quadsim_ros.maths.quaternions import QUATERNION, quaternion, to_body
from quadsim_ros.maths.vectors import VECTOR, add, scale, store, vector
from quadsim_ros.sensors.description import RATES, Message, PowerOn, Sensor, Setup, Truth
from quadsim_ros.sensors.faults import Faults, drift_of, is_frozen
from quadsim_ros.sensors.sampling import SAMPLER, takes_sample, vector_noise

MICROTESLA = 1e-6

_STATE = layout(
    sampler=SAMPLER, mounting=QUATERNION, field=VECTOR, bias_rms="f8", bias=VECTOR, noise="f8"
)
_SAMPLE = layout(fresh="?", field=VECTOR)
MagnetometerState: TypeAlias = Annotated[Record, _STATE]
MagnetometerSample: TypeAlias = Annotated[Record, _SAMPLE]


@dataclass(frozen=True, kw_only=True)
class Magnetometer(Sensor):
    """A magnetometer with white noise, and a bias that is drawn once per seed."""

    rate: float = field("samples per second", 50.0, "Hz", RATES)
    noise_ut: float = field("RMS per sample and axis", 0.3, "uT", (0, 100))
    bias_ut: float = field("RMS of the hard iron that calibration left", 0.3, "uT", (0, 100))

    name = "magnetometer"
    layouts = _STATE, _SAMPLE
    measures_arrays = True
    errors = ("noise_ut", "bias_ut")

    def configure(self, magnetometer: MagnetometerState, setup: Setup) -> None:
        """Set the world's field and the errors, in T."""
        magnetometer["field"] = scale(setup.magnetic_field_ut, MICROTESLA)
        magnetometer["noise"] = self.noise_ut * MICROTESLA
        magnetometer["bias_rms"] = self.bias_ut * MICROTESLA

    @staticmethod
    @kernel
    def start(magnetometer: MagnetometerState, power_on: PowerOn) -> None:
        """Draw the bias."""
        stream = magnetometer["sampler"]["stream"]
        store(magnetometer["bias"], vector_noise(stream, magnetometer["bias_rms"]))

    @staticmethod
    @kernel
    def read(
        magnetometer: MagnetometerState, truth: Truth, faults: Faults, sample: MagnetometerSample
    ) -> bool:
        """Sample the field, in T and in its own axes."""
        sampler, time = magnetometer["sampler"], truth.time
        if not takes_sample(sampler, time):
            return False
        true = to_body(truth.orientation, vector(magnetometer["field"]))
        true = to_body(quaternion(magnetometer["mounting"]), true)
        noise = vector_noise(sampler["stream"], magnetometer["noise"])
        error = add(noise, drift_of(faults[0], time))
        if not is_frozen(faults[0], time):
            store(sample["field"], add(add(true, vector(magnetometer["bias"])), error))
        return True

    def messages(self) -> list[Message]:
        """Its covariance holds the noise, and not the bias."""
        constants = {"magnetic_field_covariance": (self.noise_ut * MICROTESLA) ** 2}
        fields = {"field": "magnetic_field"}
        return [Message("imu/mag", "sensor_msgs/msg/MagneticField", fields, constants)]

    @staticmethod
    def measure(sample: MagnetometerSample) -> dict[str, Any]:
        """`magnetic_field`, in T."""
        return {"magnetic_field": sample["field"].copy()}
