"""A row's text columns are read as one text, by n-grams or by a pretrained encoder."""

from dataclasses import dataclass

import pandas as pd

from tagsift._arrays import Array, Matrix
from tagsift._errors import InputError
from tagsift._state import storable
from tagsift.data.features.encoder import Encoder
from tagsift.data.features.encoder_files import find_encoder
from tagsift.data.features.ngrams import Ngrams, fit_ngrams


@storable("ngram_text")
@dataclass(frozen=True)
class NgramText:
    columns: list[str]
    ngrams: Ngrams

    def transform(self, records: pd.DataFrame) -> Matrix:
        return self.ngrams.transform(_joined(records, self.columns))


@storable("encoded_text")
@dataclass(frozen=True)
class EncodedText:
    """The encoder's weights stay outside the model file; the checksum tells them again."""

    columns: list[str]
    encoder: str
    revision: str | None
    checksum: str

    def transform(self, records: pd.DataFrame) -> Array:
        encoder = Encoder(find_encoder(self.encoder, self.revision))
        if encoder.checksum != self.checksum:
            raise InputError(
                f"The encoder at {self.encoder} is not the one that the model was trained with. "
                "Point --encoder at that one, or train again."
            )
        texts = _joined(records, self.columns)
        # One text is needed to learn the width.
        return encoder.encode(texts or [""])[: len(texts)]


def fit_ngram_text(records: pd.DataFrame, columns: list[str]) -> NgramText:
    columns = _shortest_first(records, columns)
    return NgramText(columns, fit_ngrams(_joined(records, columns)))


def fit_encoded_text(records: pd.DataFrame, columns: list[str], encoder: str) -> EncodedText:
    files = find_encoder(encoder)
    columns = _shortest_first(records, columns)
    return EncodedText(columns, files.name, files.revision, Encoder(files).checksum)


def _shortest_first(records: pd.DataFrame, columns: list[str]) -> list[str]:
    """An encoder reads only the start of a long text, so a title goes before its body."""
    return sorted(columns, key=lambda name: (sum(map(len, records[name].tolist())), name))


def _joined(records: pd.DataFrame, columns: list[str]) -> list[str]:
    rows = zip(*(records[name].tolist() for name in columns), strict=True)
    return ["\n".join(filter(None, cells)) for cells in rows]
