"""What says nothing about a row is no feature, and neither is what gives its tags away."""

import random

import numpy as np
import pandas as pd
import pytest

from tagsift import InputError, load
from tests.data.tables.saving import model_of, save

NAMES = ["billing", "login", "late delivery", "bug"]
RANDOM = random.Random(0)
TRUE = [RANDOM.sample(NAMES, RANDOM.choice([1, 1, 2])) for _ in range(200)]
GIVEN = [RANDOM.sample(NAMES, 1) if n % 10 == 0 else tags for n, tags in enumerate(TRUE)]
TEXTS = [
    " ".join(f"{'pqrs'[NAMES.index(tag)] * 3}{RANDOM.randrange(9)}" for tag in tags * 4)
    for tags in TRUE
]
FRAME = pd.DataFrame({"text": TEXTS, "tags": list(map(";".join, GIVEN))})
RESTATEMENTS = {
    "number": lambda n, tags: sum(2 ** NAMES.index(tag) for tag in tags),
    "codes": lambda n, tags: "+".join(f"K{NAMES.index(tag)}" for tag in tags),
    "vector": lambda n, tags: [int(name in tags) for name in NAMES],
    "one of one-hot": lambda n, tags: int("bug" in tags),
    "count": lambda n, tags: len(tags),
    "finer code": lambda n, tags: f"K{sum(2 ** NAMES.index(tag) for tag in tags)}-{'xy'[n % 2]}",
    "start of an id": lambda n, tags: f"K{sum(2 ** NAMES.index(tag) for tag in tags)} no {n}",
    "path": lambda n, tags: f"all/{tags[0].replace(' ', '_')}/{'x' * (n % 50)}",
    "field": lambda n, tags: f"Category: {', '.join(tags).title()}",
    "sentence": lambda n, tags: f"Filed {n} under {' and '.join(tags)} today",
    "end of a long text": lambda n, tags: f"{TEXTS[n]} {TEXTS[n]}. Tags: {', '.join(tags)}",
    "another row's": lambda n, tags: ";".join(GIVEN[n - 1]),
}


@pytest.mark.parametrize("restate", RESTATEMENTS.values(), ids=RESTATEMENTS)
def test_a_column_made_from_the_tags_is_left_out_and_named(restate):
    data = load(FRAME.assign(extra=[restate(*row) for row in enumerate(GIVEN)]), tags="tags")
    assert list(data.records) == ["text"]
    assert "Left out as restating the tags: 'extra' (--text)." in data.notes


def test_what_only_tends_to_tell_the_tags_stays():
    frame = FRAME.assign(
        team=[NAMES.index(tags[0]) for tags in TRUE],
        title=[f"Help with {' and '.join(tags)} please" for tags in TRUE],
        text=[f"{text} about {' or '.join(g)} again" for text, g in zip(TEXTS, GIVEN, strict=True)],
    )
    assert list(load(frame).records) == ["text", "team", "title"]


def test_a_text_that_starts_with_its_tags_is_refused_unless_asked_for():
    frame = FRAME.assign(text="[" + FRAME["tags"] + "] " + FRAME["text"])
    with pytest.raises(InputError, match=r"no column to learn from.*restating the tags: 'text'"):
        load(frame)
    assert list(load(frame, text="text").records) == ["text"]


@pytest.mark.parametrize(
    ("title", "form"),
    [
        ("name", "park{}.JPG"),
        ("text", "My photos/in the park {}.png"),
        ("link", "https://example.org/{}.webp?size=2"),
        ("recording", "calls/{}.wav"),
        ("image_name", "train_{}"),
    ],
)
def test_names_of_files_are_no_feature(title, form):
    frame = pd.DataFrame({title: map(form.format, range(200)), "tags": FRAME["tags"]})
    with pytest.raises(InputError, match=f"no column to learn from.*--image '{title}'"):
        load(frame)
    data = load(frame.assign(caption=TEXTS))
    assert list(data.records) == ["caption"]


@pytest.mark.parametrize("rate", [0.1, 0.5, 0.9])
def test_a_yes_or_no_feature_is_not_taken_for_a_tag(rate):
    wide = FRAME[["text"]].join(FRAME["tags"].str.get_dummies(";"))
    assert load(wide).label_names == sorted(NAMES)
    wide.insert(2, "paid", (np.random.default_rng(0).random(200) < rate) * 1)
    with pytest.raises(InputError, match=r"'paid' may be a feature"):
        load(wide)
    assert list(load(wide, tags=NAMES).records) == ["text", "paid"]


@pytest.mark.parametrize(
    ("learnt", "alike", "others"),
    [
        (["01/02/2024", "01/03/2024"], "07/15/2024", ["15/07/2024", "2024-07-15"]),
        (["1,234", "999"], "1234.5", ["1,5"]),
    ],
)
def test_a_model_remembers_what_it_only_guessed(tmp_path, learnt, alike, others):
    model = model_of(load(save(tmp_path, "v\tn\ttags\n{}\t1\ta\n{}\t2\tb\n".format(*learnt))))
    assert load(save(tmp_path, f"v\tn\n{alike}\t1\n"), model=model).records["v"].notna().all()
    for cell in others:
        with pytest.raises(InputError, match=r"column 'v'.*guessed"):
            load(path := save(tmp_path, f"v\tn\n{cell}\t1\n"), model=model)
        assert load(path, model=model, ignore="v").records["v"].isna().all()


def test_nothing_is_guessed_about_a_models_new_rows(tmp_path):
    model = model_of(load(save(tmp_path, "v,n,tags\n2024-01-02,1,a\n2024-03-04,2,b\n")))
    assert load(save(tmp_path, "v,n\n15/07/2024,1\n"), model=model).records["v"][0].month == 7
    with pytest.raises(InputError, match=r"column 'v'.*two ways"):
        load(save(tmp_path, "v,n\n01/07/2024,1\n"), model=model)
