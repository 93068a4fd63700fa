"""A sweep's folder: a row per flight, written as it ends, and what the rows belong to."""

import contextlib
import csv
import fcntl
import io
import json
import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from quadsim_ros.analysis.sweeps.criteria import FIGURES
from quadsim_ros.analysis.sweeps.flying import MEASURED, Row
from quadsim_ros.analysis.sweeps.job import Job
from quadsim_ros.analysis.sweeps.sweep import written
from quadsim_ros.errors import InputError
from quadsim_ros.formats.csv_text import escape_cell, unescape
from quadsim_ros.formats.new_file import is_draft, naming, write_file
from quadsim_ros.simulation.outputs import check_new_path

_ELSEWHERE = "give another folder with -o, or delete this one"
_LONGEST_CELL = 2000
_OLD_DRAFT = ".sweep.json.new"  # what a kill left of the manifest in release 0.1.0


class ResultsStore:
    """The rows of one sweep, in memory and in rows.csv, from which it can resume."""

    def __init__(self, folder: Path, job: Job) -> None:
        self.folder, self._job = folder, job
        self.table, self.page = folder / "rows.csv", folder / "summary.html"
        self._manifest = folder / "sweep.json"
        self._columns = ["row", "sample", *job.sweep.varied(0), "passed", "missed", *MEASURED]
        self.rows: dict[int, Row] = {}
        self.errors: list[int] = []  # rows that the table had as errors, and that count as missing
        self.other_release = False

    def read(self) -> None:
        """Load the rows that are there, and judge them by the sweep's present criteria."""
        if not self._manifest.exists():
            return
        try:
            manifest = json.loads(self._manifest.read_bytes())
            fingerprint, release = manifest["fingerprint"], manifest["release"]
        except (ValueError, KeyError, TypeError):
            raise InputError(f"{self._manifest}: not written by a sweep; {_ELSEWHERE}") from None
        if fingerprint != self._job.fingerprint:
            raise InputError(
                f"{self.folder}: the sweep, or a file that it names, has changed since these rows "
                f"were flown; {_ELSEWHERE}"
            )
        self.other_release = release != self._job.release
        content = self.table.read_bytes() if self.table.exists() else b""
        # What follows the last line end was cut short by a kill.
        lines = content[: content.rfind(b"\n") + 1].splitlines()
        for number, line in enumerate(lines, 1):
            try:
                cells = next(csv.reader([line.decode()]))
                self._parse_row(list(map(unescape, cells)), is_header=number == 1)
            except (ValueError, csv.Error):
                raise InputError(
                    f"{self.table}:{number}: not as the sweep wrote it; "
                    "delete that line to fly its row again, or the file to fly all"
                ) from None
        if self.rows and max(self.rows) >= self._job.sweep.size:
            raise InputError(f"{self.folder}: it has more samples than the sweep; {_ELSEWHERE}")
        # An error says nothing about the flight, and its cause may be gone, as a lack of memory is.
        self.errors = [row for row, cells in self.rows.items() if cells["outcome"] == "error"]
        for row in self.errors:
            del self.rows[row]

    @contextlib.contextmanager
    def opened(self) -> Iterator[None]:
        """Make and lock the folder, and load its rows. The table is sorted as the block ends."""
        if not self.folder.is_dir():
            check_new_path("-o", str(self.folder))
            with naming(self.folder):
                self.folder.mkdir(parents=True)
        with contextlib.ExitStack() as cleanup:
            cleanup.callback(os.close, lock := os.open(self.folder, os.O_RDONLY))
            with contextlib.suppress(OSError):  # some network file systems have no locks
                try:
                    fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                except BlockingIOError:
                    raise InputError(f"{self.folder}: another sweep is writing to it") from None
            self._claim()
            self.read()
            self._rewrite()
            cleanup.callback(self._rewrite)
            yield

    def add(self, row: int, measured: Row) -> None:
        """Judge a flight by its measured cells, and append its row, whole or not at all."""
        self.rows[row] = self._completed(row, measured)
        with naming(self.table):
            size = self.table.stat().st_size
            try:
                with self.table.open("ab") as file:
                    file.write(_lines([self.rows[row].values()]))
            except OSError:
                os.truncate(self.table, size)  # no half of a row stays
                raise

    def _claim(self) -> None:
        if self._manifest.exists():
            return
        if not all(is_draft(path) or path.name == _OLD_DRAFT for path in self.folder.iterdir()):
            raise InputError(f"{self.folder}: it holds other files; give another folder with -o")
        manifest = {"fingerprint": self._job.fingerprint, "release": self._job.release}
        write_file(self._manifest, json.dumps(manifest))

    def _parse_row(self, cells: list[str], is_header: bool) -> None:
        if is_header and cells != self._columns:
            raise ValueError
        if cells and not is_header:
            row = dict(zip(self._columns, cells, strict=True))
            for name in FIGURES:
                float(row[name] or 0)
            if not row["row"].isdecimal():
                raise ValueError
            self.rows[int(row["row"])] = self._completed(int(row["row"]), row)

    def _completed(self, row: int, measured: Row) -> Row:
        sweep = self._job.sweep
        missed = sweep.criteria.missed(measured)
        cells = {
            "row": str(row),
            "sample": str(row // sweep.points),
            **{name: written(value) for name, value in sweep.varied(row).items()},
            "passed": "false" if missed else "true",
            "missed": " ".join(missed),
            **{name: measured[name] for name in MEASURED},
        }
        return {name: _one_line(cell) for name, cell in cells.items()}

    def _rewrite(self) -> None:
        self.rows = dict(sorted(self.rows.items()))
        content = _lines([self._columns, *(row.values() for row in self.rows.values())])
        write_file(self.table, content, replace=True)


def _one_line(cell: str) -> str:
    """A cell as one line of limited length. Bytes that are not UTF-8 are spelt out."""
    printable = cell.encode(errors="backslashreplace").decode()
    return " ".join(printable.split())[:_LONGEST_CELL].strip()


def _lines(rows: Iterable[Iterable[str]]) -> bytes:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(map(escape_cell, row) for row in rows)
    return text.getvalue().encode()
