"""The same small data set in every benchmark format, written without tagsift's own code."""

import bz2
import gzip
import lzma
import zipfile
from functools import partial

import h5py
import numpy as np
from scipy import sparse
from scipy.io import savemat
from sklearn.datasets import dump_svmlight_file

X = np.array([[0.5, 0, 2], [0, 1.25, 0], [0, 0, 0], [-3, 4, 1e-3], [7, 0, 8]])
TAGS = np.array([[1, 0], [1, 1], [0, 1], [0, 0], [1, 1]])
TRUTH = np.array([[1, 0], [0, 1], [0, 1], [0, 0], [1, 0]])


def write(path, text, encoding="utf-8"):
    path.write_bytes(text.encode(encoding))
    return path


def mulan_xml(path, *names):
    labels = "".join(f'<label name="{name}"/>' for name in names)
    return write(path, f'<labels xmlns="http://mulan.sourceforge.net/labels">{labels}</labels>')


def dense_arff(folder, tags, declared="{0,1}", words=("0", "1")):
    header = "% A comment\r\n@RELATION r\r\n@attribute 'tag one' {0}\r\n@attribute a real\r\n"
    header += "@attribute b numeric\r\n@attribute two {0}\r\n@attribute c numeric\r\n@data\r\n"
    rows = [
        f"{words[s]}, {a}, {b}, {words[t]}, {c}, {{2}} % weighted\r\n"
        for (a, b, c), (s, t) in zip(X, tags, strict=True)
    ]
    mulan_xml(folder / "set.xml", "two", "tag one")
    return write(folder / "set-train.arff", header.format(declared) + "".join(rows), "utf-8-sig")


def sparse_arff(folder, tags, declared=(0, 1)):
    header = "@relation 'set: -C -2'\n" + "".join(f"@attribute {n} numeric\n" for n in "abc")
    header += "".join(f"@attribute {n} {{{declared[0]},{declared[1]}}}\n" for n in "st") + "@data\n"
    omitted = [0, 0, 0, declared[0], declared[0]]
    rows = [
        "{" + ",".join(f"{i} {value:g}" for i, value in enumerate(row) if value != omitted[i]) + "}"
        for row in np.c_[X, tags]
    ]
    return write(folder / "set.arff", header + "\n".join(rows))


def svmlight(folder, tags):
    path = folder / "set.txt"
    dump_svmlight_file(X, tags, str(path), multilabel=True, zero_based=False)
    return write(path, f"{len(X)} 3 2\n" + path.read_text(encoding="utf-8"))


def csv_pair(folder, tags):
    np.savetxt(folder / "set_data.csv", X, delimiter=",")
    np.savetxt(folder / "set_label.csv", tags, delimiter=",", fmt="%.1f")
    return folder / "set_data.csv"


def csv_pair_with_ids(folder, tags):
    features = [f'"r{n}";' + ";".join(map(str, row)).replace(".", ",") for n, row in enumerate(X)]
    labels = [f"r{n},{bool(s)},{bool(t)}" for n, (s, t) in enumerate(tags)]
    write(folder / "y_train.csv", "\r\n".join(['id,"s,1",t', *reversed(labels)]), "utf-16")
    return write(folder / "X_train.csv", "\n".join(["id;a;b;c", *features]))


def mat(folder, variables, **options):
    savemat(folder / "set.mat", variables, **options)
    return folder / "set.mat"


def cell(*items):
    cells = np.empty((1, len(items)), object)
    for index, item in enumerate(items):
        cells[0, index] = item
    return cells


def mat73(folder, variables):
    """Lay variables out as MATLAB's ``save -v7.3`` does."""

    def put(group, name, value):
        if isinstance(value, dict):
            node, kind = group.create_group(name), "struct"
            for field, item in value.items():
                put(node, field, item)
        elif isinstance(value, list):
            store = group.file.require_group("#refs#")
            references = [[put(store, str(len(store)), item).ref] for item in value]
            node, kind = group.create_dataset(name, data=references, dtype=h5py.ref_dtype), "cell"
        elif isinstance(value, str):
            letters = np.frombuffer(value.encode("utf-16-le"), "<u2")
            node, kind = group.create_dataset(name, data=letters[:, None]), "char"
        elif sparse.issparse(value):
            node, kind, value = group.create_group(name), "double", sparse.csc_array(value)
            node.attrs["MATLAB_sparse"] = np.uint64(value.shape[0])
            node["jc"] = value.indptr.astype(np.uint64)
            if value.nnz:
                node["data"], node["ir"] = value.data.astype(float), value.indices.astype(np.uint64)
        else:
            node, kind = group.create_dataset(name, data=value.T, compression="gzip"), "double"
        node.attrs["MATLAB_class"] = np.bytes_(kind)
        return node

    with h5py.File(folder / "set.mat", "w", userblock_size=512) as file:
        for name, value in variables.items():
            put(file, name, value)
    with (folder / "set.mat").open("r+b") as stream:
        stream.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM")
    return folder / "set.mat"


def npz(folder, **arrays):
    np.savez(folder / "set.npz", **arrays)
    return folder / "set.npz"


def parts(name, matrix):
    matrix = sparse.csc_array(matrix)
    names = ("data", "indices", "indptr", "shape", "format")
    return {f"{name}_{part}": getattr(matrix, part) for part in names}


def compressed(folder, tags, writer, suffix):
    plain = writer(folder, tags)
    packed = plain.with_name(plain.name + suffix)
    packed.write_bytes({".gz": gzip, ".bz2": bz2, ".xz": lzma}[suffix].compress(plain.read_bytes()))
    plain.unlink()
    return packed


def zipped(folder, tags):
    dense_arff(folder, tags)
    files = sorted(folder.iterdir())
    with zipfile.ZipFile(folder / "set.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("__MACOSX/._set-train.arff", b"\0")
        for file in files:
            archive.writestr(f"set/{file.name}", file.read_bytes())
            file.unlink()
    return folder / "set.zip"


def _split(tags):
    return {
        "test_data": X[4:],
        "test_target": tags[4:].T,
        "train_data": X[:4],
        "train_target": tags[:4].T,
    }


csc = partial(sparse.csc_array, dtype=float)

WRITERS = {
    "arff": dense_arff,
    "arff yes first": partial(dense_arff, declared="{YES, NO}", words=("NO", "YES")),
    "sparse arff": sparse_arff,
    "sparse arff one first": partial(sparse_arff, declared=(1, 0)),
    "arff.bz2": partial(compressed, writer=sparse_arff, suffix=".bz2"),
    "arff in a zip": zipped,
    "svmlight": svmlight,
    "svmlight.xz": partial(compressed, writer=svmlight, suffix=".xz"),
    "csv pair": csv_pair,
    "csv pair with ids": csv_pair_with_ids,
    "csv.gz pair": partial(compressed, writer=csv_pair, suffix=".gz"),
    "mat4": lambda f, t: mat(f, {"X": csc(X), "Y": t.astype(float), "about": "text"}, format="4"),
    "mat": lambda f, t: mat(f, {"data": X, "partial_labels": t.T, "about": cell("a", X)}),
    "mat split": lambda f, t: mat(f, _split(t), do_compression=True),
    "mat struct": lambda f, t: mat(f, {"set": {"label": csc(t), "fea": csc(X.T), "n": 5}}),
    "mat logical": lambda f, t: mat(f, {"X": X, "Y": sparse.csc_array(t.T > 0)}),
    "mat73": lambda f, t: mat73(f, {"data": [X[:, :1], X[:, 1:]], "target": t.T}),
    "mat73 sparse": lambda f, t: mat73(f, {"s": {"X": csc(X), "Y": csc(t), "names": ["a", "é"]}}),
    "npz": lambda f, t: npz(f, X=np.asfortranarray(X), y=t > 0),
    "sparse npz": lambda f, t: npz(f, **parts("X", X), **parts("Y", t)),
}
