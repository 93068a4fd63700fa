"""The replay of changing_bag.py, whose docstring says what happens when; and the live trail."""

from types import SimpleNamespace

import numpy as np
import pytest

pytest.importorskip("rosbags")
pytest.importorskip("viser")

from changing_bag import PILLAR, PLATFORM, changing_bag, crate

from quadsim_ros.bags.worlds import WorldReader
from quadsim_ros.deck.live.status import headline_of, with_the_stacks_end
from quadsim_ros.deck.live.tracker import Tracker
from quadsim_ros.deck.live.vehicle_state import VehicleState
from quadsim_ros.deck.obstacle_view import ObstacleView
from quadsim_ros.deck.replay.charts import held_while_away, resampled
from quadsim_ros.deck.replay.loading import load_bag
from quadsim_ros.deck.replay.page import ReplayPage
from quadsim_ros.deck.server import Server, on_server_thread
from quadsim_ros.deck.vehicle_view import Pose


@pytest.fixture(scope="module")
def fleet(tmp_path_factory):
    return load_bag(str(changing_bag(tmp_path_factory.mktemp("changing") / "bag")), None, None)


@pytest.fixture
def server():
    running = Server("test", "127.0.0.1", 0, lambda _: None)
    yield running
    running.stop()


def drawn(view):
    """The x and y of every obstacle."""
    places = (row for (batch,) in view._handles.values() for row in batch.batched_positions)
    return sorted((round(float(x), 4), round(float(y), 4)) for x, y, _ in places)


@pytest.mark.parametrize("selected", ["/", "/uav1"])
def test_at_every_moment_and_in_any_order_it_shows_what_was_there(server, fleet, selected):
    page = on_server_thread(server, lambda: ReplayPage(server, fleet))
    player, scene = page.player, page.player.scene_view
    on_server_thread(server, lambda: player.select(selected))
    moments = [
        (0.5, [(-1.5, 0), (1, 1)], None, "not spawned yet"),
        (1.0, [(-1, 0), (1, 1), (3, 0)], None, "it comes at 2.000 s"),
        (3.51, [(1, 1), (1.5, 0), (4, 0)], ("racer", 1.5, 3), "1.500 s"),
        (4.0, [(1, 1), (2, 0), (4, 0)], ("hexa", 0, 5), "0.000 s"),
        (5.01, [(1, 1), (3, 0)], ("hexa", 1, 5), "crashed"),
        (5.02, [(1, 1), (3.02, 0)], None, "at 5.000 s, crashed"),
        (6.5, [(1, -0.75)], None, "deleted"),
        (8.0, [(1, 0)], ("racer", 1, 1), "interrupted"),
    ]
    for time, obstacles, vehicle, status in moments + moments[::-1]:
        player.seek(time)
        player.advance(0.0)
        assert drawn(scene.obstacles) == obstacles, time
        view = scene.views.get("/uav1")
        seen = view and view.visible and (view.vehicle.name, *view.position[:2].round(4))
        assert (seen or None) == vehicle and scene.views["/"].visible, time
        assert selected == "/" or status in page._status.content


def test_a_replays_trail_has_a_gap_where_the_vehicle_was_moved(fleet):
    track = fleet[0].tracks[0]
    for most in (7, 600):
        north = track.trail(0, 4, most)[:, 1]
        assert np.isnan(north).sum() == 1 and np.nanmax(np.abs(np.diff(north))) == 0
    assert not np.isnan(track.trail(0, 2.99, 7)).any()


def test_a_plot_is_level_while_its_vehicle_is_away(fleet):
    grid, motion = np.linspace(0, 8, 600), fleet[1].motion
    north = resampled(motion.time, motion.position, held_while_away(fleet[1].tracks, grid))[:, 1]
    assert set(north[(grid > 4.1) & (grid < 6.9)]) == {5} and north[-1] == 1


def test_what_stands_still_is_not_drawn_again(server):
    reader, view = WorldReader(), ObstacleView(server.scene, "/world")

    def show(time, *obstacles):
        world = reader.read({"world": {"obstacles": list(obstacles)}})
        on_server_thread(server, lambda: view.show(world, time))
        return list(view._handles.values())

    pillar, platform = show(0, PILLAR, PLATFORM)
    for batches in show(1, PILLAR, PLATFORM, crate(3)), show(2, PILLAR, PLATFORM):
        assert batches[0] is pillar and batches[1] is platform
    assert drawn(view) == [(0, 0), (1, 1)]


def test_the_live_trail_breaks_at_a_jump_but_not_in_fast_flight():
    view = SimpleNamespace(reach=0.2, show=lambda pose: None, show_plan=lambda plan: None)
    tracker = Tracker(view)
    for time, east, speed in ((0, 0, 20), (0.1, 2, 20), (1, 9, 0), (1, 10, 0), (1.1, 10.1, 1)):
        pose = Pose(time, np.array([east, 0, 1.0]), np.array([0, 0, 0, 1.0]))
        tracker.follow(VehicleState(pose=pose, speed=speed), with_trail=False)
    np.testing.assert_array_equal(np.array(tracker.trail)[:, 0], [0, 2, 9, np.nan, 10, 10.1])


def test_a_spawned_vehicle_ends_with_its_own_stack_only():
    spawned = VehicleState(settings={"stack": "a", "spawned": True}, mission={"state": "path"})
    ended = {"ended_as": "interrupted", "has_stack_ended": True}
    own, other = (VehicleState(settings={"stack": name}, **ended) for name in "ab")
    assert headline_of(with_the_stacks_end(spawned, [other, spawned]))[0] == "path"
    assert headline_of(with_the_stacks_end(spawned, [own, spawned]))[2] == "the stack has ended"
