"""Every reader, on every form in which people save a file."""

import re

import pytest
from samples import DOCUMENTS, SAMPLES, TABLES, file_name, reading

from quadsim_ros import InputError

HEADED = [kind for kind in TABLES if kind not in ("tum", "wpl")]
EXTENDING = [kind for kind in DOCUMENTS if kind != "parameters"]


def semicolons(text):
    head, _, rest = text.partition("\n")
    return head.replace(",", ";") + "\n" + re.sub("[,\t ]", ";", rest).replace(".", ",")


def spelt(number, spelling):
    return lambda text: re.sub(rf"(?<![\d.]){re.escape(number)}0*(?!\d)", spelling, text)


def remarked(text):
    """With an accent, on which the encodings differ."""
    return text.replace("{", '{"note": "Café",', 1) if text[0] == "{" else text + "# Café\n"


SAME = {
    "BOM": (SAMPLES, lambda text: remarked(text).encode("utf-8-sig")),
    "UTF-16": (SAMPLES, lambda text: remarked(text).encode("utf-16")),
    "UTF-16 without a BOM": (SAMPLES, lambda text: remarked(text).encode("utf-16-be")),
    "Windows-1252": (SAMPLES, lambda text: remarked(text).encode("cp1252")),
    "CRLF": (SAMPLES, lambda text: text.replace("\n", "\r\n")),
    "empty rows": (SAMPLES, lambda text: "\n" + text.replace("\n", "\n\n  \n")),
    "1e-3": (SAMPLES, spelt("0.001", "1e-3")),
    "integers": (SAMPLES, spelt("2.0", "2")),
    "capitals": (DOCUMENTS | TABLES, str.swapcase),
    "no-break spaces": (DOCUMENTS, lambda text: text.replace(" ", "\xa0")),
    "document markers": (DOCUMENTS, lambda text: f"---\n{text}---\n"),
    "semicolons": (TABLES, semicolons),
    "title rows": (TABLES, lambda text: f"Flight 7 of 2024\nExported,today\n\n{text}"),
    "totals": (TABLES, lambda text: text + "Total\n"),
}
REFUSED = {
    "decimal comma": (DOCUMENTS, spelt("2.0", "2,5"), "write decimals with a point"),
    "NaN in YAML": (DOCUMENTS, spelt("2.0", ".nan"), "expected a finite number"),
    "NaN in a table": (set(TABLES) - {"stand", "wpl"}, spelt("2.0", "NaN"), "expected a number"),
    "infinity": (TABLES, spelt("2.0", "inf"), "expected a number"),
    "key twice": (DOCUMENTS, lambda text: re.sub(r"(.*2\.0\n)", twice, text), "given twice"),
    "member twice": (["plan"], lambda t: t.replace('"frame"', '"frame": 0, "frame"'), "twice"),
    "column twice": (HEADED, lambda t: re.sub(r"(?m)^([^,\n]+),", r"\1,\1,", t), "two columns"),
    "newer format": (EXTENDING, lambda text: text.replace("format: 1", "format: 2"), "format 1"),
    "newer WPL": (["wpl"], lambda text: text.replace("110", "130"), "not a known version"),
    "loop": (EXTENDING, lambda text: "format: 1\nextends: sample.yaml", "extend each other"),
    "tabs": (["vehicle", "parameters"], lambda t: t.replace("\n  ", "\n\t"), "indent with spaces"),
    "workbook": (SAMPLES, lambda text: b"PK\3\4\0\0xl/" + text.encode(), "workbook.*as CSV"),
    "binary": (SAMPLES, lambda text: b"\1\2\0\0" + text.encode(), "not a text file"),
}


def twice(line):
    return line[1] + line[1].replace("-", " ")


def cases(forms):
    return [(form, kind) for form, (kinds, *_) in forms.items() for kind in sorted(kinds)]


def read(kind, folder, change=None):
    text = SAMPLES[kind][1]
    content = change(text) if change else text
    assert not change or content != text
    folder.mkdir(exist_ok=True)
    path = folder / file_name(kind)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return reading(kind, path)


@pytest.mark.filterwarnings("ignore:.*read as Windows-1252")
@pytest.mark.parametrize("kind", SAMPLES)
def test_every_form_gives_the_clean_result(kind, tmp_path):
    clean = read(kind, tmp_path)
    for form, (kinds, change) in SAME.items():
        if kind in kinds and (form, kind) != ("1e-3", "latitudes"):
            assert read(kind, tmp_path / "Vols d'été (copie 2)", change) == clean, form


@pytest.mark.parametrize(("form", "kind"), cases(REFUSED))
def test_a_form_that_is_in_doubt_is_refused_for_its_cause(form, kind, tmp_path):
    _, change, cause = REFUSED[form]
    with pytest.raises(InputError, match=f"sample.*{cause}"):
        read(kind, tmp_path, change)
