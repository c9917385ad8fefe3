"""Text sets for the second opinion, with a model-written description of each tag.

None is among the sets that the card of `CLASSIFIER` lists as its training data. The descriptions
follow the meaning of the tags, and were not tuned on the reference.
"""

from pathlib import Path
from typing import NamedTuple

import pandas as pd

CLASSIFIER = "MoritzLaurer/deberta-v3-base-zeroshot-v2.0"
ROWS = 700

_RELATIONS = {
    "org:alternate_names": "The organization {subject} is also known as {object}.",
    "org:place_of_headquarters": "{subject} has its headquarters in {object}.",
    "org:subsidiaries": "{object} is a subsidiary of {subject}.",
    "per:age": "{subject} is {object} years old.",
    "per:alternate_names": "The person {subject} is also known as {object}.",
    "per:cause_of_death": "{subject} died of {object}.",
    "per:charges": "{subject} was charged with {object}.",
    "per:children": "{object} is a child of {subject}.",
    "per:employee_or_member_of": "{subject} is an employee or a member of {object}.",
    "per:founded_org": "{subject} founded {object}.",
    "per:origin": "{subject} is originally from {object}.",
    "per:place_of_birth": "{subject} was born in {object}.",
    "per:place_of_death": "{subject} died in {object}.",
    "per:places_of_residence": "{subject} has lived in {object}.",
    "per:schools_attended": "{subject} studied at {object}.",
    "per:spouse": "{subject} is married to {object}.",
    "per:title": "{subject} has the job title {object}.",
    "per:top_member_employee_of_org": "{subject} is a leader of {object}.",
}
# These relations hold in either direction, so a sentence names both terms and no order.
_MEDICAL = {
    "associated_with": "{subject} is associated with {object}.",
    "causes": "Of {subject} and {object}, one causes the other.",
    "contraindicates": "Of {subject} and {object}, one must not be used with the other.",
    "diagnose_by_test_or_drug": "Of {subject} and {object}, one is used to diagnose the other.",
    "is_a": "Of {subject} and {object}, one is a kind of the other.",
    "location": "Of {subject} and {object}, one is the body part where the other is found.",
    "manifestation": "Of {subject} and {object}, one is a manifestation of the other.",
    "part_of": "Of {subject} and {object}, one is a part of the other.",
    "prevents": "Of {subject} and {object}, one prevents the other.",
    "side_effect": "Of {subject} and {object}, one is a side effect of the other.",
    "symptom": "Of {subject} and {object}, one is a symptom of the other.",
    "treats": "Of {subject} and {object}, one is a treatment for the other.",
}
_QUESTIONS = {
    "abbreviation": "This question asks about an abbreviation.",
    "description": "This question asks for a definition, a reason or an explanation.",
    "entity": "This question asks for the name of a thing, such as an animal, a food or a film.",
    "human": "This question asks for a person or a group of people.",
    "location": "This question asks for a place.",
    "numeric": "This question asks for a number or a date.",
}
_POLICY = {
    "dovish": "This text points to a weak economy, low inflation or easier monetary policy.",
    "hawkish": "This text points to a strong economy, high inflation or tighter monetary policy.",
    "neutral": "This text is neutral about the direction of monetary policy.",
}
DESCRIPTIONS = {
    "relations_distant": _RELATIONS,
    "relations_crowd": _RELATIONS,
    "medical_crowd": _MEDICAL,
    "trec_rules": _QUESTIONS,
    "fomc_gpt4": _POLICY,
}


class OpinionSet(NamedTuple):
    # id, text, and tags and truth joined by ";". Sets of relations add subject and object.
    rows: pd.DataFrame
    # A sentence for each tag, which may name a column, as {subject}.
    descriptions: dict[str, str]


def load_sample(data_dir: Path, name: str, seed: int = 0) -> OpinionSet:
    """`ROWS` rows in random order. The two sets of the same sentences get the same rows."""
    path = Path(data_dir, "real", f"{name}.csv")
    has_terms = path.exists()
    if not has_terms:
        path = Path(data_dir, "text", f"{name}.csv.gz")
    rows = pd.read_csv(path, dtype=str, keep_default_na=False)
    rows = rows.sample(ROWS, random_state=seed, ignore_index=True)
    for column in ("tags", "truth"):
        rows[column] = rows[column].str.replace("|", ";")
    if has_terms:
        terms = rows["text"].str.split(" | ", regex=False)
        rows = rows.assign(subject=terms.str[0], object=terms.str[1])
    return OpinionSet(rows, DESCRIPTIONS[name])
