"""A fit leaves out the rows of a bag in which the world's schedule loads the vehicle."""

from dataclasses import replace

import pytest
from harness import ROOT

pytest.importorskip("rosbags")

import numpy as np

from quadsim_ros import Event
from quadsim_ros.analysis.fitting.recorded_flight import log_of_recording
from quadsim_ros.bags.reader import read_bag
from quadsim_ros.maths.vectors import ZERO
from quadsim_ros.stack.run_time.driven_vehicle import HeldWrench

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


def test_a_held_push_and_a_flight_in_another_world_are_left_out():
    recording = read_bag(HOVER)
    events = [Event(0.5, "push", str(HeldWrench((1, 0, 0), ZERO, False)))]
    events += [Event(0.6, "push", str(HeldWrench(ZERO, ZERO, False)))]
    on_the_moon = recording.settings | {"world": {"gravity": 1.6}}
    versions = {"settings": [(0.0, on_the_moon), (0.1, recording.settings)]}
    log = log_of_recording(HOVER, replace(recording, versions=versions, events=events))
    spoiled = [
        bool(log.spoiled[np.searchsorted(log.states["time"], at)]) for at in (0.05, 0.15, 0.55)
    ]
    assert spoiled == [True, False, True] and not log.spoiled[-1]
