import numpy as np
import pytest

from tagsift import InputError, _memory
from tagsift.methods import checks


@pytest.mark.parametrize("value", [-1, 2, "1", None, True, np.nan, np.inf])
def test_a_bad_number_is_named_with_its_range(value):
    with pytest.raises(InputError, match="alpha must be a number of at least 0 and of at most 1"):
        checks.check_number(value, "alpha", low=0, high=1)


def test_bounds_are_inclusive_except_above():
    checks.check_number(np.int64(0), "k", low=0, high=0, integer=True)
    with pytest.raises(InputError, match="C must be a number above 0, not 0"):
        checks.check_number(0, "C", above=0)
    with pytest.raises(InputError, match="whole number"):
        checks.check_number(1.5, "k", integer=True)


def test_a_bad_choice_lists_the_good_ones():
    with pytest.raises(InputError, match="mode must be one of 'vls', 'map', not"):
        checks.check_choice(["vls"], "mode", ("vls", "map"))


def test_a_container_limit_counts_as_the_machine(tmp_path, monkeypatch):
    (tmp_path / "limit").write_text("100000000\n", encoding="ascii")
    (tmp_path / "none").write_text("max\n", encoding="ascii")
    monkeypatch.setattr(_memory, "_CONTAINER_LIMITS", (tmp_path / "limit", tmp_path / "none"))
    checks.check_fits_machine("CLR", 1e6, "its pairs")
    with pytest.raises(InputError, match=r"CLR needs about 0\.2 GB for its pairs.*Sift"):
        checks.check_fits_machine("CLR", 2e8, "its pairs")
