import os

import pytest

from quadsim_ros.stack.watchdog import Heartbeat, Vigil


def warnings_over(vigil, start, end):
    return [warning for now in range(start, end + 1) for warning in vigil.look(now)]


@pytest.fixture
def beat(monkeypatch):
    def beat_once(environment):
        monkeypatch.setattr(os, "environ", environment)
        Heartbeat().beat(0.0)
        monkeypatch.undo()

    return beat_once


def test_a_node_that_never_starts_is_named_and_then_given_up(tmp_path):
    vigil = Vigil(tmp_path, patience=30)
    vigil.watch("mission")
    assert warnings_over(vigil, 0, 89) == []
    assert warnings_over(vigil, 90, 119) == [
        "node mission has not started for 90 s; is it stopped, or hung?"
    ]
    assert not vigil.problem
    vigil.look(120)
    assert vigil.problem == "node mission has not started for 120 s, so the stack stops"


def test_time_in_which_the_starter_was_suspended_too_does_not_count(tmp_path, beat):
    vigil = Vigil(tmp_path, patience=30)
    beat(vigil.watch("simulator"))
    assert vigil.look(0) + vigil.look(3600) == [] and not vigil.problem


def test_without_a_timeout_it_only_warns(tmp_path, beat):
    vigil = Vigil(tmp_path, patience=0)
    beat(vigil.watch("controller"))
    assert len(warnings_over(vigil, 0, 1000)) == 1 and not vigil.problem
