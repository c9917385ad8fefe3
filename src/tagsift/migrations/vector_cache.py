"""The cache of vectors of tagsift 0.1.0, whose checksum covered only some of the settings."""

import hashlib

from tagsift.data.features.encoder_settings import Settings


def first_checksum(settings: Settings, digests: list[bytes]) -> str:
    """An encoder's checksum in 0.1.0. `digests` start with its network's and its tokenizer's."""
    covered = f"{settings.max_tokens} {settings.pooling == ('cls',)}"
    return hashlib.sha256(covered.encode() + b"".join(digests[:2])).hexdigest()[:32]


def earlier_caches(settings: Settings, digests: list[bytes]) -> list[str]:
    """The name of this encoder's cache in 0.1.0, unless that checksum missed something."""
    is_covered = (
        settings == Settings(settings.max_tokens, settings.pooling)
        and settings.pooling in [("cls",), ("mean",)]
        and len(digests) == 2
    )
    return [f"vectors-v1-{first_checksum(settings, digests)}"] if is_covered else []
