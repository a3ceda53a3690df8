"""Headless Chromium, driven through chromedriver's WebDriver interface."""

import base64
import json
import os
import re
import shutil
import subprocess
import time
import urllib.error
import urllib.request

import support

FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
         "--disable-component-update", "--disable-sync", "--disable-dev-shm-usage", "--no-proxy-server"]
ELEMENT = "element-6066-11e4-a52e-4f735466cecf"  # the key under which WebDriver names an element
SHIFT, ENTER, END, HOME, LEFT, RIGHT = "\ue008", "\ue007", "\ue010", "\ue011", "\ue012", "\ue014"
SELECT_ALL = "\ue009a\ue000"
PATIENCE = 30  # seconds


class Chromium:
    """A context manager. Elements are named by CSS selectors."""

    def __init__(self, size=(1280, 800)):
        self.size = size
        self.opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))

    def __enter__(self):
        self.driver = subprocess.Popen(["chromedriver", "--port=0"], stdout=subprocess.PIPE, text=True)
        try:
            ports = (re.search(r"successfully on port (\d+)", line) for line in self.driver.stdout)
            self.address = f"http://127.0.0.1:{next(filter(None, ports))[1]}/session"
            flags = FLAGS + ["--window-size={},{}".format(*self.size)] + ["--no-sandbox"] * (os.geteuid() == 0)
            options = {"binary": shutil.which("chromium") or shutil.which("chromium-browser"), "args": flags}
            wanted = {"goog:chromeOptions": options, "goog:loggingPrefs": {"browser": "ALL"}}
            self.address += "/" + self.call("", {"capabilities": {"alwaysMatch": wanted}})["sessionId"]
        except BaseException:
            self.stop_driver()
            raise
        return self

    def __exit__(self, *_):
        try:
            self.call("", method="DELETE")
        finally:
            self.stop_driver()

    def stop_driver(self):
        self.driver.terminate()
        self.driver.wait()
        self.driver.stdout.close()

    def call(self, path, body=None, method=None):
        data = None if body is None else json.dumps(body).encode()
        request = urllib.request.Request(self.address + path, data, {"Content-Type": "application/json"}, method=method)
        try:
            with self.opener.open(request, timeout=support.TIMEOUT) as response:
                return json.load(response)["value"]
        except urllib.error.HTTPError as error:
            raise AssertionError(json.load(error)["value"]["message"]) from None

    def open(self, address):
        self.call("/url", {"url": address})

    def evaluate(self, expression):
        """The value of JavaScript, in which $ finds an element."""
        script = f"const $ = (selector) => document.querySelector(selector); return {expression};"
        return self.call("/execute/sync", {"script": script, "args": []})

    def wait(self, look, accept=bool):
        """Calls `look` until its result is accepted, and gives that."""
        deadline = time.monotonic() + PATIENCE
        while not accept(seen := look()):
            assert time.monotonic() < deadline, f"still {seen!r}; the page shows {self.text('body')!r}"
            time.sleep(0.03)
        return seen

    def text(self, selector):
        """What an element shows: nothing if it is hidden or missing."""
        element = f"$({json.dumps(selector)})"
        return self.evaluate(f"{element}?.checkVisibility() ? {element}.innerText : ''")

    def wait_for_text(self, selector, text):
        self.wait(lambda: self.text(selector), lambda seen: seen == text)

    def find(self, selector):
        return self.call("/element", {"using": "css selector", "value": selector})

    def click(self, selector):
        self.call(f"/element/{self.find(selector)[ELEMENT]}/click", {})

    def type(self, keys, selector="body"):
        self.call(f"/element/{self.find(selector)[ELEMENT]}/value", {"text": keys})

    def drag(self, selector, start, end):
        """Drags between two offsets in pixels from the element's centre."""
        first, last = ({"type": "pointerMove", "origin": self.find(selector), "x": x, "y": y, "duration": 0}
                       for x, y in (start, end))
        steps = [first, {"type": "pointerDown", "button": 0}, last, {"type": "pointerUp", "button": 0}]
        self.call("/actions", {"actions": [{"type": "pointer", "id": "mouse", "actions": steps}]})

    def screenshot(self):
        """The bytes of a PNG."""
        return base64.b64decode(self.call("/screenshot"))

    def complaints(self):
        """Uncaught exceptions and breaches of the content policy. A picture that went stale on its way is neither."""
        return [entry["message"] for entry in self.call("/se/log", {"type": "browser"})
                if entry["level"] == "SEVERE" and entry["source"] != "network"]
