import pytest
from hypothesis import given
from hypothesis import strategies as st

from tagsift._spreadsheets import guard, unguard


@pytest.mark.parametrize("text", ["=1+1", "+1", "-x", "@SUM(A1)", "  =1", "\n=1", "\tx", "'=1"])
def test_a_formula_is_guarded(text):
    assert guard(text) == f"'{text}"


@pytest.mark.parametrize("text", ["", "billing", "a=b", "'tis", "'", " x", "1-2"])
def test_other_text_is_left_alone(text):
    assert guard(text) == unguard(text) == text


@given(st.text("'=+-@ \t\r\na", max_size=5))
def test_unguard_undoes_guard(text):
    assert unguard(guard(text)) == text
    assert not guard(text).lstrip().startswith(("=", "+", "-", "@"))
