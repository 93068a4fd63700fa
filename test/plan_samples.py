"""Writes other programs' plans, and samples the path of a mission without flying it."""

import json

import numpy as np
from scipy.interpolate import PPoly

from quadsim_ros.mission import steps
from quadsim_ros.mission.loading import load_mission
from quadsim_ros.mission.path import PathBuilder
from quadsim_ros.specs.mission import unrolled

# Published lengths of a degree at 45 degrees north on WGS 84, in m.
DEGREE_NORTH, DEGREE_EAST = 111_132, 78_847
HOME = (45.0, 7.0, 10.0)


def item(command, *params, at=None, up=0, frame=3):
    place = (45 + at[1] / DEGREE_NORTH, 7 + at[0] / DEGREE_EAST) if at else (0, 0)
    return (frame, command, *params, *[0] * (4 - len(params)), *place, up)


def wpl(*items):
    rows = [(0, 16, 0, 0, 0, 0, *HOME), *items]
    lines = ("\t".join(map(str, (n, 0, *row, 1))) for n, row in enumerate(rows))
    return "QGC WPL 110\n" + "\n".join(lines)


def simple(row):
    return {"type": "SimpleItem", "frame": row[0], "command": row[1], "params": row[2:]}


def plan(*entries, **mission):
    items = [entry if isinstance(entry, dict) else simple(entry) for entry in entries]
    mission |= {"items": items, "plannedHomePosition": HOME}
    return json.dumps({"fileType": "Plan", "mission": mission})


def table(rows, delimiter=","):
    return "\n".join(delimiter.join(map(str, row)) for row in rows)


def piece(duration, x=(), z=()):
    return [duration, *x, *[0] * (16 - len(x)), *z, *[0] * (16 - len(z))]


def circle(times):
    return np.column_stack([np.cos(times), np.sin(times), 1.5 + 0 * times])


def tum(stamps, places):
    return table(([t, *p, 0, 0, 0, 1] for t, p in zip(stamps, places, strict=True)), " ")


def apart_deg(first, second):
    return np.abs((first - second + 180) % 360 - 180)


class Planned:
    """A mission's setpoints up to its first landing: x, y, z, and the yaw in degrees."""

    def __init__(self, source, start=(0, 0), **changes):
        self.programme = load_mission(source, **changes)
        self.notices = "\n".join(self.programme.notices)
        path = PathBuilder(0.0, (*start, 0, 0), start)
        for step in unrolled(self.programme.steps):
            if step.keyword == "land":
                break
            steps.plan(step, path, self.programme)
        pieces = path.pieces()
        falling = (pieces["coefficients"] * np.c_[[1, 1, 1, np.degrees(1)]]).transpose(2, 0, 1)
        self.at = PPoly(falling[::-1], np.append(pieces["start"], path.time))
        self.passing_times = path.passing_times
        self.times = np.linspace(0, path.time, round(path.time / 0.02))
        self.poses = self.at(self.times)
        # By differences, so that a jump between two pieces shows.
        self.rates = np.gradient(self.poses, self.times, axis=0)
        self.accelerations = np.gradient(self.rates, self.times, axis=0)

    def crabbing_deg(self):
        """The mean angle between the nose and the way, over the distance flown."""
        east, north = self.rates[:, :2].T
        angles = apart_deg(np.degrees(np.arctan2(north, east)), self.poses[:, 3])
        return np.average(angles, weights=np.hypot(east, north))

    def assert_smooth_yaw(self):
        assert np.abs(self.rates[:, 3]).max() <= 60.01
        assert np.abs(self.accelerations[:, 3]).max() <= 240
