"""The web pages, on viser: the live deck, and the player of replays and lessons. No ROS."""

import importlib.util

from quadsim_ros.errors import InputError, install_hint

if importlib.util.find_spec("viser") is None:
    raise InputError(install_hint("viser, which serves the deck,", "deck"))
