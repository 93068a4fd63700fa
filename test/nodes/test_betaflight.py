"""The bridge, against a peer that speaks the firmware's side of the protocol."""

import contextlib
import math
import socket
import struct
import threading

import pytest

pytest.importorskip("rclpy")

from diagnostic_msgs.msg import DiagnosticArray
from garbling import garble_until_odom_is_dropped, subscriptions_of
from nav_msgs.msg import Odometry
from probe import stamp_of, values_of
from sensor_msgs.msg import JointState, Joy


def bound(port):
    link = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
    link.bind(("127.0.0.1", port))
    return link


@pytest.fixture
def instance(sandbox):
    return sandbox.betaflight_instance


class Peer(threading.Thread):
    """It answers each state with `pulses`, if any, and echoes those that go back in time."""

    def __init__(self, instance):
        super().__init__(daemon=True)
        self._base, self._is_stopped = 9000 + 10 * instance, False
        self._states, self._radio = bound(self._base + 3), bound(self._base + 4)
        self._states.settimeout(0.02)
        self._radio.setblocking(False)
        self.pulses, self.times, self.state, self.channels = [1000] * 4, [], None, None
        self.is_all_finite = True

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self._is_stopped = True
        self.join()
        self._states.close()
        self._radio.close()

    def send(self, packet, port=1):
        self._states.sendto(packet, ("127.0.0.1", self._base + port))

    def answer(self, pulses):
        self.send(struct.pack("<H2x16f", len(pulses), *pulses, *[0] * (16 - len(pulses))))

    def run(self):
        while not self._is_stopped:
            with contextlib.suppress(TimeoutError):
                state = struct.unpack("<18d", self._states.recv(200))
                self.times.append(state[0])
                self.is_all_finite &= all(map(math.isfinite, state))
                if state[0] < 0:
                    self.send(bytes(16), port=2)
                elif self.pulses:
                    self.state = state
                    self.answer(self.pulses)
            with contextlib.suppress(BlockingIOError):
                while True:
                    self.channels = struct.unpack("<d16H", self._radio.recv(200))[1:7]


def fly(sandbox, instance, *more):
    return sandbox.fly("--autopilot", "betaflight", f"--set=betaflight.instance={instance}", *more)


def test_it_waits_passes_sticks_and_motors_drops_garbage_and_outlives_a_restart(
    sandbox, probe, instance
):
    stack = fly(sandbox, instance, "--vehicle", "rp1_ideal", "--speed", 0.5)
    odometry, events = probe.collect(Odometry, "odom"), probe.events()
    motors = probe.collect(JointState, "command/motor_throttle")
    reports = probe.collect(DiagnosticArray, "/diagnostics")
    stack.wait_for_text(f"waiting for Betaflight 2026.6.1 on UDP 127.0.0.1:{9003 + 10 * instance}")
    assert stamp_of(probe.until(lambda: odometry)[-1]) == 0
    joy = probe.publisher(Joy, "joy")

    def hold(peer, axes, arm, channels):
        message = Joy(axes=axes, buttons=[arm, 0, 0, 0])
        probe.until(lambda: joy.publish(message) or peer.channels == channels, f"{channels}")

    def dropped():
        entries = [entry for report in reports for entry in report.status]
        return [values_of(e)["dropped_packets"] for e in entries if e.name == "betaflight"]

    with Peer(instance) as peer:
        hold(peer, [1.0, -1.0, -1.0, 1.0], 0, (2000, 2000, 1000, 1000, 1000, 2000))
        assert peer.times[0] < 0  # it knocks first, in case the firmware is still booting
        assert peer.state[1:11] == pytest.approx((0, 0, 0, 0, 0, -9.81, 1, 0, 0, 0), abs=1e-6)
        peer.pulses = [1100, 1125, 1150, 1175]  # rear right, front right, rear left, front left
        hold(peer, [0.0, -1.0, 0.0, 0.0], 1, (1500, 1500, 1000, 1500, 2000, 2000))
        probe.until(lambda: "armed" in events and motors and any(motors[-1].effort))
        assert motors[-1].effort == pytest.approx([0.125, 0.15, 0.175, 0.1])
        probe.until(lambda: peer.channels[:4] == (800,) * 4, "the failsafe's pulses")

        peer.send(b"short")
        peer.answer([float("nan")] * 4)
        peer.answer([2000] * 6)
        probe.until(lambda: "3" in dropped(), "three dropped packets")
        assert max(max(command.effort) for command in motors) < 0.2

    probe.until(lambda: "firmware_lost" in events)
    with Peer(instance) as peer:
        hold(peer, [0.0, -1.0, 1.0, 0.0], 0, (1000, 1500, 1000, 1500, 1000, 2000))
        probe.until(lambda: events.count("firmware_connected") == 2)
        assert peer.times[0] < 0
        assert probe.trigger("sim/reset").success
        reset_at = probe.latched_json("sim/settings")["epoch_ns"]
        probe.until(lambda: stamp_of(odometry[-1]) > reset_at + 200_000_000)
        times = [time for time in peer.times if time >= 0]
        assert times == sorted(times)
    assert "drives no motors" not in stack.output


def test_a_firmware_that_runs_without_its_motor_loop_is_named(sandbox, instance):
    with Peer(instance) as peer:
        peer.pulses = None
        stack = fly(sandbox, instance, "--vehicle", "rp1_ideal", "--speed", 0.5)
        stack.wait_for_text("Betaflight runs, but drives no motors")
        peer.pulses = [1000] * 4
        stack.wait_for_text("Betaflight answers")


def test_garbage_on_its_topics_never_reaches_the_firmware(sandbox, probe, instance):
    stack = fly(sandbox, instance, "--vehicle", "rp1_ideal", "--speed", 0.5)
    with Peer(instance) as peer:
        topics = {"/odom", "/imu/data", "/pressure", "/joy", "/sim/settings"}
        probe.until(lambda: peer.state and topics <= set(subscriptions_of(probe, "betaflight")))
        garble_until_odom_is_dropped(probe, stack, "betaflight")
        sent = len(peer.times)
        probe.until(lambda: len(peer.times) > sent + 100, "the flight to go on")
    assert peer.is_all_finite and "Traceback" not in stack.output


def test_a_port_in_use_is_one_message(sandbox, instance):
    with bound(9001 + 10 * instance):
        bridge = sandbox.node("betaflight", instance=instance)
        assert bridge.status == 2
    assert "cannot listen on UDP" in bridge.output and "Traceback" not in bridge.output
