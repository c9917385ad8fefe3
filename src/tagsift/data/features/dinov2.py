"""DINOv2 (Oquab et al. 2024), a small vision transformer, run from its published weights.

Its time goes on matrix products, so NumPy is enough and no deep-learning library is needed.
"""

import numpy as np
from scipy.special import softmax

from tagsift._arrays import Array
from tagsift._errors import InputError, import_extra
from tagsift.data.features.encoder_files import hub_file

NAME, REVISION = "facebook/dinov2-small", "ed25f3a31f01632728cabb09d1542f84ab7b0056"
SIDE, WIDTH = 224, 768
_PATCH, _LAYERS, _HEADS = 14, 12, 6
_GRID = SIDE // _PATCH
# Of red, green and blue in ImageNet.
_MEAN, _DEVIATION = np.array([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]], np.float32)


class Dinov2:
    def __init__(self) -> None:
        safetensors = import_extra("safetensors.numpy", "images", "--image")
        import_extra("huggingface_hub", "images", "--image")
        file = NAME, "model.safetensors", REVISION
        if not (path := hub_file(*file)):
            raise InputError(
                f"The picture encoder {NAME} could not be downloaded from the Hugging Face Hub. "
                "Check the connection, or set HF_HOME to a copy of a cache that has it."
            )
        self._weights = safetensors.load_file(path)
        self._positions = _resample(self._weights["embeddings.position_embeddings"][0])

    def encode(self, pixels: Array) -> Array:
        """From (SIDE, SIDE, 3) bytes to the class token beside the mean patch, at length 1."""
        colours = (pixels.astype(np.float32) / 255 - _MEAN) / _DEVIATION
        patches = colours.reshape(_GRID, _PATCH, _GRID, _PATCH, 3).transpose(0, 2, 4, 1, 3)
        tokens = self._linear(
            patches.reshape(_GRID**2, -1), "embeddings.patch_embeddings.projection"
        )
        tokens = np.vstack([self._weights["embeddings.cls_token"][0], tokens]) + self._positions
        for layer in (f"encoder.layer.{number}" for number in range(_LAYERS)):
            attended = self._attend(self._norm(tokens, f"{layer}.norm1"), f"{layer}.attention")
            tokens += attended * self._weights[f"{layer}.layer_scale1.lambda1"]
            hidden = self._linear(self._norm(tokens, f"{layer}.norm2"), f"{layer}.mlp.fc1")
            mixed = self._linear(_gelu(hidden), f"{layer}.mlp.fc2")
            tokens += mixed * self._weights[f"{layer}.layer_scale2.lambda1"]
        tokens = self._norm(tokens, "layernorm")
        vector = np.concatenate([tokens[0], tokens[1:].mean(axis=0)])
        return vector / np.linalg.norm(vector)

    def _attend(self, tokens: Array, name: str) -> Array:
        query, key, value = (
            self._linear(tokens, f"{name}.attention.{part}")
            .reshape(len(tokens), _HEADS, -1)
            .swapaxes(0, 1)
            for part in ("query", "key", "value")
        )
        attended = softmax(query * query.shape[-1] ** -0.5 @ key.mT, axis=-1) @ value
        return self._linear(attended.swapaxes(0, 1).reshape(tokens.shape), f"{name}.output.dense")

    def _linear(self, tokens: Array, name: str) -> Array:
        weight = self._weights[f"{name}.weight"]
        return tokens @ weight.reshape(len(weight), -1).T + self._weights[f"{name}.bias"]

    def _norm(self, tokens: Array, name: str) -> Array:
        centred = tokens - tokens.mean(axis=1, keepdims=True)
        scaled = centred / np.sqrt((centred**2).mean(axis=1, keepdims=True) + 1e-6)
        return scaled * self._weights[f"{name}.weight"] + self._weights[f"{name}.bias"]


def _gelu(x: Array) -> Array:
    """In its tanh form, which NumPy computes several times faster than erf."""
    return 0.5 * x * (1 + np.tanh(x * (0.7978846 + 0.0356774 * x * x)))


def _resample(positions: Array) -> Array:
    """The embeddings of positions are stored for a finer grid. Bicubic, with Keys's a = -0.75."""
    side = round((len(positions) - 1) ** 0.5)
    centres = (np.arange(_GRID) + 0.5) * side / _GRID - 0.5
    taps = np.floor(centres).astype(int)[:, None] + np.arange(-1, 3)
    d = np.abs(taps - centres[:, None])
    kernel = np.where(d <= 1, (1.25 * d - 2.25) * d**2 + 1, -0.75 * (d - 1) * (d - 2) ** 2)
    weights = np.einsum("it,itj->ij", kernel, np.eye(side)[taps.clip(0, side - 1)])
    resampled = np.kron(weights, weights).astype(np.float32) @ positions[1:]
    return np.vstack([positions[0], resampled])
