"""What is written is read back, and a damaged file gives a result or an InputError."""

import contextlib
import json
import math
import re

import pytest
import yaml
from fuzzing import seeded
from hypothesis import given
from hypothesis import strategies as st
from samples import SAMPLES, file_name, reading

from quadsim_ros import InputError, load_vehicle
from quadsim_ros.formats.table import read_table
from quadsim_ros.formats.text import read_text
from quadsim_ros.formats.yaml_reader import parse
from quadsim_ros.mission.loading import load_mission
from quadsim_ros.specs.parameters import assignment_layer, resolve_settings

pytestmark = [
    pytest.mark.filterwarnings("error::RuntimeWarning"),  # an overflow, or a NaN
    pytest.mark.filterwarnings("ignore::UserWarning"),  # the notices of damaged files
]

FINITE = st.floats(-1e30, 1e30)
ENCODINGS = st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"])
LINE_ENDS = st.sampled_from(["\n", "\r\n", "\r"])
PRINTABLE = st.text(st.characters(categories=["L", "N", "P", "S"]) | st.just(" "), max_size=12)
TREES = st.recursive(
    st.none() | PRINTABLE,
    lambda inner: (
        st.lists(inner, max_size=4)
        | st.dictionaries(st.text("abc_", min_size=1), inner, max_size=4)
    ),
    max_leaves=12,
)
NUMBERS = st.sampled_from(
    ["0", "-1", "1e308", "-1e308", "1e-308", "1e999", "nan", "1e18", "1e5", "0.5", "177", "9" * 400]
) | st.builds(repr, st.floats() | st.integers(-5, 700))
PIECES = (
    st.sampled_from([*"[]{},:;\"'#&*|\t\n -.~%", "", "null", "[]", "{}", "<<: ", "&a ", "*a", "? "])
    | NUMBERS
    | st.text(max_size=3)
)


@st.composite
def damaged(draw, text):
    """With numbers changed, words replaced, and lines lost or doubled."""
    for _ in range(draw(st.integers(1, 3))):
        pattern, pieces = draw(
            st.sampled_from(
                [(r"(?<![\w^])[\d.]+", NUMBERS)] * 3
                + [(r"[\w.]+|\W", PIECES), (r"\[.*?\]|\{.*?\}", PIECES), (r".+\n", None)]
            )
        )
        if found := list(re.finditer(pattern, text)):
            part = draw(st.sampled_from(found))
            new = part[0] * draw(st.sampled_from([0, 2])) if pieces is None else draw(pieces)
            text = text[: part.start()] + new + text[part.end() :]
    return text


@pytest.mark.parametrize("kind", SAMPLES)
@seeded(40)
@given(data=st.data())
def test_a_damaged_file_gives_numbers_or_a_refusal(kind, tmp_path, data):
    path = tmp_path / file_name(kind)
    path.write_bytes(data.draw(damaged(SAMPLES[kind][1]).map(str.encode) | st.binary()))
    with contextlib.suppress(InputError):
        result = reading(kind, path)
        if kind == "stand":  # whose other readings may be missing
            result = result["speed"], result["thrust"]
        assert not any(math.isnan(number) for number in numbers_in(result))


def numbers_in(value):
    if isinstance(value, float):
        yield value
    elif isinstance(value, dict | list | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            yield from numbers_in(item)


@seeded(60)
@given(damaged("simulator.initial.position=[1, 2, 3]") | damaged("simulator.vehicles=[{yaw: 1}]"))
def test_a_damaged_assignment_gives_settings_or_a_refusal(assignment):
    with contextlib.suppress(InputError):
        settings = resolve_settings(layers=[assignment_layer(assignment)])
        assert all(map(math.isfinite, settings.simulator.initial.position))


@seeded(40)
@given(st.lists(PRINTABLE), ENCODINGS, LINE_ENDS)
def test_text_survives_any_encoding(tmp_path, lines, encoding, line_end):
    (tmp_path / "f").write_bytes(line_end.join(["#", *lines]).encode(encoding))
    assert read_text(tmp_path / "f") == "\n".join(["#", *lines])


@seeded(60)
@given(st.lists(TREES, max_size=3), st.sampled_from([True, False, None]))
def test_yaml_is_read_as_pyyaml_wrote_it(tree, flow):
    text = yaml.safe_dump(tree + tree, default_flow_style=flow, allow_unicode=True)
    assert parse(text, "f").plain() == tree + tree  # the second half as aliases


@seeded(60)
@given(
    st.lists(st.tuples(FINITE, FINITE, FINITE), min_size=1, max_size=6),
    st.sampled_from([",.", ";.", ";,", "\t.", "\t,", " .", "|."]),
    st.sampled_from(["{!r}", "{:.17e}", '"{!r}"']),
)
def test_a_table_is_read_to_the_last_bit(write, rows, separators, style):
    delimiter, point = separators
    cells = [["x", "y", "z"], *([style.format(v).replace(".", point) for v in r] for r in rows)]
    table = read_table(write("t.csv", "\n".join(map(delimiter.join, cells))))
    assert list(zip(*(table.numbers(column) for column in range(3)), strict=True)) == rows


@seeded(20)
@given(st.floats(1e-3, 5e3), st.floats(1e-12, 1), PRINTABLE.map(str.strip))
def test_a_vehicle_survives_its_description_as_a_file(write, mass, kf, name):
    vehicle = load_vehicle("hexa", {"mass": mass, "rotor2.kf": kf, "name": name})
    assert load_vehicle(write("v.yaml", yaml.safe_dump(vehicle.describe()))) == vehicle


@seeded(20)
@given(st.lists(st.tuples(*[st.floats(-0.05, 0.05)] * 2, st.floats(1, 100)), min_size=1))
def test_a_plan_and_a_wpl_file_of_the_same_items_agree(write, offsets):
    items = [[0, 0, 0, 0, 45 + north, 7 + east, up] for north, east, up in offsets]
    mission = {"items": [{"command": 16, "frame": 3, "params": params} for params in items]}
    plan = json.dumps({"mission": mission | {"plannedHomePosition": [45, 7, 0]}})
    rows = [[0, 1, 0, 16, 0, 0, 0, 0, 45, 7, 0, 1]]
    rows += [[number, 0, 3, 16, *params, 1] for number, params in enumerate(items, 1)]
    wpl = "QGC WPL 110\n" + "\n".join("\t".join(map(repr, row)) for row in rows)
    assert load_mission(write("m.plan", plan)) == load_mission(write("m.txt", wpl))
