import pytest
import yaml

from quadsim_ros import InputError
from quadsim_ros.formats import yaml_reader
from quadsim_ros.formats.yaml_reader import parse


@pytest.fixture(autouse=True, params=["libyaml", "Python"])
def _either_parser(request, monkeypatch):
    if request.param == "Python":
        monkeypatch.setattr(yaml_reader, "_LOADER", yaml.SafeLoader)


@pytest.mark.parametrize(
    ("text", "tree"),
    [
        ("[1,2,3]", ["1", "2", "3"]),
        ("[0,0, 1.5]", ["0", "0", "1.5"]),
        ("[[1,2], [3,4]]", [["1", "2"], ["3", "4"]]),
        ("[~, null, 'null', '']", [None, None, "null", ""]),
        ("a.b: 1\nA: {c: 2}", {"a": {"b": "1", "c": "2"}}),
        (
            "[&a {x: 1}, &b {x: 2, y: 2, z: 2}, {<<: [*a, *b], z: 3}]",
            [{"x": "1"}, {"x": "2", "y": "2", "z": "2"}, {"x": "1", "y": "2", "z": "3"}],
        ),
    ],
)
def test_yaml_becomes_a_tree_of_text(text, tree):
    assert parse(text, "f").plain() == tree


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a:\n  [1,5, 2]", 'f:2: "1,5" may be one number or two'),
        ("a: {mass: 1,2}", 'f:1: "1,2" may be one number or two'),
        ("a.b: 1\na: {b: 2}", "f:2: a.b: given twice"),
        ("a: 1\n---\nb: 2", "f:3: a second document"),
        ("a: *b", r"f:1: \*b needs a complete &b"),
        ("```yaml\na: 1\n```", "f:1: .*remove the ```"),
        ("a: \udcff", "f: not valid YAML"),
    ],
)
def test_yaml_that_is_in_doubt_is_refused(text, message):
    with pytest.raises(InputError, match=message):
        parse(text, "f")
