"""A fault in any command leaves earlier outputs whole, and ends in one plain line."""

import errno
import os
import signal
import subprocess
import sys
from contextlib import chdir
from pathlib import Path

import numpy as np
import pytest

from tests.compatibility import samples
from tests.folders import contents

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals and limits")

COMMANDS = {
    "demo": "demo --out out",
    "audit": "audit table.csv --out out",
    "train": "train table.csv --out out/model.tagsift",
    "predict": "predict model.tagsift table.csv --out out/tags.xlsx",
    "corrupt": "corrupt table.csv --candidates 2 --out out/noisy.npz",
    "compare": "compare data/scene.npz --methods ml-knn --folds 2 --jobs 1 --out out",
    "reproduce": "reproduce particle --data data --methods ml-knn --jobs 1 --out out",
}


@pytest.fixture(scope="module", params=COMMANDS)
def rerun(request, tmp_path_factory):
    """A command that has run once, in the current folder."""
    with chdir(tmp_path_factory.mktemp("faults")):
        X, _, truth = samples.arrays()
        Path("data").mkdir()
        np.savez("data/scene.npz", X=X, candidates=np.hstack([truth, truth]))
        samples.table().to_csv("table.csv", index=False)
        samples.command("train table.csv --method br --out model.tagsift")
        samples.command(COMMANDS[request.param])
        # Outputs that are the same every time would hide a replacement.
        for path in Path("out").glob("*.*"):
            if path.name not in ("tickets.csv", "tags.csv", "suggestions.csv"):
                path.write_bytes(b"earlier")
        yield COMMANDS[request.param].split()


def fill_the_disk():
    raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


@pytest.mark.parametrize(
    ("fault", "status", "said"),
    [
        (fill_the_disk, 2, "Error: out: No space left on device. Free some space"),
        (lambda: signal.raise_signal(signal.SIGTERM), 130, "Interrupted."),
    ],
    ids=["full disk", "kill"],
)
def test_a_fault_after_writing_changes_nothing(rerun, run, monkeypatch, fault, status, said):
    before = contents(Path())
    monkeypatch.setattr(os, "fsync", lambda file: os.fstat(file).st_size and fault())
    outcome = run(*rerun)
    assert (outcome.status, outcome.out) == (status, "")
    assert outcome.err.splitlines()[-1].startswith(said)
    assert contents(Path()) == before


def python(*arguments, **options):
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "timeout": 300} | options
    # Buffered output is the harder case: it fails again when Python exits.
    environment = os.environ | {"PYTHONUNBUFFERED": ""}
    return subprocess.run([sys.executable, *arguments], text=True, env=environment, **options)


def as_a_command(body, **options):
    """Run `body` in a process of its own, as if it were a command."""
    start = "import os, signal, time\nfrom tagsift.cli._terminal import plain_failures\n"
    lines = "".join(f"\n    {line}" for line in body.strip().splitlines())
    return python("-c", f"{start}with plain_failures():{lines}", **options)


@posix_only
@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGHUP"])
def test_a_real_signal_removes_the_unfinished_file(tmp_path, name):
    stop = getattr(signal, name)
    body = f"""
from pathlib import Path
from tagsift._files import staged_file
with staged_file(Path("tags.csv")) as staged:
    staged.write_bytes(b"ha")
    os.kill(os.getpid(), signal.{name})
    time.sleep(60)
"""
    done = as_a_command(body, cwd=tmp_path, preexec_fn=lambda: signal.signal(stop, signal.SIG_DFL))
    assert (done.returncode, done.stderr) == (130, "Interrupted. No output is left half-written.\n")
    assert contents(tmp_path) == {}


LOST_IN_A_CALLBACK = """
import ctypes
ctypes.CFUNCTYPE(None)(lambda: signal.raise_signal(signal.SIGTERM))()
for _ in range(6000):
    time.sleep(0.01)
"""
DISGUISED = """
try:
    signal.raise_signal(signal.SIGTERM)
except KeyboardInterrupt:
    raise ImportError("initialization failed") from None
"""


@pytest.mark.parametrize("body", [LOST_IN_A_CALLBACK, DISGUISED], ids=["lost", "disguised"])
def test_an_interrupt_in_compiled_code_still_stops_plainly(body):
    done = as_a_command(body)
    assert (done.returncode, done.stderr) == (130, "Interrupted. No output is left half-written.\n")


@pytest.mark.parametrize("arguments", [["--help"], ["--version"], ["inspect", "tiny.svm"]])
def test_a_closed_pipe_is_quiet(tmp_path, arguments):
    (tmp_path / "tiny.svm").write_text("0,2 1:0.5 3:1\n1 2:0.25\n", encoding="utf-8")
    reading, writing = os.pipe()
    os.close(reading)
    done = python("-m", "tagsift", *arguments, stdout=writing, cwd=tmp_path)
    os.close(writing)
    assert (done.returncode, done.stderr) == (1, "")


@posix_only
def test_a_result_that_cannot_be_written_is_one_line(tmp_path):
    body = """
import resource
resource.setrlimit(resource.RLIMIT_FSIZE, (4, 4))
print("a result")
"""
    with (tmp_path / "result.txt").open("wb") as result:
        done = as_a_command(body, stdout=result)
    assert (done.returncode, done.stderr) == (2, "Error: File too large.\n")


@posix_only
def test_a_workbook_that_cannot_be_written_is_one_line(tmp_path):
    body = """
import openpyxl, resource
book = openpyxl.Workbook(write_only=True)
book.create_sheet().append(["a cell"] * 100)
resource.setrlimit(resource.RLIMIT_FSIZE, (600, 600))
book.save("tags.xlsx")
"""
    done = as_a_command(body, cwd=tmp_path)
    assert (done.returncode, done.stderr) == (2, "Error: File too large.\n")
