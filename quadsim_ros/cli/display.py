"""What the commands show: notices, progress and a status line on standard error, and a summary."""

import contextlib
import sys
import time
from collections.abc import Callable, Iterator
from typing import Any

from rich.console import Console
from rich.live import Live
from rich.progress import BarColumn, Progress, TextColumn, TimeRemainingColumn
from rich.table import Column, Table
from rich.text import Text

from quadsim_ros.analysis.summary_rows import summary_rows
from quadsim_ros.events import Event
from quadsim_ros.stack.signals import StopRequest

REFRESH = 0.1  # s of wall time between updates of the status line
_QUIET_FOR = 5.0  # s between lines of progress, without a terminal


def say(message: str) -> None:
    """Print a notice on standard error, after the program's name."""
    print(f"quadsim: {message}", file=sys.stderr, flush=True)


class StatusLine:
    """A line of progress with messages scrolling above it; only those, without a terminal."""

    def __init__(self) -> None:
        self._console = Console(stderr=True)
        self._live = Live(
            Text("starting"),
            console=self._console,
            transient=True,
            refresh_per_second=8,
            redirect_stdout=sys.stdout.isatty(),
        )

    def __enter__(self) -> "StatusLine":
        if self._console.is_terminal:
            self._live.start(refresh=True)
        return self

    def __exit__(self, *exception: object) -> None:
        self._live.stop()

    def print(self, message: str) -> None:
        """Print plain text above the line."""
        self._console.print(Text(message), soft_wrap=True)

    def print_events(self, events: list[Event]) -> int:
        """Print each event above the line, and return how many there were."""
        for event in events:
            self.print(str(event))
        return len(events)

    def update(self, progress: dict[str, Any] | None) -> None:
        """Show a flight's time, state, position and speed. None leaves the line as it is."""
        if progress:
            x, y, z = progress["position"]
            line = (
                f"{progress['sim_time']:7.1f} s  {progress['state']:<9} "
                f"x {x:6.2f}  y {y:6.2f}  z {z:5.2f} m  {progress['speed']:5.2f} m/s  "
                f"{progress['real_time_factor']:.1f}x"
            )
            self._live.update(Text(line, style="bold", no_wrap=True))


@contextlib.contextmanager
def counting_bar(label: str, done: int, total: int) -> Iterator[Callable[[float, str], None]]:
    """Yields a function of how much is done, and in words. Without a terminal, a rare line."""
    console, said_at = Console(stderr=True), time.monotonic()
    text = TextColumn("{task.description}", markup=False)
    bar = Progress(BarColumn(), text, TimeRemainingColumn(), console=console, transient=True)
    task = bar.add_task(label, total=total, completed=done)

    def show(amount: float, words: str) -> None:
        nonlocal said_at
        bar.update(task, completed=amount, description=f"{label}: {words}")
        if not console.is_terminal and time.monotonic() - said_at >= _QUIET_FOR:
            said_at = time.monotonic()
            say(f"{label}: {words}")

    with bar if console.is_terminal else contextlib.nullcontext():
        yield show


@contextlib.contextmanager
def progress_bar(label: str, stop: StopRequest | None = None) -> Iterator[Callable[[float], None]]:
    """Yields a function that takes the share done. It exits once `stop` has a signal."""
    with counting_bar(label, 0, 1) as show:

        def progress(share: float) -> None:
            if stop and stop.signal:
                sys.exit(stop.exit_status)
            show(share, f"{share:.0%}")

        yield progress


def print_table(header: list[str], rows: list[list[str]]) -> None:
    """Print a table on standard output. The cells are plain text, and wrap if need be."""
    columns = (Column(Text(title), overflow="fold") for title in header)
    table = Table(*columns, box=None, pad_edge=False)
    for row in rows:
        table.add_row(*map(Text, row))
    Console(file=sys.stdout).print(table)


def print_summary(summary: dict[str, Any]) -> None:
    """Print a flight's summary, as `Result.summary` gives it, as a table on standard output."""
    table = Table.grid(padding=(0, 2))
    outcome = summary["outcome"]
    table.add_row("outcome", Text(outcome, "bold green" if outcome == "completed" else "bold red"))
    for label, text in summary_rows(summary):
        table.add_row(label, Text(text))
    table.add_row("trace", summary["trace_sha256"])
    Console(file=sys.stdout).print(table)
