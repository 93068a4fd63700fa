"""Motion capture: the pose of a body of markers in the world. It is sent late, and has gaps."""

import math
from dataclasses import dataclass
from typing import Annotated, Any, TypeAlias

from quadsim_ros.formats.schema import Vector, field
from quadsim_ros.kernel import NANOSECONDS, Floats, Record, kernel, layout, nanoseconds
from quadsim_ros.maths.quaternions import (
    QUATERNION,
    compose,
    from_angle_axis,
    quaternion,
    store_quaternion,
)
from quadsim_ros.maths.randomness import uniform
from quadsim_ros.maths.vectors import VECTOR, add, store, vector
from quadsim_ros.sensors.delay import DELAY, NOT_DUE, QUEUE_LENGTH, check_waiting, due_row, next_row
from quadsim_ros.sensors.description import RATES, Message, Sensor, Setup, Truth, copied, mounted
from quadsim_ros.sensors.faults import Fault, Faults, drift_of, is_frozen
from quadsim_ros.sensors.sampling import SAMPLER, takes_sample, vector_noise

_SAMPLE = layout(fresh="?", time="i8", position=VECTOR, orientation=QUATERNION)
_STATE = layout(
    sampler=SAMPLER,
    position=VECTOR,
    mounting=QUATERNION,
    noise="f8",
    attitude_noise="f8",
    dropout_rate="f8",
    dropout_duration="f8",
    hidden_until="i8",
    delay=DELAY,
    queue=(_SAMPLE, (QUEUE_LENGTH,)),
)
MocapState: TypeAlias = Annotated[Record, _STATE]
MocapSample: TypeAlias = Annotated[Record, _SAMPLE]


@dataclass(frozen=True)
class MocapPose:
    """A pose from motion capture. In a Batch each field is an array, with a row per vehicle.

    Attributes:
        time: When it was taken, in s since the last reset, which is the latency ago.
        position: Of the markers' frame, in m in the world.
        orientation: From the markers' frame to the world, as x, y, z, w.
    """

    time: float
    position: Floats
    orientation: Floats


@kernel
def _is_hidden(mocap: MocapState, time: int) -> bool:
    """Gaps begin as a Poisson process, and their lengths are exponential."""
    sampler = mocap["sampler"]
    if time >= mocap["hidden_until"] and mocap["dropout_rate"] > 0.0:
        chance = 1.0 - math.exp(-mocap["dropout_rate"] * sampler["span"])
        if uniform(sampler["stream"]) < chance:
            length = -mocap["dropout_duration"] * math.log(uniform(sampler["stream"]))
            mocap["hidden_until"] = time + int(length * NANOSECONDS)
    return bool(time < mocap["hidden_until"])


@kernel
def _take_pose(mocap: MocapState, truth: Truth, fault: Fault, pose: MocapSample) -> None:
    stream = mocap["sampler"]["stream"]
    place, turn = mounted(truth, vector(mocap["position"]), quaternion(mocap["mounting"]))
    error = add(vector_noise(stream, mocap["noise"]), drift_of(fault, truth.time))
    store(pose["position"], add(place, error))
    wobble = from_angle_axis(vector_noise(stream, mocap["attitude_noise"]))
    store_quaternion(pose["orientation"], compose(wobble, turn))


@dataclass(frozen=True, kw_only=True)
class Mocap(Sensor):
    """Motion capture with white noise, a latency, and gaps in which the markers are hidden."""

    rate: float = field("poses per second", 100.0, "Hz", RATES)
    position: Vector = field("of the markers' frame", (0.0, 0.0, 0.0), "m", (-20, 20))
    latency: float = field("from a pose's instant to its message", 0.01, "s", (0, 1))
    noise: float = field("RMS per pose and axis", 0.0005, "m", (0, 10))
    attitude_noise_deg: float = field("RMS per pose and axis", 0.2, "deg", (0, 30))
    dropout_rate: float = field("how often the markers get hidden", 0.1, "1/s", (0, 100))
    dropout_duration: float = field("for how long, on average", 0.05, "s", (0, 100))

    name = "mocap"
    layouts = _STATE, _SAMPLE
    is_optional = True
    measures_arrays = True
    errors = ("latency", "noise", "attitude_noise_deg", "dropout_rate")

    def __post_init__(self) -> None:
        check_waiting(self.rate, self.latency)

    def configure(self, mocap: MocapState, setup: Setup) -> None:
        """Set the keys that it holds in other units."""
        mocap["attitude_noise"] = math.radians(self.attitude_noise_deg)
        mocap["delay"]["latency"] = nanoseconds(self.latency)

    @staticmethod
    @kernel
    def read(mocap: MocapState, truth: Truth, faults: Faults, sample: MocapSample) -> bool:
        """Queue a pose if one is due, and deliver the newest whose latency has passed."""
        delay, queue, time = mocap["delay"], mocap["queue"], truth.time
        if takes_sample(mocap["sampler"], time) and not _is_hidden(mocap, time):
            _take_pose(mocap, truth, faults[0], queue[next_row(delay, queue, time)])
        row = due_row(delay, queue, time)
        if row == NOT_DUE:
            return False
        sample["time"] = queue[row]["time"]
        if not is_frozen(faults[0], sample["time"]):
            store(sample["position"], vector(queue[row]["position"]))
            store_quaternion(sample["orientation"], quaternion(queue[row]["orientation"]))
        return True

    def messages(self) -> list[Message]:
        """The pose, in the world frame."""
        fields = {"position": "pose.position", "orientation": "pose.orientation"}
        return [Message("mocap/pose", "geometry_msgs/msg/PoseStamped", fields, in_world=True)]

    @staticmethod
    def measure(sample: MocapSample) -> dict[str, Any]:
        """`mocap`, a MocapPose."""
        pose = sample["position"].copy(), sample["orientation"].copy()
        return {"mocap": MocapPose(copied(sample["time"]) / NANOSECONDS, *pose)}
