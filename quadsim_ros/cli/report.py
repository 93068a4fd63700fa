"""Turn bags into key figures and one HTML page that works offline."""

import argparse
import itertools
import json
from collections.abc import Iterable, Sequence
from pathlib import Path

from quadsim_ros.analysis.page import require_plotly
from quadsim_ros.analysis.report.digest import Digest, digest, figures_of
from quadsim_ros.analysis.report.page_file import MOST_FLIGHTS, new_page
from quadsim_ros.analysis.report.parameters import parameter_rows
from quadsim_ros.bags.recording import Recording
from quadsim_ros.cli.display import print_table, progress_bar, say
from quadsim_ros.errors import InputError
from quadsim_ros.formats.snapshot import expand_home
from quadsim_ros.simulation.outputs import check_new_path
from quadsim_ros.stack.signals import StopRequest


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the arguments of `quadsim report`."""
    add = parser.add_argument
    add("bags", nargs="+", metavar="BAG", help="a bag's folder or file; several are overlaid")
    add("-o", "--output", metavar="PAGE", help="a new file; by default named after the bag")
    add("--json", action="store_true", help="print the key figures; no page, unless with -o")
    add("--namespace", metavar="NS", help="which vehicle, in a bag of several")


def run(options: argparse.Namespace, stop: StopRequest) -> int:
    """Write the page, print the key figures, or both. Returns the exit status."""
    bags, namespace = options.bags, options.namespace
    if options.json and not options.output:
        figures = [figures_of(read(bag, namespace)) for bag in bags]
    else:
        if len(bags) > MOST_FLIGHTS:
            raise InputError(f"{len(bags)} bags given; allowed on one page: up to {MOST_FLIGHTS}")
        require_plotly()
        check_new_path("-o", options.output)
        digests = [digest(read(bag, namespace), len(bags)) for bag in bags]
        figures = [flight.figures for flight in digests]
        name = figures[0]["name"] if len(bags) == 1 else "comparison"
        stop.defer()  # half a page is of no use
        write_page(digests, expand_home(Path(options.output)) if options.output else new_page(name))
    if options.json:
        print(json.dumps(figures if len(bags) > 1 else figures[0]))
    elif rows := parameter_rows([flight.parameters for flight in digests]):
        print_table(["node", "parameter", *(each["name"] for each in figures)], rows)
    return 0


def read(bag: str, namespace: str | None, stop: StopRequest | None = None) -> Recording:
    """Read a bag with a progress bar, and print its notices. A signal to `stop` exits."""
    from quadsim_ros.bags.reader import read_bag

    with progress_bar(f"reading {bag}", stop) as progress:
        recording = read_bag(bag, namespace, progress)
    for notice in recording.notices:
        say(f"{bag}: {notice}")
    return recording


def write_flight(recordings: Iterable[Recording], count: int, name: str) -> None:
    """Write one flight of `count` vehicles, overlaid, to a new page in this folder."""
    shown = min(count, MOST_FLIGHTS)
    if shown < count:
        say(f"the report shows the first {shown} of the {count} vehicles")
    digests = [digest(each, shown) for each in itertools.islice(recordings, shown)]
    write_page(digests, new_page(name))


def write_page(digests: Sequence[Digest], path: Path) -> None:
    """Write the report of these flights to a new file, and print its address."""
    from quadsim_ros.analysis.report.composition import compose  # SciPy is slow to import

    compose(digests).save(path)
    say(f"the report is {path.absolute().as_uri()}")
