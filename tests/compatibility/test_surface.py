import pytest

from tests.compatibility.surface import broken, current, recorded, shown, signature


def test_nothing_public_has_gone_or_changed():
    pytest.importorskip("distributed", reason="needs the extra tagsift[dask]")
    promises = recorded()
    assert "tagsift audit takes `--out`" in promises
    assert broken(promises, current()) == []


def test_only_what_the_manual_shows_as_code_is_promised():
    lines = {"audit takes `--out`", "audit takes `--seed`", "prints .`rows`", "prints .`rows`.`n`"}
    manual = "Give `--out DIR`, but not --seed. It prints:\n```\nrows\n```"
    assert shown(lines, manual) == {"audit takes `--out`", "prints .`rows`"}


@pytest.mark.parametrize(
    ("successor", "is_compatible"),
    [
        (lambda X, y=None, *, seed=0: 0, True),
        (lambda X, y=None, weights=None, *, seed=0, jobs=1: 0, True),
        (lambda X=None, y=None, seed=0: 0, True),
        (lambda X, y=None: 0, False),
        (lambda X, y, *, seed=0: 0, False),
        (lambda X, tags=None, *, seed=0: 0, False),
        (lambda X, *, y=None, seed=0: 0, False),
        (lambda X, weights=None, y=None, *, seed=0: 0, False),
        (lambda X, y=None, *, seed=1: 0, False),
        (lambda X, y=None, *, seed=0, jobs: 0, False),
    ],
)
def test_additions_pass_and_other_changes_fail(successor, is_compatible):
    promises = set(signature("fit", lambda X, y=None, *, seed=0: 0))
    assert (broken(promises, set(signature("fit", successor))) == []) == is_compatible
