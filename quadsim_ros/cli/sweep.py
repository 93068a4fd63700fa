"""Fly a grid or a random sample of settings, and judge every flight."""

import argparse
import contextlib
import importlib.util
import json
import shlex
import sys
from pathlib import Path
from typing import Any

from quadsim_ros.analysis.page import require_plotly
from quadsim_ros.analysis.report.digest import digest
from quadsim_ros.analysis.report.direct import RecordedFlight
from quadsim_ros.analysis.report.page_file import new_page
from quadsim_ros.analysis.sweeps.executors import cluster_executor, local_executor, require_dask
from quadsim_ros.analysis.sweeps.flying import fly_row, measured
from quadsim_ros.analysis.sweeps.job import Job, prepare_job
from quadsim_ros.analysis.sweeps.results_store import ResultsStore
from quadsim_ros.analysis.sweeps.summary import summary_page, tally
from quadsim_ros.analysis.sweeps.sweep import written
from quadsim_ros.cli import report
from quadsim_ros.cli.display import counting_bar, print_summary, say
from quadsim_ros.errors import InputError, install_hint
from quadsim_ros.formats.new_file import OutputError, write_file
from quadsim_ros.formats.snapshot import expand_home
from quadsim_ros.simulation.flight import Flight
from quadsim_ros.simulation.threads import usable_cores
from quadsim_ros.simulation.warm_up import prepare_kernels
from quadsim_ros.stack.signals import EXIT_FAILED, StopRequest

_MOST_PROCESSES = 1024


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the options of `quadsim sweep`."""
    add = parser.add_argument
    add("file", metavar="FILE", help="a sweep file, or the preset robustness")
    add("-o", "--output", metavar="DIR", help="new, or to resume (default: NAME-sweep)")
    who = parser.add_mutually_exclusive_group().add_argument
    who("-j", "--jobs", type=int, metavar="N", help="local processes (default: one per core)")
    who("--scheduler", metavar="ADDRESS", help="fly on this Dask cluster instead")
    who("--row", type=int, metavar="N", help="fly only this row, again")
    add("--report", action="store_true", help="with --row: write its report to a new HTML file")
    add("--json", action="store_true", help="print the summary as JSON, and nothing else")


def run(options: argparse.Namespace, stop: StopRequest) -> int:
    """Fly the rows that the folder lacks, or one row again. Returns the exit status."""
    if options.jobs is not None and not 1 <= options.jobs <= _MOST_PROCESSES:
        raise InputError(f"--jobs: {options.jobs} is out of range; allowed: 1 to {_MOST_PROCESSES}")
    if options.report and options.row is None:
        raise InputError("--report is for one flight; say which with --row")
    if options.scheduler:
        require_dask()
    job = prepare_job(options.file)
    folder = options.output or f"{Path(options.file).stem}-sweep"
    book = ResultsStore(expand_home(Path(folder)), job)
    if options.row is not None:
        return _fly_again(job, book, options)
    with book.opened():
        if book.other_release:
            say(f"another version of quadsim_ros began {book.folder}; its rows may differ")
        if len(book.rows) < job.sweep.size:
            _fly_the_rest(job, book, options, stop)
    return _conclude(job, book, options)


def _fly_the_rest(
    job: Job, book: ResultsStore, options: argparse.Namespace, stop: StopRequest
) -> None:
    size = job.sweep.size
    left = [row for row in range(size) if row not in book.rows]
    resumed = f"resuming after {len(book.rows):,} of " if book.rows else ""
    say(f"{resumed}{size:,} flights, into {book.table}")
    if book.errors:
        say(f"flying again the {len(book.errors):,} that ended in an error")
    book.page.unlink(missing_ok=True)  # it is of fewer rows
    failed = sum(row["passed"] != "true" for row in book.rows.values())
    with (
        cluster_executor(job, options.scheduler, say)
        if options.scheduler
        else local_executor(job, options.jobs or usable_cores()) as executor,
        counting_bar(job.sweep.name, len(book.rows), size) as show,
    ):
        stop.defer()
        for row, cells in executor.fly(left, lambda: stop.signal is None):
            book.add(row, cells)
            failed += book.rows[row]["passed"] != "true"
            show(len(book.rows), f"{len(book.rows):,} of {size:,}, {failed:,} failed")


def _conclude(job: Job, book: ResultsStore, options: argparse.Namespace) -> int:
    rows = list(book.rows.values())
    totals = tally(job.sweep, rows)
    status = 0 if totals["passed"] == job.sweep.size else EXIT_FAILED
    if errors := [row for row in rows if row["outcome"] == "error"]:
        first = f"row {errors[0]['row']}: {errors[0]['detail']}"
        say(f"{len(errors):,} ended in an error, which the same command flies again; {first}")
    words = ["quadsim", "sweep", options.file, *(["-o", options.output] if options.output else [])]
    if len(rows) < job.sweep.size:
        say(f"stopped after {len(rows):,} of {job.sweep.size:,} flights; run it again to resume")
    elif importlib.util.find_spec("plotly") is None:
        say(f"there is no page until you repeat this command: {install_hint('plotly', 'bags')}")
    else:
        page = summary_page(job.sweep, rows, shlex.join(words))
        try:
            write_file(book.page, page.html(), replace=True)
            say(f"the summary is {book.page.absolute().as_uri()}")
        except OutputError as error:
            say(f"there is no page until you repeat this command: {error}")
            status = EXIT_FAILED
    if options.json:
        print(json.dumps(totals))
    elif rows:
        _print_totals(totals, job.sweep.criteria.described())
        if failure := next((row for row in rows if row["passed"] != "true"), None):
            print(f"{'first failed':<16}{shlex.join(words)} --row {failure['row']}")
    return status


def _print_totals(totals: dict[str, Any], criteria: dict[str, str]) -> None:
    passed, flown = totals["passed"], totals["flown"]
    print(f"{'passed':<16}{passed:,} of {flown:,} ({passed / flown:.1%})")
    print(f"{'outcomes':<16}" + ", ".join(f"{n:,} {k}" for k, n in totals["outcomes"].items()))
    for name, count in totals["missed"].items():
        if count:
            print(f"{'missed':<16}{name} {criteria[name]}: {count:,}")


def _fly_again(job: Job, book: ResultsStore, options: argparse.Namespace) -> int:
    sweep, row = job.sweep, options.row
    if not 0 <= row < sweep.size:
        raise InputError(f"--row: {row} is out of range; allowed: 0 to {sweep.size - 1}")
    book.read()
    request = sweep.request(sweep.varied(row))
    if options.report:
        require_plotly()
        if request.settings().simulator.is_fleet:
            raise InputError("--report is for one vehicle, and this row is a fleet")
    words = ["quadsim", "fly", *(["--params", str(sweep.params)] if sweep.params else [])]
    for name, layer in zip([*dict(sweep.set), *sweep.varied(row)], request.layers, strict=True):
        for part in name.split("."):
            layer = layer.value[part]
        words += ["--set", f"{name}={written(layer)}"]
    say(f"row {row} is: {shlex.join(words)}")
    prepare_kernels(job.estimator)
    with contextlib.redirect_stdout(sys.stderr if options.json else sys.stdout):
        flight, result = fly_row(job, row, RecordedFlight if options.report else Flight)
    for event in result.events:
        print(event, file=sys.stderr)
    if options.json:
        print(json.dumps(result.summary()))
    else:
        print_summary(result.summary())
    missed = sweep.criteria.missed(measured(result))
    say(f"it misses: {', '.join(missed)}" if missed else "it passes")
    same = row not in book.rows or book.rows[row]["trace_sha256"] == result.trace_sha256
    if row in book.rows:
        say(f"its trace {'is the same as' if same else 'differs from'} that in {book.table}")
    if isinstance(flight, RecordedFlight):  # last, so that a full disk costs only the page
        name = f"{Path(options.file).stem}-row-{row}"
        report.write_page([*map(digest, flight.recordings(name, result))], new_page(name))
    return 0 if same and not missed else EXIT_FAILED
