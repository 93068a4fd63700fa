"""Finds a model's rotors: from motor plugins, from blades, or else from the names of its links."""

from quadsim_ros.formats.limits import MAX_ROTORS
from quadsim_ros.formats.notices import listed
from quadsim_ros.specs.sdf.multirotor.assembly import Assembly
from quadsim_ros.specs.sdf.multirotor.motor_plugins import from_blades, from_motor_plugins
from quadsim_ros.specs.sdf.multirotor.propeller_links import from_links
from quadsim_ros.specs.sdf.multirotor.propellers import Propeller

NO_ROTORS = "it has no motor plugin, and no three links named like rotor_0 or front_left_prop"
_LEAST_LIFT = 0.17  # of a rotor's thrust, along z: 10 degrees above the horizontal
_AFLOAT = r"hydrodynamics|buoyancy|uuv|usv|airship"


def find_rotors(assembly: Assembly, mass: float) -> list[Propeller]:
    """The rotors in the order of their commands. Raises InputError if it is no multirotor."""
    element = assembly.model.element
    refusal = f'"{assembly.model.name[:60]}" is no multirotor'
    if afloat := assembly.plugins_like(_AFLOAT):
        raise element.error(f"{refusal}: it floats, by its plugin {afloat[0].label}")
    rotors = from_motor_plugins(assembly) or from_blades(assembly) or from_links(assembly, mass)
    if not rotors:
        raise element.error(f"{refusal}: {NO_ROTORS}. If it is scenery, give it as the world")
    if len(rotors) > MAX_ROTORS:
        raise element.error(f"it has {len(rotors)} rotors; allowed: up to {MAX_ROTORS}")
    up = assembly.model.pose[:3, 2]
    sideways = [rotor for rotor in rotors if abs(rotor.axis @ up) < _LEAST_LIFT]
    lifting = sum(rotor.axis @ up >= _LEAST_LIFT for rotor in rotors)
    if lifting < 3:
        raise element.error(
            f"{refusal}: {lifting} of its {len(rotors)} rotors push upward, along the model's z. "
            "Wings, wheels and servos are not simulated"
        )
    if sideways:
        names = listed(rotor.link.name for rotor in sideways)
        assembly.ignored.append(f"rotors that push sideways ({names})")
    if downward := [rotor for rotor in rotors if rotor.axis @ up <= -_LEAST_LIFT]:
        names = listed(rotor.link.name for rotor in downward)
        assembly.assumed.append(f"that the rotors which point down only run in reverse ({names})")
    for rotor in downward:
        rotor.axis = -rotor.axis  # about which it spins as before
    return [rotor for rotor in rotors if rotor not in sideways]
