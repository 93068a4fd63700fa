import pytest
from command import quadsim

from quadsim_ros import InputError, Simulator
from quadsim_ros.formats.text import read_text

UNICODE = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be")
STRAY = "format: 1\nextends: rp1\nname: Café\n".encode() + b"# at 20 \xb0C\n"
NOTICE = "mine.yaml:4: the byte 0xB0 is not UTF-8, so the whole file is read as Windows-1252"


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("encoding", UNICODE)
@pytest.mark.parametrize("text", ["", "0,0,1\n", "# 四旋翼 ─────── масса 🚁\n", "# Ã©\n"])
def test_unicode_is_read_exactly_and_without_a_notice(tmp_path, encoding, text):
    (tmp_path / "f").write_bytes(text.encode(encoding))
    assert read_text(tmp_path / "f") == text


def test_a_stray_byte_gets_a_warning_in_python(tmp_path):
    (tmp_path / "mine.yaml").write_bytes(STRAY)
    with pytest.warns(UserWarning, match=NOTICE) as caught:
        assert Simulator(tmp_path / "mine.yaml").vehicle.name == "CafÃ©"
    assert caught[0].filename == __file__


@pytest.mark.parametrize(
    "words",
    ["check mine.yaml", "fly --direct --duration 0.1 --vehicle mine.yaml", "check sweep.yaml"],
)
def test_a_command_gives_the_notice_once(here, write, words):
    (here / "mine.yaml").write_bytes(STRAY)
    write("sweep.yaml", "format: 1\nset: {vehicle: mine.yaml}\nsamples: 3")
    command = quadsim(*words.split())
    assert command.status == 0 and command.output.count(NOTICE) == 1


def test_the_notice_comes_with_the_refusal_that_it_explains(here):
    (here / "mine.yaml").write_bytes(STRAY + b"mass: 1\xb75\n")
    command = quadsim("check", "mine.yaml")
    assert command.status == 2 and NOTICE in command.output


def test_another_encoding_is_refused_and_not_guessed(tmp_path):
    (tmp_path / "f").write_bytes("a: 1\n# 機体の重さ、キログラム。\n".encode("shift_jis"))
    with pytest.raises(InputError, match=r"f:2: .* not UTF-8, nor Windows-1252; save it as UTF-8"):
        read_text(tmp_path / "f")
