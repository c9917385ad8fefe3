"""What `audit` returns."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path

from scipy import sparse

from tagsift._arrays import Matrix
from tagsift.auditing.judging import Findings
from tagsift.auditing.writing import write
from tagsift.auditing.writing.tables import part_tables, spot_check_table


class Audit:
    """The result of `tagsift.audit`, which alone makes one. It prints as a summary.

    Attributes
    ----------
    tags : DataFrame
        One line for each candidate, the most suspect first: ``row``, ``id``, ``tag``,
        ``confidence``, ``verdict``, ``checked``; with labellers, also ``votes`` and ``voters``.
    suggestions : DataFrame
        Tags that a row may lack: ``row``, ``id``, ``tag``, ``confidence``, ``checked``.
    spot_check : DataFrame
        About 200 candidates in random order: ``row``, ``id``, ``tag``, ``text``, ``checked``,
        ``format``. Put keep or drop under ``checked`` from the top, and pass it as ``verified``.
    by_tag : DataFrame
        One line for each tag, the worst first: ``tag``, ``given``, ``drop``, ``unsure``,
        ``keep``, ``noise_rate``, ``suggested``.
    labellers : DataFrame or None
        One line for each labeller, as in ``labellers.csv``.
    kept : ndarray or CSR array of shape (n_rows, n_labels)
        The tags of the cleaned copy, 0/1. Sparse if the candidates are.
    summary : dict
        The figures that ``tagsift audit --json`` prints.
    model : estimator or None
        Fitted on every row. The stored model if one was given, and None with ``probabilities``.
    """

    def __init__(self, findings: Findings, inputs: Sequence[Path]) -> None:
        scores, [verdicts] = findings.judged.scores, findings.judged.verdicts
        self._findings, self._inputs, data = findings, list(inputs), scores.parts.heading
        [self._tables] = scores.parts.keep(part_tables, [verdicts])
        self.tags, self.suggestions = self._tables["tags"], self._tables["suggestions"]
        self.spot_check = spot_check_table(data, findings.spot_check[0], findings)
        self.by_tag, self.labellers = findings.by_tag, findings.labellers
        kept = verdicts.kept()
        self.kept: Matrix = kept if sparse.issparse(data.candidates) else kept.toarray()
        self.summary, self.model = findings.summary, scores.model

    def __repr__(self) -> str:
        return str(self.summary)

    def _repr_html_(self) -> str:
        return self.summary._repr_html_()

    def save(self, folder: str | PathLike[str]) -> list[Path]:
        """Write the tables, the cleaned copy, the report and the model, all or none.

        A file in the way that you wrote or edited is kept, as ``tags.earlier-1.csv`` and so on.

        Returns
        -------
        list of Path
            The files written.
        """
        tables = self._tables | {"tags": self.tags, "suggestions": self.suggestions}
        return write(self._findings, Path(folder), self._inputs, tables)
