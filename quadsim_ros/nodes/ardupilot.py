"""Node `ardupilot`: the simulator's side of ArduPilot's JSON back end."""

from quadsim_ros.autopilots import ardupilot_setup
from quadsim_ros.autopilots.ardupilot_link import ArdupilotLink
from quadsim_ros.nodes.firmware.bridge import Bridge
from quadsim_ros.stack.config import StackConfig


class ArdupilotNode(Bridge):
    """Bridges to ArduPilot's SITL build, over UDP."""

    check_tick = staticmethod(ardupilot_setup.check_tick)

    def __init__(self) -> None:
        # It makes its own magnetometer, barometer and GNSS from the true state.
        super().__init__("ardupilot", ArdupilotLink, ["imu/data"])

    def instructions(self, config: StackConfig) -> str:
        """The address that it listens on, and how to start ArduPilot for this vehicle."""
        link, site, instance = self.link, config.site, self.settings.instance
        how = ardupilot_setup.instructions(
            config.vehicle, site.gravity, site.origin, instance, link.host, link.port
        )
        return f"waiting for ArduPilot on UDP {link.host}:{link.port}. {how}"
