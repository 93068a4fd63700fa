"""The timing that Betaflight's clock can follow."""

from quadsim_ros.errors import InputError

_SLOWEST, _FASTEST = 0.05, 2.0
_LONGEST_TICK = 0.01  # s


def check_timing(*, lockstep: bool, speed: float, tick: float) -> None:
    """Refuse lockstep, and a real-time factor or a tick in s that Betaflight cannot follow."""
    if lockstep:
        raise InputError(
            "lockstep: Betaflight runs on a clock of its own and cannot be stepped; "
            "allowed: auto or false"
        )
    if not _SLOWEST <= speed <= _FASTEST:
        raise InputError(
            f"speed: Betaflight's clock cannot follow {f'{speed:g}' if speed else 'max'}; "
            f"allowed: {_SLOWEST:g} to {_FASTEST:g}"
        )
    if tick > _LONGEST_TICK:
        raise InputError(
            f"simulator.tick: {tick:g} s is too long for Betaflight's rate loop and clock; "
            f"allowed: up to {_LONGEST_TICK:g} s"
        )
