"""tagsift's vectors beside those of sentence-transformers.

    python -m benchmarks.encoders [--by-name MODEL] [--exported MODEL]

It needs tagsift[encoder], sentence-transformers and onnx. One model is found by name, as
users find it. The other is exported to ONNX here, and is also compared under changed settings.
"""

import argparse
import json
import os
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from sentence_transformers import SentenceTransformer
from sklearn.preprocessing import normalize

from tagsift.data.demo.tickets import make_tickets
from tagsift.data.features import fit_featuriser
from tagsift.data.features.encoder_files import POOLING, SETTINGS
from tagsift.data.features.encoder_settings import POOLINGS

TICKETS = make_tickets()["text"].tolist()
TEXTS = [*TICKETS[:12], " ".join(TICKETS[:60]), "", "  Ça coûte 5 €?\n", "退款 😂"]
CHANGES = {
    **{f"{mode} pooling": (POOLING, {"pooling_mode": mode}) for mode in POOLINGS},
    "cls and max pooling": (POOLING, {"pooling_mode": ["cls", "max"]}),
    "8 tokens": (SETTINGS, {"max_seq_length": 8}),
    "cut from the left": ("tokenizer_config.json", {"truncation_side": "left"}),
    "a default prompt": (
        "config_sentence_transformers.json",
        {"prompts": {"query": "query: "}, "default_prompt_name": "query"},
    ),
}
Comparison = tuple[str, np.ndarray, np.ndarray]


def both(title: str, model: str) -> Comparison:
    ours = fit_featuriser(pd.DataFrame({"text": TEXTS}), {"text": "text"}, model)[0].encode(TEXTS)
    return title, ours, SentenceTransformer(model, device="cpu").encode(TEXTS)


class TokenStates(torch.nn.Module):
    """The transformer alone, as in an ONNX build."""

    def __init__(self, transformer: torch.nn.Module) -> None:
        super().__init__()
        self.transformer = transformer

    def forward(self, input_ids: torch.Tensor) -> torch.Tensor:
        return self.transformer(input_ids=input_ids).last_hidden_state


def exported(name: str, folder: Path) -> Iterator[Comparison]:
    model = SentenceTransformer(name, device="cpu", model_kwargs={"attn_implementation": "eager"})
    model.save(str(folder), create_model_card=False)
    torch.onnx.export(
        TokenStates(model[0].auto_model).eval(),
        (torch.ones((2, 5), dtype=torch.int64),),
        folder / "model.onnx",
        input_names=["input_ids"],
        dynamic_axes={"input_ids": {0: "texts", 1: "tokens"}},
        dynamo=False,
    )
    yield both(f"{name}, exported", str(folder))
    for title, (file, change) in CHANGES.items():
        saved = (folder / file).read_bytes()
        (folder / file).write_text(json.dumps(json.loads(saved) | change), encoding="utf-8")
        yield both(f"The same, with {title}", str(folder))
        (folder / file).write_bytes(saved)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--by-name", default="sentence-transformers/all-MiniLM-L6-v2")
    parser.add_argument("--exported", default="sentence-transformers/all-MiniLM-L12-v2")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        os.environ["TAGSIFT_CACHE"] = str(Path(folder, "cache"))
        comparisons = [
            both(arguments.by_name, arguments.by_name),
            *exported(arguments.exported, Path(folder, "model")),
        ]
    print("| Model | Largest difference, at length 1 |\n|---|---|")
    for title, ours, theirs in comparisons:
        print(f"| {title} | {np.abs(ours - normalize(theirs)).max():.1e} |")


if __name__ == "__main__":
    main()
