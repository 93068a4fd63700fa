"""A vehicle's own meshes, to scale, where its flight ended."""

import numpy as np
from scipy.spatial.transform import Rotation

from quadsim_ros.analysis.report.mesh_drawing import plain_parts, thinned
from quadsim_ros.bags.recording import Recording
from quadsim_ros.errors import InputError
from quadsim_ros.formats.mesh import MeshPart
from quadsim_ros.maths.quaternions import tilting_to
from quadsim_ros.maths.vectors import vector
from quadsim_ros.specs.vehicle import load_vehicle
from quadsim_ros.stack.drawing.colour_groups import joined
from quadsim_ros.stack.drawing.pieces import vehicle_pieces

_TRIANGLES = 12_000  # of all vehicles on a page


def vehicle_at_the_end(recording: Recording, flights: int) -> MeshPart | None:
    """In the world, with its share of the triangles. None for a vehicle without meshes."""
    description, motion = (recording.settings or {}).get("vehicle"), recording.motion
    if not (motion and isinstance(description, dict) and description.get("mesh")):
        return None
    try:
        vehicle = recording.assets.vehicle(load_vehicle(description))
        turn = Rotation.from_quat(motion.orientation[-1])
    except (InputError, ValueError):  # as from a later release, or a damaged bag
        return None
    parts = []
    for number, pieces in vehicle_pieces(vehicle).items():
        for part in (part for piece in pieces for part in plain_parts(piece)):
            vertices = part.vertices
            if number is not None:
                rotor = vehicle.rotors[number]
                tilt = Rotation.from_quat(tilting_to(vector(rotor.direction.tolist())))
                vertices = tilt.apply(vertices) + rotor.position
            parts.append(MeshPart(vertices=vertices, faces=part.faces))
    if not parts:
        return None
    whole = joined(parts)
    vertices, faces = thinned(whole.vertices, whole.faces, _TRIANGLES // flights)
    in_world = np.asarray(vertices @ turn.as_matrix().T + motion.position[-1])
    return MeshPart(vertices=in_world, faces=faces)
