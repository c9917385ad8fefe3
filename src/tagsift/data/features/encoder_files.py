"""Finds a sentence encoder's files, in a folder or on the Hugging Face Hub."""

import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from tagsift._errors import InputError, import_extra

TOKENIZER = "tokenizer.json"
POOLING = "1_Pooling/config.json"
SETTINGS = "sentence_bert_config.json"
_NETWORKS = ("onnx/model.onnx", "model.onnx")
_HUB_NAME = re.compile(r"(\w[\w.-]*/)?\w[\w.-]*", re.ASCII)


@dataclass(frozen=True)
class EncoderFiles:
    """`name` and `revision` find the same files again."""

    name: str
    revision: str | None
    folder: Path
    network: Path


def find_encoder(name: str, revision: str | None = None) -> EncoderFiles:
    """A folder wins over a name, and a finished download over the network."""
    folder = Path(name).expanduser()
    if revision is None and folder.is_dir():
        if files := _in_folder(folder.resolve(), str(folder.resolve()), None):
            return files
        raise InputError(
            f"{name} is not an encoder: it needs {TOKENIZER}, and {' or '.join(_NETWORKS)}. "
            "Export the model to ONNX, or give --encoder a name such as all-MiniLM-L6-v2."
        )
    if not _HUB_NAME.fullmatch(name):
        raise InputError(f"There is no encoder folder {name}. Say where it is with --encoder.")
    repositories = _repositories(name)
    for fetch in (_downloaded, _download):
        for repository in repositories:
            if files := fetch(repository, revision):
                return files
    raise InputError(
        f"The encoder {name} is not a folder, and no ONNX model could be downloaded from "
        f"{' or '.join(repositories)} on the Hugging Face Hub. Check the name and the "
        "connection, or give --encoder a folder."
    )


def _repositories(name: str) -> list[str]:
    """Xenova publishes ONNX builds of the sentence-transformers models, under the same names."""
    owner, _, model = name.rpartition("/")
    if owner in ("", "sentence-transformers"):
        return [f"sentence-transformers/{model}", f"Xenova/{model}"]
    return [name]


def _in_folder(folder: Path, name: str, revision: str | None) -> EncoderFiles | None:
    for network in _NETWORKS:
        if (folder / network).is_file() and (folder / TOKENIZER).is_file():
            return EncoderFiles(name, revision, folder, folder / network)
    return None


def _downloaded(repository: str, revision: str | None) -> EncoderFiles | None:
    tokenizer = hub_file(repository, TOKENIZER, revision, offline=True)
    # The Hub's cache names each folder after its commit.
    return _in_folder(tokenizer.parent, repository, tokenizer.parent.name) if tokenizer else None


def _download(repository: str, revision: str | None) -> EncoderFiles | None:
    if not hub_file(repository, TOKENIZER, revision):
        return None
    for optional in (POOLING, SETTINGS):
        hub_file(repository, optional, revision)
    # The network comes last, so that its presence shows that the download was finished.
    found = any(hub_file(repository, network, revision) for network in _NETWORKS)
    return _downloaded(repository, revision) if found else None


def hub_file(
    repository: str, file: str, revision: str | None, offline: bool = False
) -> Path | None:
    hub = import_extra("huggingface_hub", "encoder", "--encoder")
    # What a failed request raises depends on the Hub client's version and its HTTP library.
    with suppress(Exception):
        return Path(
            hub.hf_hub_download(repository, file, revision=revision, local_files_only=offline)
        )
    return None
