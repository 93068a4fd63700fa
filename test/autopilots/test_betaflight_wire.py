import math
import struct

import numpy as np
import pytest

from quadsim_ros.autopilots.betaflight import packets, radio
from quadsim_ros.autopilots.betaflight.mixers import mixer_for
from quadsim_ros.autopilots.betaflight.pacing import Pacing
from quadsim_ros.errors import InputError
from quadsim_ros.simulation.setup.preflight import preflight
from quadsim_ros.specs.settings import PilotSettings, Settings, SimulatorSettings
from quadsim_ros.specs.vehicle import load_vehicle
from quadsim_ros.specs.world import Origin
from quadsim_ros.stack.wiring import wire_vehicle

COS, SIN, HALF = math.cos(math.radians(15)), math.sin(math.radians(15)), math.sqrt(0.5)
# Facing north with the nose 30 degrees down, 100 m east and 200 m north of the start.
DIVE = packets.State(
    rates=(0.1, 0.2, 0.3),
    specific_force=(-4.9, 0.5, 8.5),
    orientation=(-HALF * SIN, HALF * SIN, HALF * COS, HALF * COS),
    velocity=(1.0, 2.0, 3.0),
    position=(110.0, 200.0, 30.0),
    pressure=101000.0,
)


def sent(version):
    origin = Origin(latitude_deg=0, longitude_deg=4, altitude=50)
    values = struct.unpack("<18d", packets.state_packet(version, 7.5, DIVE, origin, (10, 0, 0)))
    assert (values[0], values[17]) == (7.5, 101000)
    assert values[4:7] == (4.9, -0.5, -8.5)
    return values[1:4], values[7:11], values[11:14], values[14:17]


def test_4_5_gets_forward_right_down_and_north_east_down():
    rates, attitude, velocity, position = sent("4.5.5")
    assert rates == (0.1, -0.2, -0.3)
    assert attitude == pytest.approx((COS, 0, -SIN, 0))
    assert velocity == (2, 1, -3) and position == (200, 110, -30)


def test_2026_gets_gazebos_signs_and_a_mirrored_fix():
    rates, attitude, velocity, (longitude, latitude, altitude) = sent("2026.6.1")
    assert rates == (0.1, -0.2, 0.3) and velocity == (1, 2, 3)
    assert attitude == pytest.approx((HALF * COS, -HALF * SIN, -HALF * SIN, -HALF * COS))
    # At the equator a degree is 111,319 m east and 110,574 m north.
    assert (longitude, latitude) == pytest.approx((4 - 90 / 111319, -200 / 110574), abs=1e-7)
    assert altitude == pytest.approx(80, abs=0.01)


@pytest.mark.parametrize(
    ("vehicle", "setup", "outputs"),
    [
        *((quad, "mixer QUADX", [1, 2, 3, 0]) for quad in ("rp1", "racer", "x500", "crazyflie")),
        ("hexa", "mixer HEX6X", [4, 5, 3, 0, 1, 2]),
        ("coax_octo", "mixer OCTOX8", [1, 3, 2, 0, 7, 5, 4, 6]),
    ],
)
def test_every_preset_has_a_mixer(vehicle, setup, outputs):
    mixer, found = mixer_for(load_vehicle(vehicle))
    assert (mixer.setup, found) == (setup, outputs)


def test_props_out_needs_the_reversed_mixer():
    spins = {f"rotor{n}": {"spin": spin} for n, spin in enumerate(("cw", "cw", "ccw", "ccw"))}
    mixer, outputs = mixer_for(load_vehicle("rp1", spins))
    assert "yaw_motors_reversed = ON" in mixer.setup and outputs == [1, 2, 3, 0]


def test_pulses_become_throttles_and_anything_else_is_refused():
    def packet(count, *pulses):
        return struct.pack("<H2x16f", count, *pulses, *[0] * (16 - len(pulses)))

    good = packet(4, 1000, 1250, 2000, 0)
    assert packets.read_throttles(good) == [0, 0.25, 1, 0]
    for bad in (b"", good[:-1], good + b"\0", packet(0), packet(17), packet(1, math.nan)):
        with pytest.raises(ValueError, match=r"bytes|motors|pulse"):
            packets.read_throttles(bad)


def test_sticks_become_aetr_with_yaw_to_the_right():
    channels = radio.channels((0.5, -1, 0.2, 0), armed=True, acro=False, centre_throttle=1400)
    assert channels == (1750, 1000, 1400, 1400, 2000, 2000)


def test_the_firmwares_clock_keeps_pace_through_bursts_and_stands_in_a_pause():
    """Against a model of that clock, which reads some packets late and two at once."""
    pacing, random = Pacing(), np.random.default_rng(1)
    pacing.note_answer(0.0)
    ticks = list(np.maximum.accumulate(np.arange(1000) * 0.004 + random.exponential(0.003, 1000)))
    clock, rate, last_time, last_read, subscribed, readings = 0.0, 1.0, 0.0, 0.0, [], []
    for step in range(1, 60_000):
        now = step * 1e-4
        while ticks and ticks[0] <= now:
            pacing.note_state(now, (1000 - len(ticks)) * 0.004)
            ticks.pop(0)
        if subscribed and step % 5000 > 300:  # it is held up for 30 ms in every 500
            for time in subscribed:
                if 0 < time - last_time < 0.02:
                    rate = (time - last_time) / max(now - last_read, 1e-6)
                last_time, last_read = time, now
            subscribed.clear()
            pacing.note_answer(now)
        if now >= pacing.due_at():
            subscribed.append(pacing.advance(now))
        clock += rate * 1e-4
        readings.append((clock, rate))
    assert max(rate for _, rate in readings) < 2
    assert readings[40_000][0] == pytest.approx(4, rel=0.05)
    assert readings[-1][0] - readings[43_000][0] < 0.001


def settings(**simulator):
    return Settings(simulator=SimulatorSettings(autopilot="betaflight", **simulator))


def test_by_default_it_runs_free_with_no_mission():
    simulator, bridge, mission = wire_vehicle(preflight(settings()), "", False, {}).members[:3]
    assert bridge.name == "betaflight" and mission.parameters["mission"] == "none"
    assert not simulator.parameters["lockstep"]


@pytest.mark.parametrize(
    ("refused", "message"),
    [
        (settings(lockstep=True), "cannot be stepped"),
        (settings(real_time_factor=0.0), "cannot follow max; allowed: 0.05 to 2"),
        (settings(real_time_factor=3.0), "cannot follow 3"),
        (settings(tick=0.02), "too long"),
        (
            Settings(simulator=settings().simulator, pilot=PilotSettings(enabled=True)),
            "reads the joystick without it",
        ),
    ],
)
def test_what_the_firmware_cannot_follow_is_refused(refused, message):
    with pytest.raises(InputError, match=message):
        preflight(refused)
