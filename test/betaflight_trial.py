"""Flies the real Betaflight, and prints what it measured as JSON.

The firmware listens on every interface, so this runs in a network namespace that has only loopback.
"""

import contextlib
import json
import os
import select
import socket
import struct
import subprocess
import sys
from pathlib import Path

import numpy as np
from harness import PATIENCE, ROOT, Sandbox, wait_until
from nav_msgs.msg import Odometry
from probe import Probe, stamp_of, xyz, xyzw
from scipy.spatial.transform import Rotation
from sensor_msgs.msg import Joy

SPEED = os.environ.get("QUADSIM_BETAFLIGHT_SPEED", "0.25")
MSP_VERSION, MSP_STATUS, MSP_ATTITUDE = 3, 101, 108
SLOPE = """format: 1
obstacles: [{shape: box, position: [0, 0, 1], size: [3, 3, 0.2], rpy_deg: [10, -15, 0]}]
"""


class Firmware:
    def __init__(self, sandbox, path, mixer):
        self._sandbox, self._path = sandbox, path
        self.start()
        self.version = "4.5.5" if self.ask(MSP_VERSION)[0] == 4 else "2026.6.1"
        self._link.sendall(b"#")
        assert self._link.recv(1)
        text = (ROOT / "config/betaflight.cli").read_text()
        self._link.sendall(text.replace("mixer QUADX", f"mixer {mixer}").encode())
        assert self.program.status == 0  # saving ends it
        self.start()

    def start(self):
        def connect():
            with contextlib.suppress(ConnectionError):
                return socket.create_connection(("127.0.0.1", 5761), timeout=PATIENCE)

        def boots_whole():
            self.program = self._sandbox.start(self._path)
            self._link = wait_until(connect, "the firmware's serial port")
            if any(any(self.ask(MSP_STATUS)[:2]) for _ in range(3)):  # its PID loop's period
                return True
            self.program.process.kill()  # see "Time and faults" in docs/betaflight.md
            self.program.process.wait()

        wait_until(boots_whole, "a firmware whose motor loop runs")

    def ask(self, command):
        def answer():
            # While it boots, it forgets what it was asked.
            self._link.sendall(b"$M<" + bytes([0, command, command]))
            ready, _, _ = select.select([self._link], [], [], 0.5)
            reply = self._link.recv(4096) if ready else b""
            if len(reply) > 5 and reply[:3] == b"$M>" and reply[4] == command:
                return reply[5 : 5 + reply[3]]

        return wait_until(answer, f"an answer to MSP command {command}")

    def can_arm(self):
        status = self.ask(MSP_STATUS)
        return struct.unpack_from("<I", status, 17 + status[15])[0] == 0


class Hands:
    """Holds a gamepad's sticks, and watches odom."""

    def __init__(self, probe):
        self._probe, self.trace, self.events = probe, [], probe.events()
        self.roll = self.pitch = self.yaw = 0.0
        self.throttle, self.height, self.button, self.is_plugged_in = -1.0, None, None, True
        self._joy = probe.node.create_publisher(Joy, "joy", 10)
        probe.node.create_subscription(Odometry, "odom", self._on_odometry, 10)

    def _on_odometry(self, message):
        pose, twist = message.pose.pose, message.twist.twist
        self.time = stamp_of(message) / 1e9
        if stamp_of(message) % 20_000_000:
            return
        attitude = Rotation.from_quat(xyzw(pose.orientation))
        yaw, pitch, roll = attitude.as_euler("ZYX", degrees=True)
        self.z, self.climb = pose.position.z, attitude.apply(xyz(twist.linear))[2]
        tilt = np.degrees(np.arccos(min(attitude.as_matrix()[2, 2], 1)))
        self.trace.append((roll, pitch, yaw, tilt, np.degrees(twist.angular.z), self.climb))
        if self.height is not None:
            wanted = 0.08 * (self.height - self.z) - 0.12 * self.climb
            self.throttle = float(np.clip(wanted + np.copysign(0.05, wanted), -0.5, 0.4))
        if self.is_plugged_in:
            axes = [self.yaw, self.throttle, -self.roll, self.pitch]
            self._joy.publish(Joy(axes=axes, buttons=[int(self.button == n) for n in range(4)]))

    def hold(self, seconds, **sticks):
        """The trace over that much simulated time: roll, pitch, yaw, tilt, yaw rate, climb."""
        self._probe.until(lambda: self.trace, "odom")
        before, first, end = {k: getattr(self, k) for k in sticks}, len(self.trace), self.time
        vars(self).update(sticks)
        self._probe.until(lambda: self.time >= end + seconds, "time to pass")
        vars(self).update(before)
        return np.array(self.trace[first:])

    def take_off(self, firmware):
        self.height, self.throttle = None, -1.0
        self.hold(2)  # for its estimate of the attitude to settle
        wait_until(firmware.can_arm, "the firmware to be ready", lambda: self.hold(0.2))
        self.events.clear()
        self.hold(0.2, button=0)
        self._probe.until(lambda: "armed" in self.events, "arming")
        self.height = 5.0
        self.hold(3)
        return self.z


def static_tilt(sandbox, probe, firmware, fly):
    (sandbox.folder / "slope.yaml").write_text(SLOPE)
    start = {"position": "[0, 0, 1.25]", "roll": 0.17, "pitch": -0.26}
    stack = fly(
        "--world", "slope.yaml", *(f"--set=simulator.initial.{k}={v}" for k, v in start.items())
    )
    truth = Hands(probe).hold(3)[-1, :2]
    read = np.array(struct.unpack("<3h", firmware.ask(MSP_ATTITUDE))[:2]) / 10
    stack.process.terminate()
    stack.process.wait()
    return {"slope": truth.tolist(), "slope_read": read.tolist()}


def flight(probe, firmware):
    hands = Hands(probe)
    figures = {"height": hands.take_off(firmware), "level": hands.hold(2)[:, 3].max()}

    # A rotor that stops for a moment kicks it about all three axes.
    first = len(hands.trace)
    assert probe.set_parameter("conditions.failed_rotor", 0).successful
    probe.until(lambda: hands.trace[-1][3] > 3, "the kick")
    assert probe.set_parameter("conditions.failed_rotor", -1).successful
    hands.hold(2)
    figures["kick"] = max(row[3] for row in hands.trace[first:])
    figures["after_kick"] = hands.hold(1)[:, 3].max()

    for stick, column in (("roll", 0), ("pitch", 1), ("yaw", 4)):
        figures[stick] = [hands.hold(0.6, **{stick: way})[-1, column] for way in (0.4, -0.4)]
        hands.hold(0.6)
    figures["throttle"] = [
        np.diff(hands.hold(0.5, height=None, throttle=way)[[0, -1], 5])[0] for way in (0.3, -0.3)
    ]
    figures["events"] = list(hands.events)

    print(json.dumps(figures), file=sys.stderr)  # in case the rest fails
    hands.is_plugged_in = False
    lost_at = hands.time
    probe.until(lambda: "disarmed" in hands.events, "the failsafe")
    figures["failsafe_after"], hands.is_plugged_in = hands.time - lost_at, True

    firmware.program.process.kill()
    probe.until(lambda: "firmware_lost" in hands.events, "the loss to be seen")
    assert probe.trigger("sim/reset").success
    firmware.start()
    probe.until(lambda: "firmware_connected" in hands.events, "the new firmware to answer")
    figures["height_after_restart"] = hands.take_off(firmware)
    return figures


def main(path, vehicle="rp1", mixer="QUADX"):
    assert [name for _, name in socket.if_nameindex()] == ["lo"], "not in a namespace of its own"
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    folder = Path("trial").absolute()
    folder.mkdir()
    sandbox = Sandbox(folder)
    with contextlib.closing(sandbox):
        firmware = Firmware(sandbox, path, mixer)

        def fly(*more):
            version = f"--set=betaflight.version={firmware.version}"
            options = ("--autopilot", "betaflight", "--vehicle", vehicle, "--speed", SPEED)
            return sandbox.quadsim("fly", *options, version, *more)

        figures = {"version": firmware.version}
        with contextlib.closing(Probe(sandbox.domain)) as probe:
            figures |= static_tilt(sandbox, probe, firmware, fly)
        fly()
        with contextlib.closing(Probe(sandbox.domain)) as probe:
            figures |= flight(probe, firmware)
    print(json.dumps(figures))


if __name__ == "__main__":
    main(*sys.argv[1:])
