import dataclasses
import json
import math
from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from quadsim_ros import fly
from quadsim_ros.analysis.report import direct
from quadsim_ros.analysis.report.composition import compose
from quadsim_ros.analysis.report.decimation import extremes
from quadsim_ros.analysis.report.digest import digest, figures_of
from quadsim_ros.analysis.report.time_figures import time_chart
from quadsim_ros.bags.recording import Recording
from quadsim_ros.events import ERROR, Event
from quadsim_ros.simulation.setup.preflight import preflight
from quadsim_ros.specs.parameters import assignment_layer, resolve_settings

pytest.importorskip("plotly")

MARKUP = "</script><a href=x>&lt;%{x}</a><img src>"
SERIES = ("odometry", "estimate", "rotor_speeds", "setpoints", "telemetry", "battery", "wind")
SERIES += ("imu",)
FALLING = ("simulator.initial.position=[0, 0, 5]", "simulator.overrides.mass=9")


def record(*assignments):
    settings = resolve_settings(None, [assignment_layer(text) for text in assignments], "")
    flight = direct.RecordedFlight({"": preflight(settings)})
    return next(flight.recordings("flight", flight.fly()))


@pytest.fixture(scope="module")
def course():
    recording = record("mission.mission=course", "simulator.world=course")
    truth = recording.odometry
    estimate = replace(truth, position=truth.position + (0.3, 0.4, 0))
    return replace(recording, estimate=estimate)


def repeated(recording, count, start=0.0):
    """The same flight again after each reset."""
    epochs = [start + n * (recording.odometry.time[-1] + 0.004) for n in range(count)]

    def tiled(part):
        arrays = {name: np.concatenate([values] * count) for name, values in vars(part).items()}
        return type(part)(**arrays | {"time": np.add.outer(epochs, part.time).ravel()})

    return replace(
        recording,
        epochs=epochs,
        events=[replace(e, time=e.time + epoch) for epoch in epochs for e in recording.events],
        states=[(time + epoch, name) for epoch in epochs for time, name in recording.states],
        **{name: tiled(getattr(recording, name)) for name in SERIES},
    )


def curve(flight, title, name):
    return next(c for c in flight.curves if (c.chart.title, c.name) == (title, name))


def assert_agrees_with_its_summary(recording):
    figures, summary = figures_of(replace(recording, summary=None)), recording.summary
    assert figures["outcome"] == summary["outcome"] and not figures["has_summary"]
    for name in ("sim_time", "final_position", "distance_flown", "max_tilt_deg", "tracking_max"):
        assert figures[name] == pytest.approx(summary[name], rel=1e-3), name
    for name in ("tracking_rms", "energy_wh", "battery_charge", "touchdown_speed"):
        assert figures[name] == pytest.approx(summary[name], rel=0.02), name


@pytest.mark.parametrize("assignments", [(), ("simulator.world=windy",), FALLING])
def test_the_figures_from_the_data_agree_with_the_simulators(assignments):
    assert_agrees_with_its_summary(record(*assignments))


def test_wall_time_and_resets_leave_the_figures_and_the_axis_alone(course):
    recording = repeated(course, 3, start=1.8e9)
    assert_agrees_with_its_summary(recording)
    flight = digest(recording)
    assert flight.span == pytest.approx((0, 3 * course.summary["sim_time"]), abs=0.01)
    assert flight.figures["resets"] == np.isnan(curve(flight, "Position", "up").values).sum() == 2
    assert [e["time"] for e in flight.figures["events"]] == pytest.approx(
        [e.time for e in course.events], abs=1e-5
    )


def test_tracking_leaves_out_the_time_that_another_commands(course):
    moved = course.odometry.position.copy()
    moved[(course.odometry.time > 5) & (course.odometry.time < 6)] += (0, 0, 2)
    strayed = replace(course, summary=None, odometry=replace(course.odometry, position=moved))
    assert figures_of(strayed)["tracking_max"] == pytest.approx(2, abs=0.05)
    states = sorted([*course.states, (5.0, "pilot"), (6.0, "path")])
    assert figures_of(replace(strayed, states=states))["tracking_max"] < 0.1


def test_the_estimates_error_is_taken_in_the_world_frame(course):
    truth = course.odometry
    turned = Rotation.from_euler("z", 10, degrees=True) * Rotation.from_quat(truth.orientation)
    velocity = Rotation.from_quat(truth.orientation).apply(truth.velocity) + (0, 0.2, 0)
    estimate = replace(
        course.estimate, orientation=-turned.as_quat(), velocity=turned.inv().apply(velocity)
    )
    flight = digest(replace(course, estimate=estimate))
    assert flight.figures["estimate_error_rms"] == pytest.approx(0.5)
    for title, name, expected in [
        ("Horizontal error", "error", 0.5),
        ("Vertical error", "error", 0),
        ("Velocity error", "north", 0.2),
        ("Attitude error", "heading", 10),
        ("Attitude error", "tilt", 0),
    ]:
        assert curve(flight, title, name).values == pytest.approx(expected, abs=1e-5)


def test_recording_does_not_change_a_direct_flight_and_stops_in_time(monkeypatch):
    monkeypatch.setattr(direct, "_MOST_TICKS", 1000)
    recording = record("estimator.enabled=true")
    unrecorded = fly(parameters={"estimator.enabled": True})
    assert recording.summary["trace_sha256"] == unrecorded.trace_sha256
    assert np.array_equal(recording.odometry.position, unrecorded.trace.position[:1000])
    assert recording.notices == ["only the first 4 s of this flight are drawn"]
    assert 0 < figures_of(recording)["estimate_error_max"] < 0.3


@pytest.mark.parametrize("count", [1, 101, 1000, 12_345])
def test_decimation_keeps_the_ends_and_peaks_beside_unknown_values(count):
    values = np.random.default_rng(count).normal(size=count)
    values[1::7] = np.nan
    kept = extremes(values, 100)
    assert len(kept) <= 100 and np.all(np.diff(kept) > 0)
    assert {0, count - 1, np.nanargmin(values), np.nanargmax(values)} <= set(kept)


def test_an_hour_makes_a_small_page_that_keeps_a_spike_of_one_tick(course):
    hour = repeated(course, 96)
    assert len(hour.odometry.time) > 900_000
    hour.odometry.body_rates[456_789, 1] = math.radians(-999)
    hour.odometry.position[654_321, 2] = 77
    hour.events += [Event(n / 10, "noise", "x" * 500) for n in range(20_000)]
    hour.events.append(Event(3000, "brownout", "the one that matters", ERROR))
    flight = digest(hour)
    pitch = curve(flight, "Body rates", "pitch")
    assert np.nanmin(pitch.values) == pytest.approx(-999)
    assert pitch.time[np.nanargmin(pitch.values)] == pytest.approx(456_789 * 0.004, abs=1e-3)
    assert np.nanmax(flight.paths["flown"][:, 2]) == 77
    assert max(event.time for event in flight.events if event.kind == "noise") > 1900
    html = compose([flight]).html()
    assert len(html.encode()) < 15e6 and "the one that matters" in html


def test_an_axis_does_not_magnify_round_off(course):
    truth = course.odometry
    level = np.tile([0.0, 0.0, 0.0, 1.0], (len(truth.time), 1))
    level[::2, 0] = 1e-12  # a roll of 1e-10 degrees
    flight = digest(replace(course, odometry=replace(truth, orientation=level)))
    charts = {curve.chart.title: curve.chart for curve in flight.curves}
    tilt, position = (time_chart(charts[name], {"": flight}) for name in ("Tilt", "Position"))
    assert tilt["layout"]["yaxis"].get("range") == pytest.approx([-0.005, 0.005])
    assert "range" not in position["layout"]["yaxis"]


def test_any_part_may_be_missing_or_alone(course):
    nothing = Recording(name="flight", namespace="")
    for name in (field.name for field in dataclasses.fields(Recording)):
        for base, other in ((course, nothing), (nothing, course)):
            flight = digest(replace(base, **{name: getattr(other, name)}))
            json.dumps(flight.figures, allow_nan=False)
            assert "Outcome" in compose([flight]).html()
    figures = figures_of(nothing)
    assert (figures["outcome"], figures["tracking_rms"]) == ("unknown", None)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("junk", [math.nan, math.inf, 1e300, 3e38, 0.0])
@pytest.mark.parametrize("rows", [slice(5, 9), slice(None)])
def test_any_number_in_a_bag_gives_a_page_and_strict_json(course, junk, rows):
    recording = repeated(course, 1)
    for part in SERIES:
        for name, values in vars(getattr(recording, part)).items():
            if name != "time":
                values[rows] = junk
    recording.summary = {"outcome": [], "sim_time": "long", "energy_wh": 10**400}
    recording.settings = {"world": {"obstacles": 3}, "vehicle": 7, "mission": {"mission": None}}
    flight = digest(recording)
    json.dumps(flight.figures, allow_nan=False)
    assert flight.figures["sim_time"] is None and "Outcome" in compose([flight]).html()


def test_in_a_browser_a_bags_text_stays_text_and_flights_overlay(course, tab, tmp_path):
    marked = replace(
        record(*FALLING),
        name=MARKUP,
        notices=[MARKUP],
        summary={"outcome": MARKUP},
        settings={MARKUP: MARKUP},
        events=[Event(0.5, MARKUP, MARKUP, ERROR)],
        states=[(0.0, MARKUP)],
    )
    compose([digest(marked, 2), digest(course, 2)]).save(tmp_path / "page.html")
    page = tab.open_file(tmp_path / "page.html")
    assert page.locator("img, main a[href=x], svg text a").count() == 0
    for place in ("th", "td", ".notice", ".legendtext", ".bartext"):
        assert any(MARKUP in text for text in page.locator(place).all_text_contents()), place
    page.evaluate("Plotly.Fx.hover(linked[0], [{curveNumber: 1, pointNumber: 0}])")
    assert MARKUP in page.locator(".hovertext").text_content()

    peaks = (
        page.locator("figure", has_text="Position: up")
        .locator(".plot")
        .evaluate("plot => plot._fullData.filter(t => t.showlegend).map(t => Math.max(...t.y))")
    )
    assert peaks == pytest.approx([5, course.odometry.position[:, 2].max()], abs=1e-3)
    assert page.locator(".gl-container canvas").count() == 1
    assert (tab.errors, tab.requests) == ([], [page.url])
