"""Bags, sweeps and results hold their meshes and textures, and outlast the files."""

import json
import pickle
import shutil
import warnings

import numpy as np
import pytest

pytest.importorskip("trimesh")

from command import quadsim
from made_bags import messages_of, write_bag
from mesh_scenes import (
    BLADE,
    HEIGHT,
    QUARTERS,
    ROOM,
    obj_of,
    orphaned_bag,
    room,
    triangles_of,
    write_scene,
)

from quadsim_ros import fly, load_vehicle, load_world
from quadsim_ros.analysis.fitting.flight_file import read_flight
from quadsim_ros.analysis.report.digest import digest
from quadsim_ros.analysis.sweeps.flying import measure
from quadsim_ros.analysis.sweeps.job import prepare_job
from quadsim_ros.bags.reader import read_bag
from quadsim_ros.bags.worlds import world_history
from quadsim_ros.formats.image_file import load_image
from quadsim_ros.formats.mesh_file import load_mesh
from quadsim_ros.stack.messages.assets import entries_in


@pytest.fixture(scope="module")
def bag(tmp_path_factory):
    return orphaned_bag(tmp_path_factory.mktemp("orphaned"))


def obstacles_in(recording):
    return world_history(recording)[0][0].obstacles


def without_assets(bag, path):
    return write_bag(path, [each for each in messages_of(bag) if each[0] != "/sim/assets"])


def test_a_lone_file_of_a_bag_holds_the_world_and_the_vehicle(bag, tmp_path):
    pytest.importorskip("viser")
    from quadsim_ros.deck.replay.loading import load_bag

    with warnings.catch_warnings():
        warnings.simplefilter("error")
        (flight,) = load_bag(shutil.copy(bag / "bag_0.mcap", tmp_path), None, None)
    (walls, sign), vehicle = flight.tracks[0].worlds[0].obstacles, flight.tracks[0].vehicle
    assert np.array_equal(triangles_of(walls.mesh), room())
    assert np.array_equal(load_image(sign.texture), QUARTERS)
    for each in vehicle.mesh:
        assert triangles_of(load_mesh(each.file)) == pytest.approx(BLADE)
    assert len(vehicle.mesh) == 2 and flight.notices == []


def test_every_command_reads_it_without_the_files(bag, here):
    for command in (
        ("report", bag, "-o", "page.html"),
        ("export", bag, "-o", "tables"),
        ("compare", bag, "--vehicle", "x500"),
        ("fit", bag, "-o", "fitted.yaml"),
    ):
        finished = quadsim(*command)
        assert finished.status == 0 and "scene" not in finished.output, finished.output
    assert not list((here / "tables").glob("*assets*"))


def test_two_bags_of_one_path_keep_their_own_meshes(here):
    scene = write_scene(here / "scene")
    for name, height in ("low", 2), ("high", 3):
        (scene / "room.obj").write_text(obj_of(room(height)))
        fly("hover", world=scene / "world.yaml", duration=0.1, record=name)
    (scene / "room.obj").write_text(obj_of(room(9)))
    low, high = (obstacles_in(read_bag(name))[0] for name in ("low", "high"))
    assert (low.extent[2], high.extent[2]) == (2, 3) and low != high


def test_a_content_is_stored_once_for_a_fleet_and_for_two_paths(here):
    scene = write_scene(here / "scene", [ROOM, ROOM | {"name": "twin", "file": "twin.obj"}])
    shutil.copy(scene / "room.obj", scene / "twin.obj")
    given = {"world": scene / "world.yaml", "vehicle": scene / "vehicle.yaml"}
    fleet = [{"name": name, "start": [0, y, 0]} for name, y in (("a", -1), ("b", 1))]
    fly("hover", **given, vehicles=fleet, duration=0.1, record="bag")
    shutil.rmtree(scene)
    stored = [data for topic, _, _, data in messages_of(here / "bag") if topic.endswith("assets")]
    sizes = [entry.size for data in stored for entry, _ in entries_in(data)]
    assert list(map(bool, sizes)) == [True, True, False]  # the blade, the room, its twin
    assert [each.extent[2] for each in obstacles_in(read_bag("bag", "b"))] == [HEIGHT, HEIGHT]


def test_a_bag_without_them_opens_with_a_notice(bag, here):
    recording = read_bag(without_assets(bag, here / "bare"))
    walls, sign = obstacles_in(recording)
    assert not walls.visible and sign.visible and sign.texture is None
    (notice,) = digest(recording).missing_assets
    assert "room.obj: the bag has no copy" in notice and "2 more" in notice
    assert quadsim("report", "bare", "-o", "page.html").status == 0
    assert "the bag has no copy" in (here / "page.html").read_text()


def test_the_start_on_a_raised_floor_is_not_taken_for_flight(here):
    floor = {"shape": "box", "size": [4, 4, 0.4], "position": [0, 0, 0.2]}
    start = {"simulator.initial.position": [0, 0, 0.4]}
    result = fly("hover", world={"obstacles": [floor]}, parameters=start, duration=2, record="bag")
    (liftoff,) = (each.time for each in result.events if each.kind == "liftoff")
    log = read_flight(here / "bag")
    assert np.array_equal(log.spoiled, log.states["time"] <= liftoff)


def test_only_an_unchanged_file_stands_in(here):
    scene = write_scene(here / "scene", [ROOM])
    fly("hover", world=scene / "world.yaml", duration=0.1, record="bag")
    bare = without_assets(here / "bag", here / "bare")
    assert obstacles_in(read_bag(bare))[0].visible
    (scene / "room.obj").write_text(obj_of(room(3)))
    assert not obstacles_in(read_bag(bare))[0].visible


def test_a_damaged_copy_costs_only_its_own_picture(bag, here):
    def damaged(topic, kind, logged, data):
        return topic, kind, logged, data[:-20] + bytes(20) if topic == "/sim/assets" else data

    recording = read_bag(write_bag(here / "bad", [damaged(*each) for each in messages_of(bag)]))
    walls, sign = obstacles_in(recording)
    assert walls.visible and sign.texture is None
    assert "sign.png: its stored copy is damaged" in recording.assets.notices[0]


def test_a_vehicle_flies_and_is_recorded_without_a_mesh_that_cannot_be_read(here):
    scene = write_scene(here / "scene")
    (scene / "blade.obj").write_text("v 1 2")
    with pytest.warns(UserWarning, match=r"blade\.obj.*not drawn"):
        fly("hover", vehicle=scene / "vehicle.yaml", duration=0.1, record="bag")
    recording = read_bag("bag")
    assert recording.assets.vehicle(load_vehicle(recording.vehicle)).mesh is None


def test_a_pickled_result_gives_its_whole_trace_and_its_report_without_the_files(here):
    scene = write_scene(here / "scene")
    given = {"world": load_world("scene/world.yaml"), "vehicle": load_vehicle("scene/vehicle.yaml")}
    saved = pickle.dumps(fly("hover", **given, duration=1))
    shutil.rmtree(scene)
    result = pickle.loads(saved)
    assert len(result.trace.battery.voltage) == len(result.trace.time)
    page = result.report().read_text()
    assert "From the side" in page and "no copy" not in page


SDF = """<sdf version="1.9"><world name="w">
  <include><uri>model://hall</uri><pose>-50 0 0 0 0 0</pose></include>
</world></sdf>"""
HALL = """<sdf version="1.9"><model name="hall"><static>true</static><link name="l">
  <collision name="c"><geometry><mesh><uri>model://hall/room.obj</uri></mesh></geometry></collision>
</link></model></sdf>"""
SWEEP = {
    "format": 1,
    "set": {"mission.mission": "up.yaml", "duration": 5, "vehicle": "scene/vehicle.yaml"},
    "grid": {"world": ["scene/world.yaml", "hall.sdf"]},
}


@pytest.fixture
def study(tmp_path, monkeypatch):
    """A climb into the ceiling, of a YAML world and of an SDF world with an include."""
    (folder := tmp_path / "study").mkdir()
    write_scene(folder / "scene")
    (hall := tmp_path / "library" / "deep" / "hall").mkdir(parents=True)
    (hall / "model.sdf").write_text(HALL)
    (hall / "room.obj").write_text(obj_of(room(2)))
    (folder / "hall.sdf").write_text(SDF)
    (folder / "up.yaml").write_text("{format: 1, steps: [{takeoff: 4}]}")
    (folder / "sweep.yaml").write_text(json.dumps(SWEEP))
    monkeypatch.setenv("GZ_SIM_RESOURCE_PATH", str(hall.parent))
    monkeypatch.chdir(folder)
    return folder


def test_a_worker_needs_neither_the_files_nor_the_folder_nor_the_environment(study, monkeypatch):
    sent, given = pickle.dumps(job := prepare_job("sweep.yaml")), {"duration": 5}
    given |= {"vehicle": "scene/vehicle.yaml"}
    given |= {"seed": int(job.sweep.varied(0)["simulator.seed"].plain())}
    flown = [fly("up.yaml", world=world, **given) for world in SWEEP["grid"]["world"]]
    monkeypatch.chdir(study.parent)
    monkeypatch.delenv("GZ_SIM_RESOURCE_PATH")
    shutil.rmtree(study)
    shutil.rmtree("library")
    rows = [measure(pickle.loads(sent), row) for row in (0, 1)]
    assert [row["trace_sha256"] for row in rows] == [each.trace_sha256 for each in flown], rows
    assert rows[0]["trace_sha256"] != rows[1]["trace_sha256"]


def test_a_changed_mesh_is_another_sweep_but_a_comment_in_it_is_not(study):
    mesh, first = study / "scene" / "room.obj", prepare_job("sweep.yaml").fingerprint
    mesh.write_text("# a comment\n" + obj_of(room()))
    assert prepare_job("sweep.yaml").fingerprint == first
    mesh.write_text(obj_of(room(2.4)))
    assert prepare_job("sweep.yaml").fingerprint != first


def test_a_sweep_is_the_same_when_it_has_moved_with_its_models(study, monkeypatch):
    shutil.move(study.parent / "library" / "deep", study / "models")
    worlds = [*SWEEP["grid"]["world"], "model://hall"]
    (study / "sweep.yaml").write_text(json.dumps(SWEEP | {"grid": {"world": worlds}}))
    first = prepare_job("sweep.yaml").fingerprint
    monkeypatch.chdir(study.rename(study.with_name("moved")))
    assert prepare_job("sweep.yaml").fingerprint == first
