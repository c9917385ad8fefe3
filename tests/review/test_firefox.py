"""The live review and its report in Firefox, over WebDriver BiDi.

Playwright drives only its own build of Firefox.
"""

import json
import re
import shutil
import subprocess
import time
from contextlib import closing

import psutil
import pytest

websocket = pytest.importorskip("websocket")

ENTER = "\ue007"
OFFLINE = {
    "app.normandy.enabled": False,
    "app.shield.optoutstudies.enabled": False,
    "datareporting.healthreport.uploadEnabled": False,
    "messaging-system.rsexperimentloader.enabled": False,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "network.dns.disabled": True,
    "network.proxy.type": 0,
}


class Firefox:
    def __init__(self, connection):
        self.connection = connection
        self.send("session.new", capabilities={})
        self.context = self.send("browsingContext.getTree")["contexts"][0]["context"]
        size = {"width": 1280, "height": 900}
        self.send("browsingContext.setViewport", context=self.context, viewport=size)

    def send(self, method, **params):
        self.connection.send(json.dumps({"id": 1, "method": method, "params": params}))
        reply = json.loads(self.connection.recv())
        assert reply["type"] == "success", reply
        return reply["result"]

    def open(self, url):
        self.send("browsingContext.navigate", context=self.context, url=url, wait="complete")

    def find(self, selector, text=""):
        """Waits until nothing is being saved, and a visible element holds `text`."""
        within = json.dumps(f"body:not(.saving) {selector}")
        script = f"""[...document.querySelectorAll({within})].find(
            (node) => node.checkVisibility() && node.textContent.includes({json.dumps(text)}))"""
        target, deadline = {"context": self.context}, time.monotonic() + 60
        while time.monotonic() < deadline:
            found = self.send(
                "script.evaluate", expression=script, target=target, awaitPromise=True
            )
            if found["result"]["type"] == "node":
                return {"sharedId": found["result"]["sharedId"]}
            time.sleep(0.1)
        pytest.fail(f"No {selector} holds {text!r}.")

    def act(self, kind, actions):
        source = {"type": kind, "id": kind, "actions": actions}
        self.send("input.performActions", context=self.context, actions=[source])

    def type(self, keys):
        self.act("key", [{"type": f"key{way}", "value": k} for k in keys for way in ("Down", "Up")])

    def click(self, selector, text="", times=1):
        origin = {"type": "element", "element": self.find(selector, text)}
        press = [{"type": f"pointer{way}", "button": 0} for way in ("Down", "Up")]
        self.act(
            "pointer", [{"type": "pointerMove", "x": 0, "y": 0, "origin": origin}, *press * times]
        )


@pytest.fixture
def firefox(tmp_path_factory):
    if not (program := shutil.which("firefox") or shutil.which("firefox-esr")):
        pytest.skip("needs firefox on the PATH")
    profile = tmp_path_factory.mktemp("firefox")
    lines = (f'user_pref("{name}", {json.dumps(value)});\n' for name, value in OFFLINE.items())
    (profile / "user.js").write_text("".join(lines))
    command = [program, "--headless", "--profile", profile, "--remote-debugging-port", "0"]
    with psutil.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            url = next(filter(None, (re.search(r"ws://\S+", line) for line in process.stderr)))[0]
            options = {"suppress_origin": True, "http_no_proxy": ["127.0.0.1"], "timeout": 120}
            with closing(websocket.create_connection(f"{url}/session", **options)) as connection:
                yield Firefox(connection)
        finally:
            process.terminate()


def test_a_review_from_start_to_finish(firefox, address, session, tmp_path):
    firefox.open(address)
    firefox.find("#naming[open]")
    firefox.type(f"ann{ENTER}")
    firefox.find("#evidence mark")
    firefox.click("#keep", times=2)
    firefox.find("#so-far .random", "1")
    firefox.type(f" {ENTER}d")
    firefox.find("#measured", "from 2 random checks")
    firefox.type("u")
    firefox.find("#measured", "from 1 random check.")
    assert session.ledger.reviewers["ann"].counts == {"spot": 1}

    firefox.type("/creme")
    firefox.find("#found", "1 row ")
    firefox.click("#rows button", "Crème")
    firefox.click("#editor-tags .drop[aria-pressed]")
    firefox.find("#editor-tags", "ann said drop")
    firefox.click("#close-editor")
    for screen, selector, text in [("Tags", "#tags", "alpha"), ("Team", "#reviewers", "1 edited")]:
        firefox.click("nav a", screen)
        firefox.find(selector, text)
    firefox.click("nav a", "Finish")
    firefox.find("#cut-title", "would be dropped")
    firefox.click("#write")
    firefox.find("#written", "Wrote")

    firefox.open(f"{(tmp_path / 'report.html').as_uri()}#review")
    firefox.find("#states", "2 applied")
    firefox.click("#keep", times=2)
    firefox.find("#states", "1 unsaved")
