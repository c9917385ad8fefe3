"""How often a folder's features are read and made, on Dask's scheduler in this process."""

from collections import Counter

import pytest

from tagsift import Sift
from tagsift.auditing.running import repair
from tagsift.auditing.settings import Scorer, Settings
from tagsift.data.features import Featuriser
from tagsift.data.folders.listing import list_folder
from tagsift.data.folders.parts import RowGroups
from tagsift.data.loading import read_options
from tests.cluster.tables import animals, write_parts

pytestmark = pytest.mark.slow

dask = pytest.importorskip("dask")

N_PARTS = 2


@pytest.fixture
def counts(monkeypatch):
    counts, read, transform = Counter(), RowGroups.read, Featuriser.transform

    def counted_read(groups, columns=None):
        counts["read"] += (columns is None or "embedding" in columns) / N_PARTS
        return read(groups, columns)

    def counted_transform(featuriser, records):
        counts["made"] += 1 / N_PARTS
        return transform(featuriser, records)

    monkeypatch.setattr(RowGroups, "read", counted_read)
    monkeypatch.setattr(Featuriser, "transform", counted_transform)
    with dask.config.set(scheduler="synchronous"):
        yield counts


def test_the_passes_are_few(counts, tmp_path):
    from tagsift.auditing.folder_source import FolderOnDask

    def passes(work):
        counts.clear()
        return work(), (counts["read"], counts["made"])

    folder = list_folder(write_parts(tmp_path, animals(600), [300]), ())
    source = FolderOnDask.open(folder, read_options())
    records = source.parts.map(lambda part: part.read_records())
    assert passes(lambda: list(records.collect("")))[1] == (1, 0)

    # One pass gives the rows their keys, and five fit Sift.
    sift = Sift(n_centers=40, sample_size=200, random_state=0)
    repaired, needed = passes(lambda: repair(source, Settings(Scorer(sift))))
    assert needed == (6, 5)
    assert passes(lambda: repair(source, Settings(Scorer(stored=repaired.model))))[1] == (1, 1)
