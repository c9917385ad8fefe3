import pandas as pd
import pytest

from tagsift import InputError, load
from tests.data.formats.samples import TAGS, X, csv_pair, write


@pytest.mark.parametrize(
    "text",
    [
        "0,2 1:0.5 3:1\n 2:2\n1\n",
        "# made by hand\r\n2, 0 3:1 1:.5 # unsorted\r\n\r\n2:2e0\r\n1.0 ",
        "3 3 3\n0,2 0:0.5 2:1\n1:2\n1\n",
        "0,2,2\tqid:4\t1:0.5\t3:1\n 2:2\n1\n",
    ],
)
def test_spellings_of_the_same_svmlight_rows(tmp_path, text):
    data = load(write(tmp_path / "a.txt", text))
    assert data.X.toarray().tolist() == [[0.5, 0, 1], [0, 2, 0], [0, 0, 0]]
    assert data.candidates.toarray().tolist() == [[1, 0, 1], [0, 0, 0], [0, 1, 0]]


def test_declared_sizes_count_empty_rows_and_unused_columns(tmp_path):
    data = load(write(tmp_path / "a.txt", "3 9 4\n0 1:1\n\n1 2:1\n\n"))
    assert (data.X.shape, data.candidates.shape) == ((3, 9), (3, 4))


def test_a_file_of_names_names_svmlight_labels(tmp_path):
    names = write(tmp_path / "names.txt", "cat\ndog\nowl\n")
    path = write(tmp_path / "a.svm", "1 1:1")
    assert load(path, labels=names).label_names == ["cat", "dog", "owl"]
    assert load(path, labels=["cat", "dog"]).label_names == ["cat", "dog"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("0 1:1\n1 1:1 2:", "line 2: '2:' cannot be read"),
        ("0 1:1\n-1 1:1", "line 2: '-1' cannot be read"),
        ("0 1:nan", "line 1: '1:nan' cannot be read"),
        ("0 1:1 1:2", "line 1: index 1 is given twice"),
        ("0 2000000000:1", "line 1: index 2,000,000,000 is past"),
        ("2000000000 1:1", "line 1: index 2,000,000,000 is past"),
        ("1 2000000000 1\n0 1:1", "line 1: 2,000,000,000 features are over the limit"),
        ("1 1 2000000000\n0 1:1", "2,000,000,000 distinct tags are over the limit"),
        ("9000000000 1 1\n0 1:1", "line 1: 9,000,000,000 rows are declared, and 1 follow"),
        ("1 2 2\n0 3:1", "line 2: index 3 is past"),
        (" 1:1", "has no labels"),
    ],
)
def test_an_svmlight_fault_is_named_with_its_line(tmp_path, text, message):
    with pytest.raises(InputError, match=rf"a\.svm.*{message}"):
        load(write(tmp_path / "a.svm", text))


@pytest.mark.parametrize("index", [False, True])
@pytest.mark.parametrize("header", [False, True])
def test_a_pair_as_pandas_writes_it(tmp_path, header, index):
    pd.DataFrame(X).to_csv(tmp_path / "one.csv", header=header, index=index and header)
    pd.DataFrame(TAGS).to_csv(tmp_path / "two.csv", header=header, index=index and header)
    data = load(tmp_path / "one.csv", labels=tmp_path / "two.csv")
    assert (data.X.tolist(), data.candidates.tolist()) == (X.tolist(), TAGS.tolist())


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("set_label.csv", lambda text: text[:-8], r"set_label\.csv, line 4: it ends after 4 rows"),
        ("set_label.csv", lambda text: text[:-5], r"set_label\.csv, line 5 has 1 of the"),
        (
            "set_label.csv",
            lambda text: "2" + text[1:],
            r"set_label\.csv, line 1, .*'2.0' is neither",
        ),
        ("set_label.csv", lambda text: text[3:], r"set_label\.csv, line 1, .* is missing"),
        (
            "set_data.csv",
            lambda text: text[:-3],
            r"set_data\.csv, line 5, .* is not a number",
        ),
        (
            "set_data.csv",
            lambda text: "x" + text,
            r"set_data\.csv, line 1, .*'x5.* is not a number",
        ),
    ],
)
def test_a_fault_in_a_pair_is_named_with_its_line(tmp_path, name, change, message):
    path = csv_pair(tmp_path, TAGS)
    write(tmp_path / name, change((tmp_path / name).read_text(encoding="utf-8")))
    with pytest.raises(InputError, match=message):
        load(path)


def test_titles_row_counts_and_separators_at_line_ends_are_not_data(tmp_path):
    features = "".join(f"{row},{row / 2},7,\n" for row in range(25))
    write(tmp_path / "set_labels.csv", "Exported today\n" + "1 0\n" * 25)
    data = load(write(tmp_path / "set.csv", "My features,,,\n" + features))
    assert (data.X.shape, data.X[3].tolist(), data.ids[3]) == ((25, 2), [1.5, 7], "3")
    assert data.candidates.tolist() == [[1, 0]] * 25


def test_two_label_files_are_both_named(tmp_path):
    path = csv_pair(tmp_path, TAGS)
    (tmp_path / "set_y.csv").write_bytes((tmp_path / "set_label.csv").read_bytes())
    with pytest.raises(InputError, match=r"set_y\.csv or .*set_label\.csv"):
        load(path)


@pytest.mark.parametrize("table", ["text,topic\n" + "at 12:30,a\n" * 5, "x,tags\n" + "1.5,2\n" * 5])
def test_a_table_beside_a_label_file_is_still_a_table(tmp_path, table):
    path = write(csv_pair(tmp_path, TAGS), table)
    assert load(path).source.description == "text separated by commas"
