"""Finds a sentence encoder's files, in a folder or on the Hugging Face Hub."""

import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from tagsift._errors import InputError, import_extra

TOKENIZER = "tokenizer.json"
POOLING = "1_Pooling/config.json"
SETTINGS = "sentence_bert_config.json"
_MODULES = "modules.json"
_OTHER_SETTINGS = ("config.json", "tokenizer_config.json", "config_sentence_transformers.json")
_NETWORKS = ("onnx/model.onnx", "model.onnx")
_HUB_NAME = re.compile(r"(\w[\w.-]*/)?\w[\w.-]*", re.ASCII)
# How ONNX's protobuf spells the key "location" of an external tensor, and its value's length.
_LOCATION = re.compile(rb"\n\x08location\x12([\x01-\x7f]|[\x80-\xff][\x01-\x7f])")


@dataclass(frozen=True)
class EncoderFiles:
    """`name` and `revision` find the same files again."""

    name: str
    revision: str | None
    folder: Path
    network: Path

    def external_data(self) -> list[Path]:
        """The other files in which the network keeps its weights."""
        content, names = self.network.read_bytes(), set()
        for match in _LOCATION.finditer(content):
            length = sum((byte & 127) << 7 * at for at, byte in enumerate(match[1]))
            names.add(content[match.end() : match.end() + length].decode(errors="replace"))
        if outside := [name for name in names if Path(name).anchor or ".." in Path(name).parts]:
            raise InputError(
                f"The encoder {self.name} keeps weights in {outside[0]!r}, outside its folder. "
                "Export it again, or choose another --encoder."
            )
        return [self.network.parent / name for name in sorted(names)]

    def unsupported(self, what: str) -> InputError:
        return InputError(
            f"The encoder {self.name} uses {what}, which tagsift cannot apply. Choose another "
            "--encoder, or give sentence-transformers' own vectors as --features."
        )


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
    owner, _, model = name.rpartition("/")
    repositories = [name]
    if owner in ("", "sentence-transformers"):
        # Xenova publishes ONNX builds of these models, under the same names.
        repositories = [f"sentence-transformers/{model}", f"Xenova/{model}"]
    for offline in (True, False):
        for repository in repositories:
            if files := _fetch(repository, revision, offline):
                return files
    raise InputError(
        f"The encoder {name} is not a folder, and no ONNX model could be downloaded from "
        f"{' or '.join(repositories)} on the Hugging Face Hub. Check the name and the "
        "connection, or give --encoder a folder."
    )


def settings_folder(files: EncoderFiles) -> Path | None:
    """Where the settings are. Those of an ONNX build are its original's, never its own."""
    if files.revision is None:
        return files.folder
    repository = re.sub("^Xenova/", "sentence-transformers/", files.name)
    revision = files.revision if repository == files.name else None
    found = [hub_file(repository, file, revision, offline=True) for file in (POOLING, _MODULES)]
    if not all(found):
        # The list of modules comes last, so that its presence shows a finished download.
        wanted = (POOLING, SETTINGS, *_OTHER_SETTINGS, _MODULES)
        found = [hub_file(repository, file, revision) for file in wanted]
    if pooling := found[0]:
        return pooling.parent.parent
    return files.folder if repository == files.name else None


def _in_folder(folder: Path, name: str, revision: str | None) -> EncoderFiles | None:
    for network in _NETWORKS:
        if (folder / network).is_file() and (folder / TOKENIZER).is_file():
            return EncoderFiles(name, revision, folder, folder / network)
    return None


def _fetch(repository: str, revision: str | None, offline: bool) -> EncoderFiles | None:
    """None unless every file that the network needs is there."""
    tokenizer = hub_file(repository, TOKENIZER, revision, offline)
    if not (tokenizer and any(hub_file(repository, n, revision, offline) for n in _NETWORKS)):
        return None
    # The Hub's cache names each folder after its commit.
    files = _in_folder(tokenizer.parent, repository, tokenizer.parent.name)
    paths = files.external_data() if files else []
    names = [path.relative_to(tokenizer.parent).as_posix() for path in paths]
    return files if all(hub_file(repository, name, revision, offline) for name in names) else None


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
