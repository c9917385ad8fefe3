import json

import numpy as np
import pytest

from tagsift._errors import InputError
from tagsift.opinions import Counts, Question, open_opinion
from tagsift.opinions.classifier import hypothesis
from tagsift.opinions.source import Pair
from tests.pretrained import cached_model

pytestmark = pytest.mark.slow

NAME = "cross-encoder/nli-deberta-v3-small"


@pytest.mark.parametrize(
    ("description", "expected"),
    [
        (" ", "This text is about late delivery."),
        ("a parcel that is late", "This text is about a parcel that is late."),
        ("The parcel is late. ", "The parcel is late."),
    ],
)
def test_the_hypothesis_comes_from_the_description_or_else_the_name(description, expected):
    assert hypothesis(Pair("", "late_delivery", description)) == expected


def test_the_classifier_agrees_with_the_pipeline_of_transformers():
    folder = cached_model(NAME)
    from transformers import pipeline

    tags = ("football", "cooking")
    texts = ["Fry the onions in butter, then add the rice and stir well.", "He scored a goal."]
    questions = [Question(text, tags, ("", "")) for text in [*texts, "goal " * 600]]
    opinion = open_opinion(NAME)
    *answers, long = opinion.ask(questions)
    assert np.isnan(long).all()
    assert np.argmax(answers, axis=1).tolist() == [1, 0]
    reference = pipeline("zero-shot-classification", str(folder), device="cpu")
    for text, answer in zip(texts, answers, strict=True):
        found = reference(
            text, tags, hypothesis_template="This text is about {}.", multi_label=True
        )
        scores = dict(zip(found["labels"], found["scores"], strict=True))
        # The tolerance allows for bfloat16.
        np.testing.assert_allclose(answer, [scores[tag] for tag in tags], atol=0.03)
    again = open_opinion(NAME)
    np.testing.assert_equal(again.ask(questions[:2]), answers)
    assert again.counts == Counts(cached=4)


@pytest.fixture
def tiny(tmp_path):
    """A folder with a classifier of random weights, and a function that draws them again."""
    transformers = pytest.importorskip("transformers", reason="needs the extra tagsift[opinion]")
    folder = tmp_path / "tiny"
    folder.mkdir()
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *"abcdefghij"]
    (folder / "vocab.txt").write_text("\n".join(words))
    sizes = {"hidden_size": 12, "intermediate_size": 4, "num_hidden_layers": 1}
    labels = {0: "ENTAILMENT", 1: "NOT_ENTAILMENT"}
    config = transformers.BertConfig(vocab_size=len(words), id2label=labels, **sizes)

    def train(seed):
        transformers.set_seed(seed)
        transformers.BertForSequenceClassification(config).save_pretrained(folder)

    train(0)
    return folder, train


def test_a_folder_with_new_weights_is_asked_again(tiny):
    folder, train = tiny

    def counts():
        opinion = open_opinion(folder)
        opinion.ask([Question("a b", ("c",), ("",))])
        return opinion.counts

    assert [counts(), counts()] == [Counts(requests=1), Counts(cached=1)]
    train(1)
    assert counts() == Counts(requests=1)


def test_a_folder_without_its_tokenizer_is_refused(tiny):
    (tiny[0] / "vocab.txt").unlink()
    with pytest.raises(InputError, match="could not be loaded"):
        open_opinion(tiny[0])


@pytest.mark.parametrize(
    ("change", "fault"),
    [
        ({"id2label": {"0": "happy", "1": "sad"}}, "no classes for entailment"),
        ({"model_type": "own", "auto_map": {"AutoConfig": "own.Config"}}, "could not be loaded"),
    ],
)
def test_another_kind_of_model_is_refused_and_its_code_is_not_run(tiny, change, fault):
    config, mark = tiny[0] / "config.json", tiny[0] / "ran"
    config.write_text(json.dumps(json.loads(config.read_text()) | change))
    (tiny[0] / "own.py").write_text(f"open({str(mark)!r}, 'w')")
    with pytest.raises(InputError, match=fault):
        open_opinion(tiny[0])
    assert not mark.exists()
