"""DINOv2 (Oquab et al. 2024), a small vision transformer, run through transformers."""

import numpy as np

from tagsift._arrays import Array
from tagsift._errors import InputError, import_extra
from tagsift.data.features.encoder_files import hub_file

NAME, REVISION = "facebook/dinov2-small", "ed25f3a31f01632728cabb09d1542f84ab7b0056"
SIDE, WIDTH = 224, 768
# Of red, green and blue in ImageNet.
_MEAN, _DEVIATION = np.array([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]], np.float32)


class Dinov2:
    def __init__(self) -> None:
        self._torch = import_extra("torch", "images", "--image")
        transformers = import_extra("transformers", "images", "--image")
        if not (weights := hub_file(NAME, "model.safetensors", REVISION)):
            raise InputError(
                f"The Hugging Face Hub does not have the picture encoder {NAME}. "
                "Set HF_HOME to a copy of a cache that has it."
            )
        # Stored models and cached vectors were made with the tanh form of GELU.
        config = transformers.Dinov2Config(
            hidden_size=384,
            num_attention_heads=6,
            image_size=518,
            patch_size=14,
            hidden_act="gelu_pytorch_tanh",
        )
        self._network = transformers.Dinov2Model.from_pretrained(weights.parent, config=config)

    def encode(self, pixels: Array) -> Array:
        """From (SIDE, SIDE, 3) bytes to the class token beside the mean patch, at length 1."""
        colours = (pixels.astype(np.float32) / 255 - _MEAN) / _DEVIATION
        with self._torch.inference_mode():
            batch = self._torch.from_numpy(colours).permute(2, 0, 1)[None]
            tokens = self._network(batch).last_hidden_state[0].numpy()
        vector = np.concatenate([tokens[0], tokens[1:].mean(axis=0)])
        return vector / np.linalg.norm(vector)
