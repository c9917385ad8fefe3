"""A real ONNX encoder that is small enough to work out by hand: one vector a word."""

import json

import numpy as np

WORDS = ["[UNK]", "red", "green", "blue"]


def write_encoder(folder, vectors=None, external=None, output="states"):
    """Unless `vectors` is given, word i is the i-th unit vector. `external` names their file."""
    vectors = np.eye(len(WORDS)) if vectors is None else vectors
    folder.mkdir(parents=True, exist_ok=True)
    table = vectors.astype("<f4")
    (folder / "model.onnx").write_bytes(_lookup_network(table, external, output.encode()))
    if external:
        (folder / external).write_bytes(table.tobytes())
    model = {
        "type": "WordLevel",
        "vocab": {word: index for index, word in enumerate(WORDS)},
        "unk_token": "[UNK]",
    }
    tokenizer = {"version": "1.0", "pre_tokenizer": {"type": "Whitespace"}, "model": model}
    (folder / "tokenizer.json").write_text(json.dumps(tokenizer), encoding="utf-8")
    return folder


def _lookup_network(table, external, output):
    """One Gather node. The numbers are the fields of onnx.proto."""

    def port(name, element_type):
        return _message((1, name), (2, _message((1, _message((1, element_type))))))

    node = _message((1, b"table"), (1, b"input_ids"), (2, output), (4, b"Gather"))
    content = [(9, table.tobytes())]
    if external:
        content = [(13, _message((1, b"location"), (2, external.encode()))), (14, 1)]
    weights = _message(*[(1, n) for n in table.shape], (2, 1), (8, b"table"), *content)
    ports = (11, port(b"input_ids", 7)), (12, port(output, 1))
    graph = _message((1, node), (2, b"lookup"), (5, weights), *ports)
    return _message((1, 8), (7, graph), (8, _message((2, 13))))


def _message(*fields):
    return b"".join(
        _varint(number << 3) + _varint(value)
        if isinstance(value, int)
        else _varint(number << 3 | 2) + _varint(len(value)) + value
        for number, value in fields
    )


def _varint(value):
    return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + _varint(value >> 7)
