"""Pieces of SDF and URDF, from which tests put files together."""

CORNERS = [(0.2, -0.2, "ccw"), (-0.2, 0.2, "ccw"), (0.2, 0.2, "cw"), (-0.2, -0.2, "cw")]


def tags(**values):
    return "".join(f"<{tag}>{value}</{tag}>" for tag, value in values.items())


def sdf(content, name="m", version="1.9"):
    return f'<sdf version="{version}">\n<model name="{name}">\n{content}\n</model>\n</sdf>\n'


def link(name, pose="0 0 0 0 0 0", mass=0, moments=(0, 0, 0), inside="", at=""):
    inertia = tags(**dict(zip(("ixx", "iyy", "izz"), moments, strict=True)))
    inertial = tags(pose=at, mass=mass, inertia=inertia)
    return f'<link name="{name}">{tags(pose=pose, inertial=inertial)}{inside}</link>\n'


def shape(use, geometry, pose="", inside=""):
    return f'<{use} name="s">{tags(pose=pose, geometry=geometry)}{inside}</{use}>'


def joint(child, parent="base", kind="revolute", inside=""):
    ends = tags(parent=parent, child=child)
    return f'<joint name="{child}_joint" type="{kind}">{ends}{inside}</joint>\n'


def include(uri, inside="", merge=False):
    return f'<include merge="{merge}">{tags(uri=uri)}{inside}</include>\n'


def plugin(filename, **values):
    return f'<plugin name="p" filename="{filename}">{tags(**values)}</plugin>\n'


def motor(name, spin, number, filename="gz-sim-multicopter-motor-model-system", **changes):
    values = {"linkName": name, "turningDirection": spin, "motorNumber": number}
    values |= {"motorConstant": 1e-5, "momentConstant": 0.02, "maxRotVelocity": 900}
    values |= {"timeConstantUp": 0.02, "timeConstantDown": 0.04, "rotorDragCoefficient": 5e-5}
    return plugin(filename, **values | {"rotorVelocitySlowdownSim": 10} | changes)


def airframe(on_base="", on_rotor="", moments=(0.02, 0.02, 0.03)):
    """A base of 1 kg, and four massless rotor links 0.1 m above it."""
    rotors = (
        link(f"rotor_{n}", f"{x} {y} 0.1 0 0 0", inside=on_rotor) + joint(f"rotor_{n}")
        for n, (x, y, _) in enumerate(CORNERS)
    )
    return link("base", mass=1, moments=moments, inside=on_base) + "".join(rotors)


def motors(prefix="", **changes):
    spins = (spin for _, _, spin in CORNERS)
    return "".join(motor(f"{prefix}rotor_{n}", s, n, **changes) for n, s in enumerate(spins))


def quad(on_base="", more="", on_rotor=""):
    return sdf(airframe(on_base, on_rotor) + motors() + more, "quad")


def urdf(rotors, more="", name="r"):
    """A base of 1 kg, with a link fixed to it for each name and "x y z"."""
    inertial = '<mass value="1"/><inertia ixx="0.02" iyy="0.02" izz="0.03"/>'
    parts = [
        f'<link name="{rotor}"/><joint name="to_{rotor}" type="fixed"><origin xyz="{xyz}"/>'
        f'<parent link="base"/><child link="{rotor}"/></joint>\n'
        for rotor, xyz in rotors.items()
    ]
    base = f'<link name="base">{tags(inertial=inertial)}</link>'
    return f'<robot name="{name}">\n{base}\n{"".join(parts)}{more}</robot>\n'
