import math

import pytest
from command import quadsim

from quadsim_ros import load_vehicle

pytest.importorskip("plotly")


@pytest.fixture
def stand(write):
    def write_stand(kf=1e-6, name="stand.csv"):
        rows = [(w * 30 / math.pi, kf * w**2, 0.015 * kf * w**2) for w in range(500, 3000, 250)]
        lines = ["rpm,thrust (N),torque (N m)", *(",".join(map(str, row)) for row in rows)]
        return write(name, "\n".join(lines))

    return write_stand


def test_the_file_extends_a_relative_base_from_its_own_folder_and_flies(here, stand, write):
    write("frame.yaml", "format: 1\nextends: rp1\nmass: 1.2")
    arguments = (stand(), "--vehicle", "frame.yaml", "-o", "out/mine.yaml", "--json")
    summary = quadsim("fit", *arguments).summary()
    assert (summary["kf"], summary["km"]) == pytest.approx((1e-6, 0.015))
    assert summary["coefficients"]["rotor.kf"]["unit"] == "N/(rad/s)^2"
    assert "power.motor.efficiency" in summary["undetermined"] and summary["problem"] is None
    file = here / "out/mine.yaml"
    assert "extends: ../frame.yaml" in file.read_text()
    assert (load_vehicle(file).mass, load_vehicle(file).rotors[3].kf) == (1.2, 1e-6)
    assert (
        quadsim("fly", "--json", "--direct", "--vehicle", file).summary()["outcome"] == "completed"
    )


def test_a_rotor_too_weak_for_the_base_is_said_so_and_plotted(here, stand, tab):
    weak = stand(5e-8, "<b>weak.csv")
    command = quadsim("fit", weak, "--vehicle", "rp1", "-o", "mine.yaml")
    assert command.status == 0 and "mine cannot lift itself" in command.output
    assert "cannot lift itself" in (here / "mine.yaml").read_text()
    page = tab.open_file(here / "mine.html")
    assert "cannot lift itself" in page.locator(".notice").text_content()
    assert page.locator(".legendtext").first.text_content() == weak.name
    assert page.locator(".plot").nth(1).locator(".scatterlayer .point").count() == 10
    assert (tab.errors, tab.requests) == ([], [page.url])


@pytest.mark.parametrize("name", ["mine.yaml", "mine.html"])
def test_nothing_is_overwritten_unasked(here, stand, write, name):
    file = write(name, "precious")
    command = quadsim("fit", stand(), "-o", "mine.yaml")
    assert command.status == 2 and "--force" in command.output and file.read_text() == "precious"
    assert quadsim("fit", stand(), "-o", "mine.yaml", "--force").status == 0
    assert "precious" not in file.read_text()[:100]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("--vehicle", "frame.yaml", "-o", "frame.yaml", "--force"), "the fit reads this file"),
        (("-o", "mine.csv"), "must end in .yaml"),
        (("-o", "mine.yaml", "--diameter", "10"), "allowed: 0.005 to 5.0 m"),
        (("missing.csv", "-o", "mine.yaml"), "missing.csv"),
    ],
)
def test_bad_arguments_write_nothing(here, stand, write, arguments, message):
    frame = write("frame.yaml", "format: 1\nextends: rp1")
    command = quadsim("fit", stand(), *arguments)
    assert command.status == 2 and message in command.output and not command.stdout
    assert not list(here.glob("mine.*")) and frame.read_text().endswith("rp1")


def test_without_plotly_the_vehicle_is_still_written(sandbox, stand):
    sandbox.uninstall("plotly", "rclpy")
    command = sandbox.quadsim("fit", stand(), "-o", "mine.yaml", "--json")
    assert command.summary()["plot"] is None and "plotly>=" in command.output
    assert load_vehicle(sandbox.folder / "mine.yaml").rotors[0].kf == 1e-6


def test_a_stand_and_a_flight_log_make_one_file(here, stand, write):
    # A body of 1 kg that bobs up and down, with no drag.
    kf, rows = (
        1.1e-6,
        ["t,x,y,z,vx,vy,vz,qx,qy,qz,qw,wx,wy,wz,ax,ay,az,rotor0,rotor1,rotor2,rotor3"],
    )
    for step in range(1000):
        t = step / 100
        z, vz, az = 20 - 0.1 * math.sin(3 * t), -0.3 * math.cos(3 * t), 9.81 + 0.9 * math.sin(3 * t)
        speeds = f",{math.sqrt(az / 4 / kf)}" * 4
        rows.append(f"{t},0,0,{z},0,0,{vz},0,0,0,1,0,0,0,0,0,{az}{speeds}")
    log = write("flight.csv", "\n".join(rows))
    refused = quadsim("fit", log, "-o", "mine.yaml")
    assert refused.status == 2 and "give --vehicle" in refused.output

    arguments = (log, stand(), "--vehicle", "rp1_ideal", "-o", "mine.yaml", "--json")
    summary = quadsim("fit", *arguments).summary()
    rotor = load_vehicle(here / "mine.yaml").rotors[0]
    assert (summary["kf"], rotor.kf, rotor.km) == pytest.approx((kf, kf, 0.015), rel=0.005)
    assert any("on the stand it is 1e-06" in note for note in summary["notes"])
    assert "rotor.km" not in summary["undetermined"]
