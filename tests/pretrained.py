"""Tests download nothing: one that needs a pretrained model skips where it is absent."""

from pathlib import Path

import pytest

from tagsift.data.features import dinov2


def skip_without_picture_encoder():
    for module in ("torch", "transformers"):
        pytest.importorskip(module, reason="needs the extra tagsift[images]")
    if not dinov2.hub_file(dinov2.NAME, "model.safetensors", dinov2.REVISION, download=False):
        pytest.skip(f"needs {dinov2.NAME} in the Hugging Face cache")


def cached_model(name):
    """The folder of a transformers model in the Hugging Face cache."""
    pytest.importorskip("transformers", reason="needs the extra tagsift[opinion]")
    from huggingface_hub import try_to_load_from_cache

    weights = try_to_load_from_cache(name, "model.safetensors")
    if not isinstance(weights, str):
        pytest.skip(f"needs {name} in the Hugging Face cache")
    return Path(weights).parent
