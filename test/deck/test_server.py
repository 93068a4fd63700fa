import socket

import numpy as np
import pytest

pytest.importorskip("viser")

from quadsim_ros import load_vehicle
from quadsim_ros.deck.craft import Craft, Pose
from quadsim_ros.deck.meshes import airframe
from quadsim_ros.deck.origins import is_own_page
from quadsim_ros.deck.server import Server


@pytest.fixture(scope="module")
def server():
    running = Server("Test", "127.0.0.1", 0, print)
    yield running
    running.stop()


@pytest.mark.parametrize(
    ("origin", "host", "status"),
    [
        ("http://127.0.0.1:{}", "127.0.0.1:{}", 101),
        ("http://localhost:9", "localhost:9", 101),  # through a tunnel
        (None, "127.0.0.1:{}", 101),
        ("https://site.example", "127.0.0.1:{}", 403),
        ("http://127.0.0.1:9", "127.0.0.1:{}", 403),
        ("null", "127.0.0.1:{}", 403),
        ("http://site.example:{}", "site.example:{}", 403),  # a name that was led to loopback
    ],
)
def test_only_its_own_page_may_drive_the_deck(server, origin, host, status):
    lines = ["GET / HTTP/1.1", f"Host: {host}", "Upgrade: websocket", "Connection: Upgrade"]
    lines += ["Sec-WebSocket-Version: 13", f"Sec-WebSocket-Key: {'A' * 22}=="]
    lines += [f"Origin: {origin}"] if origin else []
    request = "\r\n".join([*lines, "", ""]).replace("{}", str(server.get_port()))
    with socket.create_connection(("127.0.0.1", server.get_port())) as connection:
        connection.sendall(request.encode())
        assert int(connection.makefile("rb").readline().split()[1]) == status


def test_on_a_network_it_goes_by_any_name_but_still_refuses_other_pages():
    assert is_own_page("http://lab-pc:8080", "lab-pc:8080", bound_to="0.0.0.0")
    assert not is_own_page("https://site.example", "lab-pc:8080", bound_to="0.0.0.0")


def test_a_vehicle_without_feet_is_drawn_on_the_ground_and_not_in_it(server):
    vehicle = load_vehicle("rp1_ideal")
    craft = Craft(server.scene, "/craft", vehicle, "")
    craft.show(Pose(0.0, np.zeros(3), np.array([0.0, 0.0, 0.0, 1.0])))
    lowest = min(mesh.vertices[:, 2].min() for mesh in airframe(vehicle).values())
    assert craft._body.position[2] + lowest == pytest.approx(0, abs=1e-3)
