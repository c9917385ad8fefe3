"""A row as a question: its content, and the tags to choose from."""

import secrets
from typing import TypeAlias

import numpy as np
from scipy import sparse

from tagsift.auditing.checks.review_store.records import Answer, How
from tagsift.auditing.findings.reasons import Reasons
from tagsift.judge import OTHER_TAGS, Pairs, Verdict
from tagsift.review.assessment import MOST_TAGS_ON_A_CARD, Assessment
from tagsift.review.ledger import Ledger
from tagsift.review.queue import Lease, Question
from tagsift.review.session import Session
from tagsift.review.worth import risk_of

Json: TypeAlias = dict[str, object]

_WHOLE_TEXT = 20_000
# With no more tags than there are number keys, each card has them all, and each keeps its key.
_KEYS, _MOST_OTHERS, _FEWEST_OTHERS = 10, 5, 2
_LEAST_DOUBT = 0.25
_MOST_LABELLERS = 5


class Cards:
    def __init__(self, session: Session) -> None:
        self._session, self._names = session, session.data.label_names
        targets = session.source.merge_targets
        self.live_tags = np.flatnonzero(targets == np.arange(len(targets))).tolist()
        self._given = sparse.csr_array(session.data.candidates != 0, dtype=np.float32)
        self._rows_of_tags = self._given.T.tocsr()
        self._uses = np.diff(self._rows_of_tags.indptr)

    def from_queue(self, lease: Lease | None) -> Json | None:
        return lease and self._card(lease.id, lease.question, self._session.assessment)

    def for_editing(self, row: int, assessment: Assessment) -> Json:
        """With all that is known. A row on which people disagree is then settled."""
        how: How = "settle" if self._session.ledger.standing(row).disputed else "edit"
        return self._card(secrets.token_hex(12), Question(how, row), assessment)

    def _card(self, id: str, question: Question, assessment: Assessment) -> Json:
        """A blind card has nothing of the judge's, no vote, and nobody's answer."""
        session, (how, row, tag) = self._session, question
        given, is_blind = session.given(row), how in ("random", "second")
        with session.lock:
            seen, standing = session.ledger.version, session.ledger.standing(row)
            answers = [] if is_blind else [self._said(answer) for answer in standing.answers]
        pairs = assessment.of_row(row)
        # On the row's own screen, only these and the tags that are changed count as answered.
        asked, is_whole = [tag], tag == OTHER_TAGS
        if how == "settle":
            asked, is_whole = standing.disputed, standing.covers(OTHER_TAGS)
        elif how == "edit" and len(given) > MOST_TAGS_ON_A_CARD:
            asked, is_whole = [], False

        if tag != OTHER_TAGS:
            tags = [tag]
        elif is_blind:
            tags = self._choices(given, self._often_beside(given))
        else:
            likely = pairs.tags[np.argsort(-pairs.probability)].tolist()
            named = [*pairs.tags[pairs.kept].tolist(), *standing.agreed, *standing.disputed]
            tags = self._choices([*given, *(t for t in named if t != OTHER_TAGS)], likely)
        cells = session.contents.cells(row)
        options: dict[int, Json] = {
            each: {
                "tag": each,
                "given": each in given,
                "on": each in given,
                "description": session.data.vocabulary.describe(self._names[each], cells),
            }
            for each in tags
        }
        if not is_blind:
            self._add_assessment(options, pairs, assessment)
            self._add_votes(options, row)
            for each, option in options.items():
                if standing.covers(each):
                    is_on = standing.value(each) > 0 if standing.value(each) else each in given
                    option.update(
                        on=is_on, reason="", proposed="", disputed=each in standing.disputed
                    )
        return {
            "id": id,
            "how": how,
            "seen": seen,
            "row": session.contents.describe(row, _WHOLE_TEXT),
            "given": given,
            "tag": None if tag == OTHER_TAGS else tag,
            "isWhole": is_whole,
            "asked": [] if is_whole else asked,
            "oneLabel": assessment.judgement.judge.one_label,
            "options": list(options.values()),
            "answers": answers,
        }

    def _choices(self, needed: list[int], plausible: list[int]) -> list[int]:
        """In the order of the alphabet, which tells nothing."""
        if len(self.live_tags) <= _KEYS:
            return sorted(self.live_tags, key=self._sort_key)
        n_others = np.clip(_KEYS - len(set(needed)), _FEWEST_OTHERS, _MOST_OTHERS)
        others = [tag for tag in plausible if tag not in needed and self._uses[tag]][:n_others]
        return [*sorted(set(needed), key=self._sort_key), *sorted(others, key=self._sort_key)]

    def _sort_key(self, tag: int) -> str:
        return self._names[tag].casefold()

    def _often_beside(self, given: list[int]) -> list[int]:
        """By the file's own tags alone: those most often given with these, then the commonest."""
        if len(self.live_tags) <= _KEYS:
            return []
        rows = self._rows_of_tags[given].indices
        together = self._given[rows[:: len(rows) // 1000 + 1]].sum(axis=0)
        return np.lexsort((-self._uses, -together))[: len(given) + _MOST_OTHERS].tolist()

    def _add_assessment(
        self, options: dict[int, Json], pairs: Pairs, assessment: Assessment
    ) -> None:
        """Propose what the cleaned copy would have, and give reasons for changes and doubts."""
        risk, is_changed = risk_of(pairs), pairs.kept != pairs.given
        is_doubted = (pairs.verdict == Verdict.UNSURE) | (
            risk >= min(_LEAST_DOUBT, risk.max(initial=0))
        )
        is_shown = np.isin(pairs.tags, list(options)) & (pairs.answer == 0)
        at = np.flatnonzero(is_shown & (is_changed | is_doubted | (len(options) == 1)))
        reasons = Reasons.of(assessment.judgement, self._names)(pairs, at) if len(at) else []
        for line, reason in zip(at.tolist(), reasons, strict=True):
            change = "drop" if pairs.given[line] else "add"
            options[int(pairs.tags[line])].update(
                proposed=change if is_changed[line] else "unsure" if is_doubted[line] else "",
                reason=reason,
                chance=float(pairs.probability[line]),
            )
        for tag, is_kept in zip(pairs.tags.tolist(), pairs.kept.tolist(), strict=True):
            options.get(tag, {})["on"] = is_kept

    def _add_votes(self, options: dict[int, Json], row: int) -> None:
        data, labellers = self._session.data, self._session.search.labellers_of(row)
        for tag, option in options.items():
            if data.votes is not None and (votes := int(data.votes[row, tag])):
                of = "" if data.voters is None else f" of {data.voters[row]}"
                who = [name for name, its in labellers if its == self._names[tag]][:_MOST_LABELLERS]
                option["votes"] = f"Votes: {votes}{of}" + f" ({', '.join(who)})" * bool(who)

    def _said(self, answer: Answer) -> Json:
        true, false = (
            [tag for tag, value in answer.values.items() if value == sign and tag != OTHER_TAGS]
            for sign in (1, -1)
        )
        return {
            "by": author(self._session.ledger, answer),
            "how": answer.how,
            "true": true,
            "false": false,
            "isWhole": OTHER_TAGS in answer.values,
        }


def author(ledger: Ledger, answer: Answer) -> str:
    """Two files may have one name."""
    action = answer.action
    if not action.file:
        return action.reviewer
    namesakes = [id for id, step in ledger.steps.items() if step.action.file == action.file]
    if len(namesakes) < 2:
        return action.file
    return f"{action.file} (import {namesakes.index(action.id) + 1})"
