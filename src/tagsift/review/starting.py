"""From a data set and a folder to a review that is ready to serve."""

from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

from tagsift.auditing.checks import Checks, read_checks
from tagsift.auditing.checks.review_store import STORE
from tagsift.auditing.judging import Policy
from tagsift.auditing.parts import InMemory
from tagsift.auditing.scoring import Scorer, score
from tagsift.auditing.writing import check_folder
from tagsift.review.auditor import Auditor
from tagsift.review.routes import default_reviewer
from tagsift.review.session import Session
from tagsift.review.store import Store


@contextmanager
def open_review(
    parts: InMemory,
    folder: Path,
    scorer: Scorer,
    policy: Policy,
    *,
    verified: Sequence[Path] = (),
    inputs: Sequence[Path] = (),
    seed: int = 0,
) -> Iterator[Session]:
    """Go on with the review in `folder`, or begin one. The `verified` files are imported."""
    check_folder(folder, parts, inputs)
    policy.protected(parts)
    verified = [path for path in verified if path.resolve() != (folder / STORE).resolve()]
    # A fault in one of these shows now, and not after the slow scoring.
    seeds = [
        checks.seed for path in verified if (checks := read_checks([path], parts, seed)).random
    ]
    with closing(Store(folder / STORE)) as store:
        # A spot check goes on in the order in which it began.
        if "seed" not in store.settings:
            store.set("seed", seeds[0] if seeds else seed)
        cut = store.settings.get("cut") if policy.drop_below is None else None
        scores = score(parts, scorer, Checks.none())
        auditor = Auditor(parts, scores, policy, store.settings["seed"], [*inputs, store.path])
        with closing(Session(auditor, store, cut)) as session:
            for path in verified:
                session.import_verdicts(default_reviewer(), path, str(path))
            session.refitter.wait()
            yield session
