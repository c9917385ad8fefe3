import numpy as np
import pandas as pd
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import RidgeClassifier
from sklearn.preprocessing import normalize

from tagsift import InputError
from tagsift._arrays import dense
from tagsift.data.demo.tickets import make_tickets
from tagsift.data.features import fit_featuriser, ngrams

KINDS = {"text": "text", "price": "number", "shop": "category", "day": "date", "e": "embedding"}


def mixed(n_rows=60):
    rng = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "text": make_tickets()["text"][:n_rows],
            "price": rng.lognormal(10, 2, n_rows),
            "shop": rng.choice(["north", "south", ""], n_rows),
            "day": pd.to_datetime(rng.integers(1.6e9, 1.7e9, n_rows), unit="s"),
            "e": list(rng.normal(size=(n_rows, 5))),
        }
    )


def texts(*cells):
    return pd.DataFrame({"text": list(cells)})


def test_numbers_alone_are_left_as_they_are():
    records = pd.DataFrame({"a": [0.1, 1e9, -3], "b": [7.0, 7, 7]})
    _, X = fit_featuriser(records, {"a": "number", "b": "number"})
    assert_array_equal(X, records.to_numpy())


def test_a_gap_takes_the_training_mean_and_is_flagged():
    records = pd.DataFrame({"a": [1, np.nan, 3], "b": [4.0, 5, 6], "c": np.nan})
    featuriser, X = fit_featuriser(records, dict.fromkeys("abc", "number"))
    assert_allclose(X, [[1, 4, 0, 0, 1], [2, 5, 0, 1, 1], [3, 6, 0, 0, 1]])
    later = pd.DataFrame({"a": [np.inf], "b": [np.nan], "c": [np.nan]})
    assert_allclose(featuriser.transform(later), [[2, 5, 0, 1, 1]])
    assert np.isnan(records["a"][1])


def test_an_unseen_category_sets_no_feature():
    featuriser, X = fit_featuriser(pd.DataFrame({"c": ["b", "A", "a", "b"]}), {"c": "category"})
    assert X.tolist() == [[0, 1], [1, 0], [1, 0], [0, 1]]
    assert featuriser.transform(pd.DataFrame({"c": ["z", "B "]})).tolist() == [[0, 0], [0, 1]]


def test_many_categories_stay_sparse_and_bounded():
    records = pd.DataFrame({"c": [f"shop {row // 2}" for row in range(3000)]})
    _, X = fit_featuriser(records, {"c": "category"})
    assert sparse.issparse(X)
    assert X.shape == (3000, 1000)


def test_weekends_can_be_learnt_from_a_date():
    days = pd.DataFrame({"day": pd.date_range("2021-01-01 09:30", periods=900)})
    weekend = days["day"].dt.day_of_week >= 5
    featuriser, X = fit_featuriser(days[:700], {"day": "date"})
    model = RidgeClassifier().fit(X, weekend[:700])
    assert model.score(featuriser.transform(days[700:]), weekend[700:]) == 1
    # The time of day never changes, and rounding errors must not be scaled up into a feature.
    assert (X.std(axis=0) > 0).sum() == 5


def test_an_embedding_is_used_as_it_is_and_its_length_is_checked():
    records = pd.DataFrame({"e": [np.array([1.0, 2]), None, np.array([3.0, 6])]})
    featuriser, X = fit_featuriser(records, {"e": "embedding"})
    assert X.tolist() == [[1, 2, 0], [2, 4, 1], [3, 6, 0]]
    with pytest.raises(InputError, match=r"'e', row 1: an embedding of 3 numbers, where 2"):
        featuriser.transform(pd.DataFrame({"e": [np.ones(3)]}))


def test_ngrams_match_scikit_learn():
    corpus = [" ".join(filter(str.isalpha, text.split())) for text in make_tickets()["text"][:80]]
    fitted, X = ngrams.fit_ngrams(corpus)
    common = {"sublinear_tf": True, "token_pattern": None}
    words = TfidfVectorizer(tokenizer=str.split, ngram_range=(1, 2), min_df=2, **common)
    runs = TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 4), vocabulary=fitted.runs)
    halves = [words.fit_transform(corpus), runs.set_params(sublinear_tf=True).fit_transform(corpus)]
    assert_allclose(dense(X), dense(normalize(sparse.hstack(halves))), 1e-5)
    assert_array_equal(dense(fitted.transform(corpus)), dense(X))


@given(st.text(st.sampled_from("aZ9'_ .?\x1c\t-") | st.characters(max_codepoint=127)))
@example("x" * 90 + "'llll it's_A-b")
def test_ascii_is_split_as_any_other_text_is(text):
    assert [*ngrams.split_words(text), "é"] == ngrams.split_words(text + " é")


@pytest.mark.parametrize(
    ("first", "alike", "other"),
    [
        ("我的包裹还没有送到", "包裹什么时候送到", "我忘记了登录密码"),
        ("パスワードを忘れました", "パスワードを変更したい", "荷物が届きません"),
        ("ฉันลืมรหัสผ่านของฉัน", "ขอเปลี่ยนรหัสผ่านใหม่", "พัสดุยังมาไม่ถึง"),
        ("मैं पासवर्ड भूल गया", "नया पासवर्ड चाहिए", "सामान नहीं आया"),
        ("забыл пароль", "Нет ПАРОЛЯ", "посылка потерялась"),
        ("so 😂", "😂😂", "😡"),
    ],
)
def test_like_texts_get_like_features_in_any_script(first, alike, other):
    featuriser, X = fit_featuriser(texts(first, first, other, other), {"text": "text"})
    similarity = dense(X @ featuriser.transform(texts(alike)).T).ravel()
    assert similarity[0] > similarity[2] + 0.2


def test_combining_marks_stay_in_their_word():
    assert ngrams.split_words("हिन्दी cafe\u0301 Café") == ["हिन्दी", "café", "café"]


def test_the_vocabulary_is_bounded_and_chunks_change_nothing(monkeypatch):
    monkeypatch.setattr(ngrams, "_MOST_TERMS", 50)
    featuriser, X = fit_featuriser(mixed(), {"text": "text"})
    assert (X.shape[1], X.format, X.dtype) == (100, "csr", np.float32)
    monkeypatch.setattr(ngrams, "_CHUNK_ROWS", 7)
    assert_array_equal(dense(featuriser.transform(mixed())), dense(X))
    monkeypatch.setattr(ngrams, "_SAMPLE_CHARACTERS", 1000)
    assert fit_featuriser(mixed(), {"text": "text"})[1].sum(axis=1).all()


@pytest.mark.parametrize("columns", [[name] for name in KINDS] + [list(KINDS)], ids="+".join)
def test_empty_cells_give_finite_features_in_training_and_later(columns):
    kinds = {name: KINDS[name] for name in columns}
    blank = pd.DataFrame(
        {"text": [""] * 3, "price": np.nan, "shop": "", "day": pd.NaT, "e": [None] * 3}
    )
    for training in (mixed(), blank):
        featuriser, X = fit_featuriser(training, kinds)
        later = dense(featuriser.transform(blank))
        assert later.shape[1] == X.shape[1] == featuriser.n_features > 0
        assert np.isfinite(later).all()


def test_a_row_is_featurised_alike_whatever_its_neighbours_and_column_order():
    records = mixed()
    featuriser, X = fit_featuriser(records, KINDS)
    some = records.iloc[[9, 2], ::-1]
    assert_array_equal(dense(featuriser.transform(some)), dense(X)[[9, 2]])
    with pytest.raises(InputError, match="'price'"):
        featuriser.transform(records.drop(columns="price"))


def test_refit_forgets_the_other_rows():
    featuriser, _ = fit_featuriser(texts("old", "old", "new", "new"), {"text": "text"})
    featuriser.conventions["decimal"] = ","
    refitted, _ = featuriser.refit(texts("new", "new"))
    assert refitted.transform(texts("old")).nnz == 0 < featuriser.transform(texts("old")).nnz
    assert refitted.conventions == {"decimal": ","}


def test_other_columns_do_not_swamp_text_and_can_still_be_learnt():
    records = mixed(300)
    _, alone = fit_featuriser(records, {"text": "text"})
    _, X = fit_featuriser(records, {name: KINDS[name] for name in list(KINDS)[:4]})
    side = dense(X[:, alone.shape[1] :])
    assert (side**2).sum(axis=1).mean() < 0.11
    north = records["shop"] == "north"
    assert RidgeClassifier().fit(X[:200], north[:200]).score(X[200:], north[200:]) > 0.9


def test_nothing_to_featurise_is_refused():
    with pytest.raises(InputError, match="No column"):
        fit_featuriser(mixed(), {})
    with pytest.raises(InputError, match="--encoder needs a column of text"):
        fit_featuriser(mixed(), {"price": "number"}, encoder="any")


def test_a_row_is_empty_if_every_cell_is_missing_or_a_placeholder():
    blank = ["", " \u200b", "--", "?", "N/A", "[deleted]", "(no subject)", "null.", "[]"]
    texts = [*blank, "no", ":)", "\U0001f600", "none left", "\u9000", "", ""]
    records = pd.DataFrame({"text": texts, "size": np.nan, "city": ""})
    records.loc[len(texts) - 2, "size"], records.loc[len(texts) - 1, "city"] = 0, "Lyon"
    featuriser, _ = fit_featuriser(records, {"text": "text", "size": "number", "city": "category"})
    assert featuriser.is_empty(records).tolist() == [text < len(blank) for text in range(16)]
