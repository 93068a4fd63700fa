"""The result of `fly`."""

import importlib.util
import os
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from quadsim_ros.analysis.page import require_plotly
from quadsim_ros.analysis.report.page_file import MOST_FLIGHTS, flight_name, new_page
from quadsim_ros.direct.table import columns_of
from quadsim_ros.direct.trace import Trace, has_history, history_of, with_history
from quadsim_ros.errors import InputError, install_hint
from quadsim_ros.formats.snapshot import expand_home
from quadsim_ros.simulation import result
from quadsim_ros.simulation.history import History
from quadsim_ros.simulation.outputs import check_new_path, path_argument


@dataclass(frozen=True, kw_only=True)
class Result(result.Result):
    """How a flight went. Times are in s, lengths in m, speeds in m/s, and the charge from 0 to 1.

    The tracking figures are of the true distance from the mission's setpoint, while airborne.
    `trace_sha256` is the same for two flights only if their motion is, bit for bit. For a fleet,
    `vehicles` holds each one's own result and trace.
    """

    if TYPE_CHECKING:
        trace: Trace | None = None
        vehicles: "list[Result] | None" = None  # type: ignore[assignment]

    def to_dataframe(self) -> Any:
        """The whole trace as a pandas DataFrame. A fleet's has the column `vehicle` too."""
        if importlib.util.find_spec("pandas") is None:
            raise InputError(install_hint("pandas", "notebook"))
        import pandas

        tables = []
        for flight, trace in traces_of(self):
            name = {"vehicle": flight.name} if self.vehicles else {}
            tables.append(pandas.DataFrame(name | columns_of(trace)))
        return pandas.concat(tables, ignore_index=True)

    def report(self, path: str | Path | None = None, *, overwrite: bool = False) -> Path:
        """Write the flight's report as one HTML file, and return its path.

        Without a path it is named after the mission, in the working folder, and numbered if that
        exists. A path that exists is refused, unless `overwrite` is true.
        """
        from quadsim_ros.analysis.report.composition import compose
        from quadsim_ros.analysis.report.digest import digest
        from quadsim_ros.analysis.report.direct import recording_of

        require_plotly()
        path = "" if path is None else path_argument("report", path)
        flights = traces_of(self)[:MOST_FLIGHTS]
        name = flight_name(history_of(flights[0][1]).settings)
        page = expand_home(Path(path)) if path else new_page(name)
        if not os.path.lexists(page):
            check_new_path("report", str(page))
        elif not overwrite:
            raise InputError(f"report: {path} exists; choose a new name, or give overwrite=True")
        recordings = (recording_of(name, *each, history_of(each[1])) for each in flights)
        compose([digest(each, len(flights)) for each in recordings]).save(page, overwrite)
        return page

    def _repr_html_(self) -> str:
        from quadsim_ros.direct.display import html_of

        traces = traces_of(self, required=False)
        return html_of(self, [(each, trace) for each, trace in traces if has_history(trace)])


def traces_of(whole: Result, required: bool = True) -> list[tuple[Result, Trace]]:
    """Each vehicle's result, with its trace."""
    pairs = [(each, each.trace) for each in whole.vehicles or [whole] if each.trace]
    if required and not pairs:
        raise InputError("this result has no trace, since it did not come from fly()")
    return pairs


def with_histories(scored: result.Result, histories: dict[str, History]) -> Result:
    """The result of a flight that kept its trace. `histories` are by namespace."""
    trace = scored.trace and with_history(scored.trace, histories[scored.name or ""])
    vehicles = scored.vehicles and [with_histories(each, histories) for each in scored.vehicles]
    fields: dict[str, Any] = vars(scored) | {"trace": trace, "vehicles": vehicles}
    return Result(**fields)
