"""What the commands print and write, for users' scripts to read."""

import csv
import shutil

import pytest
from command import quadsim
from pinning import STORED, hold_to_list, keys_of

from quadsim_ros.cli import verify

pytest.importorskip("rosbags")


def header(path):
    with path.open(newline="") as file:
        return next(csv.reader(file))


def test_json_fields_and_the_columns_of_tables(tmp_path, write, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(verify, "SCENARIOS", {"slide": verify.SCENARIOS["slide"]})  # one will do
    rows = (f"{10 * w},{1e-6 * w**2},{1.5e-8 * w**2}" for w in range(500, 3000, 250))
    write("stand.csv", "\n".join(["rpm,thrust (N),torque (N m)", *rows]))
    bag, sweep = STORED / "bag", shutil.copytree(STORED / "sweep", "sweep")
    printed = {
        "fly": quadsim("fly", "--direct", "--json"),
        "fly --vehicles": quadsim("fly", "--direct", "--json", "--vehicles", 2, "--duration", 1),
        "verify": quadsim("verify", "--json"),
        "report": quadsim("report", bag, "--json"),
        "compare": quadsim("compare", bag, "--vehicle", "rp1", "--json"),
        "fit": quadsim("fit", "stand.csv", "--vehicle", "rp1", "-o", "mine.yaml", "--json"),
        "sweep": quadsim("sweep", f"{sweep}/sweep.yaml", "-o", f"{sweep}/rows", "-j", 1, "--json"),
    }
    documents = {name: command.summary() for name, command in printed.items()}
    # These are keyed by the user's own names, or by those of the files' lists.
    keyed = {"fit": ["coefficients", "undetermined"], "sweep": ["outcomes", "missed", "figures"]}
    found = {}
    for name, document in documents.items():
        found |= keys_of(document, name, keyed.get(name, ()))
    found["fit.coefficients.KEY"] = list(documents["fit"]["coefficients"]["rotor.kf"])
    found["sweep.figures.FIGURE"] = list(documents["sweep"]["figures"]["sim_time"])
    found["sweep rows.csv"] = header(tmp_path / "sweep/rows/rows.csv")

    assert quadsim("export", bag, "-o", "out").status == 0
    found["export"] = sorted(path.name for path in (tmp_path / "out").iterdir())
    found["export flight.csv"] = header(tmp_path / "out/flight.csv")
    found["export topics/wind.csv"] = header(tmp_path / "out/topics/wind.csv")
    hold_to_list("outputs", found)
