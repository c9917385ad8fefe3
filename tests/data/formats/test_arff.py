import numpy as np
import pytest
from scipy import sparse

from tagsift import InputError, load
from tests.data.formats.samples import mulan_xml, write

HEADER = "@relation 'r: -C 2'\n@attribute s {0,1}\n@attribute t {0,1}\n@attribute x real\n@data\n"


@pytest.fixture
def read(tmp_path):
    return lambda text, **options: load(write(tmp_path / "a.arff", text), **options)


@pytest.mark.parametrize(
    "rows",
    [
        "1,0,2.5\n0,1,-1e2",
        "1 , 0 , 2.5 ,\r\r% note\r0,1,-100.\r",
        "1\t0\t2.5\n0 1 -100\n",
        "'1',\"0\",'2.5'\n0.0,1.0,-100 % it's a comment\n",
        "{0 1,2 2.5}\n{ 2 -100 , 1 '1' }, {3}\n",
        "{0 1, 1 0, 2 2.5}\n0,1,-100\n",
        "1,0 2.5\n,,,\n,0,,1\t, -100\n\x1a",
        "{0 1 +2 2.5}\n,{1,1,,2'-100',} {,2f}\n",
        "1,0,2.5d\n0,1,-0x1.9p6F\n",
    ],
)
def test_spellings_of_the_same_rows(read, rows):
    data = read(HEADER + rows)
    assert sparse.csr_array(data.X).toarray().tolist() == [[2.5], [-100]]
    assert sparse.csr_array(data.candidates).toarray().tolist() == [[1, 0], [0, 1]]


def test_blanks_and_commas_are_alike_in_the_header_too(read, tmp_path):
    header = "@relation,'r: -C 2'\n@attribute,s,{0 1},\n,@attribute t{,no,, yes ,}\n"
    data = read(header + "@attribute x,'real',\n@data 1 no 2\n0 yes 3\n")
    assert (data.candidates.tolist(), data.X.tolist()) == ([[1, 0], [0, 1]], [[2], [3]])
    (tmp_path / "out").mkdir()
    copy, *_ = data.source.write_cleaned(data, 1 - data.candidates, tmp_path / "out")
    assert copy.read_text(encoding="utf-8").endswith("@data 0 yes 2\n1 no 3\n")


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ("1,0,it's late ,dark blue\n0,1,,red\n", [["it's late", "dark blue"], ["", "red"]]),
        ("{0 1,2 too late}\n{1 1,3 red}\n", [["too late", "dark blue"], ["", "red"]]),
        (
            "{2 late 3 blue}\n{2 '\\101\\0337\\f\\%' 3 red}",
            [["late", "blue"], ["A\x1b7\f%", "red"]],
        ),
    ],
)
def test_a_value_holds_blanks_only_where_weka_would_refuse_the_file(read, rows, expected):
    header = HEADER.replace("x real", "x string\n@attribute c {dark blue, red}")
    assert read(header + rows).records.to_numpy().tolist() == expected


@pytest.mark.parametrize(
    ("pattern", "text", "expected"),
    [
        ("yyyy-DDD", "2021-033", "2021-02-02 00:00"),
        ("y-M-d", "2021-2-3", "2021-02-03 00:00"),
        ("yyMMddHHmm", "2102031405", "2021-02-03 14:05"),
        (
            "EEE MMM dd HH:mm:ss z yyyy",
            "Wednesday February 03 18:00:00 PST 2021",
            "2021-02-04 02:00",
        ),
        ("d MMMM ''yy, K 'o''clock' a", "3 feb '99, 0 o'clock PM", "1999-02-03 12:00"),
        ("yyyy-MM-dd'T'kk:mm:ss.SSSXXX", "2021-02-03T24:30:00.000-03:30", "2021-02-03 04:00"),
        ("G yyyy-MM-dd w hh:mm a Z", "AD 2021-02-03 6 12:15 am GMT+1", "2021-02-02 23:15"),
        ("yyyy-MM-dd", "2021-02-03 10:00", "2021-02-03 00:00"),
        ("", "2021-2-3T1:02:00", "2021-02-03 01:02"),
        ("yyyy-MM-dd", "2021-02-30", None),
        ("yyyy-DDD", "2021-366", None),
        ("yyyy-MM-dd z", "2021-02-03 XYZ", None),
        ("yyyy-ww", "2021-06", None),
    ],
)
def test_dates_follow_javas_patterns(read, pattern, text, expected):
    content = HEADER.replace("real", f'date "{pattern}"') + f'1,0,"{text}"'
    if expected is None:
        with pytest.raises(InputError, match="is not a date in its format"):
            read(content)
    else:
        assert str(read(content).records["x"][0]) == expected + ":00"


@pytest.mark.parametrize(
    ("relation", "names"),
    [("r: -c 1 -C 2", "st"), ("r: -c 1", "s"), ("r -C 1 copy: -C +2", "st"), ("r -C 1", "s")],
)
def test_mekas_count_is_the_one_that_meka_takes(read, relation, names):
    assert read(HEADER.replace("r: -C 2", relation) + "1,0,5").label_names == list(names)


def test_own_vectors_skip_unlabelled_rows_and_a_tables_options_are_refused(read):
    text = HEADER + "1,0,1\n0,1,2\n?,?,3\n"
    assert read(text, features=np.eye(3)).X.tolist() == [[1, 0, 0], [0, 1, 0]]
    with pytest.raises(InputError, match="--no-tag has no meaning"):
        read(text, no_tag="none")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_quoted_names_in_any_encoding_under_any_suffix(tmp_path, encoding):
    text = "% x\n@RELATION \"r:-C 3 -split 1\"\n@ATTRIBUTE 'it\\'s {a}'\t{0, 1}\n"
    text += '@attribute "música, 5%"{false,true} % why\n@attribute c INTEGER [0,1]\n'
    text += "@attribute x REAL\n@DATA\n1,true,0,3\n"
    data = load(write(tmp_path / "a.data", text, encoding))
    assert data.label_names == ["it's {a}", "música, 5%", "c"]
    assert data.candidates.tolist() == [[1, 1, 0]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (HEADER + "1,0,2\n1,0", "line 7: 2 values for 3 attributes"),
        (HEADER + "1,0,2,3", "line 6: 4 values"),
        (HEADER + "1,2,3", "line 6: '2' is not a declared value"),
        (HEADER + "1,0,1_0", "line 6: '1_0' is not a number"),
        (HEADER + "1,0,", "line 6: 2 values"),
        (HEADER + "1,0,1e999", "line 6: a number is too large"),
        (HEADER + "1,0,'2", 'line 6: "\'2" cannot be read'),
        (HEADER + "{0 1}\n{0 1,2", "line 7: a sparse row"),
        (HEADER + "{}\n{0 1,2000000000 1}", "line 7: index 2,000,000,000 is past"),
        (HEADER + "{2 1}\n{}\n{2 1,2 3}", "line 8: index 2 is given twice"),
        (HEADER + "1,0,1\n1,?,2", "line 7: some of the row's labels are unknown"),
        (HEADER + "{0 ?,1 ?}", "line 6: every label is unknown"),
        (HEADER, "has no rows"),
        (HEADER[:45], "line 3: '@attri' is out of place"),
        (HEADER[:-6], "line 4: the file ends before @data"),
        (HEADER.replace("t {0,1}", "t {0,1"), "line 3: .* is malformed"),
        (HEADER.replace(" t ", " s "), "line 3: a second attribute is named 's'"),
        (HEADER.replace("real", "relational"), "line 4: relational"),
        (HEADER.replace("t {0,1}", "t real") + "1,0.5,1", "line 6: tag 2 is 0.5"),
        (HEADER.replace("t {0,1}", "t {a,b}") + "1,a,1", "line 3: the label 't' is not 0/1"),
        (HEADER.replace("t {0,1}", "t {1,0}") + "{1 1}\n{2 1}", "line 3: a sparse row that omits"),
        (HEADER.replace("-C 2", "-C 3") + "1,0,1", "3 cannot be the labels"),
        (HEADER.replace("-C 2", "") + "1,0,1", "does not say which attributes are labels"),
    ],
)
def test_a_fault_is_named_with_its_file_and_line(read, text, message):
    with pytest.raises(InputError, match=rf"a\.arff.*{message}"):
        read(text)


def test_rows_with_only_unknown_labels_are_left_out_and_counted(read):
    data = read(HEADER + "1,0,1\n?,?,2\n0,1,3\n")
    assert (data.X.ravel().tolist(), data.ids) == ([1, 3], ["1", "3"])
    assert "1 rows whose labels are all '?' are left out." in data.notes


def test_a_count_goes_to_the_end_that_can_be_labels(read):
    assert read(HEADER + "1,0,5", labels=1).label_names == ["s"]
    flags = HEADER.replace("real", "{0,1}") + "1,0,1"
    assert read(flags, labels=-1).label_names == read(flags, labels="last:1").label_names == ["x"]
    assert read(flags, labels="first:1").label_names == ["s"]
    assert read(flags, labels=2).label_names == ["s", "t"]
    with pytest.raises(InputError, match="--labels first:1 or --labels last:1"):
        read(flags, labels=1)


def test_which_xml_names_the_labels(read, tmp_path):
    plain = HEADER.replace("-C 2", "") + "1,0,5"
    mulan_xml(tmp_path / "unrelated.xml", "other")
    mulan_xml(tmp_path / "labels.xml", "t")
    assert read(plain).label_names == ["t"]
    assert read(HEADER + "1,0,5").label_names == ["s", "t"]
    mulan_xml(tmp_path / "more.xml", "s")
    with pytest.raises(InputError, match=r"labels\.xml and .*more\.xml name different labels"):
        read(plain)
    assert read(plain, labels=tmp_path / "more.xml").label_names == ["s"]
    own = mulan_xml(tmp_path / "A.xml", "t")
    assert read(HEADER + "1,0,5").input_paths == [tmp_path / "a.arff", own]
    mulan_xml(own, "t", "gone")
    with pytest.raises(InputError, match="no attribute 'gone'"):
        read(plain)


@pytest.mark.parametrize(
    ("xml", "message"),
    [
        ('<!DOCTYPE l [<!ENTITY a "s">]><labels><label name="&a;"/></labels>', "entities"),
        ('<!DOCTYPE l [<!ENTITY a SYSTEM "a.arff">]><labels>&a;</labels>', "entities"),
        ('<label name="s">' * 5000 + "</label>" * 5000, "nesting"),
        ('<labels>\n<label name="s"', "not well-formed.*line 2"),
    ],
    ids=["entity", "external entity", "deep", "cut"],
)
def test_bad_xml_is_refused(read, tmp_path, xml, message):
    with pytest.raises(InputError, match=message):
        read(HEADER + "1,0,5", labels=write(tmp_path / "l.xml", xml))


def test_strings_dates_and_ids_have_their_own_kinds(read):
    more = (
        "@attribute doc_id string\n@attribute body string\n@attribute colour {red,'dark, blue'}\n"
    )
    more += "@attribute day date \"dd/MM/yyyy 'at' HH:mm\"\n@data"
    rows = "1,0,?,a7,'it\\'s, 5% {off}','dark, blue','03/02/2020 at 10:30'\n0,1,2,b8,'?',?,?\n"
    data = read(HEADER.replace("@data", more) + rows)
    assert data.ids == ["a7", "b8"]
    kinds = {"x": "number", "body": "text", "colour": "category", "day": "date"}
    assert data.featuriser.kinds == kinds
    assert data.records["body"].tolist() == ["it's, 5% {off}", "?"]
    assert data.records["colour"].tolist() == ["dark, blue", ""]
    assert str(data.records["day"][0]) == "2020-02-03 10:30:00"
    assert np.isfinite(data.X.sum())


def test_a_sparse_file_with_a_category_stays_sparse(read):
    data = read(HEADER.replace("@data", "@attribute c {a,b,c}\n@data") + "{0 1,2 ?}\n{2 5,3 c}")
    assert data.X.toarray().tolist() == [[0, 1, 0, 0], [5, 0, 0, 1]]
    assert "1 missing feature values" in data.notes[-1]
