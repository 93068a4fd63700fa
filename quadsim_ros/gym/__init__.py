"""Gymnasium environments. Importing this registers quadsim_ros/Hover-v0 and quadsim_ros/Track-v0.

`as_controller` flies a policy that was trained in one.
"""

from quadsim_ros.errors import InputError, install_hint

try:
    import gymnasium
except ImportError:
    raise InputError(install_hint("gymnasium", "gym")) from None

from quadsim_ros.learning.controller import as_controller
from quadsim_ros.learning.options import TASKS

__all__ = ["as_controller"]

for _id, _task in TASKS.items():
    gymnasium.register(
        _id,
        entry_point=f"{__name__}.environments:SingleEnvironment",
        vector_entry_point=f"{__name__}.environments:VectorEnvironment",
        max_episode_steps=500,
        kwargs={"task": _task},
    )
