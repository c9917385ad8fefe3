"""The keys of ``result.summary`` and of ``tagsift audit --json``."""

from typing import TypedDict

from tagsift.judge.measuring import Figure, Measured


class TagCount(TypedDict):
    tag: str
    given: int
    drop: int
    noise_rate: float


class Stated(TypedDict):
    """What the user knows, and the rules in force."""

    wrong_share: float | None
    max_true: int | None
    drop_below: float
    protect: list[str]
    keep_one: bool
    add: bool


class Cut(TypedDict):
    """What another value of ``drop_below`` would do."""

    drop_below: float
    drop: int
    rows_emptied: int
    drop_precision: Figure | None
    remaining: Figure | None


class LookAlike(TypedDict):
    tag: str
    into: str
    uses: int
    why: str


class Changes(TypedDict):
    """How answers on given tags compare with the unaided verdicts, and what else they changed."""

    agreed: int
    overruled: int
    newly_dropped: int
    newly_kept: int
    newly_sure: int
    dropped_before: int


class Labellers(TypedDict):
    count: int
    patterns: dict[str, list[str]]


class Batch(TypedDict):
    """How a batch compares with the rows that the stored model was trained on."""

    # The share of the given tags that would have to be swapped at random to fit this much worse.
    extra_wrong_share: float
    worse_tags: list[str]


class Pattern(TypedDict):
    """A mistake that recurs."""

    tag: str | None  # None if a tag is missing
    should_be: str | None  # None if no tag applies
    rows: int  # an estimate, which counts the rows that were not changed too
    measured: bool  # whether random checks of whole rows have corrected it
    words: list[str]
    example_rows: list[int]


class Problems(TypedDict):
    """The number of rows with each kind of problem that was found."""

    counts: dict[str, int]
    complete: bool  # False for data in many parts, where not every kind is looked for


class SecondOpinion(TypedDict):
    name: str
    rows: int  # on which it gave an opinion
    requests: int
    cached: int  # pairs that were not asked again
    failed: int  # rows that it refused, answered unreadably or found too long
    checked: int  # pairs that both it and a person answered
    agreement: float | None  # the share of those on which the two agree


class Summary(TypedDict):
    method: str
    rows: int
    labels: int
    candidates: int
    one_label: bool
    drop: int
    unsure: int
    keep: int
    added: int
    replaced: int  # of the dropped labels, where rows have one each
    too_general: int  # of the dropped tags: those that gave way to a more specific one
    suggested: int
    rows_changed: int
    rows_to_look_at: int
    rows_emptied: int
    rows_without_tags: int
    rows_unreadable: int  # with nothing to go on
    checked: int
    rows_checked: int
    worst_tags: list[TagCount]
    probabilities: bool
    out_of_fold: bool
    expected_precision: float | None
    expected_remaining: int | None
    expected_wrong_share: float
    measured: Measured | None
    cautious: bool
    encoder_may_help: bool
    settings: Stated
    cuts: list[Cut]
    look_alikes: list[LookAlike]
    patterns: list[Pattern]
    problems: Problems
    changes: Changes | None
    batch: Batch | None
    opinion: SecondOpinion | None
    truth: dict[str, float] | None
    labellers: Labellers | None
    warnings: list[str]
