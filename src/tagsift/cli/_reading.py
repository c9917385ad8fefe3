"""The options that say how a file is read, declared once for every command that reads one."""

import inspect
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

from typer import Option

# The keywords of `tagsift.load`.
Reading = dict[str, Any]
Command = Callable[..., None]


def _option(name: str, kind: Any, metavar: str, meaning: str) -> inspect.Parameter:
    option = Option(f"--{name.replace('_', '-')}", metavar=metavar, help=meaning)
    annotation = Annotated[kind | None, option]
    return inspect.Parameter(
        name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation
    )


_OPTIONS = [
    _option("tags", list[str], "COLUMN", "The column of tags, or one column a tag. Repeatable."),
    _option("truth", list[str], "COLUMN", "The true tags, used only for scoring. Repeatable."),
    _option("id", str, "COLUMN", "The column that names a row."),
    _option("text", list[str], "COLUMN", "A column to read as text. Repeatable."),
    _option("image", list[str], "COLUMN", "A column of paths of pictures. Repeatable."),
    _option("ignore", list[str], "COLUMN", "A column that is not a feature. Repeatable."),
    _option("separator", str, "MARK", "What stands between tags: ';', space, tab or none."),
    _option("no_tag", list[str], "WORD", "What a row with no tag says, such as '(none)'."),
    _option("labels", str, "FILE|N", "A list of the tags, a Mulan XML, a second file or a count."),
    _option("vocabulary", Path, "FILE", "A table of tag, description and parent."),
    _option("split", str, "COLUMN", "The column that says train or test."),
    _option("labeller", str, "COLUMN", "The column that says who gave a line's tags."),
    _option("annotations", Path, "FILE", "A table of id, labeller and tags: who gave which."),
    _option("features", Path, "FILE.npy", "Your own vectors, in row order, as the features."),
    _option("encoder", str, "NAME|DIR", "A pretrained sentence encoder for the text."),
]


def reads_data(*, without: tuple[str, ...] = ()) -> Callable[[Command], Command]:
    """Give a command the reading options, which it receives together as ``reading``.

    An option is left out if it is named in `without`, or if the command has its own of that name.
    """

    def decorate(command: Command) -> Command:
        own = dict(inspect.signature(command).parameters)
        del own["reading"]
        added = [option for option in _OPTIONS if option.name not in (*own, *without)]

        @wraps(command)
        def with_options(**given: object) -> None:
            reading = {option.name: given.pop(option.name) for option in added}
            command(**given, reading=reading)

        parameters = [*own.values(), *added]
        with_options.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        with_options.__annotations__ = {each.name: each.annotation for each in parameters}
        return with_options

    return decorate
