"""Puts phrases together into a table of tickets."""

import re
from pathlib import Path
from random import Random

import pandas as pd

from tagsift._errors import InputError
from tagsift._files import staged_file
from tagsift.data.demo.phrases import CLOSINGS, OPENINGS, TOPICS

_N_TICKETS = 480
_SECOND_TOPIC = 0.2
# How often each tag is given to a ticket that is not about it. They differ, as in a real queue.
_FALSE_RATES = {
    "billing": 0.12,
    "bug": 0.25,
    "delivery": 0.06,
    "feature request": 0.1,
    "login": 0.08,
    "returns": 0.15,
}


def write_tickets(folder: Path) -> Path:
    """Write ``tickets.csv``, the same every time, unless another file has that name."""
    path = folder / "tickets.csv"
    content = make_tickets().to_csv(index=False, lineterminator="\n").encode("utf-8")
    if path.is_file() and path.read_bytes() != content:
        raise InputError(f"{path} exists, and is not the demo's table. Choose another --out.")
    with staged_file(path) as staged:
        staged.write_bytes(content)
    return path


def make_tickets() -> pd.DataFrame:
    """A table of ``id``, ``text``, ``tags`` and ``truth``."""
    random = Random(0)
    rows = []
    for number in range(1001, 1001 + _N_TICKETS):
        topics = random.sample(list(TOPICS), 2 if random.random() < _SECOND_TOPIC else 1)
        added = [tag for tag, rate in _FALSE_RATES.items() if random.random() < rate]
        tags, truth = ", ".join(sorted({*topics, *added})), ", ".join(sorted(topics))
        rows.append((f"T-{number}", _ticket_text(topics, random), tags, truth))
    return pd.DataFrame(rows, columns=["id", "text", "tags", "truth"])


def _ticket_text(topics: list[str], random: Random) -> str:
    sentences = [random.choice(OPENINGS)]
    for place, topic in enumerate(topics):
        problems, follow_ups = TOPICS[topic]
        problem = random.choice(problems)
        if place and not problem.startswith("I "):
            problem = problem[0].lower() + problem[1:]
        sentences.append(f"Also, {problem}" if place else problem)
        if random.random() < 0.75:
            sentences.append(random.choice(follow_ups))
    text = " ".join(filter(None, [*sentences, random.choice(CLOSINGS)]))
    return re.sub(r"\{(.*?)\}", lambda choice: random.choice(choice[1].split("|")), text)
