"""Outputs appear whole or not at all, and a failure names the file."""

import errno
import os
import signal
import stat
import subprocess
import sys

import pytest
from full_disk import files_up_to

from quadsim_ros.formats.new_file import (
    OutputError,
    is_draft,
    naming,
    new_folder,
    write_file,
    write_files,
)


def test_a_file_gets_its_parents_its_text_and_the_usual_permissions(tmp_path):
    path, usual = tmp_path / "a" / ("b" * 255), tmp_path / "usual"
    write_file(path, "é\n")
    usual.touch()
    assert list(path.parent.iterdir()) == [path] and path.read_bytes() == b"\xc3\xa9\n"
    assert path.stat().st_mode == usual.stat().st_mode


def test_a_failed_write_names_the_file_and_leaves_neither_it_nor_its_companion(tmp_path):
    with pytest.raises(OutputError) as caught, files_up_to(100):
        write_files({tmp_path / "small": "x", tmp_path / "large": "x" * 101})
    assert str(caught.value) == f"{tmp_path / 'large'}: cannot be written: File too large"
    assert caught.value.errno == errno.EFBIG and not list(tmp_path.iterdir())


def test_nothing_is_overwritten_unasked_not_even_through_a_broken_link(tmp_path):
    (tmp_path / "mine").write_text("mine")
    (tmp_path / "link").symlink_to("nowhere")
    for name in ("mine", "link"):
        with pytest.raises(OutputError, match="it exists"):
            write_file(tmp_path / name, "ours")
    assert (tmp_path / "mine").read_text() == "mine" and len(list(tmp_path.iterdir())) == 2


def test_a_replacement_keeps_links_and_permissions_and_a_failed_one_the_old_content(tmp_path):
    path, link = tmp_path / "file", tmp_path / "link"
    path.write_text("old")
    path.chmod(0o600)
    link.symlink_to(path)
    with pytest.raises(OutputError), files_up_to(2):
        write_file(link, "new", replace=True)
    assert path.read_text() == "old"
    write_file(link, "new", replace=True)
    assert path.read_text() == "new" and link.is_symlink()
    assert stat.S_IMODE(path.stat().st_mode) == 0o600


def test_only_an_ordinary_file_is_replaced(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(OutputError, match="not an ordinary file"):
        write_file(tmp_path / "pipe", "x", replace=True)
    assert (tmp_path / "pipe").is_fifo()


def test_a_folder_appears_only_at_the_end_of_its_block(tmp_path):
    with new_folder(tmp_path / "out") as draft:
        (draft / "file").write_text("x")
        assert not (tmp_path / "out").exists()
    assert sorted(tmp_path.rglob("*")) == [tmp_path / "out", tmp_path / "out/file"]


def test_a_failure_in_a_folder_names_the_file_by_its_final_name(tmp_path):
    with (
        pytest.raises(OutputError) as caught,
        files_up_to(2),
        new_folder(tmp_path / "out") as draft,
        naming(draft / "file"),
    ):
        (draft / "file").write_text("xyz")
    assert caught.value.filename == str(tmp_path / "out/file") and not list(tmp_path.iterdir())


def test_a_kill_leaves_only_a_hidden_draft_which_is_not_in_the_way(tmp_path):
    program = (
        "import pathlib, resource, signal, sys\n"
        "from quadsim_ros.formats.new_file import write_file\n"
        "signal.signal(signal.SIGXFSZ, signal.SIG_DFL)\n"
        "resource.setrlimit(resource.RLIMIT_CORE, (0, 0))\n"
        "resource.setrlimit(resource.RLIMIT_FSIZE, (2, 2))\n"
        "write_file(pathlib.Path(sys.argv[1]), 'xyz')"
    )
    killed = subprocess.run([sys.executable, "-c", program, tmp_path / "file"])
    assert killed.returncode == -signal.SIGXFSZ
    assert [is_draft(path) for path in tmp_path.iterdir()] == [True]
    write_file(tmp_path / "file", "xyz")
    assert (tmp_path / "file").read_text() == "xyz"
