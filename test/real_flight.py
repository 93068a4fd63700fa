"""A direct flight of a real firmware, as a program, so that it can have a network namespace.

Its arguments are the mission, vehicle, world, autopilot, binary and instance. It prints JSON,
with the trace, and with some of what the firmware told our ground station.
"""

import json
import sys

import quadsim_ros
from quadsim_ros.firmware import autopilot
from quadsim_ros.firmware.telemetry import Telemetry

ASKED = {"DISTANCE_SENSOR": "current_distance", "GPS_RAW_INT": "fix_type"}


def main(mission, vehicle, world, kind, binary, instance):
    told, listen = {name: [] for name in ASKED}, Telemetry._on_message

    def overhear(telemetry, message):
        if (name := message.get_type()) in ASKED:
            told[name].append([telemetry._connection.time / 1e9, getattr(message, ASKED[name])])
        listen(telemetry, message)

    Telemetry._on_message = overhear
    autopilot._STATUS_RATES |= dict.fromkeys(ASKED, 10)
    options = {
        "autopilot": kind,
        "firmware": binary,
        "parameters": {f"{kind}.instance": int(instance)},
    }
    flight = quadsim_ros.fly(mission, vehicle=vehicle, world=world, **options)
    events = [[event.time, event.kind, event.detail] for event in flight.events]
    trace = {"time": flight.trace.time.tolist(), "position": flight.trace.position.tolist()}
    summary = {"outcome": flight.outcome, "tracking_rms": flight.tracking_rms, "events": events}
    print(json.dumps(summary | trace | told))


if __name__ == "__main__":
    main(*sys.argv[1:])
