"""What `audit` returns."""

import warnings
from collections.abc import Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd
from scipy import sparse

from tagsift._arrays import Matrix
from tagsift._errors import InputError, TagsiftWarning
from tagsift._files import staged_folder
from tagsift.auditing.judging.counts import Counts
from tagsift.auditing.judging.summary import Summary
from tagsift.auditing.report.rendering import render_report
from tagsift.auditing.scoring.methods import Fit
from tagsift.auditing.writing.outputs import (
    MODEL,
    REPORT,
    SUGGESTIONS,
    TAGS,
    check_folder,
    same_content,
    set_aside_checks,
    write_report,
)
from tagsift.auditing.writing.tables import suggestions_table, tags_table, write_table
from tagsift.data.dataset import Dataset
from tagsift.data.formats.writing import writer_for
from tagsift.storage import save_model


class Audit:
    """The result of `tagsift.audit`, which alone makes one. It prints as a summary.

    Attributes
    ----------
    tags : DataFrame
        One line for each candidate, the most suspect first: ``row``, ``id``, ``tag``,
        ``confidence``, ``verdict``, ``checked``.
    suggestions : DataFrame
        Tags that a row probably lacks: ``row``, ``id``, ``tag``, ``confidence``, ``checked``.
    by_tag : DataFrame
        One line for each tag, the worst first: ``tag``, ``given``, ``drop``, ``unsure``,
        ``keep``, ``noise_rate``, ``suggested``.
    kept : ndarray or CSR array of shape (n_rows, n_labels)
        The tags of the cleaned copy, 0/1. Sparse if the candidates are.
    summary : dict
        The figures that ``tagsift audit --json`` prints.
    model : estimator
        Fitted on every row.
    """

    def __init__(
        self,
        data: Dataset,
        fit: Fit,
        counts: Counts,
        by_tag: pd.DataFrame,
        summary: Summary,
        verdict_paths: Sequence[Path],
    ) -> None:
        names = data.row_numbers, data.ids, data.label_names
        kept = fit.judgement.kept()
        self.tags = tags_table(fit.judgement.given, *names)
        self.suggestions = suggestions_table(fit.judgement.missing, *names)
        self.by_tag = by_tag
        self.kept: Matrix = kept if sparse.issparse(data.candidates) else kept.toarray()
        self.summary = summary
        self.model: Any = fit.model
        self._data, self._judgement, self._counts = data, fit.judgement, counts
        self._verdict_paths = list(verdict_paths)

    def __repr__(self) -> str:
        return str(self.summary)

    def _repr_html_(self) -> str:
        return self.summary._repr_html_()

    def save(self, folder: str | PathLike[str]) -> list[Path]:
        """Write the two tables, the cleaned copy, the report and the model, all or none.

        An earlier table that holds checks is kept, as ``tags.earlier-1.csv`` and so on.

        Returns
        -------
        list of Path
            The files written.
        """
        folder, inputs = Path(folder), self._data.input_paths
        tables = {TAGS: self.tags, SUGGESTIONS: self.suggestions}
        check_folder(folder, inputs, self._verdict_paths)
        page = render_report(self.summary, self._counts, self.by_tag, self._data, self._judgement)
        with staged_folder(folder, inputs) as stage:
            for name, table in tables.items():
                write_table(table, stage / name)
            cleaned, *companions = self._write_cleaned(stage)
            for companion in companions:
                # A list of tag names is copied under its own name, and may be the input itself.
                if same_content(companion, folder / companion.name):
                    companion.unlink()
            write_report(page, stage)
            has_model = self._write_model(stage / MODEL)
            # Last of all, so that checks typed while the method ran are kept too.
            for name, table in tables.items():
                is_input = (folder / name).resolve() in map(Path.resolve, self._verdict_paths)
                set_aside_checks(folder / name, table, is_input=is_input)
        if not has_model:
            # An earlier run's model would pass for this one's.
            (folder / MODEL).unlink(missing_ok=True)
        written = [TAGS, cleaned.name, *(path.name for path in companions), SUGGESTIONS, REPORT]
        written += [MODEL] if has_model else []
        return [folder / name for name in written]

    def _write_cleaned(self, folder: Path) -> list[Path]:
        if self._data.source is not None:
            return self._data.source.write_cleaned(self._data, self.kept, folder)
        path = folder / "cleaned.npz"
        path.write_bytes(writer_for(path)(replace(self._data, candidates=self.kept)))
        return [path]

    def _write_model(self, path: Path) -> bool:
        try:
            save_model(self.model, path)
        except InputError as error:
            warnings.warn(f"No {MODEL} is written. {error}", TagsiftWarning, stacklevel=3)
            return False
        return True
