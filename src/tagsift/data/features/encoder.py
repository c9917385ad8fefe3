"""Runs a pretrained sentence encoder through ONNX Runtime."""

import hashlib
import json
import shutil
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

import numpy as np
from threadpoolctl import threadpool_info

from tagsift._arrays import Array
from tagsift._errors import InputError, MissingExtraError, import_extra
from tagsift._progress import track
from tagsift.data.features.encoder_files import TOKENIZER, EncoderFiles
from tagsift.data.features.encoder_settings import POOLINGS, Settings, read_json, read_settings
from tagsift.data.features.vector_cache import Vectors, cached_vectors
from tagsift.migrations.vector_cache import earlier_caches

if TYPE_CHECKING:
    from onnxruntime import InferenceSession
    from tokenizers import Tokenizer

_BATCH_TOKENS = 2048
_TOKENIZER_ROWS = 1000


class Encoder:
    """Texts to vectors of length 1. The network is loaded only if a text is not in the cache."""

    def __init__(
        self, files: EncoderFiles, settings: Callable[[EncoderFiles], Settings] = read_settings
    ) -> None:
        self._files = files
        with self._blaming_the_files():
            self.settings = settings(files)
            paths = [files.network, files.folder / TOKENIZER, *files.external_data()]
            self.digests = [_digest(path) for path in paths]
        # Covers all that decides a text's vector.
        self.checksum = _checksum(json.dumps(self.settings), self.digests)

    def encode(self, texts: Sequence[str]) -> Array:
        """Float32 vectors of shape (len(texts), width)."""
        # JSON can carry half of a surrogate pair, which no tokenizer takes.
        texts = [text.encode("utf-8", "replace").decode("utf-8") for text in texts]
        earlier = earlier_caches(self.settings, self.digests)
        vectors = cached_vectors(texts, self._encode, self.checksum, earlier)
        return np.stack([vectors[text] for text in texts])

    def _encode(self, texts: list[str]) -> Iterator[Vectors]:
        """Texts of equal length go together: no time goes on padding, and none can affect it."""
        ids, by_length = {}, defaultdict(list)
        for start in range(0, len(texts), _TOKENIZER_ROWS):
            chunk = texts[start : start + _TOKENIZER_ROWS]
            with self._blaming_the_files():
                encodings = self._tokenizer.encode_batch([self.settings.prompt + t for t in chunk])
            for text, encoding in zip(chunk, encodings, strict=True):
                ids[text] = np.array(encoding.ids or [0], np.int32)
                by_length[len(ids[text])].append(text)
        batches = []
        for length, group in sorted(by_length.items()):
            size = max(_BATCH_TOKENS // length, 1)
            batches += [group[start : start + size] for start in range(0, len(group), size)]
        for batch in track(batches, "Encoding text"):
            vectors = self._run(np.array([ids[text] for text in batch], np.int64))
            yield dict(zip(batch, vectors, strict=True))

    def _run(self, ids: Array) -> Array:
        offered = {"input_ids": ids, "attention_mask": 0 * ids + 1, "token_type_ids": 0 * ids}
        with self._blaming_the_files():
            wanted = {port.name for port in self._session.get_inputs()}
            outputs = [port.name for port in self._session.get_outputs()]
            output = "sentence_embedding" if "sentence_embedding" in outputs else outputs[0]
            (states,) = self._session.run([output], {k: offered[k] for k in wanted & set(offered)})
            if self.settings.further_modules and output != "sentence_embedding":
                modules = " and ".join(self.settings.further_modules)
                raise self._files.unsupported(f"the module {modules} after its network")
            if states.ndim == 3:
                states = np.hstack([POOLINGS[mode](states) for mode in self.settings.pooling])
            states = states[:, : self.settings.width].astype(np.float32)
        return states / np.maximum(np.linalg.norm(states, axis=1, keepdims=True), 1e-12)

    @cached_property
    def _tokenizer(self) -> "Tokenizer":
        tokenizers = import_extra("tokenizers", "encoder", "--encoder")
        # Set in the JSON, because the methods for it differ before and after tokenizers 1.0.
        cut = {"max_length": self.settings.max_tokens, "direction": self.settings.cut_from.title()}
        steps = read_json(self._files.folder / TOKENIZER)
        steps |= {"padding": None, "truncation": {**cut, "strategy": "LongestFirst", "stride": 0}}
        if self.settings.lower_case:
            normalizers = [{"type": "Lowercase"}, *filter(None, [steps.get("normalizer")])]
            steps["normalizer"] = {"type": "Sequence", "normalizers": normalizers}
        tokenizer = tokenizers.Tokenizer.from_str(json.dumps(steps))
        return tokenizer.compile() if hasattr(tokenizer, "compile") else tokenizer

    @cached_property
    def _session(self) -> "InferenceSession":
        runtime = import_extra("onnxruntime", "encoder", "--encoder")
        options = runtime.SessionOptions()
        options.log_severity_level = 4
        # As many threads as BLAS has, so that --jobs and OMP_NUM_THREADS hold here too.
        pools = threadpool_info()
        options.intra_op_num_threads = min((pool["num_threads"] for pool in pools), default=0)
        network, weights = self._files.network, self._files.external_data()
        with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            # ONNX Runtime refuses weights that link to another folder, as the Hub's cache does.
            if any(path.is_symlink() for path in weights):
                for path in (network, *weights):
                    copy = Path(folder, path.relative_to(network.parent))
                    copy.parent.mkdir(parents=True, exist_ok=True)
                    shutil.copyfile(path, copy)
                network = Path(folder, network.name)
            return runtime.InferenceSession(str(network), options, ["CPUExecutionProvider"])

    @contextmanager
    def _blaming_the_files(self) -> Iterator[None]:
        try:
            yield
        except (InputError, MissingExtraError, MemoryError, Warning):
            raise
        # Both libraries raise plain Exception.
        except Exception as error:
            raise InputError(
                f"The encoder {self._files.name} cannot be run: {str(error).strip()}. "
                "Fetch it again, or choose another --encoder."
            ) from error


def _digest(path: Path) -> bytes:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").digest()


def _checksum(settings: str, digests: list[bytes]) -> str:
    return hashlib.sha256(settings.encode() + b"".join(digests)).hexdigest()[:32]
