import csv

from tagsift.experiments.measures import Estimate
from tagsift.experiments.reporting.tables import Table, with_best

VALUES = [Estimate(0.2501, 0.01), Estimate(0.2499, 0.02), Estimate(0.4, 0.0), "timed out"]
TABLE = Table(
    "Loss", ["Data", "a", "b", "c", "d"], [["=x_1|<b>&50%\n*", *with_best(VALUES, "ranking_loss")]]
)


def test_markdown_shows_the_best_in_bold_and_text_as_text():
    assert TABLE.markdown().splitlines()[-1] == (
        r"| =x_1\|&lt;b&gt;&amp;50% \* | **0.250 ± 0.010** | **0.250 ± 0.020** | 0.400 ± 0.000 "
        "| timed out |"
    )


def test_latex_shows_the_best_in_bold_and_text_as_text():
    assert (
        r"=x\_1\textbar{}\textless{}b\textgreater{}\&50\% {*} & \textbf{0.250 $\pm$ 0.010} & "
        r"\textbf{0.250 $\pm$ 0.020} & 0.400 $\pm$ 0.000 & timed out \\"
    ) in TABLE.latex("loss").splitlines()
    assert r"\label{tab:loss}" in TABLE.latex("loss")


def test_csv_holds_numbers_and_no_formula(tmp_path):
    TABLE.write(tmp_path, "loss")
    with (tmp_path / "loss.csv").open(encoding="utf-8", newline="") as stream:
        (row,) = csv.DictReader(stream)
    assert row["Data"] == "'=x_1|<b>&50%\n*"
    assert (row["a"], row["a std"], row["d"]) == ("0.2501", "0.01", "timed out")


def test_the_best_of_a_measure_that_should_be_high():
    assert [figure.best for figure in with_best(VALUES[:3], "verdict_f1")] == [False, False, True]
