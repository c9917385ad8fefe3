"""Numba, as every solver uses it."""

from collections.abc import Callable
from typing import Literal, TypedDict, TypeVar, Unpack

from numba import njit

Result = TypeVar("Result")


class _Options(TypedDict, total=False):
    fastmath: bool | set[str]
    error_model: Literal["python", "numpy"]


def compiled(
    **options: Unpack[_Options],
) -> Callable[[Callable[..., Result]], Callable[..., Result]]:
    """Compile a function that releases the GIL, and keep its machine code for later runs."""

    def decorate(function: Callable[..., Result]) -> Callable[..., Result]:
        try:
            return njit(cache=True, nogil=True, **options)(function)
        except RuntimeError:
            # Neither the package's folder nor the user's is writable, as in many containers.
            return njit(nogil=True, **options)(function)

    return decorate
