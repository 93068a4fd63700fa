"""The whole trace, and a result as a table, a report and a display."""

import base64
import copy
import dataclasses
import functools
import io
import pickle
import re
import sys

import numpy as np
import pytest

from quadsim_ros import HookError, InputError, Rates, Throttle, Trace, Velocity, fly, load_world
from quadsim_ros.simulation import flight, flown_vehicle

WINDY = {"world": "windy", "duration": 1.5, "estimator": True}


def assert_same_tables(first, second):
    pytest.importorskip("pandas")
    assert first.to_dataframe().equals(second.to_dataframe())


def test_it_holds_what_an_observer_was_shown():
    seen = []
    fly(**WINDY, observers=[seen.append])
    trace = fly(**WINDY).trace

    def column(read):
        return np.array([read(now) for now in seen])

    assert len(seen) == len(trace.time) == 376
    for name, values in trace.reference._asdict().items():
        assert np.array_equal(values, column(lambda now, n=name: getattr(now.setpoint, n))), name
    for name, values in vars(trace.estimate).items():
        assert values == pytest.approx(column(lambda now, n=name: getattr(now.state, n))), name
    assert np.array_equal(trace.imu.gyro, column(lambda now: now.sensors.gyro))
    assert np.array_equal(trace.imu.accelerometer, column(lambda now: now.sensors.accelerometer))
    for name in ("voltage", "current", "charge"):  # which `now` has at each setpoint, in 32 bits
        told = column(lambda now, n=name: getattr(now.power, n))
        assert getattr(trace.battery, name)[::5] == pytest.approx(told[::5], rel=1e-6), name


def test_it_holds_the_commands_the_wind_and_the_energy():
    def controller(now):
        return Throttle([0.1, 0.2, 0.3, now.time]) if now.time < 0.5 else [1, 2, 3, 4]

    world = load_world({"schedule": [{"time": 0.3, "wind": [0, 2, 0]}]})
    delay = {"simulator.command_delay": 0.02}
    result = fly("none", controller=controller, duration=1, world=world, parameters=delay)
    trace, early = result.trace, result.trace.time < 0.5
    assert np.array_equal(trace.is_throttle, early)
    assert np.array_equal(trace.commands[early, 3], trace.time[early])
    assert (trace.commands[~early] == [1, 2, 3, 4]).all()
    assert not trace.wind[trace.time < 0.3].any() and trace.wind[-1] == pytest.approx([0, 2, 0])
    assert trace.battery.energy_wh[-1] == result.energy_wh > 0 and trace.estimate is None


def test_an_imu_that_sends_nothing_reads_nan():
    dropout = {"schedule": [{"time": 0.101, "fault": {"sensor": "imu", "mode": "dropout"}}]}
    trace = fly(world=dropout, duration=0.2).trace
    assert np.array_equal(np.isnan(trace.imu.gyro).all(axis=1), trace.time > 0.101)


def test_a_flight_is_logged_only_once_the_rest_of_its_trace_is_read(monkeypatch):
    logged, start = [], flight.Flight.started
    monkeypatch.setattr(
        flight.Flight, "started", lambda self: logged.append(bool(self._logs)) or start(self)
    )
    result = fly(vehicles=2, duration=0.1)
    first, second = (each.trace for each in result.vehicles)
    assert first.position.any() and first.estimate is None and logged == [False]
    assert first.wind.shape == second.wind.shape == (26, 3) and logged == [False, True]


@pytest.mark.parametrize("hook", ["controller", "forces", "observers", "mission"])
def test_the_users_code_runs_only_in_the_flight(hook):
    calls = []

    def count(answer, *arguments):
        calls.append(arguments)
        return answer

    given = {
        "controller": functools.partial(count, [0] * 4),
        "forces": [functools.partial(count, ((1, 0, 0), (0, 0, 0)))],
        "observers": [functools.partial(count, None)],
        "mission": lambda robot: count(robot.fly(armed=True, altitude=1)),
    }
    result = fly(**{hook: given[hook]}, duration=0.1)
    in_flight = len(calls)
    assert len(pickle.loads(pickle.dumps(result)).trace.wind) == len(result.trace.wind) == 26
    assert len(calls) == in_flight > 0


def test_a_python_mission_that_fails_is_played_back_for_each_vehicle(here):
    def step(robot):
        robot.fly(armed=True, x=robot.time, altitude=1 / (robot.time < 1))

    flown = {"mission": step, "vehicles": 2, "duration": 2}
    with pytest.warns(match=r"mission_error: uav.: .*ZeroDivisionError"):
        logged, repeated = fly(**flown, record="bag"), fly(**flown)
    assert logged.outcome == "failsafe"
    assert_same_tables(repeated, logged)


@pytest.mark.parametrize("fails", [False, True])
def test_a_fleets_hooks_are_played_back_as_they_were_logged(here, fails):
    def controller(now):
        assert not (fails and now.name == "uav1" and now.time > 0.7)
        levels = Velocity((1, 0, now.time)), Rates((0, 0, 1), 12), Throttle([0.5] * 6), [900] * 6
        return levels[round(now.time / 0.012) % 4]

    def flown(**more):
        push = [lambda time, state: (-state.position, (0, 0, 0.01 * time))]
        try:
            return fly(
                vehicle="hexa", vehicles=3, controller=controller, forces=push, **WINDY, **more
            )
        except HookError as error:
            return error.result

    controller.period = 0.012
    logged = flown(record="bag")
    assert logged.sim_time == (0.708 if fails else 1.5)
    assert_same_tables(flown(), logged)


def test_a_copy_has_the_whole_trace_and_the_fields_are_still_the_motion():
    result = fly(**WINDY)
    copies = [pickle.loads(pickle.dumps(result)), copy.deepcopy(result)]
    for each in copies:
        assert_same_tables(each, result)
    assert list(vars(result.trace)) == list(dataclasses.asdict(result.trace))
    changed = dataclasses.replace(result, trace=Trace(**vars(result.trace)))
    assert not hasattr(copy.copy(changed.trace), "wind") and "completed" in changed._repr_html_()
    with pytest.raises(InputError, match="only the motion"):
        _ = changed.trace.wind
    for frozen in result, result.trace:
        with pytest.raises(dataclasses.FrozenInstanceError):
            frozen.note = ""


def test_a_flight_that_another_release_flies_differently_is_refused(monkeypatch):
    trace, configure = fly(duration=1).trace, flown_vehicle.configure_controller

    def retuned(record, vehicle, gravity, *others):
        configure(record, vehicle, gravity * 1.01, *others)

    monkeypatch.setattr(flown_vehicle, "configure_controller", retuned)
    with pytest.raises(InputError, match="now gives another flight"):
        _ = trace.wind


@pytest.mark.parametrize("fails_at", [0.0, 0.512, 0.6])
def test_the_result_of_a_failed_hook_is_whole(here, fails_at):
    pytest.importorskip("pandas")
    with pytest.raises(HookError) as failure:
        fly(observers=[lambda now: 1 / (now.time < fails_at)])
    result = failure.value.result
    assert len(result.to_dataframe()) == (fails_at > 0) + round(fails_at / 0.004)
    assert result.report().stat().st_size and "interrupted" in result._repr_html_()


def test_a_fleets_table_has_each_vehicle_up_to_its_own_end(write):
    pytest.importorskip("pandas")
    landing = write("landing.yaml", "format: 1\nsteps: [land]")
    fleet = [{"name": "a", "vehicle": "hexa"}, {"name": "b", "mission": str(landing)}]
    result = fly(vehicles=fleet, duration=3)
    table = result.to_dataframe()
    for own, (name, rows) in zip(result.vehicles, table.groupby("vehicle"), strict=True):
        assert name == own.name and np.array_equal(rows[["x", "y", "z"]], own.trace.position)
        assert rows.t.max() == own.sim_time and rows.rotor5.isna().all() == (name == "b")
    assert result.vehicles[1].sim_time < 3


def test_a_report_overwrites_only_when_asked(here):
    pytest.importorskip("plotly")
    result = fly("square", duration=1, estimator=True)
    assert [result.report().name for _ in range(2)] == ["square.html", "square-2.html"]
    page = (here / "square.html").read_text()
    assert all(title in page for title in ("Accelerometer", "Voltage", "Attitude error"))
    (here / "mine.html").write_text("mine")
    with pytest.raises(InputError, match=r"mine\.html exists"):
        result.report("mine.html")
    assert (here / "mine.html").read_text() == "mine"
    assert result.report("mine.html", overwrite=True).stat().st_size > 10_000


def test_the_display_has_the_figures_the_trouble_and_a_picture():
    image = pytest.importorskip("matplotlib.image")
    wall = {"shape": "box", "name": "wall", "position": [0, 0, 1], "size": [4, 4, 0.1]}
    start = {"simulator.initial.position": [0, 0, 3]}
    html = fly("none", world={"obstacles": [wall]}, duration=1, parameters=start)._repr_html_()
    assert "crashed" in html and "an impact at" in html and "<script" not in html
    picture = image.imread(io.BytesIO(base64.b64decode(re.search('base64,(.*?)"', html)[1])))
    assert (picture[..., 2] - picture[..., 0] > 0.5).sum() > 500  # the blue of its curves


def test_what_needs_a_missing_extra_says_how_to_get_it(monkeypatch):
    result = fly(duration=0.1)
    for name in ("pandas", "matplotlib"):
        monkeypatch.setitem(sys.modules, name, None)
    with pytest.raises(InputError, match=r"pandas is not installed; run: .* pip install"):
        result.to_dataframe()
    assert "matplotlib is not installed" in result._repr_html_()
