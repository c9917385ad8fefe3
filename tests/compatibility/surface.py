"""What the manual promises, one promise a line. Run this module to record new ones.

A name, flag, key, file or column is recorded only if the manual shows it. The rest may change.
"""

import inspect
import json
import re
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import numpy as np
import pandas as pd
from typer.main import get_command

import tagsift
from tagsift._cluster import connect
from tagsift.cli import app
from tagsift.cli.reproduce import PaperName
from tagsift.methods.registry import CLASSES, METHODS
from tagsift.review.server import Server
from tests.compatibility import samples

RECORD = Path(__file__).with_name("surface.txt")
ROOT = Path(__file__).resolve().parents[2]
MODULES = (tagsift, tagsift.metrics)
REQUIRES, EVERY = " requires:", "every estimator"
ESTIMATOR_METHODS = ["fit", "decision_function", "predict", "predict_tags", "score"]

COMMANDS = {
    "demo": "--out demo",
    "inspect": "table.csv",
    "audit": "table.csv --verified verdicts.csv --out audit",
    "train": "table.csv --out train/model.tagsift",
    "predict": "train/model.tagsift table.csv --scores --out predict/tags.csv",
    "evaluate": "table.csv --folds 2",
    "corrupt": "table.csv --candidates 2 --out corrupt/noisy.npz",
    "compare": "data/scene.npz --methods ml-knn --folds 2 --jobs 1 --out compare",
    "reproduce": "particle --data data --methods ml-knn --jobs 1 --out reproduce",
}
COMMANDS_ON_A_CLUSTER = {"audit": "parts", "predict": "audit-parts/model.tagsift parts"}
# The commands for which the manual lists the keys of --json, and the columns in their order.
WITH_KEYS = {"inspect", "audit", "evaluate", "corrupt"}
WITH_COLUMNS = {"audit", "predict"}


def recorded():
    return set(RECORD.read_text(encoding="utf-8").splitlines()) if RECORD.exists() else set()


def broken(promises, current):
    """The promises that the `current` ones do not keep. Requiring less keeps one."""
    needs = dict(line.split(REQUIRES) for line in current if REQUIRES in line)

    def requires_less(promise):
        name, is_requirement, needed = promise.partition(REQUIRES)
        return is_requirement and name in needs and {*needs[name].split()} <= {*needed.split()}

    return sorted(promise for promise in promises - current if not requires_less(promise))


def current():
    """All that holds today. Backticks mark each word that the manual must show for a promise."""
    with TemporaryDirectory() as folder, chdir(folder):
        return {*_names(), *_estimators(), *_results(), *_flags(), *_outputs()}


def shown(lines, manual):
    """The lines whose marked words are all in the code that `manual` shows."""
    code = " ".join(re.findall(r"```.*?```|``.+?``|`[^`\n]+`", manual, re.DOTALL))
    words = {*re.findall(r"[\w.-]+", code), *re.findall(r"\w+", code)}
    return {line for line in lines if words.issuperset(re.findall("`(.*?)`", line))}


def without_implied(lines):
    """Leave out each line that another one says too, in more detail or of every estimator."""
    details = (
        re.match(r"(.*)( in place | more than once|, by default |\.`)", line) for line in lines
    )
    common = [line.removeprefix(EVERY) for line in lines if line.startswith(EVERY)]
    repeated = {f"tagsift.{name}{fact}" for name in CLASSES for fact in common}
    return lines - repeated - {detail[1] for detail in details if detail}


def manual():
    """The pages for users, and the docstrings that the page of the API shows."""
    pages = {ROOT / "README.md", *ROOT.glob("docs/*.md")} - {ROOT / "docs/contributing.md"}
    public = [getattr(module, name) for module in MODULES for name in module.__all__]
    texts = [page.read_text(encoding="utf-8") for page in pages]
    return "\n".join(texts + [each.__doc__ or "" for each in public])


def signature(name, function, only=None):
    """The page of the API shows the whole signature of everything public."""
    parameters = inspect.signature(function).parameters.values()
    required = [each.name for each in parameters if each.default is each.empty]
    yield " ".join([f"{name}{REQUIRES}", *required])
    for place, each in enumerate(parameters):
        if only is None or each.name in only:
            yield f"{name} takes {each.name}"
            if each.kind is each.POSITIONAL_OR_KEYWORD:
                yield f"{name} takes {each.name} in place {place + 1}"
            if each.default is not each.empty and repr(each.default) != "<factory>":
                yield f"{name} takes {each.name}, by default {each.default!r}"


def _names():
    for module in MODULES:
        for short in module.__all__:
            name, value = f"{module.__name__}.{short}", getattr(module, short)
            if inspect.isfunction(value):
                yield from signature(name, value)
            elif inspect.isclass(value) and issubclass(value, Exception):
                yield from (f"{name} is a {base.__name__}" for base in value.__mro__[1:-3])
            elif short not in CLASSES:
                yield f"{name} exists"


def _estimators():
    facts = {}
    for method in METHODS:
        model = samples.fitted(method)
        name = f"tagsift.{type(model).__name__}"
        yield f"--method {method} is {name}"
        yield from signature(name, type(model))
        facts[method, name] = set(_attributes("", model))
        for member in ESTIMATOR_METHODS:
            facts[method, name].update(signature(f".{member}", getattr(model, member)))
        if hasattr(model, "predict_proba"):
            yield from signature(f"{name}.predict_proba", model.predict_proba)
    common = set.intersection(*facts.values())
    yield from (f"{EVERY}{fact}" for fact in common)
    yield from (f"{name}{fact}" for (_, name), own in facts.items() for fact in own)


def _results():
    X, candidates, truth = samples.arrays()
    data = tagsift.Dataset(X, candidates, truth)
    audit = tagsift.audit(data)
    scores = tagsift.metrics.cleaning_scores(truth=truth, candidates=candidates, kept=audit.kept)
    yield from signature("tagsift.Dataset", tagsift.Dataset, only=samples.public_attributes(data))
    yield from _attributes("tagsift.Dataset", data)
    yield from _attributes("tagsift.Audit", audit)
    yield from signature("tagsift.Audit.save", audit.save)
    yield from _attributes("tagsift.train()", tagsift.train(data, "br"))
    evaluation = tagsift.evaluate(data, "pml-ni", folds=2)
    yield from (f"tagsift.evaluate() has `{name}`" for name in dir(evaluation) if name[0] != "_")
    yield from _attributes("tagsift.identifiability()", tagsift.identifiability(X, candidates))
    yield from (f"tagsift.metrics.cleaning_scores() has {key}" for key in scores)


def _attributes(name, instance):
    for attribute in samples.public_attributes(instance):
        yield f"{name} has {attribute}"
        if isinstance(value := getattr(instance, attribute), pd.DataFrame):
            yield from _columns(f"{name}.{attribute}", value)


def _flags():
    yield from (f"tagsift reproduce takes the paper {paper}" for paper in PaperName)
    root = get_command(app)
    commands = {f"tagsift {name}": command for name, command in root.commands.items()}
    for name, command in {"tagsift": root, **commands}.items():
        arguments = [each for each in command.params if each.param_type_name == "argument"]
        places = {each.name: f"argument-{place}" for place, each in enumerate(arguments, 1)}
        required = [places.get(each.name, each.opts[0]) for each in command.params if each.required]
        yield " ".join([f"{name}{REQUIRES}", *required])
        for each in command.params:
            for flag in [places[each.name]] if each in arguments else map("`{}`".format, each.opts):
                takes = f"{name} takes {flag}"
                yield f"{takes} alone" if getattr(each, "is_flag", False) else takes
                if each.multiple or each.nargs == -1:
                    yield f"{takes} more than once"
                if each.default and not each.required:
                    yield f"{takes}, by default {each.default}"


def _outputs():
    X, _, truth = samples.arrays()
    Path("data").mkdir()
    np.savez("data/scene.npz", X=X, candidates=np.hstack([truth, truth]))
    samples.table().to_csv("table.csv", index=False)
    Path("verdicts.csv").write_text("row,tag,verdict\n1,red,keep\n", encoding="utf-8")
    assert {*COMMANDS, "review"} == get_command(app).commands.keys(), "Add it to COMMANDS."
    yield from _review()
    for command, arguments in COMMANDS.items():
        yield from _run(command, f"tagsift {command}", arguments, Path(command))
    Path("parts").mkdir()
    samples.table()[["id", "embedding", "tags"]].to_parquet("parts/0.parquet")
    with connect("local", jobs=1) as client:
        for command, arguments in COMMANDS_ON_A_CLUSTER.items():
            out = Path(f"{command}-parts")
            line = f"{arguments} --out {out} --scheduler {client.scheduler.address}"
            yield from _run(command, f"tagsift {command} --scheduler", line, out)


def _review():
    with patch.object(Server, "run"):
        address, *_ = samples.command("review table.csv --out review --no-browser").splitlines()
    if address.startswith("http://127.0.0.1:") and "key=" in address:
        yield "tagsift review prints its address first"
    yield from (f"tagsift review writes `{path.name}`" for path in Path("review").glob("[!.]*"))


def _run(command, name, arguments, out):
    printed = json.loads(samples.command(f"{command} {arguments} --json"))
    if command in WITH_KEYS:
        yield from _keys(f"{name} --json prints ", printed)
    for path in out.glob("[!._]*"):
        yield f"{name} writes `{path.name}`"
        place = f"{name}'s {path.name}"
        if path.is_dir():
            path = min(path.glob("part-*"), default=path)
        if path.suffix == ".npz":
            with np.load(path) as members:
                yield from (f"{place} has `{key}`" for key in members)
        # A cleaned copy has the input's columns.
        elif command in WITH_COLUMNS and "cleaned" not in place:
            if path.suffix in (".csv", ".parquet"):
                read = pd.read_csv if path.suffix == ".csv" else pd.read_parquet
                yield from _columns(place, read(path))
        elif path.name == "folds.csv":
            yield from (f"{place} has `{column}`" for column in pd.read_csv(path))


def _columns(name, table):
    return (f"{name} has `{column}` as column {place}" for place, column in enumerate(table, 1))


def _keys(path, value):
    if isinstance(value, dict):
        for key, item in value.items():
            yield f"{path}.`{key}`"
            yield from _keys(f"{path}.`{key}`", item)
    elif isinstance(value, list):
        for item in value:
            yield from _keys(f"{path}[]", item)


if __name__ == "__main__":
    before = recorded()
    after = before | without_implied(shown(current(), manual()))
    RECORD.write_text("".join(f"{line}\n" for line in sorted(after)), "utf-8", newline="\n")
    print(f"Added {len(after - before)} lines to {RECORD.name}.")
