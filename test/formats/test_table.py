import math

import pytest

from quadsim_ros import InputError
from quadsim_ros.formats.table import read_table

SPELLINGS = {
    "commas": "x,y\n1.5,-2\n3,4.25\n",
    "semicolons": "x;y\n1,5;-2\n3;4,25\n",
    "tabs": "X\tY\n1,5\t-2\n3\t4,25",
    "spaces": "  x    y\n 1.5  -2\n 3   4.25\n",
    "trailing": "x, y,\n1.5, -2,\n3, 4.25,\n",
    "quoted": '"x","y"\n"1,5","-2"\n"3","4,25"\n',
    "comments": "# by hand\n# x y\n1.5 -2  # first\n# half way\n3 4.25\n",
    "titles": "Survey of 2024\nExported,today\n\nx,y\n1.5,-2\n,\n\n3,4.25\n",
    "margin": ",x,y\n,1.5,\u22122\n,3,425E-2\n",
    "fenced": "```csv\nx,y\n-,-\n1.5,-2\n3,4.25\n```\n",
    "prose": "Points for the test flight\nx y\n1.5 -2\n3 4.25\n",
    "line in a cell": '"x\n",y\n1.5,-2\n3,4.25\n',
    "totals": "x,y\n1.5,-2\n3,4.25\nTotal,2.25\n",
    "joined": "x,y\n1.5,-2\nx,y\n3,4.25\n",
}


@pytest.mark.parametrize("text", SPELLINGS.values(), ids=SPELLINGS)
def test_every_spelling_gives_the_same_table(write, text):
    table = read_table(write("t.csv", text))
    assert table.header == ("x", "y")
    assert [table.numbers(0).tolist(), table.numbers(1).tolist()] == [[1.5, 3], [-2, 4.25]]


def test_a_row_of_units_joins_the_header(write):
    assert read_table(write("t.csv", "x,t\nmm,[s]\n1,2\n")).header == ("x (mm)", "t (s)")


def test_an_optional_column_may_have_empty_cells(write):
    first, second = read_table(write("t.csv", "x,y,v\n1,2,3\n4,5\n")).numbers(2, optional=True)
    assert first == 3 and math.isnan(second)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("x,y\n\n1,2\n3,two\n", 't.csv:4: column "y": expected a number .* got "two"'),
        ("1,oops,oh\n1,2,3\n4,5,6\n", "t.csv:1: column 2"),
        ("1,2\n#REF!,#REF!\n3,4\n", "t.csv:2: column 2"),
        ("1,2\n3,nan\n", "t.csv:2: column 2"),
        ("x,y\n1,2\n1,5,2\n", "t.csv:3: 3 values, but the header has 2"),
        ('x,y\n1,2\n3,"1,234"\n', "t.csv:3: .* decimal or thousands"),
        ("x;y\n1,5;2\n3;1.250\n", "t.csv:3: .* decimal or thousands"),
        ("x\ty\n1.5\t2\n3\t1,250\n", "t.csv:3: .* decimal or thousands"),
        ("x;y\n1;2\n3;1 250,5\n", "t.csv:3: .* no thousands separator"),
        ("x,y\n1,2\n3,1e308\n", "t.csv:3: .* allowed: up to"),
        ("x,y\n", "no rows of numbers"),
    ],
)
def test_a_bad_table_is_refused_by_line(write, text, message):
    with pytest.raises(InputError, match=message):
        read_table(write("t.csv", text)).numbers(1)
