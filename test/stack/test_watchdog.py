import os

import pytest

from quadsim_ros.stack.watchdog import Heartbeat, Watchdog


def warnings_over(watchdog, start, end):
    return [warning for now in range(start, end + 1) for warning in watchdog.look(now)]


@pytest.fixture
def beat(monkeypatch):
    def beat_once(environment):
        monkeypatch.setattr(os, "environ", environment)
        Heartbeat().beat(0.0)
        monkeypatch.undo()

    return beat_once


def test_a_node_that_never_starts_is_named_and_then_given_up(tmp_path):
    watchdog = Watchdog(tmp_path, patience=30)
    watchdog.watch("mission")
    assert warnings_over(watchdog, 0, 89) == []
    assert warnings_over(watchdog, 90, 119) == [
        "node mission has not started for 90 s; is it stopped, or hung?"
    ]
    assert not watchdog.problem
    watchdog.look(120)
    assert watchdog.problem == "node mission has not started for 120 s, so the stack stops"


def test_time_in_which_the_starter_was_suspended_too_does_not_count(tmp_path, beat):
    watchdog = Watchdog(tmp_path, patience=30)
    beat(watchdog.watch("simulator"))
    assert watchdog.look(0) + watchdog.look(3600) == [] and not watchdog.problem


def test_without_a_timeout_it_only_warns(tmp_path, beat):
    watchdog = Watchdog(tmp_path, patience=0)
    beat(watchdog.watch("controller"))
    assert len(warnings_over(watchdog, 0, 1000)) == 1 and not watchdog.problem


def test_announced_work_may_take_as_long_as_a_start_but_only_once(tmp_path, monkeypatch):
    watchdog = Watchdog(tmp_path, patience=30)
    for name, value in watchdog.watch("simulator").items():
        monkeypatch.setenv(name, value)
    (heartbeat := Heartbeat()).beat(0.0)
    heartbeat.allow_delay()
    assert warnings_over(watchdog, 0, 89) == []
    assert "has not run for 90 s" in warnings_over(watchdog, 90, 90)[0]
    heartbeat.beat(0.0)
    assert "has not run for 5 s" in warnings_over(watchdog, 91, 96)[0]
