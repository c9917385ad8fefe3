"""A row's text columns are read as one text, by n-grams and by a pretrained encoder."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from tagsift._arrays import Array, Matrix
from tagsift._errors import InputError
from tagsift._state import storable
from tagsift.data.features.encoder import Encoder
from tagsift.data.features.encoder_files import EncoderFiles, find_encoder, repositories
from tagsift.data.features.encoder_settings import Settings
from tagsift.data.features.ngrams import Ngrams, fit_ngrams

# A misspelt word, or a new form of a known one, shares more of its runs of characters.
_FEW_KNOWN_RUNS = 0.25
_FILLER = r"[\s\u200b\ufeff\u2013\u2014\u2026?.*#_/\\-]"
_PLACEHOLDER = re.compile(
    rf"{_FILLER}*+(?:[(\[<{{]?(?:n/?a|n\.a|nan|nil|null|none|undefined|unknown|missing|blank|empty"
    r"|tbd|todo|deleted|removed|not (?:available|applicable|provided)"
    r"|no (?:text|content|title|subject|description|comments?)(?: provided| available)?)"
    rf"[)\]>}}]?|\[\]|\{{\}})?{_FILLER}*+",
    re.IGNORECASE,
)


@storable("ngram_text")
@dataclass(frozen=True)
class NgramText:
    columns: list[str]
    ngrams: Ngrams

    def transform(self, records: pd.DataFrame) -> Matrix:
        return self.ngrams.transform(_joined(records, self.columns))

    def is_unknown(self, records: pd.DataFrame, X: sparse.csr_array) -> Array:
        """Whether each row, with these features, has no known word and few known runs."""
        is_unknown, has_entries = np.ones(X.shape[0], bool), np.diff(X.indptr) > 0
        first_terms = np.minimum.reduceat(X.indices, X.indptr[:-1][has_entries])
        is_unknown[has_entries] = first_terms >= len(self.ngrams.phrases)
        texts = _joined(records[is_unknown], self.columns)
        is_unknown[is_unknown] = self.ngrams.share_of_known_runs(texts) < _FEW_KNOWN_RUNS
        return is_unknown


@storable("encoded_text")
@dataclass(frozen=True)
class EncodedText:
    """The encoder's weights stay outside the model file; the checksum tells them again."""

    columns: list[str]
    encoder: str
    revision: str | None
    checksum: str
    width: int
    settings: dict[str, Any]  # the fields of `Settings`
    # Whether the user named the encoder in this run. It is no field, so no model file can set it.
    _may_download = False

    def __post_init__(self) -> None:
        if not isinstance(self.encoder, str) or not isinstance(self.revision, str | None):
            raise TypeError("an encoder's name and revision are text")
        Settings(**self.settings)

    def transform(self, records: pd.DataFrame) -> Array:
        return self.encode(_joined(records, self.columns))

    def encode(self, texts: Sequence[str]) -> Array:
        if not len(texts):
            return np.empty((0, self.width), np.float32)
        encoder, checksum = self._open(
            find_encoder(self.encoder, self.revision, self._may_download)
        )
        if checksum != self.checksum:
            raise InputError(
                f"The encoder at {self.encoder} is not the one that the model was trained with. "
                "Point --encoder at that one, or train again."
            )
        return encoder.encode(texts)

    def named(self, name: str) -> "EncodedText":
        """The same block, whose encoder the user has named, and which may thus be downloaded."""
        is_same = self.encoder in repositories(name) and not Path(name).expanduser().is_dir()
        block = replace(self) if is_same else replace(self, encoder=name, revision=None)
        object.__setattr__(block, "_may_download", True)
        return block

    def _open(self, files: EncoderFiles) -> tuple[Encoder, str]:
        """The encoder, and the checksum that must be the stored one."""
        encoder = Encoder(files, lambda _: Settings(**self.settings))
        return encoder, encoder.checksum


def fit_ngram_text(records: pd.DataFrame, columns: list[str]) -> tuple[NgramText, Matrix]:
    columns = _shortest_first(records, columns)
    ngrams, X = fit_ngrams(_joined(records, columns))
    return NgramText(columns, ngrams), X


def fit_encoded_text(records: pd.DataFrame, columns: list[str], name: str) -> EncodedText:
    files = find_encoder(name)
    encoder = Encoder(files)
    columns, width = _shortest_first(records, columns), encoder.encode([""]).shape[1]
    settings = encoder.settings._asdict()
    block = EncodedText(columns, files.name, files.revision, encoder.checksum, width, settings)
    return block.named(files.name)


def is_placeholder(text: str) -> bool:
    """Whether a text says nothing, as a blank, "-", "N/A" and "[deleted]" do."""
    return len(text := text.strip()) < 40 and _PLACEHOLDER.fullmatch(text) is not None


def _shortest_first(records: pd.DataFrame, columns: list[str]) -> list[str]:
    """An encoder reads only the start of a long text, so a title goes before its body."""
    return sorted(columns, key=lambda name: (sum(map(len, records[name].tolist())), name))


def _joined(records: pd.DataFrame, columns: list[str]) -> list[str]:
    rows = records[columns].to_numpy(object).tolist()
    return ["\n".join(filter(None, cells)) for cells in rows]
