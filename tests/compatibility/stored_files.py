"""A small file of each stored format, with what it reads as. Run this module to add new ones.

Each case is a folder ``stored/<version of tagsift>/<kind>-<name>`` with an ``expected.json``.
"""

import json
import shutil
import warnings
from contextlib import chdir, closing
from dataclasses import asdict
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from PIL import Image
from scipy import sparse
from sklearn.linear_model import LogisticRegression

import tagsift
from benchmarks.many_tags import many_tags
from tagsift.auditing.checks import read_verified
from tagsift.auditing.checks.review_store import STORE, Store
from tagsift.auditing.source import DataSource
from tagsift.experiments.running.store import CellStore, _read_scores
from tagsift.judge import OTHER_TAGS
from tagsift.methods.registry import METHODS
from tagsift.review.ledger import Ledger
from tests.compatibility import samples
from tests.tiny_encoder import write_encoder

STORED = Path(__file__).with_name("stored")
MODEL, EXPECTED = "model.tagsift", "expected.json"


def read_model(folder):
    model = tagsift.load_model(folder / MODEL)
    return _describe_model(model, np.loadtxt(folder / "rows.txt"))


def read_judge(folder):
    model, X = tagsift.load_model(folder / MODEL), np.loadtxt(folder / "rows.txt")
    return _describe_model(model, X) | _describe_judge(model, X)


def read_table_model(folder):
    model = tagsift.load_model(folder / MODEL)
    with TemporaryDirectory() as temporary:
        if model.featuriser_.encoder:
            encoder = write_encoder(Path(temporary))
            model.featuriser_ = model.featuriser_.with_encoder(str(encoder))
        return _describe_model(model, tagsift.load(folder / "rows.csv", model=model).X)


def read_audit_model(folder):
    return _describe_audit(folder / MODEL, folder / "rows.csv")


def read_checks(folder):
    files = sorted({*folder.glob("*.csv"), *folder.glob(STORE)} - {folder / "table.csv"})
    return {"verified": read_verified(files, tagsift.load(folder / "table.csv"))}


def read_outputs(folder):
    """Audit again into the folder of an earlier audit, with its spot check."""
    with TemporaryDirectory() as temporary:
        out = Path(shutil.copytree(folder / "audit", Path(temporary, "audit")))
        result = tagsift.audit(folder / "table.csv", "br", verified=out / "spot-check.csv")
        result.save(out)
        set_aside = sorted(path.name for path in out.glob("*.earlier-*"))
    return {"random_checks": result.summary["measured"]["checks"], "set_aside": set_aside}


def read_cells(folder):
    records = [json.loads(path.read_bytes()) for path in sorted(folder.glob("cells/*.json"))]
    store = CellStore(folder / "cells")
    return {
        "outcomes": [asdict(store.get(record["inputs"])) for record in records],
        "scores": [_read_scores(path)._asdict() for path in sorted(folder.glob("cells/*.npz"))],
    }


def read_data(folder):
    [path] = folder.glob("noisy.*")
    data = tagsift.load(path)
    return {
        name: getattr(data, name) for name in ("X", "candidates", "truth", "label_names", "ids")
    }


READERS = {
    "model": read_model,
    "judge": read_judge,
    "table": read_table_model,
    "audit": read_audit_model,
    "checks": read_checks,
    "outputs": read_outputs,
    "cells": read_cells,
    "data": read_data,
}


def read(folder):
    """What this version makes of a case, in JSON's types."""
    return plain(READERS[folder.name.partition("-")[0]](folder))


def plain(value):
    if sparse.issparse(value):
        value = value.toarray()
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, float):
        return float(f"{value:.6g}")
    return value if isinstance(value, str | int | None) else type(value).__name__


def _describe_model(model, X):
    methods = ["decision_function", "predict", "predict_proba", "predict_tags"]
    return {
        "class": type(model).__name__,
        "parameters": model.get_params(deep=False),
        **{name: getattr(model, name) for name in samples.public_attributes(model)},
        **{name: getattr(model, name)(X) for name in methods if hasattr(model, name)},
    }


def _describe_judge(model, X):
    """What a stored Sift says of its labellers, and of new rows that have every tag."""
    data = tagsift.Dataset(X, np.ones((len(X), len(samples.TAGS))), label_names=list(samples.TAGS))
    with warnings.catch_warnings(action="ignore"):
        tags = tagsift.audit(data, model=model).tags.sort_values(["row", "tag"])
    return {"judged": tags["confidence"].tolist(), "labellers": model.labellers_.to_dict("list")}


def _describe_audit(model, rows):
    """What a stored model makes of a batch, with its rules, merges and vocabulary."""
    with warnings.catch_warnings(action="ignore"):
        result = tagsift.audit(rows, model=model)
    return {
        "tags": result.model.label_names_,
        "kept": result.kept,
        "soft_labels": result.soft_labels,
        "settings": result.summary["settings"],
    }


# Each writer works in an empty folder, and returns what the reader must find there.


def write_model(method, X=None, **parameters):
    X = samples.arrays()[0] if X is None else X
    model = samples.fitted(method, X, **parameters)
    tagsift.save_model(model, MODEL)
    np.savetxt("rows.txt", X[:5], fmt="%g")
    return _describe_model(model, X[:5])


def write_wide_sift():
    X = samples.arrays()[0]
    wide = (X @ np.random.default_rng(0).normal(size=(X.shape[1], 40))).clip(0).round(1)
    expected = write_model("sift", wide, n_centers=10)
    assert tagsift.load_model(MODEL).predictor_.linear_weights is not None
    return expected


def write_crowd_sift():
    X, candidates, truth = samples.arrays()
    lines = [
        (row, labeller, samples.TAGS[tag])
        for labeller, tags in [("first", candidates), ("second", truth)]
        for row, tag in np.argwhere(tags)
    ]
    annotations = pd.DataFrame(lines, columns=["row", "labeller", "tag"])
    verified = (2 * truth - 1) * candidates * (np.arange(len(X)) < 15)[:, None]
    model = tagsift.Sift(random_state=0, wrong_share=0.3)
    model.fit(X, candidates, verified, label_names=samples.TAGS, annotations=annotations)
    tagsift.save_model(model, MODEL)
    np.savetxt("rows.txt", X[:5], fmt="%g")
    return _describe_model(model, X[:5]) | _describe_judge(model, X[:5])


def write_audit_model():
    """It has learnt from whole rows and a second opinion, and holds all that a user can state."""
    table = samples.table()
    first, second, third = samples.TAGS[:3]
    truth = dict(zip(table["text"], table["truth"], strict=True))
    table["tags"] = [f"{tags};warm" if first in tags else tags for tags in table["tags"]]
    table["truth"] = [f"{tags};warm" if first in tags else tags for tags in table["truth"]]
    lines = [("warm", "", ""), (first, "The first.", "warm")]
    vocabulary = pd.DataFrame(lines, columns=["tag", "description", "parent"])
    data = tagsift.load(table[["id", "text", "tags"]], vocabulary=vocabulary)
    choices = {"protect": second, "keep_one": True, "merge": {third: "renamed"}}
    sheet = tagsift.audit(data, **choices).row_check[:25]
    sheet["true_tags"] = (
        sheet["id"].astype(str).map(table.set_index(table["id"].astype(str))["truth"])
    )

    def opinion(texts, tags):
        return [0.9 if tag in truth[text] else 0.2 for text, tag in zip(texts, tags, strict=True)]

    tagsift.save_model(tagsift.audit(data, verified=sheet, opinion=opinion, **choices).model, MODEL)
    table[["id", "text", "tags"]][:8].to_csv("rows.csv", index=False)
    return _describe_audit(MODEL, "rows.csv")


def write_table_model(encoded):
    table = samples.table()
    table[:5].drop(columns=["tags", "truth"]).to_csv("rows.csv", index=False)
    with TemporaryDirectory() as temporary:
        table.to_csv(Path(temporary, "table.csv"), index=False)
        encoder = str(write_encoder(Path(temporary, "encoder"))) if encoded else None
        data = tagsift.load(Path(temporary, "table.csv"), encoder=encoder)
        assert len(set(data.featuriser.kinds.values())) == 5
        model = tagsift.audit(data, "br").model
    if encoded:
        model.featuriser_ = model.featuriser_.with_encoder("moved/encoder")
    tagsift.save_model(model, MODEL)
    return _describe_model(model, data.X[:5])


def write_checks(in_page):
    """Answer the four most suspect tags, in the page's file or in ``tags.csv``."""
    samples.table()[["id", "text", "tags"]].to_csv("table.csv", index=False)
    samples.command("audit table.csv --out out")
    tags, answers = pd.read_csv("out/tags.csv", dtype=str)[:6], ["drop", "keep", "drop", "keep"]
    shutil.rmtree("out")
    if in_page:
        stamp = "tagsift-verdicts-1"
        verdicts = tags[["row", "id", "tag"]][:4].assign(
            verdict=answers, kind="given", format=stamp
        )
        verdicts.to_csv("verdicts.csv", index=False)
    else:
        tags.assign(checked=[*answers, "", ""]).to_csv("tags.csv", index=False)
    data = tagsift.load("table.csv")
    verified = np.zeros(data.candidates.shape, int)
    for row, tag, answer in zip(tags["row"], tags["tag"], answers, strict=False):
        verified[int(row) - 1, data.label_names.index(tag)] = 1 if answer == "keep" else -1
    return {"verified": verified}


def write_sheet(name):
    """The rows have no ids and are then reversed, so only the sheet's keys can place an answer."""
    table = samples.table().drop(columns=["id", "truth"])
    table.to_csv("table.csv", index=False)
    result = tagsift.audit("table.csv", "br")
    table[::-1].to_csv("table.csv", index=False)
    data = tagsift.load("table.csv")
    verified = np.zeros(data.candidates.shape, int)
    sheet = getattr(result, name.replace("-", "_"))[:3].drop(columns="text")
    rows = len(table) - sheet["row"].to_numpy()
    if name == "row-check":
        sheet["true_tags"] = ["ok", "none", data.label_names[0]]
        verified[rows] = data.candidates[rows] * [[1], [-1], [-1]]
        verified[rows[2], 0] = 1
    else:
        sheet["checked"] = ["keep", "drop", "drop"]
        verified[rows, sheet["tag"].map(data.label_names.index)] = [1, -1, -1]
    sheet.to_csv(f"{name}.csv", index=False)
    return {"verified": verified}


def write_outputs():
    """The spot check is edited, and the manifest vouches for the cleaned copy."""
    samples.table()[["id", "text", "tags"]].to_csv("table.csv", index=False)
    samples.command("audit table.csv --out audit --seed 3 --wrong-share 0.9")
    for name in ("tags.csv", "suggestions.csv", "report.html", MODEL):
        Path("audit", name).unlink()
    sheet = pd.read_csv("audit/spot-check.csv", dtype=str)[:12]
    sheet.assign(checked=["keep", "drop"] * 6).to_csv("audit/spot-check.csv", index=False)
    return {"random_checks": 12, "set_aside": ["spot-check.earlier-1.csv"]}


def write_review_store():
    """The rows have no ids and are then reversed, so only their content can place an answer."""
    table = samples.table().drop(columns=["id", "truth"])
    table.to_csv("table.csv", index=False)
    data = tagsift.load("table.csv")
    verified = np.zeros(data.candidates.shape, int)
    verified[0], verified[5, 0], verified[9, 2] = [-1, 1, -1], -1, 1
    standing = [(0, "random", {0: -1, 1: 1, 2: -1, OTHER_TAGS: -1}), (9, "bulk", {2: 1})]
    with closing(Store(Path(STORE), DataSource.in_memory(data))) as store:
        ledger = Ledger(store)
        ledger.add("1", "first", [(5, "chosen", {0: 1}), *standing])
        ledger.add("2", "second", [(5, "second", {0: -1})])
        ledger.add("3", "first", [(5, "settle", {0: -1})])
        ledger.undo("5", ledger.add("4", "second", [(7, "chosen", {0: 1})]))
        ledger.set_cut("6", "first", 0.3)
    # A tag that is neither given nor true reads as unanswered.
    verified[0] *= (data.candidates[0] > 0) | (verified[0] > 0)
    table[::-1].to_csv("table.csv", index=False)
    columns = [data.label_names.index(name) for name in tagsift.load("table.csv").label_names]
    return {"verified": verified[::-1, columns]}


def write_cells():
    X, candidates, truth = samples.arrays()
    np.savez("data.npz", X=X, candidates=candidates, truth=truth)
    samples.command("compare data.npz --methods pml-ni,ml-knn --folds 2 --jobs 1 --out out")
    shutil.copytree("out/cells", "cells", ignore=shutil.ignore_patterns(".*"))
    shutil.rmtree("out")
    records = [json.loads(path.read_bytes()) for path in sorted(Path("cells").glob("*.json"))]
    scores = [dict(np.load(path)) for path in sorted(Path("cells").glob("*.npz"))]
    return {
        "outcomes": [record["outcome"] for record in records],
        "scores": [{name: fold[name] for name in fold if name != "version"} for fold in scores],
    }


def write_picture_model():
    for name in ("red", "blue", "navy"):
        Image.new("RGB", (8, 8), name).save(f"{name}.png")
    Path("rows.csv").write_text("photo\nnavy.png\n", encoding="utf-8")
    table = pd.DataFrame({"photo": ["red.png", "blue.png"] * 10, "tags": ["warm", "cool"] * 10})
    model = tagsift.audit(tagsift.load(table, image="photo"), "br").model
    Path("red.png").unlink()
    Path("blue.png").unlink()
    tagsift.save_model(model, MODEL)
    return _describe_model(model, tagsift.load("rows.csv", model=model).X)


def write_data(suffix):
    X, _, truth = (array[:12] for array in samples.arrays())
    np.savez("clean.npz", X=X, candidates=truth, label_names=samples.TAGS)
    samples.command(f"corrupt clean.npz --candidates 2 --seed 0 --out noisy.{suffix}")
    Path("clean.npz").unlink()
    noisy = tagsift.add_false_tags(truth, 2, random_state=0)
    return {"X": X, "candidates": noisy, "truth": truth, "label_names": samples.TAGS}


def write_sift_with_a_tail():
    X, candidates, _ = many_tags(120, 270, n_words=400)
    model = tagsift.Sift(n_centers=4, random_state=0).fit(X, candidates)
    assert model.predictor_.tail.regression.words is not None
    tagsift.save_model(model, MODEL)
    np.savetxt("rows.txt", X[:2].toarray(), fmt="%g")
    return _describe_model(model, X[:2].toarray())


WRITERS = {
    **{f"model-{method}": partial(write_model, method) for method in METHODS},
    "model-sift-wide": write_wide_sift,
    "model-sift-tail": write_sift_with_a_tail,
    "judge-crowd": write_crowd_sift,
    "audit-model": write_audit_model,
    "model-own-learner": partial(write_model, "br", estimator=LogisticRegression(C=3)),
    "table-ngrams": partial(write_table_model, encoded=False),
    "table-encoder": partial(write_table_model, encoded=True),
    "table-pictures": write_picture_model,
    "checks-verdicts": partial(write_checks, in_page=True),
    "checks-tags": partial(write_checks, in_page=False),
    "checks-row-check": partial(write_sheet, "row-check"),
    "checks-spot-check": partial(write_sheet, "spot-check"),
    "checks-keyed-tags": partial(write_sheet, "tags"),
    "checks-review-store": write_review_store,
    "outputs-audit": write_outputs,
    "cells-compare": write_cells,
    "cells-scores": write_cells,
    "data-npz": partial(write_data, "npz"),
    "data-mat": partial(write_data, "mat"),
}


def add_missing_cases():
    """A case that exists is never written again."""
    for name, write in WRITERS.items():
        case = STORED / tagsift.__version__ / name
        if not case.exists():
            with TemporaryDirectory() as folder, chdir(folder):
                Path(EXPECTED).write_text(json.dumps(plain(write())) + "\n", encoding="utf-8")
                shutil.copytree(folder, case)
            print(f"Added {case.relative_to(STORED.parent)}.")


if __name__ == "__main__":
    with warnings.catch_warnings(action="ignore"):
        add_missing_cases()
