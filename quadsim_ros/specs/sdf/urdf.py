"""Rewrites a URDF's <robot> as an SDF <model>, whose elements keep their lines in the URDF."""

from quadsim_ros.specs.sdf.elements import Element


def model_from_urdf(robot: Element) -> Element:
    """The <model>. What <gazebo> tags hold goes to the model, or to the link that they name."""
    materials = {m.name: m for m in robot.find_all("*/visual/material") if m.children}
    materials |= {m.name: m for m in robot.find_all("material")}
    links = {link.name: _link(link, materials) for link in robot.find_all("link")}
    links.pop("world", None)
    joints = [_joint(joint, links) for joint in robot.find_all("joint")]
    model = _made(robot, "model", children=[*links.values(), *joints], name=robot.name)
    model.children += map(_attributes_as_children, robot.find_all("properties"))  # PyBullet drones'
    for extension in robot.find_all("gazebo"):
        model.children += extension.find_all("plugin")
        if link := links.get(extension.get("reference")):
            link.children += extension.find_all("sensor")
        elif not extension.get("reference"):
            model.children += extension.find_all("static")
    return model


def _made(
    source: Element, tag: str, text: str = "", children: list[Element] | None = None, **keys: str
) -> Element:
    return Element(tag, keys, source.file, source.line, text, children or [])


def _attributes_as_children(source: Element) -> Element:
    children = [_made(source, key, source.get(key)) for key in source.attributes]
    return _made(source, source.tag, children=children)


def _pose(owner: Element, relative_to: str = "") -> Element:
    origin = owner.find("origin") or _made(owner, "origin")
    parts = (_made(origin, f"origin {key}", origin.get(key, "0 0 0")) for key in ("xyz", "rpy"))
    text = " ".join(repr(value) for part in parts for value in part.values(3))
    return _made(origin, "pose", text, relative_to=relative_to)


def _link(link: Element, materials: dict[str, Element]) -> Element:
    inertial = link.find("inertial") or _made(link, "inertial")
    mass = inertial.find("mass") or inertial
    inertia = inertial.find("inertia") or _made(inertial, "inertia")
    moments = _attributes_as_children(inertia)
    moments.children += [_made(inertia, key, "0") for key in ("ixx", "iyy", "izz")]  # SDF's are 1
    parts = [_pose(inertial), _made(mass, "mass", mass.get("value", "0")), moments]
    shapes = [_shape(e, materials) for e in link.children if e.tag in ("collision", "visual")]
    children = [_made(inertial, "inertial", children=parts), *shapes]
    return _made(link, "link", children=children, name=link.name)


def _shape(shape: Element, materials: dict[str, Element]) -> Element:
    forms = [_attributes_as_children(form) for form in shape.find_all("geometry/*")]
    children = [_pose(shape), _made(shape, "geometry", children=forms)]
    if material := shape.find("material"):
        material = material if material.children else materials.get(material.name, material)
        looks = [_made(e, "diffuse", e.get("rgba")) for e in material.find_all("color")]
        for texture in material.find_all("texture"):
            albedo = _made(texture, "albedo_map", texture.get("filename"))
            metal = _made(texture, "metal", children=[albedo])
            looks.append(_made(texture, "pbr", children=[metal]))
        children.append(_made(material, "material", children=looks))
    return _made(shape, shape.tag, children=children, name=shape.name)


def _joint(joint: Element, links: dict[str, Element]) -> Element:
    """In URDF a joint's origin places its child link, whose frame is the joint's too."""
    parent, child = ((joint.find(end) or joint).get("link") for end in ("parent", "child"))
    for end, name in (("parent", parent), ("child", child)):
        if name not in links and (end, name) != ("parent", "world"):
            raise joint.error(f'its {end} "{name[:60]}" is no link of this file')
    links[child].children.append(_pose(joint, parent if parent in links else ""))
    axis = joint.find("axis") or _made(joint, "axis")
    limits = [_attributes_as_children(limit) for limit in joint.find_all("limit")]
    direction = _made(axis, "xyz", axis.get("xyz", "1 0 0"))
    children = [
        _made(joint, "parent", parent),
        _made(joint, "child", child),
        _made(axis, "axis", children=[direction, *limits]),
    ]
    return _made(joint, "joint", children=children, name=joint.name, type=joint.get("type"))
