"""What a user is told when something is wrong."""

from importlib import import_module
from types import ModuleType


class InputError(ValueError):
    """A mistake in a file, an array or an option. The message names the place and the remedy."""


class TagsiftWarning(UserWarning):
    """Something about the data that changes how far a result can be trusted."""


class MissingExtraError(ImportError):
    """An optional dependency is needed and is not installed."""


def import_extra(module: str, extra: str, purpose: str) -> ModuleType:
    """Import an optional dependency, or say which command installs it."""
    try:
        return import_module(module)
    except ImportError as error:
        raise MissingExtraError(
            f"{purpose} needs the extra tagsift[{extra}]. "
            f'Add it with: pip install ".[{extra}]" (in a clone of tagsift)'
        ) from error
