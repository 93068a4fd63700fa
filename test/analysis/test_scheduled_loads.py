"""A fit leaves out the rows of a bag in which the world's schedule loads the vehicle."""

from dataclasses import replace

import pytest
from harness import ROOT

pytest.importorskip("rosbags")

from quadsim_ros.analysis.fitting.recorded_flight import log_of_recording
from quadsim_ros.bags.reader import read_bag

HOVER = ROOT / "test/interface/stored/bag"  # of 16 ticks of 40 ms


def test_pushes_and_payloads_are_left_out():
    recording = read_bag(HOVER)
    schedule = [
        {"time": 0.1, "push": {"force": [1, 0, 0], "duration": 0.12}},
        {"time": 0.5, "payload": {"mass": 0.1}},
    ]
    settings = recording.settings | {"world": {"schedule": schedule}}
    log = log_of_recording(HOVER, replace(recording, settings=settings, events=[]))
    time = log.states["time"]
    assert log.spoiled.tolist() == (((time > 0.1) & (time < 0.22)) | (time > 0.5)).tolist()
    assert "pushes" in log.notes[-1] and "payload" in log.notes[-2]
