import socket
import urllib.request

import numpy as np
import pytest

pytest.importorskip("viser")

from quadsim_ros import load_vehicle
from quadsim_ros.deck.meshes import airframe
from quadsim_ros.deck.origin_check import is_own_page
from quadsim_ros.deck.plots import Curve, Plot
from quadsim_ros.deck.server import Server
from quadsim_ros.deck.vehicle_view import Pose, VehicleView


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


def test_no_other_site_may_frame_the_page(server):
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(server.address) as page:
        assert page.headers["Content-Security-Policy"] == "frame-ancestors 'self'"
        assert page.headers["X-Frame-Options"] == "SAMEORIGIN"


@pytest.mark.parametrize(
    ("values", "span"),
    [
        ([0, 1e-10, 0], 0.01),
        ([2.452, 2.453, 2.452], 0.01),
        ([1660, 1660.1, 1660], 1.66),
        ([0, 2, 1], 2),
    ],
)
def test_a_plot_does_not_magnify_the_last_digits(server, values, span):
    plot = Plot(server.gui, "", [Curve("")])
    plot.show(np.arange(3.0), np.array(values, float)[:, None])
    assert np.ptp(plot._handle.data[1:]) == pytest.approx(span, rel=1e-3)


def test_on_a_network_it_goes_by_any_name_but_still_refuses_other_pages():
    assert is_own_page("http://lab-pc:8080", "lab-pc:8080", bound_to="0.0.0.0")
    assert not is_own_page("https://site.example", "lab-pc:8080", bound_to="0.0.0.0")


def test_a_vehicle_without_feet_is_drawn_on_the_ground_and_not_in_it(server):
    vehicle = load_vehicle("rp1_ideal")
    view = VehicleView(server.scene, "/vehicle", vehicle, "")
    view.show(Pose(0.0, np.zeros(3), np.array([0.0, 0.0, 0.0, 1.0])))
    lowest = min(mesh.vertices[:, 2].min() for mesh in airframe(vehicle).values())
    assert view._body.position[2] + lowest == pytest.approx(0, abs=1e-3)
