"""Ways to spoil a model file."""

import copy
import io
import json
import zipfile

import numpy as np

ODD_VALUES = [
    *[None, True, -1, 0, 1, 3, 10**6, 10**12, 10**400, 0.5, "", "text", [], {}, [[]], ["a"]],
    *[{"float": "nan"}, {"tuple": []}, {"dict": []}, {"array": "arrays/0.npy"}, {"array": "x"}],
    *[{"scalar": ["object", 1]}, {"record": ["scaling", {}]}, {"learner": ["Popen", {}]}],
]


def members(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def zipped(files, compression=zipfile.ZIP_STORED):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", compression) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def npy(array):
    buffer = io.BytesIO()
    np.save(buffer, array)
    return buffer.getvalue()


def damaged(path, random):
    """The bytes of `path`, spoilt as a whole, in its JSON, or in one array."""
    files = members(path)
    match random.randrange(5):
        case 0:
            return _flip(path.read_bytes(), random)
        case 1:
            name = random.choice(list(files))
            files[name] = _flip(files[name][:128], random) + files[name][128:]
        case 2:
            name = random.choice(list(files)[1:])
            array = np.atleast_1d(np.load(io.BytesIO(files[name])))
            huge, empty = np.full(array.shape, 2**30), np.empty((0, 10**6))
            changes = [array[1:], array.T, array.ravel(), array > 0, array * -1.0, huge, empty]
            files[name] = npy(random.choice(changes))
        case _:
            document = json.loads(files["model.json"])
            parent, key = random.choice(list(_places(document)))
            parent[key] = copy.deepcopy(random.choice(ODD_VALUES))
            if random.random() < 0.15:
                del parent[key]
            files["model.json"] = json.dumps(document)
    return zipped(files)


def _flip(content, random):
    content = bytearray(content)
    for _ in range(random.randint(1, 3)):
        content[random.randrange(len(content))] = random.randrange(256)
    return bytes(content)


def _places(node):
    """Only the start of each list, so that a vocabulary does not take all the damage."""
    for key in list(node) if isinstance(node, dict) else range(min(len(node), 6)):
        yield node, key
        if isinstance(node[key], dict | list):
            yield from _places(node[key])
