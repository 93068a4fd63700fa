"""Suits the tick to `control_period`, and refuses settings with which it cannot hold."""

import math
from dataclasses import replace

from quadsim_ros.errors import InputError
from quadsim_ros.kernel import NANOSECONDS, nanoseconds
from quadsim_ros.specs.settings import SimulatorSettings

_SHORTEST_STEP = NANOSECONDS // 4000  # shorter physics steps cost more than a rounded period


def suit_control_period(settings: SimulatorSettings) -> tuple[SimulatorSettings, list[str]]:
    """The settings, and a notice of each change. Only what was left at its default changes."""
    if not settings.control_period:
        return settings, []
    if not settings.has_outside_autopilot:
        raise InputError(
            f"control_period: it is for an autopilot of your own, but autopilot is "
            f"{settings.autopilot}; choose external or external_attitude"
        )
    if not settings.in_lockstep:
        raise InputError("control_period: it is for lockstep, which is turned off; leave one out")
    if not settings.publish_clock:
        raise InputError("control_period: your timer runs on /clock, but publish_clock is false")
    return fit_tick(settings)


def fit_tick(settings: SimulatorSettings) -> tuple[SimulatorSettings, list[str]]:
    """Make the period a whole number of ticks."""
    period, tick = nanoseconds(settings.control_period), nanoseconds(settings.tick)
    step, notices = nanoseconds(settings.physics_step), []
    if period and period % tick == 0:
        return settings, []
    if settings.tick != SimulatorSettings.tick:
        raise InputError(
            f"control_period: {settings.control_period:g} s is not a whole multiple of "
            f"simulator.tick ({settings.tick:g} s); leave the tick out, and it is chosen to fit"
        )
    if period % step or not period:
        shorter = math.gcd(period, step) if period else 0
        if settings.physics_step == SimulatorSettings.physics_step and shorter >= _SHORTEST_STEP:
            step = shorter
            notices.append(f"physics_step is {step / NANOSECONDS:g} s, to divide control_period")
        else:
            # Up, since a timer fires once however far the clock jumps, but not if it falls short.
            period = max(math.ceil(period / step), 1) * step
            notices.append(f"control_period is {period / NANOSECONDS:g} s, in whole physics steps")
    divisors = (each for each in range(step, period + 1, step) if period % each == 0)
    chosen = min(divisors, key=lambda each: abs(each - tick))
    if chosen != tick:
        notices.append(f"the tick is {chosen / NANOSECONDS:g} s, to divide control_period")
    period_s, tick_s, step_s = (time / NANOSECONDS for time in (period, chosen, step))
    return replace(settings, control_period=period_s, tick=tick_s, physics_step=step_s), notices
