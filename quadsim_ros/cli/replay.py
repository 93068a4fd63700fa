"""Play a bag in the browser, with no ROS."""

import argparse

from quadsim_ros.cli.display import progress_bar, say
from quadsim_ros.specs.settings import DeckSettings
from quadsim_ros.stack.signals import StopRequest


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the arguments of `quadsim replay`."""
    add = parser.add_argument
    add("bag", metavar="BAG", help="a bag's folder or file")
    add("--namespace", metavar="NS", help="the vehicle to select first, in a bag of several")
    add("--host", metavar="H", help="where to listen (default %(default)s)")
    add("--port", type=int, metavar="P", help="0 for any (default %(default)s)")
    parser.set_defaults(host=DeckSettings.host, port=DeckSettings.port)


def run(options: argparse.Namespace, stop: StopRequest) -> int:
    """Load the bag, and serve its replay until a signal comes. Returns the exit status."""
    from quadsim_ros.deck.replay.loading import load_bag
    from quadsim_ros.deck.replay.page import ReplayPage
    from quadsim_ros.deck.server import Server, on_server_thread

    with progress_bar(f"reading {options.bag}") as progress:
        fleet = load_bag(options.bag, options.namespace, progress)
    recording = fleet[0].recording
    for notice in [*recording.notices, *fleet[0].notices]:
        say(f"{options.bag}: {notice}")
    server = Server(f"Replay of {recording.name}", options.host, options.port, say)
    player = on_server_thread(server, lambda: ReplayPage(server, fleet)).player
    player.play()
    server.open_browser()
    player.serve(stop)
    return 0
