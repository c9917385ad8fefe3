"""Vectors on disk, under a text or a picture's digest, so that nothing is encoded twice."""

from collections.abc import Callable, Iterable

import numpy as np

from tagsift._arrays import Array
from tagsift._cache import Cache

Vectors = dict[str, Array]


def cached_vectors(
    texts: Iterable[str],
    encode: Callable[[list[str]], Iterable[Vectors]],
    checksum: str,
    other_caches: Iterable[str] = (),
) -> Vectors:
    """Stored vectors, and those that `encode` yields for the other texts, batch by batch.

    `other_caches` names further files that hold the same vectors. They are only read.
    """
    distinct = dict.fromkeys(texts)
    current, vectors = Cache("vector", f"vectors-v2-{checksum}"), Vectors()
    for cache in (current, *(Cache("vector", name) for name in other_caches)):
        found = cache.read([text for text in distinct if text not in vectors])
        vectors |= {text: np.frombuffer(stored, "<f4") for text, stored in found.items()}
    for batch in encode([text for text in distinct if text not in vectors]):
        current.write({text: vector.astype("<f4").tobytes() for text, vector in batch.items()})
        vectors |= batch
    return vectors
