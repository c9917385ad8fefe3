"""Texts about four topics, with mistakes whose number is known."""

import numpy as np
import pandas as pd

import tagsift

TOPICS = ["billing", "login", "refund", "delivery"]


def planted_table(n_rows=600, topics=TOPICS):
    """A fifth of the rows of the first topic say "chargeback", and got the third."""
    rng = np.random.default_rng(0)
    words = np.array(["".join(rng.choice(list("bcdfghjklm"), 6)) for _ in range(200)])
    kinds = np.arange(n_rows) % 4
    texts = [
        " ".join([*rng.choice(words[30 * k :][:30], 8), *rng.choice(words[120:], 6)]) for k in kinds
    ]
    truth = np.array(topics, object)[kinds]
    table = pd.DataFrame({"id": [f"r{n}" for n in range(n_rows)], "text": texts, "tags": truth})
    is_marked = np.arange(n_rows) % 20 == 0
    table.loc[is_marked, "text"] += " chargeback"
    table.loc[is_marked, "tags"] = topics[2]
    return table, truth


def load(table):
    return tagsift.load(table, id="id", text="text", tags="tags")


def checked_rows(result, truth, n_rows=100):
    sheet = result.row_check.head(n_rows)
    return sheet.assign(true_tags=[[tag] for tag in truth[sheet["row"] - 1]])
