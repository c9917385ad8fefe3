"""Writing the outputs from the very assessment that was shown, and knowing if they still hold."""

import hashlib
import json
from pathlib import Path
from threading import Lock
from typing import Literal

from tagsift.auditing.checks import Checks
from tagsift.auditing.findings import gather_findings
from tagsift.auditing.repair import Repair, train_tagger
from tagsift.auditing.writing import write
from tagsift.review.assessment import Assessment
from tagsift.review.session import ConflictError, Session

# Colleagues may answer between the look and the press.
_OPINIONS_KEPT = 4


class Finisher:
    def __init__(self, session: Session) -> None:
        self._session, self.folder, self._writing = session, session.store.path.parent, Lock()
        self._shown: dict[int, Assessment] = {}
        self._inputs = list(map(_state, session.source.input_paths))

    def show(self, assessment: Assessment) -> Literal["unwritten", "moved", "stale", "current"]:
        """How the cleaned copy compares with an assessment, which may now be written."""
        with self._session.lock:
            latest = list(self._shown.items())[1 - _OPINIONS_KEPT :]
            self._shown = dict([*latest, (assessment.version, assessment)])
        if not (written := self._session.store.settings.get("written")):
            return "unwritten"
        name, state, digest = json.loads(written)
        if _state(self.folder / name) != state:
            return "moved"
        return "current" if digest == self._digest(assessment) else "stale"

    def write(self, version: int) -> list[Path]:
        session = self._session
        if (assessment := self._shown.get(version)) is None:
            raise ConflictError("There are newer answers. Look at the changes again.")
        source, settings, judgement = session.source, session.settings, assessment.judgement
        review = assessment.review
        with self._writing:
            model = train_tagger(source, settings, session.scores, judgement)
            checks = Checks(review.answers, session.seed, review=review, are_all_in_a_store=True)
            repair = Repair(source, settings, checks, session.scores, judgement, model)
            paths = write(gather_findings(repair, session.warnings), self.folder)
            written = paths[0].name, _state(paths[0]), self._digest(assessment)
            with session.storing:
                session.store.set("written", json.dumps(written))
        return paths

    def _digest(self, assessment: Assessment) -> str:
        """It differs if the data does, or any tag of the copy, or any answer."""
        pairs, names = assessment.pairs, self._session.source.tag_names
        digest = hashlib.sha256(json.dumps([self._inputs, names]).encode())
        for column in (pairs.rows[pairs.kept], pairs.tags[pairs.kept], pairs.answer):
            digest.update(column.tobytes())
        return digest.hexdigest()


def _state(path: Path) -> list[list[int]]:
    files = sorted(path.rglob("*")) if path.is_dir() else filter(Path.exists, [path])
    return [[file.stat().st_size, file.stat().st_mtime_ns] for file in files]
