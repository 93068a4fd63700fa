"""Sees from rotors/state which rotors no longer follow their commands."""

from quadsim_ros.control.state import ControllerState
from quadsim_ros.events import ERROR, INFO, event_code, note
from quadsim_ros.kernel import kernel
from quadsim_ros.physics.readings import RotorReadings

# Shares of the hover speed. A failed rotor is still asked to idle, which shows when it is back.
_TOO_SLOW, PROBE = 0.6, 0.15

_LOST = event_code("rotor_lost", ERROR, "rotor {index} does not follow its command")
_BACK = event_code("rotor_back", INFO, "rotor {index} follows its command again")


@kernel
def watch_rotors(controller: ControllerState, rotors: RotorReadings, span: float) -> None:
    """Note each rotor that stops or resumes following its command, and set its thrust limit."""
    watch, hover = controller["watch"], controller["watch"]["hover_speed"]
    if controller["command"]["throttle"]:
        return
    for index in range(controller["allocation"]["count"]):
        speed, asked = rotors["speeds"][index], controller["command"]["values"][index]
        gaining, bit = speed > watch["last_speeds"][index], 1 << index
        watch["last_speeds"][index] = speed
        if watch["failed"] & bit:
            if gaining and speed > 0.5 * PROBE * hover:
                watch["failed"] &= ~bit
                note(controller["journal"], controller["time"], _BACK, index, 0.0)
        elif not gaining and speed < _TOO_SLOW * hover and asked > speed + PROBE * hover:
            watch["doubted_for"][index] += span
            if watch["doubted_for"][index] > watch["patience"]:
                watch["failed"] |= bit
                watch["doubted_for"][index] = 0.0
                note(controller["journal"], controller["time"], _LOST, index, 0.0)
        else:
            watch["doubted_for"][index] = 0.0
        healthy = watch["failed"] & bit == 0
        controller["allocation"]["limits"][index] = watch["limits"][index] if healthy else 0.0
