"""The command line: one thin file per command.

Commands import the library inside their bodies, so that ``--help`` starts at once.
"""

import gc
from typing import Annotated

import typer

from tagsift import __version__
from tagsift.cli import (
    audit,
    compare,
    corrupt,
    demo,
    evaluate,
    inspect,
    predict,
    reproduce,
    review,
    train,
)
from tagsift.cli._terminal import plain_failures

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)

for command in (
    demo.demo,
    inspect.inspect,
    audit.audit,
    review.review,
    train.train,
    predict.predict,
    evaluate.evaluate,
    corrupt.corrupt,
    compare.compare,
    reproduce.reproduce,
):
    app.command()(command)


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"tagsift {__version__}")
        raise typer.Exit


@app.callback()
def _tagsift(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Find the wrong and the missing tags in your data, repair it, and train a tagger."""


def main(arguments: list[str] | None = None) -> None:
    """Run the ``tagsift`` command. Always ends by raising `SystemExit`."""
    # Reading makes millions of small objects, which the collector would walk again and again.
    gc.set_threshold(200_000)
    with plain_failures():
        app(arguments, prog_name="tagsift")
