"""A model's parts in flat lists, and the notes that its readers leave for the user."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field

from quadsim_ros.errors import suggest
from quadsim_ros.specs.sdf.elements import Element
from quadsim_ros.specs.sdf.scene import Link, Model

MOTOR_PLUGINS = r"motormodel"
ARDUPILOT_PLUGINS = r"ardupilot|arducopter"


@dataclass(frozen=True)
class Plugin:
    """A <plugin>, with the prefix of the names in its model, such as "iris::"."""

    element: Element
    prefix: str

    @property
    def label(self) -> str:
        """Its library's name without the affixes, such as "lift-drag"."""
        name = self.element.get("filename", self.element.name).rpartition("/")[2]
        return re.sub(r"^(lib)?(gz-sim-|ignition-gazebo-)?|(-system|_plugin)?(\.so)?$", "", name)

    def matches(self, pattern: str) -> bool:
        """Whether its library or class has the pattern, in lower case and without separators."""
        names = self.element.get("filename"), self.element.name * ("::" in self.element.name)
        return any(re.search(pattern, re.sub(r"[\W_]", "", name.lower())) for name in names)


def drives_rotors(plugins: Iterable[Element]) -> bool:
    """Whether one of them is Gazebo's motor, or ArduPilot's plugin."""
    return any(Plugin(each, "").matches(f"{MOTOR_PLUGINS}|{ARDUPILOT_PLUGINS}") for each in plugins)


def is_multirotor(model: Model) -> bool:
    """Whether its plugins drive rotors, or those of a model within it."""
    return any(drives_rotors(inner.plugins) for _, inner in model.walk())


@dataclass
class Assembly:
    """A model with all the models within it, as one rigid body."""

    model: Model
    assumed: list[str] = field(default_factory=list)
    ignored: list[str] = field(default_factory=list)
    used: set[Element] = field(default_factory=set)  # the plugins and sensors that were read

    def __post_init__(self) -> None:
        models = list(self.model.walk())
        self.links = [link for _, model in models for link in model.links]
        self.joints = {prefix + j.name: j for prefix, model in models for j in model.joints}
        self.joint_to = {joint.child: joint for joint in self.joints.values()}
        self.plugins = [Plugin(e, prefix) for prefix, model in models for e in model.plugins]
        self._named = {prefix + link.name: link for prefix, m in models for link in m.links}

    def plugins_like(self, pattern: str) -> list[Plugin]:
        """Those that match, as in `Plugin.matches`."""
        return [plugin for plugin in self.plugins if plugin.matches(pattern)]

    def find_link(self, name: str, prefix: str = "") -> Link | None:
        """By its name in the model with this prefix. Gazebo Classic takes any end of a name too."""
        ends = (link for full, link in self._named.items() if full.endswith(f"::{name}"))
        inner = name.partition("::")[2] if name.startswith(f"{self.model.name}::") else name
        return self._named.get(prefix + name) or self._named.get(inner) or next(ends, None)

    def link_of(self, plugin: Plugin, key: str) -> Link:
        """The link that a plugin names under this key. Raises InputError if there is none."""
        name = plugin.element.string(key)
        if link := self.find_link(name, plugin.prefix):
            return link
        if not name:
            raise plugin.element.error(f"has no <{key}>")
        blamed = plugin.element.find(key) or plugin.element
        raise blamed.error(f'no link is named "{name[:60]}"; {suggest(name, self._named)[:300]}')
