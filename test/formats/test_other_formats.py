"""Other programs' files are named, by every command and argument that reads a file."""

import struct

import pytest
from command import quadsim

from quadsim_ros import InputError, load_vehicle
from quadsim_ros.formats.limits import MAX_DOCUMENT_BYTES
from quadsim_ros.mission.loading import load_mission

XML = '<?xml version="1.0"?>\n<!-- <robot> by\nsomeone -->\n'
SDF = f'{XML}<sdf version="1.9"><model name="q"/></sdf>'
ULOG = b"ULog\x01\x12\x35\x01" + bytes(8)
FILES = [
    (SDF.encode(), "SDF.*vehicle or the world"),
    (SDF.encode("utf-16"), "SDF"),
    (f'{XML}<robot name="q"></robot>'.encode("utf-8-sig"), "URDF file.*as the vehicle"),
    (b'<robot name="q" xmlns:xacro="http://wiki.ros.org/xacro">\n</robot>', "xacro"),
    (ULOG, "ULog.*ulog2csv"),
    (b"\xa3\x95\x80\x80\x59FMT\0BBnNZ", "ArduPilot.*mavlogdump"),
    (b"FMT, 128, 89, FMT, BBnNZ, Type,Length,Name\n", "ArduPilot"),
    (struct.pack(">Q", 1_700_000_000 * 10**6) + b"\xfd\x09\0\0", "MAVLink telemetry"),
    (b"#ROSBAG V2.0\nE\0\0\0", "ROS 1 bag.*rosbags-convert"),
    (b"\x89MCAP0\r\n\x01", "ROS 2 bag.*quadsim report"),
    (b"solid a\r\n facet normal 0 0 1\r\n  outer loop\r\n", "STL mesh.*shape: mesh"),
    (b"solid by CAD".ljust(80) + struct.pack("<I", 2) + bytes(100), "STL mesh"),
    (b"# Blender\no Cube\nv 1 1 -1\nv 1 -1 -1\nv 1 1 1\n", "OBJ mesh"),
    (b"ply\nformat ascii 1.0\nend_header\n0 0 1\n1 1 1\n", "PLY"),
    (f'{XML}<kml xmlns="x"></kml>'.encode(), "KML.*CSV"),
]


@pytest.mark.parametrize(("content", "message"), FILES, ids=[message for _, message in FILES])
def test_a_format_is_named_by_its_content(tmp_path, content, message):
    (file := tmp_path / "input.dat").write_bytes(content)
    is_vehicle = message.startswith(("SDF", "URDF", "xacro"))
    for load in (load_mission,) if is_vehicle else (load_vehicle, load_mission):
        with pytest.raises(InputError, match=f"input.dat: is .*{message}"):
            load(file)


@pytest.mark.parametrize(
    "words",
    [
        "check F",
        "fly --direct F",
        *(f"fly --direct --{name} F" for name in ("vehicle", "world", "params", "vehicles")),
        "fly --pilot --set pilot.joystick=F",
        "sweep F -o rows",
        "fit F -o fitted.yaml",
        "compare F --vehicle rp1",
        "report F",
        "export F -o tables",
        "replay F",
    ],
)
def test_every_argument_names_it(here, words):
    pytest.importorskip("rosbags")
    pytest.importorskip("viser")
    (here / "flight.ulg").write_bytes(ULOG)
    command = quadsim(*words.replace("F", "flight.ulg").split())
    assert command.status == 2 and "flight.ulg: is a PX4 ULog" in command.output


def test_a_log_above_the_size_limit_is_named_too(tmp_path):
    with (tmp_path / "long.ulg").open("wb") as file:
        file.write(ULOG)
        file.truncate(MAX_DOCUMENT_BYTES + 1)
    with pytest.raises(InputError, match="is a PX4 ULog"):
        load_vehicle(tmp_path / "long.ulg")


@pytest.mark.parametrize("title", ["solid ground survey", "v 2 2024", "ply", "FMT, v2"])
def test_a_title_that_resembles_a_signature_is_still_a_title(write, title):
    table = "x,y,z\n0,0,1\n2,0,1\n"
    plain, titled = write("a.csv", table), write("b.csv", f"{title}\n{table}")
    assert load_mission(titled).steps == load_mission(plain).steps
