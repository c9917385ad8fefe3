import subprocess
import sys

import pytest

HEAVY = {"numpy", "scipy", "sklearn", "pandas", "numba", "matplotlib", "pyarrow", "dask"}


@pytest.mark.parametrize("arguments", [["--help"], ["audit", "--help"]])
def test_help_imports_no_numerical_library(arguments):
    command = [sys.executable, "-X", "importtime", "-m", "tagsift", *arguments]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert done.stdout.startswith("Usage: tagsift")
    assert "typer" in imported
    assert not imported & HEAVY
