"""Turns other programs' mission files into programmes."""

import re
from pathlib import Path

from quadsim_ros.errors import InputError
from quadsim_ros.formats.limits import MAX_DOCUMENT_BYTES, MAX_TABLE_BYTES
from quadsim_ros.formats.table import Table, find_table
from quadsim_ros.formats.text import read_text
from quadsim_ros.mission.importers.columns import Columns
from quadsim_ros.mission.importers.plan import read_plan
from quadsim_ros.mission.importers.polynomials import is_polynomials, read_polynomials
from quadsim_ros.mission.importers.timed import read_timed
from quadsim_ros.mission.importers.waypoints import read_waypoints
from quadsim_ros.mission.importers.wpl import WPL_TITLE, read_wpl
from quadsim_ros.specs.mission import Programme

_OPENING = 1_000_000  # characters that tell the format
_PLAN = re.compile(
    r'\s*((```|//)[^\n]*\n\s*)?\{.*"(fileType|plannedHomePosition|items)"\s*:', re.DOTALL
)
_OUR_KEY = re.compile(r"""(^|\{) *["']?(format|steps|extends)["']? *:""", re.MULTILINE)
_ANY_YAML = re.compile(r"^ *(- |\[|\{|\w+ *:)", re.MULTILINE)
_FORMATS = (
    "a mission in YAML, a QGroundControl .plan, QGC WPL 110, a CSV of waypoints, "
    "a Crazyswarm polynomial CSV or a TUM trajectory"
)


def import_programme(path: Path) -> Programme | None:
    """Import another program's mission file; None if the file is a mission of our own.

    The content tells the format, and the suffix only breaks ties.
    """
    named_yaml = path.suffix.lower() in (".yaml", ".yml")
    text = read_text(path, MAX_DOCUMENT_BYTES if named_yaml else MAX_TABLE_BYTES)[:_OPENING]
    if title := WPL_TITLE.search(text):
        return read_wpl(path, title[1])
    if _PLAN.match(text):
        return read_plan(path)
    if _OUR_KEY.search(text) or (named_yaml and _ANY_YAML.search(text)):
        return None
    if text.lstrip().startswith("{"):
        return read_plan(path)
    table = None if text.lstrip().startswith(("<", "[")) else find_table(path)
    if table is not None:
        return _read_rows(table)
    if named_yaml:
        return None
    raise InputError(f"{path}: holds no waypoints that can be read; expected {_FORMATS}")


def _read_rows(table: Table) -> Programme:
    if is_polynomials(table):
        return read_polynomials(table)
    columns = Columns(table)
    return read_timed(columns) if "time" in columns else read_waypoints(columns)
