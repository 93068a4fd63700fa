"""The flight log, and poses in TUM's format."""

from pathlib import Path

import numpy as np

from quadsim_ros.bags.flight_table import flight_table
from quadsim_ros.bags.recording import Recording
from quadsim_ros.errors import InputError
from quadsim_ros.formats.new_file import naming
from quadsim_ros.kernel import Floats


def _save(path: Path, rows: Floats, separator: str, titles: str) -> Path:
    formats = ["%.9f"] + ["%.12g"] * (rows.shape[1] - 1)
    with naming(path):
        np.savetxt(path, rows, formats, separator, header=titles, comments="")
    return path


def write_flight_log(recording: Recording, folder: Path) -> list[Path]:
    """Write flight.csv, as `quadsim fit` reads it, and return a list of its path."""
    table = flight_table(recording)
    rows = np.column_stack(list(table.values()))
    return [_save(folder / "flight.csv", rows, ",", ",".join(table))]


def write_tum(recording: Recording, folder: Path) -> list[Path]:
    """Write truth.tum, estimate.tum and setpoint.tum, as far as recorded; return their paths."""
    poses = {
        name: np.column_stack([part.time, part.position, part.orientation])
        for name, part in (("truth", recording.odometry), ("estimate", recording.estimate))
        if part
    }
    if wanted := recording.setpoints:
        turn = np.outer(np.sin(wanted.yaw / 2), [0, 0, 1]), np.cos(wanted.yaw / 2)
        poses["setpoint"] = np.column_stack([wanted.time, wanted.position, *turn])
    if not poses:
        raise InputError(f"{recording.name}: TUM files need odom, which it lacks")
    titles = "# timestamp tx ty tz qx qy qz qw"
    return [_save(folder / f"{name}.tum", rows, " ", titles) for name, rows in poses.items()]
