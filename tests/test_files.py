"""Outputs appear whole or not at all."""

import errno
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from tagsift import InputError
from tagsift._files import staged_file, staged_folder
from tests.folders import contents

NAMES = ["a.csv", "parts/1.csv", "z.csv"]


def write(folder, text, names=NAMES, inputs=()):
    with staged_folder(folder, inputs) as stage:
        for name in names:
            (stage / name).parent.mkdir(exist_ok=True)
            (stage / name).write_text(text, encoding="utf-8")


@pytest.fixture
def earlier(tmp_path):
    write(tmp_path, "earlier", [*NAMES, "parts/2.csv", "mine.txt"])
    return contents(tmp_path)


def before_moving(monkeypatch, name, action):
    replace = Path.replace

    def replace_later(source, target):
        if source.name == name:
            action()
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", replace_later)


def fail(code):
    raise OSError(code, os.strerror(code))


def test_outputs_replace_their_namesakes_and_nothing_else(tmp_path, earlier):
    write(tmp_path, "new")
    assert contents(tmp_path) == dict.fromkeys(NAMES, b"new") | {"mine.txt": b"earlier"}


@pytest.mark.parametrize("fault", [KeyboardInterrupt, ValueError])
def test_a_fault_while_writing_changes_nothing(tmp_path, earlier, fault):
    def write_half():
        with staged_file(tmp_path / "a.csv") as staged:
            staged.write_bytes(b"ha")
            raise fault

    with pytest.raises(fault):
        write_half()
    assert contents(tmp_path) == earlier


def test_a_disk_that_fills_on_flushing_is_named_by_the_users_folder(tmp_path, earlier, monkeypatch):
    monkeypatch.setattr(os, "fsync", lambda _: fail(errno.ENOSPC))
    with pytest.raises(OSError, match="No space") as raised:
        write(tmp_path, "new")
    assert raised.value.filename == str(tmp_path)
    assert contents(tmp_path) == earlier


@pytest.mark.parametrize("has_links", [True, False])
@pytest.mark.parametrize("locked", ["a.csv", "parts", "z.csv"])
def test_a_move_that_fails_undoes_the_others(tmp_path, earlier, monkeypatch, locked, has_links):
    before_moving(monkeypatch, locked, lambda: fail(errno.EACCES))
    if not has_links:
        monkeypatch.setattr(Path, "hardlink_to", lambda *_: fail(errno.EPERM))
    with pytest.raises(PermissionError) as raised:
        write(tmp_path, "new", [*NAMES, "b.csv"])
    assert raised.value.filename == str(tmp_path / locked)
    assert contents(tmp_path) == earlier


def test_ctrl_c_between_the_moves_waits_for_the_last(tmp_path, earlier, monkeypatch, ctrl_c_works):
    before_moving(monkeypatch, "parts", lambda: signal.raise_signal(signal.SIGINT))
    with pytest.raises(KeyboardInterrupt):
        write(tmp_path, "new")
    assert contents(tmp_path) == dict.fromkeys(NAMES, b"new") | {"mine.txt": b"earlier"}


DIE_WHILE_SWAPPING_A_FOLDER = """
import os, pathlib, sys
from tagsift._files import staged_folder

pathlib.Path.replace = lambda *_: os._exit(9)
with staged_folder(pathlib.Path(sys.argv[1])) as stage:
    (stage / "parts").mkdir()
"""


def test_the_next_run_tidies_up_after_a_kill(tmp_path, earlier):
    killed = subprocess.run([sys.executable, "-c", DIE_WHILE_SWAPPING_A_FOLDER, tmp_path])
    assert killed.returncode == 9
    assert contents(tmp_path) != earlier
    write(tmp_path, "", [])
    assert contents(tmp_path) == earlier


def test_a_run_under_way_keeps_its_stage(tmp_path):
    with staged_file(tmp_path / "slow.csv") as staged:
        write(tmp_path, "quick", ["quick.csv"])
        staged.write_bytes(b"slow")
    assert contents(tmp_path) == {"quick.csv": b"quick", "slow.csv": b"slow"}


@pytest.mark.parametrize("source", ["a.csv", "parts/../a.csv", "parts/2.csv"])
def test_an_input_is_never_replaced(tmp_path, earlier, source):
    with pytest.raises(InputError, match="would replace an input"):
        write(tmp_path, "new", inputs=[tmp_path / source])
    assert contents(tmp_path) == earlier


def test_files_and_folders_do_not_replace_each_other(tmp_path, earlier):
    with pytest.raises(InputError, match="is in the way"):
        write(tmp_path, "new", ["a.csv", "parts"])
    with pytest.raises(InputError, match="a folder is needed"):
        write(tmp_path / "a.csv", "new")
    with pytest.raises(InputError, match="not a regular file"), staged_file(tmp_path / "parts"):
        pass
    assert contents(tmp_path) == earlier


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions")
def test_a_private_file_stays_private(tmp_path, earlier):
    (tmp_path / "a.csv").chmod(0o600)
    write(tmp_path, "new")
    assert (tmp_path / "a.csv").stat().st_mode & 0o777 == 0o600
