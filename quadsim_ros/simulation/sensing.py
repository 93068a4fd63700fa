"""Every sensor but the camera, sampled once a tick whether or not anyone listens."""

from quadsim_ros.kernel import Record, entry, layout
from quadsim_ros.physics.plant import Plant
from quadsim_ros.sensors.barometer import (
    ALTIMETER,
    configure_altimeter,
    read_altimeter,
)
from quadsim_ros.sensors.gnss import RECEIVER, configure_receiver, read_receiver
from quadsim_ros.sensors.imu import IMU, configure_imu, read_imu
from quadsim_ros.sensors.magnetometer import COMPASS, configure_compass, read_compass
from quadsim_ros.sensors.range_finder import BEAM, configure_beam, read_beam
from quadsim_ros.sensors.registry import Samples
from quadsim_ros.specs.sensors import Barometer, Gnss, Imu, Magnetometer, RangeFinder
from quadsim_ros.specs.vehicle import Vehicle
from quadsim_ros.specs.world import World

SUITE = layout(
    first_span="f8",
    next_time="i8",
    imu=IMU,
    compass=COMPASS,
    altimeter=ALTIMETER,
    receiver=RECEIVER,
    beam=BEAM,
)


@entry
def sense(suite: Record, plant: Plant, samples: Samples) -> None:
    """Fill one SAMPLES record. A second call at one time changes nothing."""
    time = plant.state["time"]
    if time < suite["next_time"]:
        return
    suite["next_time"] = time + 1
    span = plant.state["last_span"] if time > 0 else suite["first_span"]
    read_imu(suite["imu"], plant, span, samples["imu"])
    read_compass(suite["compass"], plant, samples["magnetometer"])
    read_altimeter(suite["altimeter"], plant, samples["barometer"])
    read_receiver(suite["receiver"], plant, samples["gnss"])
    read_beam(suite["beam"], plant, samples["range"])


def configure_suite(suite: Record, vehicle: Vehicle, world: World, seed: int, tick: float) -> None:
    """Fill a blank SUITE. The tick, in s, is the span of the first sample."""
    spec, origin = vehicle.sensors.effective, world.origin
    suite["first_span"] = tick
    # In the earth's gravity, so that a rotor's imbalance does not depend on the world.
    configure_imu(suite["imu"], spec(Imu), vehicle.hover_speed(World.gravity), seed)
    configure_compass(suite["compass"], spec(Magnetometer), world.magnetic_field_ut, seed)
    configure_altimeter(suite["altimeter"], spec(Barometer), origin.altitude, seed)
    configure_receiver(suite["receiver"], spec(Gnss), origin, seed)
    configure_beam(suite["beam"], spec(RangeFinder), seed)
