"""Finds a sentence encoder's files, in a folder or on the Hugging Face Hub."""

import re
from dataclasses import dataclass, field, replace
from functools import partial
from http import HTTPStatus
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
    may_download: bool = field(default=False, compare=False)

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


def find_encoder(name: str, revision: str | None = None, may_download: bool = True) -> EncoderFiles:
    """A folder wins over a name, and a finished download over the network."""
    folder = Path(name).expanduser()
    if revision is None and folder.is_dir():
        folder = folder.resolve()
        networks = [folder / network for network in _NETWORKS if (folder / network).is_file()]
        if networks and (folder / TOKENIZER).is_file():
            return EncoderFiles(str(folder), None, folder, networks[0])
        raise InputError(
            f"{name} is not an encoder: it needs {TOKENIZER}, and {' or '.join(_NETWORKS)}. "
            "Export the model to ONNX, or give --encoder a name such as all-MiniLM-L6-v2."
        )
    if not _HUB_NAME.fullmatch(name):
        raise InputError(f"There is no encoder folder {name}. Say where it is with --encoder.")
    # A revision belongs to one repository.
    candidates = [name] if revision else repositories(name)
    for download in (False, True) if may_download else (False,):
        for repository in candidates:
            if files := _on_hub(repository, revision, download):
                return replace(files, may_download=may_download)
    if not may_download:
        raise InputError(
            f"The model was trained with the encoder {name}, which is not on this machine. Nothing "
            f"is downloaded on a model file's word. If you trust it, give --encoder {name}."
        )
    raise InputError(
        f"The encoder {name} is not a folder, and the Hugging Face Hub has no ONNX model at "
        f"{' or '.join(candidates)}. Check the name, or give --encoder a folder."
    )


def repositories(name: str) -> list[str]:
    """Where a name may be on the Hub. Xenova publishes ONNX builds under their originals' names."""
    owner, _, model = name.rpartition("/")
    if owner in ("", "sentence-transformers"):
        return [f"sentence-transformers/{model}", f"Xenova/{model}"]
    return [name]


def settings_folder(files: EncoderFiles) -> Path | None:
    """Where the settings are. Those of an ONNX build are its original's, never its own."""
    if files.revision is None:
        return files.folder
    repository = re.sub("^Xenova/", "sentence-transformers/", files.name)
    revision = files.revision if repository == files.name else None
    found = [hub_file(repository, file, revision, download=False) for file in (POOLING, _MODULES)]
    if files.may_download and not all(found):
        # The list of modules comes last, so that its presence shows a finished download.
        wanted = (POOLING, SETTINGS, *_OTHER_SETTINGS, _MODULES)
        found = [hub_file(repository, file, revision) for file in wanted]
    if pooling := found[0]:
        return pooling.parent.parent
    return files.folder if repository == files.name else None


def _on_hub(repository: str, revision: str | None, download: bool) -> EncoderFiles | None:
    """None unless every file that the network needs is there."""
    fetch = partial(hub_file, repository, revision=revision, download=download)
    if not ((tokenizer := fetch(TOKENIZER)) and (network := next(filter(fetch, _NETWORKS), None))):
        return None
    # The Hub's cache names each folder after its commit.
    folder = tokenizer.parent
    files = EncoderFiles(repository, folder.name, folder, folder / network)
    weights = [path.relative_to(folder).as_posix() for path in files.external_data()]
    return files if all(map(fetch, weights)) else None


def hub_file(
    repository: str, file: str, revision: str | None, download: bool = True
) -> Path | None:
    """A file in the Hub's cache. None if the Hub has no such file, or it is not to be downloaded.

    Every other failure is an error: a setting that was taken for absent would change the vectors.
    """
    hub = import_extra("huggingface_hub", "encoder", "--encoder")
    errors = import_extra("huggingface_hub.errors", "encoder", "--encoder")
    cached = hub.try_to_load_from_cache(repository, file, revision=revision)
    if isinstance(cached, str):
        return Path(cached)
    # The cache also remembers which files a commit lacks.
    if cached is not None or not download:
        return None
    try:
        return Path(hub.hf_hub_download(repository, file, revision=revision))
    except errors.GatedRepoError as error:
        raise InputError(
            f"{repository} is gated on the Hugging Face Hub. Accept its terms on its page there, "
            "and set HF_TOKEN to your access token."
        ) from error
    except errors.RepositoryNotFoundError:
        return None
    # What a failed request raises depends on the Hub client's version and its HTTP library.
    except Exception as error:
        responses = (getattr(fault, "response", None) for fault in (error, error.__cause__))
        status = next((one.status_code for one in responses if one is not None), None)
        if status == HTTPStatus.NOT_FOUND:
            return None
        reason = f"status {status}" if status else str(error.__cause__ or error).partition("\n")[0]
        raise InputError(
            f"{file} of {repository} could not be downloaded from the Hugging Face Hub ({reason}). "
            "Check the connection and try again, or set HF_HOME to a copy of a cache that has it."
        ) from error
