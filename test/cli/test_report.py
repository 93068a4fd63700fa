import json
import signal
from dataclasses import replace

import pytest
from command import quadsim
from harness import LONG_TICKS

from quadsim_ros.analysis.report.digest import figures_of

pytest.importorskip("plotly")
pytest.importorskip("rosbags")

HOP = "format: 1\nsteps:\n  - takeoff: {altitude: 0.4}\n  - land: {speed: 0.5}\n"
CHARTS = """Timeline,Path,From above,Tracking error,Position,Velocity,Tilt,Yaw,Body rates,\
Accelerometer,Rotor speed,Thrust,Motor current,ESC temperature,Voltage,Current drawn,Power,Charge,\
Horizontal error,Vertical error,Velocity error,Attitude error"""


def pages(sandbox):
    return sorted(path.name for path in sandbox.folder.glob("*.html"))


def test_a_recorded_flight_is_reported_without_ros(sandbox, write, tab, monkeypatch):
    from quadsim_ros.bags.reader import read_bag

    pytest.importorskip("rclpy")
    options = ("--estimator", "--speed", "max", "--namespace", "uav", "--record", "bag", "--report")
    summary = sandbox.fly(write("hop.yaml", HOP), *options, *LONG_TICKS).summary()
    page = tab.open_file(sandbox.folder / "bag.html")
    assert page.locator("figcaption b").all_text_contents() == CHARTS.split(",")
    assert page.locator("dd").first.text_content() == "completed"
    assert page.locator("td", has_text="touchdown").count() == 1
    assert (tab.errors, tab.requests) == ([], [page.url])

    sandbox.uninstall("rclpy")
    figures = sandbox.quadsim("report", "bag", "--json").summary()
    assert {name: figures[name] for name in summary} == summary
    assert figures["namespace"] == "uav" and pages(sandbox) == ["bag.html"]
    from_data = figures_of(replace(read_bag(sandbox.folder / "bag"), summary=None))
    assert from_data["outcome"] == "completed"
    for name in ("sim_time", "distance_flown", "tracking_rms", "tracking_max"):
        assert from_data[name] == pytest.approx(summary[name], rel=1e-3), name

    monkeypatch.chdir(sandbox.folder)
    both = quadsim("report", "bag", "bag", "--json", "-o", "new/both.html").summary()
    assert both == [figures, figures]
    assert "bag (2)" in (sandbox.folder / "new/both.html").read_text()
    assert quadsim("report", "bag").status == 0
    assert pages(sandbox) == ["bag-2.html", "bag.html"]
    refused = quadsim("report", "bag", "--namespace", "other")
    assert refused.status == 2 and "uav" in refused.output


def test_a_flight_ended_by_ctrl_c_is_reported_and_leaves_no_bag(sandbox):
    pytest.importorskip("rclpy")
    (temporary := sandbox.folder / "temporary").mkdir()
    sandbox.environment["TMPDIR"] = str(temporary)
    command = sandbox.fly("hover", "--report", *LONG_TICKS)
    command.wait_for_text("liftoff")
    command.process.send_signal(signal.SIGINT)
    assert command.summary(130)["outcome"] == "interrupted"
    assert ">interrupted<" in (sandbox.folder / "hover.html").read_text()
    assert list(temporary.iterdir()) == []


def test_a_direct_flight_is_reported_without_ros_or_a_bag(sandbox, write):
    sandbox.uninstall("rclpy", "rosbags")
    mine = write("demo.html", "mine")
    command = sandbox.fly("--direct", "--report")
    assert command.status == 0 and json.loads(command.stdout)["outcome"] == "completed"
    assert (sandbox.folder / "demo-2.html").as_uri() in command.output
    assert mine.read_text() == "mine"
    assert "ESC temperature" in (sandbox.folder / "demo-2.html").read_text()


@pytest.mark.parametrize("how", [["--direct"], ["--speed", "max", "--namespace", "lab"]], ids=str)
def test_a_fleet_is_reported_with_its_vehicles_overlaid(sandbox, how):
    if "--direct" not in how:
        pytest.importorskip("rclpy")
    summary = sandbox.fly("--vehicles", 2, "--duration", 1, "--report", *how, *LONG_TICKS).summary()
    page = (sandbox.folder / "demo.html").read_text()
    first, second = (vehicle["name"] for vehicle in summary["vehicles"])
    assert f"<h1>2 flights compared</h1><p>{first} · {second}</p>" in page
    assert page.count(">completed<") == 2 and "Tracking error" in page


@pytest.mark.parametrize(
    ("missing", "arguments", "message"),
    [
        ((), ("report", "nothing"), "nothing: no such bag"),
        ((), ("report", "nothing", "-o", "mine.html"), "mine.html exists"),
        (("plotly",), ("fly", "--direct", "--report"), "plotly>="),
        (("rosbags",), ("report", "."), "rosbags>="),
        (("mcap",), ("report", "."), "mcap is not installed"),
        (("mcap",), ("fly", "--report"), "mcap is not installed"),
    ],
)
def test_bad_input_is_refused_in_one_line(sandbox, write, monkeypatch, missing, arguments, message):
    write("mine.html", "mine")
    sandbox.uninstall(*missing)
    monkeypatch.chdir(sandbox.folder)
    command = (sandbox.quadsim if missing else quadsim)(*arguments)
    assert command.status == 2 and message in command.output
    assert len(command.output.splitlines()) == 1 and pages(sandbox) == ["mine.html"]
