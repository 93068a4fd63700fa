"""Check the physics against closed forms, invariants and a separate integration."""

import argparse
import json
from collections import Counter

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from quadsim_ros.analysis.verification import SCENARIOS
from quadsim_ros.cli.display import say
from quadsim_ros.errors import InputError
from quadsim_ros.simulation.warm_up import prepare_kernels
from quadsim_ros.specs.settings import DeckSettings
from quadsim_ros.stack.signals import EXIT_FAILED, StopRequest

_JSON_KEYS = ("name", "measured", "expected", "tolerance", "passed")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the arguments of `quadsim verify`."""
    add = parser.add_mutually_exclusive_group().add_argument
    add("--json", action="store_true", help="print the checks as JSON")
    add("--deck", action="store_true", help="show the scenarios as lessons in the browser")
    add = parser.add_argument
    add("--host", metavar="H", help=f"where the deck listens (default {DeckSettings.host})")
    add("--port", type=int, metavar="P", help=f"0 for any (default {DeckSettings.port})")


def run(options: argparse.Namespace, stop: StopRequest) -> int:
    """Fly the scenarios and print their checks, or serve them as lessons. Returns the status."""
    if options.deck:
        return _serve_lessons(options, stop)
    if options.host is not None or options.port is not None:
        raise InputError("--host and --port say where the lessons are served; add --deck")
    by_scenario = {name: scenario.run().checks for name, scenario in SCENARIOS.items()}
    rows = [(name, check) for name, checks in by_scenario.items() for check in checks]
    passed = sum(check.passed for _, check in rows)
    if options.json:
        checks = [
            {"scenario": name} | {key: getattr(check, key) for key in _JSON_KEYS}
            for name, check in rows
        ]
        print(json.dumps({"passed": passed == len(rows), "checks": checks}))
    else:
        table = Table("check", "measured", "limit", "verdict", box=box.SIMPLE_HEAD, pad_edge=False)
        for name, own in by_scenario.items():
            table.add_row(Text(name, "bold"))
            for check in own:
                verdict = Text("pass", "green") if check.passed else Text("FAIL", "bold red")
                table.add_row(f"  {check.name}", f"{check.measured:.8g}", check.limit, verdict)
        console = Console()
        console.print(table)
        console.print(f"{passed} of {len(rows)} checks pass", highlight=False)
        for basis, count in Counter(check.basis for _, check in rows).most_common():
            console.print(f"{count:4} {basis.value}", highlight=False)
    return 0 if passed == len(rows) else EXIT_FAILED


def _serve_lessons(options: argparse.Namespace, stop: StopRequest) -> int:
    from quadsim_ros.deck.lessons.page import LessonsPage
    from quadsim_ros.deck.server import Server

    port = DeckSettings.port if options.port is None else options.port
    prepare_kernels()  # before the address is printed, or the page would stay empty meanwhile
    server = Server("Lessons", options.host or DeckSettings.host, port, say)
    page = LessonsPage(server)
    server.open_browser()
    page.player.serve(stop, page.refresh)
    return 0
