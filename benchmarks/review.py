"""How long five reviewers wait for ``tagsift review`` on 100,000 rows of text, over loopback.

Each answers twice a second, searches after every fifth answer, and polls as the page does.
For a quick start, the rows come with vectors and the scorer is small. Neither speeds up a refit.
"""

import argparse
import json
import subprocess
import sys
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import urlencode, urlsplit

import numpy as np
import pandas as pd

from benchmarks.scoring import print_table

N_REVIEWERS, N_TAGS, N_WORDS, WORDS_A_ROW = 5, 40, 4000, 20
N_FEATURES, PAUSE_SECONDS = 128, 0.5
TAGS = [f"tag{tag:02}" for tag in range(N_TAGS)]


def make_table(n_rows: int) -> pd.DataFrame:
    """A quarter of a row's words are its true tag's own. Its other tags are false."""
    rng = np.random.default_rng(0)
    letters = rng.choice(list("abdeéiklmnoprstu"), (N_WORDS, 6))
    words = np.array(list(map("".join, letters)), dtype=object)
    true = rng.integers(N_TAGS, size=n_rows)
    drawn = rng.zipf(1.3, (n_rows, WORDS_A_ROW)) % N_WORDS
    own = true[:, None] + N_TAGS * rng.integers(N_WORDS // N_TAGS, size=drawn.shape)
    texts = words[np.where(rng.random(drawn.shape) < 0.25, own, drawn)]
    tags = [{tag, *rng.integers(N_TAGS, size=rng.integers(3))} for tag in true]
    return pd.DataFrame(
        {
            "id": [f"R{row}" for row in range(n_rows)],
            "text": list(map(" ".join, texts)),
            "tags": [";".join(TAGS[tag] for tag in of_row) for of_row in tags],
            "truth": [TAGS[tag] for tag in true],
        }
    )


def make_vectors(table: pd.DataFrame) -> np.ndarray:
    rng = np.random.default_rng(0)
    centres = rng.normal(scale=0.3, size=(N_TAGS, N_FEATURES))[pd.factorize(table["truth"])[0]]
    return (centres + rng.normal(size=centres.shape)).astype(np.float32)


def review(address: str, table: pd.DataFrame, seed: int, seconds: float) -> dict[str, list[float]]:
    """One reviewer's waits in milliseconds, by kind; and whether each poll met a refit."""
    url, rng, waits = urlsplit(address), np.random.default_rng(seed), defaultdict(list)
    reviewer = {"reviewer": f"reviewer {seed}"}

    def request(kind: str, path: str, body: dict | None = None, **query: object) -> dict:
        start, target = time.perf_counter(), f"/api/{path}?{url.query}&{urlencode(query)}"
        content, headers = body and json.dumps(body).encode(), {"Content-Type": "application/json"}
        connection.request("POST" if body else "GET", target, content, headers)
        response = connection.getresponse()
        reply = json.load(response)
        assert response.status == 200, reply
        waits[kind].append(1000 * (time.perf_counter() - start))
        return reply

    with closing(HTTPConnection("127.0.0.1", url.port, timeout=60)) as connection:
        card, end = request("Next card", "next", reviewer), time.monotonic() + seconds
        while time.monotonic() < end:
            row = card["row"]["index"]
            versions = request("Figures", "progress", **reviewer)["version"]
            waits["Refitting"].append(versions[0] > versions[1])
            if card["how"] == "chosen":
                request("Similar rows", "similar", row=row)
            time.sleep(PAUSE_SECONDS * rng.uniform(0.5, 1.5))
            values = {TAGS.index(table["truth"][row]): 1, -1: -1}
            answer = {"request": card["id"], "row": row, "how": card["how"], "values": values}
            card = request("Next card", "answer", reviewer | answer)["card"]
            if len(waits["Next card"]) % 5 == 0:
                other = table.iloc[rng.integers(len(table))]
                first, second, *_ = other["text"].replace("é", "e").split()
                queries = [first, f"{first} {second}", other["id"], other["truth"]]
                request("Search", "rows", q=rng.choice(queries))
    return waits


def main() -> None:
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("--rows", type=int, default=100_000)
    arguments.add_argument("--seconds", type=float, default=20)
    options = arguments.parse_args()
    table = make_table(options.rows)
    with TemporaryDirectory() as folder:
        table.drop(columns="truth").to_csv(path := Path(folder, "rows.csv"), index=False)
        np.save(vectors := Path(folder, "vectors.npy"), make_vectors(table))
        command = [sys.executable, "-m", "tagsift", "review", path, "--features", vectors]
        command += ["--text", "text", "--param", "n_centers=100", "--out", folder, "--no-browser"]
        start = time.monotonic()
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
            try:
                if not (address := server.stdout.readline().strip()):
                    sys.exit("The server did not start.")
                print(f"Ready in {time.monotonic() - start:.0f} s.\n")
                with ThreadPoolExecutor(N_REVIEWERS) as pool:
                    work = lambda seed: review(address, table, seed, options.seconds)  # noqa: E731
                    found = list(pool.map(work, range(N_REVIEWERS)))
            finally:
                server.terminate()
    waits = {kind: np.concatenate([each[kind] for each in found]) for kind in found[0]}
    print(f"A refit was under way at {waits.pop('Refitting').mean():.0%} of the polls.\n")
    lines = {kind: [len(ms), *np.percentile(ms, [50, 95, 100])] for kind, ms in waits.items()}
    columns = ["Requests", "Median", "95th percentile", "Longest"]
    print_table(pd.DataFrame(lines, columns).T, "Milliseconds", digits=0)


if __name__ == "__main__":
    main()
