"""The bag of a direct flight, if its settings ask for one."""

import contextlib
from typing import Any

from quadsim_ros.simulation.flight import Flight
from quadsim_ros.simulation.setup.fleet import grouped
from quadsim_ros.simulation.setup.preflight import FlightPlan
from quadsim_ros.specs.settings import RecorderSettings, Settings


def recording(
    flight: Flight, settings: RecorderSettings, namespace: str = "", speed: float = 0.0
) -> contextlib.AbstractContextManager[Any]:
    """Record a logged flight within the block. The bag is finished however that ends."""
    if not settings.directory:
        return contextlib.nullcontext()
    from quadsim_ros.bags.direct.recorder import DirectRecorder  # it needs the extra `bags`

    return contextlib.closing(DirectRecorder(flight, settings, namespace, speed))


def notices_of(plans: dict[str, FlightPlan], settings: Settings) -> list[str]:
    """What to tell the user before a direct flight."""
    notices = grouped({name: plan.notices for name, plan in plans.items()})
    if settings.recorder.topics or settings.recorder.nodes:
        notices.append(
            "recorder.topics and recorder.nodes need ROS, so --direct records none of them"
        )
    return notices
