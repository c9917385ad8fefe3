"""Texts of made-up words that tell their tags plainly."""

import numpy as np
import pandas as pd

TAGS = ("cat", "dog", "eel", "fox")


def made_up_texts(n_rows, tags=TAGS, most=2, seed=0):
    """Each row has from one to `most` of the `tags`, and five of each one's own words."""
    rng = np.random.default_rng(seed)

    def words(count):
        return ["".join(rng.choice(list("abcdefghiklmnop"), 6)) for _ in range(count)]

    own, common, rows = {tag: words(20) for tag in tags}, words(200), []
    for row in range(n_rows):
        true = sorted(rng.choice(tags, rng.integers(1, most + 1), replace=False))
        text = [*(word for tag in true for word in rng.choice(own[tag], 5)), *rng.choice(common, 8)]
        rows.append((f"r{row}", " ".join(rng.permutation(text)), ";".join(true)))
    return pd.DataFrame(rows, columns=["id", "text", "tags"])
