"""Write a bag out as a CSV file per topic, a flight log, and TUM files for evo."""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from quadsim_ros.cli.display import progress_bar, say
from quadsim_ros.errors import InputError, suggest
from quadsim_ros.formats.new_file import new_folder
from quadsim_ros.formats.snapshot import expand_home
from quadsim_ros.simulation.outputs import check_new_path
from quadsim_ros.stack.signals import StopRequest

if TYPE_CHECKING:
    from quadsim_ros.bags.channel import Channel
    from quadsim_ros.bags.storage import Bag

_FORMATS = ("csv", "log", "tum")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the arguments of `quadsim export`."""
    add = parser.add_argument
    add("bag", metavar="BAG", help="a bag's folder, or one of its files")
    add("-o", "--output", metavar="DIR", help="a new folder; by default NAME_export, here")
    add("--format", choices=_FORMATS, action="append", help="only this; may be repeated")
    add("--topic", action="append", help="CSV of only this topic or pattern; may be repeated")
    add("--namespace", metavar="NS", help="the vehicle, if the bag has several")


def run(options: argparse.Namespace, stop: StopRequest) -> int:
    """Write the chosen formats to a new folder, whole or not at all. Returns the exit status."""
    from quadsim_ros.bags.storage import Bag

    with Bag(expand_home(Path(options.bag))) as bag:
        output = options.output or f"{bag.name}_export"
        check_new_path("--output", output)
        folder, written = expand_home(Path(output)), []
        formats = options.format or (["csv"] if options.topic else _FORMATS)
        channels = _chosen_channels(bag, options.topic, options.namespace)
        stop.defer()  # so that the draft is removed
        with new_folder(folder) as draft:
            if {"log", "tum"} & set(formats):
                written += _write_trajectories(bag, options, formats, draft, stop)
            if "csv" in formats:
                written += _write_topics(bag, channels, draft / "topics", bool(options.topic), stop)
            if stop.signal:
                sys.exit(stop.exit_status)
            for notice in dict.fromkeys(bag.notices):
                say(notice)
            if not written:
                raise InputError(f"{options.bag}: holds no message to export")
    print(f"wrote {len(written)} file{'s' * (len(written) > 1)} to {folder}")
    return 0


def _chosen_channels(
    bag: "Bag", wanted: list[str] | None, namespace: str | None
) -> list["Channel"]:
    from quadsim_ros.bags.vehicles import Vehicles

    vehicles = Vehicles(bag)
    if not wanted:
        packed = vehicles.asset_channels()
        return [each for each in bag.channels if each not in packed]
    spaces = vehicles.namespaces if namespace is None else [vehicles.choose(namespace)]
    chosen = []
    for topic in wanted:
        if not (found := vehicles.matching(topic, spaces)):
            present = sorted({channel.topic.strip("/") for channel in bag.channels})
            name = topic.strip("/")
            raise InputError(f'--topic: the bag has no "{name}"; {suggest(name, present)}')
        chosen += found
    return list(dict.fromkeys(chosen))


def _write_topics(
    bag: "Bag", channels: list["Channel"], folder: Path, on_request: bool, stop: StopRequest
) -> list[Path]:
    from quadsim_ros.analysis.export import topic_tables as tables

    longest = tables.LONGEST_ARRAY_ON_REQUEST if on_request else tables.LONGEST_ARRAY
    with progress_bar("writing the topics", stop) as progress:
        return tables.write_topics(bag, channels, folder, progress, longest)


def _write_trajectories(
    bag: "Bag", options: argparse.Namespace, formats: Sequence[str], folder: Path, stop: StopRequest
) -> list[Path]:
    """What the bag cannot give is an error only if it was asked for by name."""
    from quadsim_ros.analysis.export.trajectories import write_flight_log, write_tum
    from quadsim_ros.bags.reader import read_vehicle

    written = []
    try:
        with progress_bar(f"reading {bag.name}", stop) as progress:
            recording = read_vehicle(bag, options.namespace, progress)
        for name, write in (("tum", write_tum), ("log", write_flight_log)):
            written += write(recording, folder) if name in formats else []
    except InputError as error:
        if options.format or options.namespace is not None:
            raise
        bag.notices.append(str(error))
    return written
