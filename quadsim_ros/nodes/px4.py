"""Node `px4`: the simulator's side of PX4's MAVLink interface."""

import importlib.util

from quadsim_ros.autopilots import px4_setup
from quadsim_ros.errors import InputError, install_hint
from quadsim_ros.nodes.firmware.bridge import Bridge
from quadsim_ros.stack.config import StackConfig

_SENSORS = ("imu/data", "imu/mag", "pressure", "gnss/fix", "gnss/velocity")


class Px4Node(Bridge):
    """Bridges to PX4's SITL build, over TCP. It needs pymavlink."""

    check_tick = staticmethod(px4_setup.check_tick)

    def __init__(self) -> None:
        if importlib.util.find_spec("pymavlink") is None:
            raise InputError(install_hint("pymavlink", "px4"))
        from quadsim_ros.autopilots.px4_link import Px4Link

        super().__init__("px4", Px4Link, _SENSORS)

    def instructions(self, config: StackConfig) -> str:
        """The address that it listens on, and how to start PX4 for this vehicle."""
        link, site, instance = self.link, config.site, self.settings.instance
        how = px4_setup.instructions(config.vehicle, site.gravity, site.origin, instance, link.host)
        return f"waiting for PX4 on TCP {link.host}:{link.port}. {how}"
