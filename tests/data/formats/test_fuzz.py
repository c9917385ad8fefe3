"""A damaged file gives a data set or an InputError. TAGSIFT_FUZZ_ROUNDS makes the search longer."""

import os
import random

import pytest

from tagsift import InputError, load
from tagsift.data.summary import summarise
from tests.data.formats.samples import TAGS, WRITERS, write

ROUNDS = int(os.environ.get("TAGSIFT_FUZZ_ROUNDS", "40"))
PIECES = [b"?", b"'", b'"', b"{", b"}", b",", b":", b"%", b"\n", b" ", b"-", b"\0", b"\\", b"1e999"]
PIECES += [b"2000000000", b"9" * 30, b"\xff\xff\xff\x7f", b"\xff" * 8, b" string ", b" date "]


def arff_of_every_kind(folder, _):
    kinds = ["{0,1}", "real", "real", "{a,'b c'}", "string", "date yyyy-MM-dd"]
    header = "".join(f"@attribute a{number} {kind}\n" for number, kind in enumerate(kinds))
    rows = "1,0,?,a,'some text',2020-01-31\n?,?,2,'b c',more,?\n{1 1,2 5,4 'it\\'s text'}\n"
    return write(folder / "set.arff", f"@relation 'r: -C 2'\n{header}@data\n{rows}")


SEEDS = WRITERS | {"arff of every kind": arff_of_every_kind}


def damage(content, rng):
    content = bytearray(content)
    for _ in range(rng.choice([1, 1, 2, 4])):
        at, piece = rng.randrange(len(content) + 1), rng.choice(PIECES)
        start, end, new = rng.choice(
            [
                (at, len(content), b""),
                (at, at + rng.randrange(12), b""),
                (at, at, piece),
                (at, at, content[rng.randrange(at + 1) : at]),
                *[(at, at + len(piece), piece), (at, at + 1, rng.randbytes(1))] * 3,
            ]
        )
        content[start:end] = new
    return bytes(content)


@pytest.mark.filterwarnings("error", "ignore::tagsift.TagsiftWarning")
@pytest.mark.parametrize("name", SEEDS)
def test_damage_is_read_or_refused(name, tmp_path, tmp_path_factory):
    path, out = SEEDS[name](tmp_path, TAGS), tmp_path_factory.mktemp("out")
    files = {file: file.read_bytes() for file in sorted(tmp_path.iterdir())}
    rng, refusals = random.Random(name), []
    for _ in range(ROUNDS):
        file = rng.choice(list(files))
        file.write_bytes(damage(files[file], rng))
        try:
            data = load(path)
            assert summarise(data)["rows"] == data.X.shape[0] == len(data.ids)
            data.source.write_cleaned(data, data.candidates[::-1], out)
        except InputError as error:
            refusals.append(str(error))
        file.write_bytes(files[file])
    assert refusals
    assert all(str(tmp_path) in message for message in refusals)
