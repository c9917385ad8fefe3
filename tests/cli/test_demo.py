from random import Random

import pandas as pd
from sklearn.metrics import f1_score

from tagsift.data.demo.tickets import make_tickets

WORDS = {
    "sport": "match goal coach league striker season referee stadium team penalty cup trophy",
    "food": "recipe oven garlic butter simmer flour sauce dinner roast spice dough kitchen",
    "money": "bank shares interest loan market profit budget tax savings bond credit price",
    "travel": "flight hotel passport beach luggage train island tour airport visa ferry map",
}
FILLERS = "the a new about with today really some for this our after and very last week"


def dropped_f1(folder, truth):
    verdicts = pd.read_csv(folder / "tags.csv")
    is_false = [line.tag not in truth[line.row - 1] for line in verdicts.itertuples()]
    return f1_score(is_false, verdicts["verdict"] == "drop")


def test_the_demo_finds_most_of_its_false_tags(run, tmp_path):
    assert run("demo", "--out", tmp_path).status == 0
    written = {path.name for path in tmp_path.iterdir()}
    assert {"tickets.csv", "tags.csv", "cleaned.csv", "report.html", "model.tagsift"} <= written
    assert dropped_f1(tmp_path, pd.read_csv(tmp_path / "tickets.csv")["truth"]) > 0.85


def test_the_demo_leaves_a_users_own_table_alone(run, tmp_path):
    (tmp_path / "tickets.csv").write_text("mine", encoding="utf-8")
    outcome = run("demo", "--out", tmp_path)
    assert outcome.status == 2
    assert "is not the demo's table" in outcome.err
    assert (tmp_path / "tickets.csv").read_text(encoding="utf-8") == "mine"


def test_the_tickets_are_varied_and_the_same_every_time():
    tickets = make_tickets()
    assert tickets.equals(make_tickets())
    assert tickets["text"].nunique() > 0.95 * len(tickets)
    assert not tickets["text"].str.contains(r"[{|}]").any()


def test_short_texts_on_four_topics_are_cleaned_with_no_options(run, tmp_path):
    random, rows, truth = Random(0), [], []
    for number in range(400):
        topic = random.choice(list(WORDS))
        words = random.sample(WORDS[topic].split(), 3) + random.sample(FILLERS.split(), 5)
        tags = [tag for tag in WORDS if tag == topic or random.random() < 0.2]
        rows.append((number, " ".join(random.sample(words, len(words))), ", ".join(tags)))
        truth.append([topic])
    pd.DataFrame(rows, columns=["id", "text", "tags"]).to_csv(tmp_path / "t.csv", index=False)
    assert run("audit", tmp_path / "t.csv", "--out", tmp_path / "out").status == 0
    assert dropped_f1(tmp_path / "out", truth) >= 0.9
