"""The main job, on a raw table with no options."""

import numpy as np

from tagsift.data.loading import load
from tests.data.tables.saving import csv_text, save, tag_sets

TOPICS = {
    "baking": "oven flour dough butter yeast crust whisk sugar loaf pastry knead icing",
    "football": "goal striker penalty keeper league referee corner offside tackle pitch derby cup",
    "space": "orbit rocket comet galaxy lunar telescope asteroid launch nebula probe star crater",
    "money": "loan interest budget shares invoice tax pension bank credit profit audit salary",
}


def test_false_tags_are_found_and_leave_the_cleaned_copy(tmp_path, run):
    rng = np.random.default_rng(0)
    rows, false = [["id", "text", "tags"]], set()
    for row in range(400):
        true = list(rng.choice(list(TOPICS), size=rng.integers(1, 3), replace=False))
        words = [word for topic in true for word in rng.choice(TOPICS[topic].split(), 4)]
        added = [topic for topic in TOPICS if topic not in true and rng.random() < 0.2]
        false |= {(row, topic) for topic in added}
        text = "A note about " + " ".join(rng.permutation(words))
        rows.append([row + 1, text, ", ".join(rng.permutation(true + added))])
    path = save(tmp_path, csv_text(rows))

    assert run("audit", path, "--out", tmp_path / "out").status == 0

    pairs = zip(tag_sets(load(path)), tag_sets(load(tmp_path / "out" / "cleaned.csv")), strict=True)
    dropped = {(row, tag) for row, (old, new) in enumerate(pairs) for tag in old - new}
    assert 2 * len(dropped & false) / (len(dropped) + len(false)) >= 0.9
