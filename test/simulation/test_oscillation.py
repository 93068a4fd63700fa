import numpy as np
import pytest

from quadsim_ros import fly
from quadsim_ros.simulation.oscillation import OscillationWatch


def events_in(pitch_rate_deg, tick):
    watch, rates = OscillationWatch(tick), np.zeros((len(pitch_rate_deg), 3))
    rates[:, 1] = np.radians(pitch_rate_deg)
    return [event for part in np.array_split(rates, 37) for event in watch.add(part)]


@pytest.mark.parametrize("tick", [0.001, 0.004])
def test_a_sustained_swing_is_one_event_with_its_frequency_and_size(tick):
    time = np.arange(0, 20, tick)
    (event,) = events_in(20 * 2**0.5 * np.sin(2 * np.pi * 13.2 * time) * (time >= 5), tick)
    assert event.time == 5 and "pitch rate keeps swinging at 13 Hz, by 20 deg/s" in event.detail


def test_what_is_brief_slow_small_or_without_one_frequency_is_none():
    time = np.arange(0, 30, 0.004)
    swing = np.sin(2 * np.pi * 13 * time)
    noise = np.random.default_rng(1).normal(0, 20, len(time))
    for rate in (50 * swing * (time % 10 < 2), 60 * np.sin(4 * time), 3 * swing, noise):
        assert not events_in(rate, 0.004)


@pytest.mark.parametrize("mission", ["figure8", "square"])
def test_manoeuvres_in_a_wind_are_none(mission):
    watch = OscillationWatch(0.004)
    assert not watch.add(fly(mission, vehicle="racer", world="windy").trace.body_rates)
