"""The sensors' samples, for the Python API."""

from dataclasses import dataclass

from quadsim_ros.kernel import NANOSECONDS, Floats, Record


@dataclass(frozen=True)
class Fix:
    time: float  # s: when it was taken, which is the latency ago
    latitude_deg: float
    longitude_deg: float
    altitude: float  # m above the WGS-84 ellipsoid
    velocity: Floats  # m/s; east, north, up


@dataclass(frozen=True)
class Measurements:
    """What each sensor sent at this instant; None if it sent nothing."""

    gyro: Floats | None  # rad/s, in the IMU's axes
    accelerometer: Floats | None  # m/s^2 of specific force, likewise
    magnetic_field: Floats | None  # T, in the body frame
    pressure: float | None  # Pa
    gnss: Fix | None
    range: float | None  # m; an infinity when out of range


def measurements_from(samples: Record) -> Measurements:
    imu, compass, barometer = samples["imu"], samples["magnetometer"], samples["barometer"]
    gnss, beam = samples["gnss"], samples["range"]
    latitude, longitude, altitude = gnss["geodetic"].tolist()
    taken_at = int(gnss["time"]) / NANOSECONDS
    fix = Fix(taken_at, latitude, longitude, altitude, gnss["velocity"].copy())
    return Measurements(
        gyro=imu["rates"].copy() if imu["fresh"] else None,
        accelerometer=imu["specific_force"].copy() if imu["fresh"] else None,
        magnetic_field=compass["field"].copy() if compass["fresh"] else None,
        pressure=float(barometer["pressure"]) if barometer["fresh"] else None,
        gnss=fix if gnss["fresh"] else None,
        range=float(beam["distance"]) if beam["fresh"] else None,
    )
