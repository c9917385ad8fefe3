"""The options of an audit, declared once for ``audit`` and ``review``."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from tagsift.cli import _options as options
from tagsift.cli._reading import Reading, reads_data
from tagsift.methods.registry import DEFAULT_METHOD

if TYPE_CHECKING:
    from tagsift.auditing.settings import Settings
    from tagsift.auditing.source import DataSource


def _file(flag: str, meaning: str) -> Any:
    return Option(flag, metavar="FILE", help=meaning)


Probabilities = Annotated[
    Path | None, _file("--probabilities", "Your own model's: an id, and a column for each tag.")
]
Model = Annotated[Path | None, _file("--model", "Judge with a stored model, fitting nothing.")]
Merge = Annotated[Path | None, _file("--merge", "Tags to merge: a table of 'tag' and 'into'.")]
DropBelow = Annotated[
    float | None,
    Option("--drop-below", metavar="P", min=0, max=1, help="Drop tags less likely than this."),
]
Protect = Annotated[
    list[str] | None, Option("--protect", metavar="TAG", help="Never drop this tag. Repeatable.")
]
KeepOne = Annotated[bool, Option("--keep-one", help="Never leave a row with no tag.")]
OpinionModel = Annotated[
    str | None,
    Option("--opinion", metavar="MODEL", help="Ask a zero-shot classifier for a second opinion."),
]
OpinionUrl = Annotated[
    str | None,
    Option("--opinion-url", metavar="URL", help="Send the texts to MODEL on this chat server."),
]
OpinionRows = Annotated[
    int | None,
    Option("--opinion-rows", metavar="N", min=0, help="The most rows to ask about. Default: 1000."),
]
NoAdd = Annotated[bool, Option("--no-add", help="Only drop. Add no tag unless a person gave it.")]


@dataclass(frozen=True)
class Auditing:
    settings: "Settings"
    merge: Path | None
    reading: Reading
    jobs: int | None

    def read(self, file: Path) -> "DataSource":
        from tagsift.auditing.source import DataSource

        return DataSource.in_memory(options.read_data(file, **self.reading), self.merge)


def read_auditing(
    *,
    verified: options.Verified = None,
    wrong_share: options.WrongShare = None,
    max_true: options.MaxTrue = None,
    drop_below: DropBelow = None,
    protect: Protect = None,
    keep_one: KeepOne = False,
    no_add: NoAdd = False,
    merge: Merge = None,
    opinion: OpinionModel = None,
    opinion_url: OpinionUrl = None,
    opinion_rows: OpinionRows = None,
    probabilities: Probabilities = None,
    model: Model = None,
    method: options.Method = DEFAULT_METHOD,
    param: options.Params = None,
    seed: options.Seed = 0,
    jobs: options.Jobs = None,
    reading: Reading,
) -> Auditing:
    from tagsift.auditing.settings import OPINION_ROWS, Scorer, Settings, opinion_from
    from tagsift.judge import Knowledge, Rules

    estimator = options.build_method(method, param, seed, jobs)
    is_replaced = (probabilities or model) and method == DEFAULT_METHOD and not param
    knowledge = Knowledge(wrong_share, max_true)
    scorer = Scorer.choose(
        method if is_replaced else estimator, probabilities, model, knowledge, seed
    )
    if scorer.stored is not None:
        scorer.stored.set_params(n_jobs=estimator.n_jobs)
        options.move_encoder(scorer.stored, reading.pop("encoder", None))
    rules = Rules(drop_below, keep_one=keep_one, add=not no_add)
    settings = Settings(
        scorer,
        verified or [],
        rules,
        tuple(protect or ()),
        seed,
        opinion_from(opinion, opinion_url),
        OPINION_ROWS if opinion_rows is None else opinion_rows,
    )
    return Auditing(settings, merge, scorer.reading(reading, opinion is not None), jobs)


def audits() -> Callable[[Callable[..., None]], Any]:
    """Give a command the options of `read_auditing`, which it receives together as ``auditing``."""

    def decorate(command: Callable[..., None]) -> Any:
        own, shared = (
            dict(inspect.signature(each).parameters) for each in (command, read_auditing)
        )
        del own["auditing"]

        @wraps(command)
        def with_options(**given: Any) -> None:
            auditing = read_auditing(**{name: given.pop(name) for name in shared})
            command(**given, auditing=auditing)

        parameters = [*own.values(), *shared.values()]
        with_options.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        return reads_data()(with_options)

    return decorate
