"""Runs a pretrained sentence encoder through ONNX Runtime."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from functools import cached_property
from typing import Any

import numpy as np
from threadpoolctl import threadpool_info

from tagsift._arrays import Array
from tagsift._errors import InputError, MissingExtraError, import_extra
from tagsift._progress import track
from tagsift.data.features.encoder_files import POOLING, SETTINGS, TOKENIZER, EncoderFiles
from tagsift.data.features.vector_cache import VectorCache

_USUAL_TOKENS = 256
_MOST_TOKENS = 512
_BATCH_TOKENS = 2048
_TOKENIZER_ROWS = 1000


class Encoder:
    """Texts to vectors of length 1. The network is loaded only if a text is not in the cache."""

    def __init__(self, files: EncoderFiles) -> None:
        self._files = files
        with self._blaming_the_files():
            tokens = self._settings(SETTINGS).get("max_seq_length") or _USUAL_TOKENS
            self._max_tokens = min(int(tokens), _MOST_TOKENS)
            self._first_token_only = bool(self._settings(POOLING).get("pooling_mode_cls_token"))

    @cached_property
    def checksum(self) -> str:
        """Covers all that decides a text's vector."""
        total = hashlib.sha256(f"{self._max_tokens} {self._first_token_only}".encode())
        for path in (self._files.network, self._files.folder / TOKENIZER):
            with path.open("rb") as stream:
                total.update(hashlib.file_digest(stream, "sha256").digest())
        return total.hexdigest()[:32]

    def encode(self, texts: Sequence[str]) -> Array:
        """Float32 vectors of shape (len(texts), width)."""
        # JSON can carry half of a surrogate pair, which no tokenizer takes.
        texts = [text.encode("utf-8", "replace").decode("utf-8") for text in texts]
        distinct = list(dict.fromkeys(texts))
        with closing(VectorCache(self.checksum)) as cache:
            vectors = cache.read(distinct)
            batches = self._batches([text for text in distinct if text not in vectors])
            for batch in track(batches, "Encoding text"):
                encoded = dict(zip(batch, self._run(np.stack(list(batch.values()))), strict=True))
                cache.write(encoded)
                vectors |= encoded
        return np.stack([vectors[text] for text in texts])

    def _batches(self, texts: list[str]) -> list[dict[str, Array]]:
        """Texts of equal length go together: no time goes on padding, and none can affect it."""
        by_length = defaultdict(list)
        for start in range(0, len(texts), _TOKENIZER_ROWS):
            chunk = texts[start : start + _TOKENIZER_ROWS]
            with self._blaming_the_files():
                encodings = self._tokenizer.encode_batch(chunk)
            for text, encoding in zip(chunk, encodings, strict=True):
                ids = np.array(encoding.ids or [0], np.int32)
                by_length[len(ids)].append((text, ids))
        batches = []
        for length, group in sorted(by_length.items()):
            size = _BATCH_TOKENS // length
            batches += [dict(group[start : start + size]) for start in range(0, len(group), size)]
        return batches

    def _run(self, ids: Array) -> Array:
        ids = ids.astype(np.int64)
        offered = {
            "input_ids": ids,
            "attention_mask": np.ones_like(ids),
            "token_type_ids": np.zeros_like(ids),
        }
        with self._blaming_the_files():
            wanted = {port.name for port in self._session.get_inputs()}
            outputs = [port.name for port in self._session.get_outputs()]
            output = "sentence_embedding" if "sentence_embedding" in outputs else outputs[0]
            (states,) = self._session.run([output], {k: offered[k] for k in wanted & set(offered)})
        if states.ndim == 3:
            states = states[:, 0] if self._first_token_only else states.mean(axis=1)
        states = states.astype(np.float32)
        return states / np.maximum(np.linalg.norm(states, axis=1, keepdims=True), 1e-12)

    @cached_property
    def _tokenizer(self) -> Any:
        tokenizers = import_extra("tokenizers", "encoder", "--encoder")
        # Set in the JSON, because the methods for it differ before and after tokenizers 1.0.
        truncation = {"max_length": self._max_tokens, "strategy": "LongestFirst", "stride": 0}
        changes = {"padding": None, "truncation": {**truncation, "direction": "Right"}}
        tokenizer = tokenizers.Tokenizer.from_str(json.dumps(self._settings(TOKENIZER) | changes))
        return tokenizer.compile() if hasattr(tokenizer, "compile") else tokenizer

    @cached_property
    def _session(self) -> Any:
        runtime = import_extra("onnxruntime", "encoder", "--encoder")
        options = runtime.SessionOptions()
        options.log_severity_level = 4
        # As many threads as BLAS has, so that --jobs and OMP_NUM_THREADS hold here too.
        pools = threadpool_info()
        options.intra_op_num_threads = min((pool["num_threads"] for pool in pools), default=0)
        return runtime.InferenceSession(
            str(self._files.network), options, providers=["CPUExecutionProvider"]
        )

    def _settings(self, file: str) -> dict[str, Any]:
        path = self._files.folder / file
        return json.loads(path.read_text(encoding="utf-8")) if path.is_file() else {}

    @contextmanager
    def _blaming_the_files(self) -> Iterator[None]:
        try:
            yield
        except (MissingExtraError, MemoryError):
            raise
        # Both libraries raise plain Exception.
        except Exception as error:
            raise InputError(
                f"The encoder {self._files.name} cannot be run: {str(error).strip()}. "
                "Fetch it again, or choose another --encoder."
            ) from error
