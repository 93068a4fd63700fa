"""The tutorial notebook runs in a real kernel, and shows what its text says."""

import pytest
from harness import ROOT

nbclient, nbformat = pytest.importorskip("nbclient"), pytest.importorskip("nbformat")


def test_the_tutorial_runs(tmp_path, monkeypatch):
    for variable in ("TMPDIR", "IPYTHONDIR", "JUPYTER_DATA_DIR"):
        monkeypatch.setenv(variable, str(tmp_path))
    monkeypatch.delenv("MPLBACKEND", raising=False)
    notebook = nbformat.read(ROOT / "examples/tutorial.ipynb", as_version=4)
    assert not any(cell.get("outputs") for cell in notebook.cells)  # they would grow stale
    nbclient.NotebookClient(notebook, resources={"metadata": {"path": tmp_path}}).execute()

    outputs = [output for cell in notebook.cells for output in cell.get("outputs", ())]
    shown = [output.get("data", {}) for output in outputs]
    flights = [each["text/html"] for each in shown if "outcome" in each.get("text/html", "")]
    assert len(flights) == 3 and all(">completed<" in each and "<img" in each for each in flights)
    assert sum("image/png" in each for each in shown) == 3
    printed = "".join(output.get("text", "") for output in outputs)
    assert "Warning" not in printed and "0 crashed" in printed and "helix_0.mcap" in printed
