"""The examples and commands in the docs run as they stand."""

import re

import pytest
from harness import ROOT

from quadsim_ros import fly
from quadsim_ros.analysis.sweeps.flying import measure
from quadsim_ros.analysis.sweeps.job import prepare_job
from quadsim_ros.simulation.setup.fleet import plan_fleet
from quadsim_ros.simulation.setup.request import Request
from quadsim_ros.specs.joystick import load_joystick
from quadsim_ros.specs.parameters import argument_layers

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(language):
    return [
        pytest.param(block, id=page.name)
        for page in PAGES
        for block in re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.DOTALL)
    ]


@pytest.mark.parametrize("code", blocks("python"))
def test_python_examples_print_their_result(code, capsys, write):
    if code.startswith("def step"):
        assert fly(write("mission.py", code)).outcome == "completed"
    else:
        exec(code, {})
    assert capsys.readouterr().out


@pytest.mark.parametrize("text", blocks("yaml"))
def test_yaml_examples_fly(text, write):
    kind, file = text.splitlines()[0].removeprefix("# "), write("example.yaml", text)
    if kind == "joystick":
        assert load_joystick(file) != load_joystick("gamepad")
    elif kind == "fleet":
        assert len(plan_fleet(Request(layers=argument_layers({"vehicles": file}, "{}")))) == 3
    elif kind == "sweep":
        job = prepare_job(file)
        assert not any(job.sweep.criteria.missed(measure(job, r)) for r in range(job.sweep.size))
    else:
        argument = {"parameters": "params_file"}.get(kind, kind)
        assert fly(**{argument: file}).outcome == "completed"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, heading in re.findall(r"\]\(([^)#:]*)(?:#([^)]+))?\)", page.read_text()):
        file = page.parent / target if target else page
        assert file.exists(), target
        if heading:
            titles = re.findall(r"^#+ (.+)", file.read_text(), re.MULTILINE)
            anchors = [re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles]
            assert heading in anchors, f"{target}#{heading}"
