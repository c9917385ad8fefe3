"""The examples of this manual and of the released ones run, each page in an empty folder."""

import os
import re
import shlex
import subprocess
import sys
import textwrap
from pathlib import Path

import jupytext
import nbclient
import pandas as pd
import pytest

import tagsift
from tagsift.data.demo.tickets import make_tickets

ROOT = Path(__file__).resolve().parents[1]
TUTORIAL = ROOT / "docs/tutorial.md"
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
PAGES.remove(TUTORIAL)  # It runs as a notebook.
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
    monkeypatch.delitem(sys.modules, "mine", raising=False)  # Two pages write such a module.
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    names = {"__name__": "__main__"}
    for language, code in examples(page):
        if language == "python":
            exec(compile(code, page, "exec"), names)
        else:
            run_shell(code, run)


def test_the_notebook_is_the_tutorial():
    page, notebook = (
        [(cell.cell_type, cell.source) for cell in jupytext.read(path).cells]
        for path in (TUTORIAL, TUTORIAL.with_suffix(".ipynb"))
    )
    assert notebook == page, "Run: jupytext --to ipynb docs/tutorial.md"


def test_the_notebook_runs_and_gains_what_it_says(tmp_path):
    notebook = jupytext.read(TUTORIAL.with_suffix(".ipynb"))
    claim = """
f1 = [result.summary["measured"][when]["f1"]["estimate"] for when in ("before", "after")]
assert abs(f1[0] - 0.8) < 0.025 and f1[1] > 0.97, f1
"""
    notebook.cells += jupytext.reads(claim, "py").cells
    nbclient.execute(notebook, cwd=str(tmp_path), kernel_name="python3")
    assert len(pd.read_csv(tmp_path / "out/cleaned.csv")) == len(make_tickets())


def test_the_tutorial_takes_a_file_with_one_label_a_row(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    tickets = make_tickets().query("not truth.str.contains(',')").reset_index(drop=True)
    labels = tickets["truth"].mask(tickets.index % 10 == 0, "bug")
    tickets[["text"]].assign(label=labels).to_csv("mine.csv", index=False)
    names = {}
    for _, code in examples(TUTORIAL):
        code = code.replace('FILE = Path("demo/tickets.csv")', 'FILE = Path("mine.csv")')
        exec(re.sub(r"(?m)^subprocess\.run.*", "", code), names)
        if "shutil.copy" in code:  # Here the reader answers the sheet.
            sheet = pd.read_csv(names["ANSWERS"])
            answers = (sheet["row"].head(100) - 1).map(tickets["truth"])
            sheet.assign(true_tags=answers).to_csv(names["ANSWERS"], index=False)
    assert names["result"].summary["measured"]["rows"] == 100
    cleaned = pd.read_csv("out/cleaned.csv")["label"]
    assert (cleaned == tickets["truth"]).mean() > (labels == tickets["truth"]).mean()


def test_examples_are_found():
    assert [language for language, _ in examples(ROOT / "docs/index.md")] == ["sh"]


def test_the_api_page_lists_every_public_name():
    page = (ROOT / "docs/api.md").read_text(encoding="utf-8")
    assert set(re.findall(r"^::: tagsift\.(\w+)$", page, re.MULTILINE)) == set(tagsift.__all__)


@pytest.mark.parametrize("file", ["pyproject.toml", "CITATION.cff"])
def test_the_version_is_the_same_everywhere(file):
    text = (ROOT / file).read_text(encoding="utf-8")
    assert re.findall(r'^version\W+([^"\n]+)', text, re.MULTILINE) == [tagsift.__version__]
