"""Tests download nothing: one that needs a pretrained model skips where it is absent."""

import pytest

from tagsift.data.features import dinov2


def skip_without_picture_encoder():
    for module in ("safetensors", "huggingface_hub"):
        pytest.importorskip(module, reason="needs the extra tagsift[images]")
    if not dinov2.hub_file(dinov2.NAME, "model.safetensors", dinov2.REVISION, download=False):
        pytest.skip(f"needs {dinov2.NAME} in the Hugging Face cache")
