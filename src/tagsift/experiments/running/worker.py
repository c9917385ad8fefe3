"""The program of a worker process. It reads cells from stdin, and answers on stdout.

For each cell it sends ``("code", identity)``, then ``("fold", (scores, warnings))`` for each
fold. ``("refused", reason)`` or ``("failed", reason)`` ends the cell early.
"""

import os
import pickle
import signal
import sys
import traceback
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tagsift._errors import InputError, MissingExtraError

if TYPE_CHECKING:
    from tagsift.experiments.cells import Cell
    from tagsift.experiments.running.checksums import CodeReader


def serve() -> None:
    # Ctrl-C is the run's to handle, so it is set aside before the slow imports.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # Whatever an estimator prints must stay out of the answers.
    answers = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())

    from tagsift.experiments.running.checksums import CodeReader

    code = CodeReader()
    while True:
        try:
            search_path, cell = pickle.load(sys.stdin.buffer)
            sys.path += [folder for folder in search_path if folder not in sys.path]
            for answer in _answers(cell, code):
                sys.stdout.flush()
                pickle.dump(answer, answers)
                answers.flush()
        except (EOFError, OSError, pickle.UnpicklingError):  # The run is gone.
            os._exit(0)
        del cell


def _answers(cell: "Cell", code: "CodeReader") -> Iterator[tuple[str, Any]]:
    from tagsift.experiments.running.warm_up import warm_up
    from tagsift.experiments.scoring import score_fold

    problem = cell.problem
    try:
        estimator = cell.contender.build(problem.seed)
        identity = code.identify(cell, estimator)
        warm_up(cell)
        yield "code", identity
        for number in range(problem.n_folds):
            with warnings.catch_warnings(record=True) as caught:
                scores = score_fold(estimator, problem.data, problem.fold == number)
            yield "fold", (scores, [str(warning.message) for warning in caught])
    except (InputError, MissingExtraError) as error:
        yield "refused", str(error)
    except Exception as error:
        place = traceback.extract_tb(error.__traceback__)[-1]
        file = Path(place.filename).name
        yield "failed", f"{type(error).__name__}: {error} ({file}, line {place.lineno})"


if __name__ == "__main__":
    serve()
