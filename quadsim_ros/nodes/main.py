"""The nodes' programs.

They import nothing of weight until Ctrl-C is taken care of, and the working folder is off the path.
"""

from quadsim_ros.startup import drop_working_folder

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from typing import Any


def run(name: str, members: "Sequence[dict[str, Any]]" = ()) -> int:
    """Run the node `name`, or the `members` of a group, as a program. Returns its status."""
    # A signal is how a stack tells its nodes to end, so for them it is no failure.
    try:
        drop_working_folder()
        from quadsim_ros.stack.signals import StopRequest

        stop = StopRequest(quiet_status=True)
    except KeyboardInterrupt:
        return 0
    from quadsim_ros.nodes.support.process import serve

    return serve(name, members, stop)


def _program(name: str) -> "Callable[[], int]":
    return lambda: run(name)


simulator = _program("simulator")
controller = _program("controller")
mission = _program("mission")
estimator = _program("estimator")
pilot = _program("pilot")
betaflight = _program("betaflight")
deck = _program("deck")
recorder = _program("recorder")
px4 = _program("px4")
ardupilot = _program("ardupilot")
