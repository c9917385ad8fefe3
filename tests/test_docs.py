"""The examples of this manual and of the released ones run, each page in an empty folder."""

import os
import re
import shlex
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

import tagsift

ROOT = Path(__file__).resolve().parents[1]
FENCE = re.compile(r"^( *)```(python|sh)\n(.*?)^\1```$", re.MULTILINE | re.DOTALL)
PLAIN_COMMAND = re.compile(r"tagsift [^|&;<>$*`]*")


def examples(page):
    """Each block's language and code, which blank lines keep at its line of the page."""
    text = page.read_text(encoding="utf-8")
    return [
        (block[2], "\n" * text.count("\n", 0, block.start(3)) + textwrap.dedent(block[3]))
        for block in FENCE.finditer(text)
    ]


PAGES = [page for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))] if examples(page)]
PAGES += sorted(ROOT.glob("tests/compatibility/manuals/*.md"))


def run_shell(script, run):
    """Plain tagsift commands run in this process, which has imported the libraries already."""
    lines = [script] if "<<" in script else script.replace("\\\n", " ").splitlines()
    for line in filter(str.strip, lines):
        if PLAIN_COMMAND.fullmatch(line):
            outcome = run(*shlex.split(line, comments=True)[1:])
            assert outcome.status == 0, f"{line}\n{outcome.err}"
        else:
            subprocess.run(["sh", "-ec", line], check=True)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_examples_run(page, run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [*sys.path])
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    names = {"__name__": "__main__"}
    for language, code in examples(page):
        if language == "python":
            exec(compile(code, page, "exec"), names)
        else:
            run_shell(code, run)


def test_examples_are_found():
    assert [language for language, _ in examples(ROOT / "docs/index.md")] == ["sh"]


def test_the_api_page_lists_every_public_name():
    page = (ROOT / "docs/api.md").read_text(encoding="utf-8")
    assert set(re.findall(r"^::: tagsift\.(\w+)$", page, re.MULTILINE)) == set(tagsift.__all__)


@pytest.mark.parametrize("file", ["pyproject.toml", "CITATION.cff"])
def test_the_version_is_the_same_everywhere(file):
    text = (ROOT / file).read_text(encoding="utf-8")
    assert re.findall(r'^version\W+([^"\n]+)', text, re.MULTILINE) == [tagsift.__version__]
