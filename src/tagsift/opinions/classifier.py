"""Opinions from a zero-shot classifier on this machine.

The model is trained for natural language inference: it says whether the row's text entails a
sentence about the tag (Yin, Hay and Roth 2019).
"""

import hashlib
from pathlib import Path

from tagsift._errors import InputError, import_extra
from tagsift.opinions.source import Answer, Pair

_BATCH_TOKENS = 2048
_USUAL_MAX_TOKENS = 512


def hypothesis(pair: Pair) -> str:
    """A description that ends in a full stop is a statement. Anything else names a topic."""
    description = pair.description.strip()
    if description.endswith((".", "\N{IDEOGRAPHIC FULL STOP}")):
        return description
    return f"This text is about {description or pair.tag.replace('_', ' ')}."


class Classifier:
    """A model from a folder or from the Hugging Face Hub. Its own code is never run."""

    concurrency = 1

    def __init__(self, name: str) -> None:
        self.name = name
        self._torch = import_extra("torch", "opinion", "--opinion")
        self._transformers = import_extra("transformers", "opinion", "--opinion")
        # A finished download wins over the network.
        for offline in (True, False):
            try:
                self._load(offline)
                return
            except InputError:
                raise
            # What a bad name, file or connection raises depends on the model and the Hub's client.
            except Exception as error:
                reason = str(error).strip().partition("\n")[0]
        raise self._fault(f"could not be loaded ({reason})")

    def _load(self, offline: bool) -> None:
        library, folder = self._transformers, Path(self.name).expanduser()
        place = str(folder) if folder.is_dir() else self.name
        options = {"local_files_only": offline, "trust_remote_code": False}
        # The classes are checked first, so that no chat model is downloaded by mistake.
        config = library.AutoConfig.from_pretrained(place, **options)
        labels = {label.lower(): int(at) for at, label in config.id2label.items()}
        # As in the pipeline of transformers, entailment is weighed against its opposite alone.
        labels.pop("neutral", None)
        fits = [at for label, at in labels.items() if label.startswith("entail")]
        if len(fits) != 1 or len(labels) != 2:
            raise self._fault("has no classes for entailment and its opposite")
        self._classes = [*fits, *set(labels.values()) - {*fits}]
        self._tokenizer = library.AutoTokenizer.from_pretrained(place, **options)
        # Without its files, a tokenizer loads all the same, and knows no word.
        if len(self._tokenizer) < config.vocab_size / 2:
            raise FileNotFoundError("its tokenizer's files are missing")
        # A tokenizer that states no limit reports a huge one.
        limit = self._tokenizer.model_max_length
        self._max_tokens = limit if limit < 10**6 else _USUAL_MAX_TOKENS
        model = library.AutoModelForSequenceClassification.from_pretrained(place, **options)
        # Without these instructions, bfloat16 is emulated and slower.
        is_fast = self._torch.cpu.get_capabilities().get("avx512_bf16")
        self._model = model.to(self._torch.bfloat16 if is_fast else self._torch.float32)
        # The Hub's cache names each folder after its commit.
        found = Path(library.utils.cached_file(place, "config.json", local_files_only=True))
        self.identity: str | None = (
            _checksum(folder) if folder.is_dir() else f"{self.name}@{found.parent.name}"
        )

    def _fault(self, what: str) -> InputError:
        return InputError(
            f"The model {self.name} {what}. Give --opinion the folder or the Hugging Face name of "
            "a zero-shot classifier, such as MoritzLaurer/deberta-v3-base-zeroshot-v2.0. For a "
            "chat model, add --opinion-url."
        )

    def plan(self, pairs: list[Pair]) -> list[list[Pair]]:
        """Batches of similar length, so that little is padding."""
        lengths = {pair: len(self._tokenize(pair)["input_ids"]) for pair in pairs}
        batches: list[list[Pair]] = []
        for pair in sorted(pairs, key=lengths.__getitem__):
            if not batches or (len(batches[-1]) + 1) * lengths[pair] > _BATCH_TOKENS:
                batches.append([])
            batches[-1].append(pair)
        return batches

    def answer(self, request: list[Pair]) -> list[Answer]:
        tokens = {pair: self._tokenize(pair) for pair in request}
        # A text is never cut, since the reason for a tag may be in the part that is lost.
        short = [pair for pair in request if len(tokens[pair]["input_ids"]) <= self._max_tokens]
        answers: dict[Pair, Answer] = dict.fromkeys(request, "too_long")
        if short:
            batch = self._tokenizer.pad([tokens[pair] for pair in short], return_tensors="pt")
            with self._torch.inference_mode():
                logits = self._model(**batch).logits[:, self._classes].float()
            answers.update(zip(short, logits.softmax(dim=1)[:, 0].tolist(), strict=True))
        return list(answers.values())

    def _tokenize(self, pair: Pair) -> dict[str, list[int]]:
        return self._tokenizer(pair.text, hypothesis(pair), verbose=False)


def _checksum(folder: Path) -> str:
    digest = hashlib.sha256()
    for path in sorted(filter(Path.is_file, folder.iterdir())):
        with path.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()
