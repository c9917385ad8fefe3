"""The chat client against the server of transformers. So small a model shows only the protocol."""

import os
import socket
import subprocess
import sys

import numpy as np
import pytest

from tagsift.opinions import Question, chat, open_opinion
from tests.pretrained import cached_model

pytestmark = pytest.mark.slow


@pytest.fixture
def served():
    pytest.importorskip("openai", reason="needs the extra tagsift[chat]")
    model = str(cached_model("HuggingFaceTB/SmolLM2-135M-Instruct"))
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [sys.executable, "-m", "transformers.cli.transformers", "serve", model]
    command += f"--host 127.0.0.1 --port {port} --device cpu --dtype float32".split()
    command += ["--max-model-len", "200"]
    offline = os.environ | {"HF_HUB_OFFLINE": "1"}
    with subprocess.Popen(command, env=offline, stderr=subprocess.PIPE, text=True) as server:
        try:
            log = ""
            while "running on" not in log:
                line = server.stderr.readline()
                assert line, f"The server did not start:\n{log}"
                log += line
            yield model, f"http://127.0.0.1:{port}/v1"
        finally:
            server.kill()


def test_a_real_server_replies_and_rejects_a_long_text(served, monkeypatch):
    replies, read_reply = [], chat.read_reply
    monkeypatch.setattr(chat, "read_reply", lambda *a: replies.append(a[0]) or read_reply(*a))
    opinion = open_opinion(*served)
    texts = ["He scored a goal.", "goal " * 300]
    short, long = opinion.ask([Question(text, ("sport",), ("",)) for text in texts])
    [reply] = replies
    assert "sport" in reply
    assert opinion.counts.unreadable == np.isnan(short).sum()
    assert np.isnan(long).all()
    assert (opinion.counts.requests, opinion.counts.too_long) == (2, 1)
