"""A damaged file gives a result or an InputError, and a result can be cleaned."""

import random
import warnings

from tagsift._errors import InputError
from tagsift.data import archives
from tagsift.data.loading import load
from tests.data.tables.saving import clean, save, tag_sets, zipped
from tests.data.tables.test_cleaned_copy import FORMATS
from tests.data.tables.test_ways_of_saving import FILES

LISTS = [["a", "b c"], ["a"], ["NA", "007", "a"], ["b c"]]
SPLINTERS = [
    *(bytes([byte]) for byte in b"\"',;|#\t\r\n\0[]{}()\\:=-+. 019\xff\xe9"),
    *(b"null", b"true", b"[]", b"{}", b'""', b"1e999", b"9" * 30, b"\\ud800", b"\xc2\xb2", b"tags"),
]


def samples():
    made = [(name, content(LISTS)) for name, _, content in FORMATS.values()]
    files = [*made, *FILES.values()]
    return [(name, text.encode() if isinstance(text, str) else text) for name, text in files]


def damage(content, rng):
    if content.startswith(b"PK") and rng.random() < 0.9:
        with archives.open_zip(content, "sample") as archive:
            members = {name: archive.read(name) for name in archive.namelist()}
        name = rng.choice([name for name in members if "sheet" in name] or list(members))
        return zipped(members | {name: damage(members[name], rng)})
    for _ in range(rng.choice([1, 1, 2, 4])):
        start = rng.randrange(len(content) + 1)
        elsewhere = rng.randrange(len(content) + 1)
        new = rng.choice([b"", content[elsewhere : elsewhere + 12], *rng.choices(SPLINTERS, k=3)])
        content = content[:start] + new + content[start + rng.choice([0, 0, 1, 3, 10]) :]
    return content


def check(folder, name, content):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            data = load(save(folder, content, name))
        except InputError:
            return False
        assert data.X.shape[0] == data.candidates.shape[0] == len(data.ids)
        kept = [set(sorted(tags)[1:]) | {data.label_names[0]} for tags in tag_sets(data)]
        assert clean(data, kept, folder).stat().st_size
    return True


def test_damaged_files(tmp_path):
    rng = random.Random(0)
    read = [check(tmp_path, name, damage(content, rng)) for name, content in samples() * 2]
    assert 0 < sum(read) < len(read)
