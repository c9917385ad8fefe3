"""Why a pair got its verdict, in one sentence.

It names the person or the rule that decided. Failing those, it names the one or two pieces of
evidence that moved the judge's log odds furthest in the verdict's direction.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from tagsift._arrays import Array
from tagsift.auditing.wording import percent
from tagsift.evidence.explaining import explainer
from tagsift.judge import Drawn, Judge, Judgement, Pairs, Reason, Verdict
from tagsift.judge.opinion import OPINION
from tagsift.judge.prior import WEIGHTS

# What had the last word. ``{evidence}`` stands for the clauses on the evidence.
SENTENCES = {
    Reason.EVIDENCE: "{evidence}",
    Reason.TOO_LITTLE_EVIDENCE: "there is too little to go on: a rare tag, or unhelpful features",
    Reason.MAX_TRUE: "the row has no room for it, since other tags come first",
    Reason.PROTECTED: "it stays because it is protected, although {evidence}",
    Reason.KEEP_ONE: "it stays so that the row keeps a tag, although {evidence}",
    Reason.NO_ADD: "adding is switched off, but {evidence}",
    Reason.OTHER_METHOD: "{evidence}",
    Reason.PARENT: "it is the parent of a more specific tag that fits the row",
    Reason.RULED_OUT: "a check or a rule on its parent rules it out",
    Reason.TOO_GENERAL: "it is not wrong but too general, since the row has a more specific tag",
}
_BY_A_PERSON = np.array(
    [f"a person's check {verb} it" for verb in ("rejected", "added", "confirmed")]
)
_OPENINGS = "so many of the tags seem wrong that", "no single sign stands out, but"
_PERCENTS = np.array(["under 1%", *(f"{number}%" for number in range(1, 100)), "over 99%"], object)
_SCORER, _VOTES, _CHECKS, _LEARNT = "score", "votes", "checks", "learnt before the checks"
_FROM_THE_SCORER = ("log odds", "score", "share")
# In log odds. A second clause must also be worth this share of the first.
_LEAST_PUSH, _LEAST_SHARE_OF_FIRST = 0.05, 0.3
_LEAST_RIVAL_SCORE = 0.2


@dataclass(frozen=True)
class Reasons:
    """Words the verdicts of any decided pairs. It is small enough to send to every worker."""

    judge: Judge
    unaided: Judge  # before this audit's answers
    names: list[str]  # of the tags, in quotes
    # For each tag, from the answers that taught the judge.
    asked: Array
    rejected: Array
    found_missing: Array

    @classmethod
    def of(cls, judgement: Judgement, tag_names: Sequence[str]) -> "Reasons":
        checked = judgement.checked
        taught = (checked.drawn >= Drawn.BLINDLY) & (judgement.judge is not judgement.unaided)
        given, is_true = checked.given, checked.answer > 0
        counts = (
            np.bincount(checked.tags[taught & chosen], minlength=len(tag_names))
            for chosen in (given, given & ~is_true, ~given & is_true)
        )
        return cls(judgement.judge, judgement.unaided, [f"'{name}'" for name in tag_names], *counts)

    def column(self, pairs: Pairs) -> Array:
        """A reason for each change, doubt, suggestion and answer, and "" for the other pairs."""
        is_left_alone = pairs.verdict == np.where(pairs.given, Verdict.KEEP, Verdict.DROP)
        is_answered = (pairs.answer != 0) & (pairs.given | (pairs.row_drawn == 0)[pairs.rows])
        at, column = np.flatnonzero(~is_left_alone | is_answered), np.full(len(pairs), "", object)
        column[at] = self(pairs, at)
        return column

    def __call__(self, pairs: Pairs, at: Array) -> list[str]:
        """The reasons for the pairs at these positions of the table."""
        rows, row_of = np.unique(pairs.rows[at], return_inverse=True)
        few = pairs.take(rows)
        at = at - pairs.starts[rows][row_of] + few.starts[row_of]
        if not len(at):
            return []
        texts, reasons = self._evidence(few, at), few.reason[at]
        if self.judge.one_label:  # An answer on one label settles its rivals too.
            was_rejected = few.row_sums(few.given & (few.answer < 0))[row_of] > 0
            texts[was_rejected] = "a person's check rejected the given label, and this may fit"
            was_chosen = few.row_sums(few.answer > 0)[row_of] > 0
            texts[was_chosen] = "a person's check chose another label"
        for reason, sentence in SENTENCES.items():
            if sentence != "{evidence}" and (ruled := reasons == reason).any():
                texts[ruled] = [sentence.format(evidence=text) for text in texts[ruled]]
        is_answered = reasons == Reason.ANSWER
        outcomes = np.where(few.answer[at] < 0, 0, 1 + few.given[at])
        texts[is_answered] = _BY_A_PERSON[outcomes[is_answered]]
        return [f"{text[0].upper()}{text[1:]}." for text in texts.tolist()]

    def _evidence(self, pairs: Pairs, at: Array) -> Array:
        """The clauses on the strongest evidence. Where labels compete, the rival's counts too."""
        is_for = pairs.verdict > np.where(pairs.given, Verdict.UNSURE, Verdict.DROP)
        sign, rivals = np.where(is_for[at], 1, -1), self._rivals(pairs, at)
        added = contributions(self.judge, self.unaided, pairs)
        pushes = {(name, False): sign * values[at] for name, values in added.items()}
        if self.judge.one_label:
            of_rivals = {(name, True): -sign * added[name][rivals] for name in added}
            pushes |= {key: push * (rivals >= 0) for key, push in of_rivals.items()}
            for name in (_SCORER, _LEARNT):
                pushes[name, False] += pushes.pop((name, True))
            # A score that favours the losing label cannot be why it lost.
            lead = sign * (pairs.evidence["score"][at] - pairs.evidence["score"][rivals])
            pushes[_SCORER, False] *= ~(
                (lead < 0) & (rivals >= 0) & (pairs.kept != pairs.given)[at]
            )
        table = np.array(list(pushes.values()))
        # Where another method decided, the judge's evidence had no say.
        table[:, pairs.reason[at] == Reason.OTHER_METHOD] = np.arange(len(table))[:, None] == 0

        # What counts against every given tag alike is named only if it dwarfs the rest.
        level = self.judge.beliefs @ [view.weights.get("given", 0) for view in self.judge.views]
        is_doubted = pairs.given[at] & (sign < 0) & (pairs.reason[at] != Reason.OTHER_METHOD)
        least = np.maximum(_LEAST_PUSH, -_LEAST_SHARE_OF_FIRST * level * is_doubted)
        openings = np.array(_OPENINGS, object)[1 * (least == _LEAST_PUSH)]
        clauses = np.full((2, len(at)), "", object)
        for clause in clauses:
            strongest, push = table.argmax(axis=0), table.max(axis=0)
            for number, (name, of_rival) in enumerate(pushes):
                if len(won := np.flatnonzero((strongest == number) & (push >= least))):
                    about = (rivals if of_rival else at)[won]
                    in_favour = (sign[won] > 0) != of_rival
                    clause[won] = self._clauses(name, pairs, about, in_favour, rivals[won])
            table[strongest, np.arange(len(at))] = 0
            least = np.maximum(least, _LEAST_SHARE_OF_FIRST * push)
        first, second = clauses
        is_unclear = first == ""
        first[is_unclear] = [
            f"{opening} its chance of being right is {percent(chance)}"
            for opening, chance in zip(
                openings[is_unclear], pairs.probability[at[is_unclear]], strict=True
            )
        ]
        return np.where(second == "", first, first + "; " + second)

    def _rivals(self, pairs: Pairs, at: Array) -> Array:
        """The pair to compare each with, or -1."""

        def best(values: Array, among: Array) -> Array:
            of_rows = np.full(len(pairs.index), -1)
            found = np.flatnonzero(pairs.best_of_rows(values, among))
            of_rows[pairs.rows[found]] = found
            return of_rows[pairs.rows[at]]

        score, given = pairs.evidence["score"], pairs.given
        if self.judge.one_label:
            return np.where(given[at], best(pairs.probability, ~given), best(given * 1.0, given))
        may_fit = pairs.is_scored & (pairs.kept | ~given)
        rivals = best(score, may_fit & (~given | (pairs.own_confidence is None)))
        fits_better = score[rivals] > np.maximum(score[at], _LEAST_RIVAL_SCORE)
        return np.where(given[at] & fits_better, rivals, -1)

    def _clauses(
        self, name: str, pairs: Pairs, at: Array, in_favour: Array, rivals: Array
    ) -> list[str]:
        if name == _SCORER:
            return self._on_scores(pairs, at, rivals)
        tags = pairs.tags[at].tolist()
        if name == _CHECKS:
            cases = list(zip(tags, pairs.given[at].tolist(), in_favour.tolist(), strict=True))
            worded = {case: self._on_checks(*case) for case in set(cases)}
            return [worded[case] for case in cases]
        if name == _LEARNT:
            source = "the model's training" if self.unaided.n_checks else "the second opinion"
            return [
                f"{source} on rows like this speaks {'for' if is_for else 'against'} "
                f"{self.names[tag]}"
                for tag, is_for in zip(tags, in_favour.tolist(), strict=True)
            ]
        if name == _VOTES:
            assert pairs.votes is not None
            counts = pairs.votes.sum(axis=1)[at].tolist(), pairs.voters[at].tolist()
            return [
                f"{gave:.0f} of {saw:.0f} labellers gave {self.names[tag]}"
                if saw > 1
                else f"the record of the labeller who gave {self.names[tag]} speaks "
                f"{'for' if is_for else 'against'} it"
                for tag, gave, saw, is_for in zip(tags, *counts, in_favour.tolist(), strict=True)
            ]
        if name == "frequency":
            outcomes = np.array(
                [
                    ["less often missing", "more often missing"],
                    ["more often wrong", "more often right"],
                ]
            )
            return [
                f"tags as common as {self.names[tag]} ({percent(share)} of the rows) are {outcome}"
                for tag, share, outcome in zip(
                    tags,
                    np.exp(pairs.evidence[name][at]).tolist(),
                    outcomes[pairs.given[at] * 1, in_favour * 1].tolist(),
                    strict=True,
                )
            ]
        explain, values = explainer(name), pairs.evidence[name][at].tolist()
        notes = [self._note_on_sign(f"{side}: {name}") for side in ("missing", "given")]
        return [
            explain(value, self.names[tag]) + notes[given]
            for value, tag, given in zip(values, tags, pairs.given[at].tolist(), strict=True)
        ]

    def _on_scores(self, pairs: Pairs, at: Array, rivals: Array) -> list[str]:
        score, names = pairs.evidence["score"], np.array(self.names, object)
        shown = _PERCENTS[np.rint(100 * np.nan_to_num(score)).astype(int).clip(0, 100)]
        has_rival = (rivals >= 0) & pairs.is_scored[rivals]
        columns = [names[pairs.tags[at]], shown[at], names[pairs.tags[rivals]], shown[rivals]]
        clauses = np.empty(len(at), object)
        clauses[:] = [
            f"rows like this get {tag} {share} of the time, and {rival} {its_share}"
            if compare
            else f"rows like this get {tag} {share} of the time"
            for tag, share, rival, its_share, compare in zip(*columns, has_rival, strict=True)
        ]
        own = at[is_own := pairs.given[at] & (pairs.own_confidence is not None)]
        clauses[is_own] = (
            "the method's confidence in " + names[pairs.tags[own]] + " is " + shown[own]
        )
        clauses[~pairs.is_scored[at]] = "it has no score of its own"
        return clauses.tolist()

    def _on_checks(self, tag: int, given: bool, in_favour: bool) -> str:
        name, asked, rejected = self.names[tag], self.asked[tag], self.rejected[tag]
        # What was learnt also depends on the row, so the tag's own count may point the other way.
        is_often_wrong = rejected * self.asked.sum() > asked * self.rejected.sum()
        verb, count = ("confirmed", asked - rejected) if in_favour else ("rejected", rejected)
        if given and count and in_favour != is_often_wrong:
            return f"your checks {verb} {name} {_times(count)} in {asked}"
        if not given and in_favour and self.found_missing[tag]:
            return f"your checks found {name} missing {_times(self.found_missing[tag])}"
        return f"checks on rows like this speak {'for' if in_favour else 'against'} {name}"

    def _note_on_sign(self, term: str) -> str:
        """Answers may show that a piece of evidence means the opposite of what it should."""
        weight = self.judge.beliefs @ [view.weights.get(term, 0) for view in self.judge.views]
        expected = 1 if term.endswith(OPINION) else WEIGHTS.get(term, (0, 0))[0]
        return ", which has proved misleading here" * bool(weight * expected < 0)


def contributions(judge: Judge, unaided: Judge, pairs: Pairs) -> dict[str, Array]:
    """What each piece of evidence adds to each pair's log odds, compared with an average pair.

    The judge's views are averaged by its belief in each. The scorer comes first.
    """
    names = [name for name in pairs.evidence if name not in _FROM_THE_SCORER]
    added = {name: np.zeros(len(pairs)) for name in (_SCORER, _VOTES, _CHECKS, _LEARNT, *names)}
    terms, unvoted = judge.terms(pairs), replace(pairs, votes=None)
    unnamed = replace(unvoted, evidence={n: v for n, v in pairs.evidence.items() if n != "named"})
    average = np.where(pairs.given, judge.typical, judge.centres.get("missing: log odds", 0))
    for belief, view, earlier in zip(judge.beliefs, judge.views, unaided.views, strict=True):
        whole, without_votes, bare = (judge.base(each, view) for each in (pairs, unvoted, unnamed))
        added[_SCORER] += belief * (bare - view.trust * average) * pairs.is_scored
        added[_VOTES] += belief * (whole - without_votes)
        learnt = earlier.learnt_offsets(pairs)
        added[_LEARNT] += belief * learnt
        added[_CHECKS] += belief * (view.learnt_offsets(pairs) - learnt)
        if "named" in added:
            added["named"] += belief * (without_votes - bare) * (pairs.evidence["named"] > 0)
    weights = judge.beliefs @ [terms.in_order(view.weights) for view in judge.views]
    for term, weight, values in zip(terms.names, weights, terms.values.T, strict=True):
        if name := term.partition(": ")[2]:
            added[_SCORER if name in _FROM_THE_SCORER else name] += weight * values
    return added


def _times(count: int) -> str:
    return "once" if count == 1 else f"{count} times"
