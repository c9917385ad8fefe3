"""Planted problems in samples of real text: what tagsift and cleanlab's Datalab find, and how fast.

Both get the same features. Datalab has no leaks or conflicts of its own, so for both they follow
from the groups of near-copies. A flagged row that was not planted counts as a false alarm. The sets
hold real near-copies, so a row that shares 70% of its words with an earlier one is removed first.
"""

import io
import time
import warnings
from contextlib import redirect_stdout
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from cleanlab import Datalab
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.neighbors import NearestNeighbors

import tagsift
from benchmarks.cases import parser
from benchmarks.scoring import print_table
from tagsift import Dataset
from tagsift._arrays import Array
from tagsift.auditing.findings.problems import find_problems

# Each set, and the one from which its outliers come.
SETS = {
    "text/agnews_crowd.csv.gz": "text/chemprot_rules.csv.gz",
    "text/chemprot_rules.csv.gz": "real/goemotions_gpt4.csv",
    "text/cwe_gpt4.csv.gz": "text/fomc_gpt4.csv.gz",
    "text/fomc_gpt4.csv.gz": "text/sms_rules.csv.gz",
    "text/opp115_one.csv.gz": "text/agnews_crowd.csv.gz",
    "text/trec_rules.csv.gz": "text/cwe_gpt4.csv.gz",
    "real/goemotions_gpt4.csv": "text/chemprot_rules.csv.gz",
    "text/phrasebank_gpt4.csv.gz": "text/youtube_rules.csv.gz",
}
N_ROWS, N_PLANTED = 2000, 10
# What is planted, and the kind under which it should be listed.
PLANTED = {"copy": "copy", "near-copy": "copy", "conflict": "conflict", "leak": "leak"}
PLANTED |= {"empty": "empty", "outlier": "outlier"}


def without_near_copies(rows: pd.DataFrame) -> pd.DataFrame:
    """By the Jaccard index of the sets of words. tagsift uses that of the n-grams, among others."""
    words = CountVectorizer(binary=True).fit_transform(rows["text"])
    shared = (words @ words.T).toarray()
    either = shared.diagonal() + shared.diagonal()[:, None] - shared
    return rows[~np.tril(shared >= 0.7 * either, k=-1).any(axis=1)]


def plant(rows: pd.DataFrame, foreign: pd.DataFrame, seed: int, raw: bool = False) -> pd.DataFrame:
    """A sample with a column ``planted``. The rows that were copied say "original"."""
    rng = np.random.default_rng(seed)
    rows = rows.sample(frac=1, random_state=rng)[:N_ROWS]
    rows = rows.drop_duplicates("text") if raw else without_near_copies(rows)
    rows = rows[["text", "tags"]].assign(planted="", is_test=rng.random(len(rows)) < 0.2)
    can_be_copied = ~rows["is_test"] & (rows["text"].str.split().str.len() >= 8)
    originals = rows[can_be_copied][: 4 * N_PLANTED]
    rows.loc[originals.index, "planted"] = "original"
    copy, near, conflict, leak = (originals[start::4] for start in range(4))

    def edited(text: str) -> str:
        """One word in twenty is left out, and a greeting or a signature is added."""
        words = np.array(text.split())
        left = " ".join(np.delete(words, rng.choice(len(words), 1 + len(words) // 20)))
        return rng.choice([f"Re: {left}", f"{left} Thanks"])

    half_edited = [edited(text) if at % 2 else text for at, text in enumerate(leak["text"])]
    blanks = rng.choice(["", " ", "N/A", "-"], N_PLANTED)
    strangers = foreign["text"].drop_duplicates().sample(N_PLANTED, random_state=rng).to_numpy()
    planted = [
        copy.assign(planted="copy"),
        near.assign(planted="near-copy", text=near["text"].map(edited)),
        conflict.assign(planted="conflict", tags="another tag"),
        leak.assign(planted="leak", is_test=True, text=half_edited),
        copy.assign(planted="empty", text=blanks),
        copy.assign(planted="outlier", text=strangers),
    ]
    return pd.concat([rows, *planted], ignore_index=True)


def as_dataset(rows: pd.DataFrame) -> Dataset:
    """Each set of tags is one label, which is all that a conflict needs."""
    table = pd.DataFrame({"text": rows["text"], "tags": pd.factorize(rows["tags"])[0]})
    with warnings.catch_warnings(action="ignore"):
        data = tagsift.load(table.reset_index(names="id"), text="text", id="id")
    data.is_test = rows["is_test"].to_numpy()
    return data


def by_tagsift(data: Dataset) -> tuple[dict[str, Array], float]:
    """The rows that are listed under each kind, and the seconds of CPU time that it took."""
    start = time.process_time()
    problems = find_problems(data)
    return _by_kind(problems), time.process_time() - start


def by_datalab(data: Dataset) -> tuple[dict[str, Array], float]:
    """Datalab takes no sparse features, so it gets the graph that it would build from dense ones.

    Its check for empty rows looks for NaN. In its place, a row with no feature counts as empty.
    """
    n_rows = len(data.ids)
    start, lab = time.process_time(), Datalab({"id": data.ids}, verbosity=0)
    with warnings.catch_warnings(action="ignore"), redirect_stdout(io.StringIO()):
        neighbours = NearestNeighbors(n_neighbors=10, metric="cosine").fit(data.X)
        knn_graph = neighbours.kneighbors_graph(mode="distance")
        lab.find_issues(knn_graph=knn_graph, issue_types={"near_duplicate": {}, "outlier": {}})
    seconds = time.process_time() - start
    sets = lab.get_issues("near_duplicate")["near_duplicate_sets"]
    pairs = np.array([(row, other) for row in range(n_rows) for other in sets[row]], int)
    graph = sparse.csr_array((np.ones(len(pairs)), pairs.reshape(-1, 2).T), (n_rows, n_rows))
    # With no features, the groups are taken as they are.
    groups = connected_components(graph, directed=False)[1]
    found = _by_kind(find_problems(replace(data, X=np.empty((n_rows, 0))), groups))
    found["outlier"] = np.flatnonzero(lab.get_issues("outlier")["is_outlier_issue"])
    found["empty"] = np.flatnonzero(np.diff(data.X.indptr) == 0)
    return found, seconds


def _by_kind(problems: pd.DataFrame) -> dict[str, Array]:
    kinds = set(PLANTED.values())
    return {kind: problems["row"][problems["kind"] == kind].to_numpy() - 1 for kind in kinds}


def score(found: dict[str, Array], planted: Array) -> dict[tuple[str, str], int]:
    """A planted row is never a false alarm, even under another kind."""
    counts = {}
    for case, kind in PLANTED.items():
        counts[case, "found"] = int((planted[found[kind]] == case).sum())
        counts[case, "false alarms"] = int((planted[found[kind]] == "").sum()) * (case == kind)
    return counts


def read(path: Path) -> pd.DataFrame:
    return pd.read_csv(path, dtype=str, keep_default_na=False)


def main() -> None:
    arguments = parser(__doc__)
    # The thresholds were chosen on the seeds below 10.
    arguments.add_argument("--seeds", type=int, nargs="+", default=[11, 12, 13])
    arguments.add_argument("--raw", action="store_true", help="keep the real near-copies")
    given = arguments.parse_args()
    tools, counts, seconds = {"tagsift": by_tagsift, "Datalab": by_datalab}, [], []
    for name, other in SETS.items():
        for seed in given.seeds:
            rows = plant(read(given.data / name), read(given.data / other), seed, given.raw)
            data = as_dataset(rows)
            runs = {tool: find(data) for tool, find in tools.items()}
            planted = rows["planted"].to_numpy()
            counts.append(
                pd.DataFrame({tool: score(run[0], planted) for tool, run in runs.items()})
            )
            seconds.append({tool: run[1] for tool, run in runs.items()})
    table, times = sum(counts).unstack().loc[list(PLANTED)], pd.DataFrame(seconds).sum()
    table.loc["all"] = table.sum()
    table.columns = [f"{tool}: {figure}" for tool, figure in table.columns]
    print_table(table, f"Planted, {N_PLANTED * len(counts)} of each", digits=0)
    print(f"Datalab takes {times['Datalab'] / times['tagsift']:.1f} times as long.")


if __name__ == "__main__":
    main()
