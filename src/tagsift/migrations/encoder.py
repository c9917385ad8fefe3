"""The encoder of a model from tagsift 0.1.0, which stored no settings for it.

They can be read only from the encoder's files, which are not needed until a text is encoded.
"""

from dataclasses import dataclass

from tagsift._state import storable
from tagsift.data.features.encoder import Encoder
from tagsift.data.features.encoder_files import POOLING, SETTINGS, EncoderFiles, settings_folder
from tagsift.data.features.encoder_settings import Settings, read_json
from tagsift.data.features.text import EncodedText
from tagsift.migrations.vector_cache import first_checksum


@storable("first_encoded_text")
@dataclass(frozen=True)
class FirstEncodedText(EncodedText):
    """Its `settings` hold where the files give none. It reads only two of theirs, as 0.1.0 did."""

    def _open(self, files: EncoderFiles) -> tuple[Encoder, str]:
        encoder = Encoder(files, self._read_settings)
        return encoder, first_checksum(encoder.settings, encoder.digests)

    def _read_settings(self, files: EncoderFiles) -> Settings:
        if files.revision and not files.name.startswith("Xenova/"):
            settings_folder(files)  # Downloads them.
        usual = Settings(**self.settings)
        max_tokens = read_json(files.folder / SETTINGS).get("max_seq_length") or usual.max_tokens
        takes_first_token = read_json(files.folder / POOLING).get("pooling_mode_cls_token")
        return Settings(min(int(max_tokens), 512), ("cls",) if takes_first_token else usual.pooling)
