"""A second opinion on tags: from a function, a local classifier or a chat model."""

import os

from tagsift._errors import InputError
from tagsift.opinions.chat import Chat
from tagsift.opinions.classifier import Classifier
from tagsift.opinions.function import Function, OpinionFunction
from tagsift.opinions.opinion import Counts, Opinion, Question

__all__ = ["Counts", "Opinion", "OpinionFunction", "Question", "open_opinion"]


def open_opinion(
    opinion: OpinionFunction | str | os.PathLike[str] | None, url: str | None = None
) -> Opinion:
    """Open a function, a zero-shot classifier or, with `url`, a chat model on that server."""
    if isinstance(opinion, str | os.PathLike) and (name := os.fspath(opinion)):
        return Opinion(Classifier(name) if url is None else Chat(name, url))
    if url is not None:
        raise InputError("--opinion-url needs the name of a model on that server, as --opinion.")
    if not callable(opinion):
        raise InputError(
            f"The opinion must be a function, a model's name or a folder, not {opinion!r:.60}."
        )
    return Opinion(Function(opinion))
