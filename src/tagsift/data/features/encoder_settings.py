"""How an encoder cuts and pools a text, by the rules of sentence-transformers."""

import json
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from tagsift._arrays import Array
from tagsift._errors import TagsiftWarning
from tagsift.data.features.encoder_files import POOLING, SETTINGS, EncoderFiles, settings_folder

_USUAL_TOKENS = 256
# From (texts, tokens, width), in the order in which the older flags join them.
POOLINGS: dict[str, Callable[[Array], Array]] = {
    "cls": lambda states: states[:, 0],
    "max": lambda states: states.max(axis=1),
    "mean": lambda states: states.mean(axis=1),
    "mean_sqrt_len_tokens": lambda states: states.sum(axis=1) / states.shape[1] ** 0.5,
    "weightedmean": lambda states: np.average(states, 1, np.arange(states.shape[1]) + 1),
    "lasttoken": lambda states: states[:, -1],
}


class Settings(NamedTuple):
    """A model file holds these under their names."""

    max_tokens: int
    pooling: tuple[str, ...]
    prompt: str = ""
    lower_case: bool = False
    cut_from: str = "right"
    width: int | None = None
    # Modules that only a network with a `sentence_embedding` output has applied.
    further_modules: tuple[str, ...] = ()


def read_settings(files: EncoderFiles) -> Settings:
    folder = settings_folder(files)
    settings = _read(files, folder) if folder else Settings(_USUAL_TOKENS, ("mean",))
    if files.revision and not (folder and (folder / POOLING).is_file()):
        warnings.warn(
            f"No sentence-transformers settings were found for {files.name}, so the mean of the "
            f"first {settings.max_tokens} tokens is assumed. If the model pools otherwise, give "
            f"--encoder a folder with its {POOLING}.",
            TagsiftWarning,
            stacklevel=2,
        )
    return settings


def _read(files: EncoderFiles, folder: Path) -> Settings:
    steps = read_json(folder / "modules.json") or []
    modules = {step["type"].rpartition(".")[2]: step["path"] for step in steps}
    pooling = read_json(folder / modules.get("Pooling", "1_Pooling") / "config.json")
    if "Pooling" in modules and not pooling:
        raise ValueError("the settings of its Pooling module are missing")
    # Early models name this file after their architecture.
    own = read_json(min(folder.glob("sentence_*_config.json"), default=folder / SETTINGS))
    given = own.get("tokenizer_args") or own.get("processor_kwargs") or {}
    tokenizer = read_json(folder / "tokenizer_config.json") | given
    network = read_json(folder / "config.json")
    whole = read_json(folder / "config_sentence_transformers.json")
    prompt = whole.get("prompts", {}).get(whole.get("default_prompt_name")) or ""

    flagged = [
        mode
        for mode in POOLINGS
        if any(pooling.get(f"pooling_mode_{mode}{end}") for end in ("", "_token", "_tokens"))
    ]
    is_causal = "ForCausalLM" in str(network.get("architectures")) and network.get("is_causal", 1)
    usual = "lasttoken" if is_causal and not steps else "mean"
    modes = np.atleast_1d(pooling.get("pooling_mode") or flagged or usual).tolist()
    refused = [f"the pooling {mode!r}" for mode in modes if mode not in POOLINGS]
    if prompt and not pooling.get("include_prompt", True):
        refused.append("a prompt that is left out of the pooling")
    if own.get("processing_kwargs"):
        refused.append("processing_kwargs")
    if refused:
        raise files.unsupported(" and ".join(refused))

    limits = tokenizer.get("model_max_length"), network.get("max_position_embeddings")
    # No limit is written as -1 or as 1e30.
    limit = min((n for n in limits if n and 0 < n < 1e9), default=_USUAL_TOKENS)
    return Settings(
        int(given.get("model_max_length") or own.get("max_seq_length") or limit),
        tuple(modes),
        prompt,
        bool(own.get("do_lower_case")),
        tokenizer.get("truncation_side", "right"),
        whole.get("truncate_dim"),
        tuple(name for name in modules if name not in ("Transformer", "Pooling", "Normalize")),
    )


def read_json(path: Path) -> Any:
    return json.loads(path.read_text(encoding="utf-8")) if path.is_file() else {}
