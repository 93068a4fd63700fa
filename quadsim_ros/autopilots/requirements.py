"""Suits a flight's settings to a firmware, and refuses what it cannot fly."""

import importlib.util
from dataclasses import replace

from quadsim_ros.autopilots import ardupilot_setup, px4_setup
from quadsim_ros.autopilots.betaflight.limits import check_timing
from quadsim_ros.autopilots.betaflight.mixers import mixer_for
from quadsim_ros.autopilots.navigation import Navigation
from quadsim_ros.errors import InputError, install_hint
from quadsim_ros.specs.settings import SimulatorSettings, whole_periods
from quadsim_ros.specs.vehicle import Vehicle

_SETUPS = {"px4": px4_setup, "ardupilot": ardupilot_setup}


def suit_firmware(settings: SimulatorSettings) -> tuple[SimulatorSettings, list[str]]:
    """The settings, and a notice of each change. Only what was left at its default changes."""
    if settings.firmware_parameters and not settings.firmware:
        raise InputError("firmware_parameters: they are for a firmware that is started; name one")
    if settings.firmware and settings.autopilot not in _SETUPS:
        raise InputError(f"firmware: it needs autopilot px4 or ardupilot, not {settings.autopilot}")
    if settings.autopilot == "betaflight":
        speed = settings.real_time_factor
        check_timing(lockstep=settings.in_lockstep, speed=speed, tick=settings.tick)
        if settings.stall_timeout == SimulatorSettings.stall_timeout:
            # Without lockstep it only waits after a reset, when the firmware may be restarting.
            settings = replace(settings, stall_timeout=0.0)
    setup, notices = _SETUPS.get(settings.autopilot), []
    if setup is None:
        return settings, []
    if (setup is px4_setup or settings.firmware) and importlib.util.find_spec("pymavlink") is None:
        raise InputError(f"autopilot {settings.autopilot}: {install_hint('pymavlink', 'px4')}")
    if settings.tick == SimulatorSettings.tick != setup.TICK:
        if whole_periods(setup.TICK, settings.physics_step) is None:
            raise InputError(
                f"simulator.physics_step: {settings.physics_step:g} s does not divide the tick of "
                f"{setup.TICK:g} s that {setup.NAME} needs; allowed: {setup.TICK:g} s, or a part"
            )
        settings = replace(settings, tick=setup.TICK)
        notices.append(f"the tick is {setup.TICK:g} s, as {setup.NAME} needs")
    setup.check_tick(settings.tick)
    if settings.firmware:
        if not (settings.in_lockstep and settings.wait_for_autopilot):
            raise InputError("firmware: it runs in lockstep, and with wait_for_autopilot")
        return settings, notices
    if settings.stall_timeout == SimulatorSettings.stall_timeout:
        settings = replace(settings, stall_timeout=0.0)
        notices.append(f"stall_timeout is off, so that {setup.NAME} may take its time to restart")
    if settings.end_with_mission is None:  # the firmware flies a mission of its own
        settings = replace(settings, end_with_mission=False)
    return settings, notices


def check_vehicle(autopilot: str, vehicle: Vehicle) -> None:
    """Refuse a vehicle whose rotors the firmware has no frame for. Other autopilots take any."""
    if autopilot == "betaflight":
        mixer_for(vehicle)
    elif setup := _SETUPS.get(autopilot):
        setup.outputs_of(vehicle)
        if Navigation.of(vehicle.sensors).uses_pose and not importlib.util.find_spec("pymavlink"):
            hint = install_hint("pymavlink", "px4")
            raise InputError(f"autopilot {autopilot}, for an external pose: {hint}")
