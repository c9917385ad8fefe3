"""One small way to drive Chromium and Firefox.

Playwright drives only its own build of Firefox, so that one is spoken to in WebDriver BiDi.
"""

import json
import re
import shutil
import subprocess
import time
from contextlib import closing, contextmanager

import psutil
import pytest

_SPECIAL_KEYS = {"\n": ("Enter", "\ue007"), "→": ("ArrowRight", "\ue014")}
_OFFLINE = {
    "app.normandy.enabled": False,
    "app.shield.optoutstudies.enabled": False,
    "datareporting.healthreport.uploadEnabled": False,
    "messaging-system.rsexperimentloader.enabled": False,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "network.dns.disabled": True,
    "network.proxy.type": 0,
}


class Window:
    """A person's own window, with its own storage."""

    def find(self, selector, text=""):
        """Wait for a visible element that holds `text`, and return its centre."""
        script = f"""(() => {{
            const node = [...document.querySelectorAll({json.dumps(selector)})].find(
                (node) => node.checkVisibility() && node.textContent.includes({json.dumps(text)}));
            node?.scrollIntoView({{ block: "nearest" }});
            const box = node?.getBoundingClientRect();
            return box ? [box.x + box.width / 2, box.y + box.height / 2].map(Math.round) : null;
        }})()"""
        deadline = time.monotonic() + 60
        while not (centre := self.run(script)):
            assert time.monotonic() < deadline, (
                selector,
                text,
                self.run("document.body.innerText"),
            )
            time.sleep(0.05)
        return centre

    def click(self, selector, text=""):
        self.click_at(*self.find(selector, text))


class ChromiumWindow(Window):
    def __init__(self, browser):
        self._page = browser.new_page(viewport={"width": 1200, "height": 900})
        self.open, self.run, self.close = self._page.goto, self._page.evaluate, self._page.close
        self.click_at = self._page.mouse.click

    def type(self, keys):
        for key in keys:
            self._page.keyboard.press(_SPECIAL_KEYS.get(key, key)[0])


class FirefoxWindow(Window):
    def __init__(self, send):
        self._send, self._user = send, send("browser.createUserContext")["userContext"]
        made = send("browsingContext.create", type="window", userContext=self._user)
        self._target = {"context": made["context"]}
        send("browsingContext.setViewport", **self._target, viewport={"width": 1200, "height": 900})

    def open(self, url):
        self._send("browsingContext.navigate", **self._target, url=url, wait="complete")

    def run(self, script):
        expression = f"JSON.stringify(({script}) ?? null)"
        reply = self._send(
            "script.evaluate", expression=expression, target=self._target, awaitPromise=False
        )
        return json.loads(reply["result"]["value"])

    def close(self):
        self._send("browser.removeUserContext", userContext=self._user)

    def type(self, keys):
        values = (_SPECIAL_KEYS.get(key, key)[-1] for key in keys)
        self._act("key", [{"type": f"key{w}", "value": v} for v in values for w in ("Down", "Up")])

    def click_at(self, x, y):
        press = [{"type": f"pointer{way}", "button": 0} for way in ("Down", "Up")]
        self._act("pointer", [{"type": "pointerMove", "x": x, "y": y}, *press])

    def _act(self, kind, actions):
        source = {"type": kind, "id": kind, "actions": actions}
        self._send("input.performActions", **self._target, actions=[source])


@contextmanager
def firefox(profile):
    """Yields a function that sends one command."""
    websocket = pytest.importorskip("websocket")
    if not (program := shutil.which("firefox") or shutil.which("firefox-esr")):
        pytest.skip("needs firefox on the PATH")

    def send(method, **params):
        connection.send(json.dumps({"id": 1, "method": method, "params": params}))
        reply = json.loads(connection.recv())
        assert reply["type"] == "success", reply
        return reply["result"]

    lines = (f'user_pref("{name}", {json.dumps(value)});\n' for name, value in _OFFLINE.items())
    (profile / "user.js").write_text("".join(lines))
    command = [program, "--headless", "--profile", profile, "--remote-debugging-port", "0"]
    with psutil.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            url = next(filter(None, (re.search(r"ws://\S+", line) for line in process.stderr)))[0]
            options = {"suppress_origin": True, "http_no_proxy": ["127.0.0.1"], "timeout": 120}
            with closing(websocket.create_connection(f"{url}/session", **options)) as connection:
                send("session.new", capabilities={})
                yield send
        finally:
            process.terminate()
