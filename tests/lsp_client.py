"""A small client for testing `anim lsp`.

    class Hover(lsp_client.LspTest):
        def test_shows_a_kind(self):
            uri = self.open("a.anim", "Sphere {}")
            self.assertIn("radius", self.client.at("hover", uri, 0, 2)["contents"]["value"])
"""

import json
import subprocess
import threading

import support


def position(line, character):
    return {"line": line, "character": character}


def span(line, character, end_line, end_character):
    return {"start": position(line, character), "end": position(end_line, end_character)}


class Client:
    def __init__(self, folder, env=None):
        self.process = subprocess.Popen([support.program(), "lsp"], cwd=folder, stdin=subprocess.PIPE,
                                        stdout=subprocess.PIPE, env=support.environment(**(env or {})))
        self.watchdog = threading.Timer(support.TIMEOUT, self.process.kill)
        self.watchdog.start()
        self.count = 0

    def close(self):
        """Ends the server's input, and gives its exit status."""
        self.process.stdin.close()
        self.process.stdout.read()
        status = self.process.wait()
        self.watchdog.cancel()
        return status

    def send_bytes(self, data):
        self.process.stdin.write(data)
        self.process.stdin.flush()

    def send_body(self, body):
        self.send_bytes(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))

    def notify(self, method, params, **rest):
        self.send_body(json.dumps({"jsonrpc": "2.0", "method": method, "params": params, **rest}).encode())

    def until(self, wanted):
        """The next message that passes the test."""
        while True:
            header = self.process.stdout.readline()
            assert header.startswith(b"Content-Length: "), f"the server wrote {header!r}"
            self.process.stdout.readline()
            message = json.loads(self.process.stdout.read(int(header.split()[1])))
            if wanted(message):
                return message

    def request(self, method, params):
        """The whole reply, which may be an error."""
        self.count += 1
        self.notify(method, params, id=self.count)
        return self.until(lambda message: message.get("id") == self.count)

    def ask(self, method, params):
        reply = self.request(method, params)
        assert "result" in reply, reply
        return reply["result"]

    def about(self, method, uri, **more):
        return self.ask(f"textDocument/{method}", {"textDocument": {"uri": uri}, **more})

    def at(self, method, uri, line, character, **more):
        return self.about(method, uri, position=position(line, character), **more)

    def change(self, uri, version, *changes):
        """A change is the whole text, or (span, text)."""
        changes = [{"text": c} if isinstance(c, str) else {"range": c[0], "text": c[1]} for c in changes]
        self.notify("textDocument/didChange",
                    {"textDocument": {"uri": uri, "version": version}, "contentChanges": changes})

    def diagnostics(self, uri):
        """The next that are published for the document. After an edit, the first are those of syntax."""
        return self.until(lambda message: message.get("params", {}).get("uri") == uri)["params"]["diagnostics"]

    def problems(self, uri):
        """The next diagnostics that are not empty."""
        while not (found := self.diagnostics(uri)):
            pass
        return found

    def evaluated(self, uri):
        """Straight after an edit without syntax errors: waits until the script has run, and gives the diagnostics."""
        self.diagnostics(uri)
        return self.diagnostics(uri)


class LspTest(support.AnimTest):
    """Each test has a `client` of an initialized server, whose workspace is `folder`."""

    capabilities = {}
    options = {}

    def setUp(self):
        super().setUp()
        self.folder = self.folder.resolve()
        self.client = self.start()
        self.offered = self.client.ask("initialize", {
            "rootUri": self.folder.as_uri(), "capabilities": self.capabilities, "initializationOptions": self.options,
        })["capabilities"]
        self.client.notify("initialized", {})

    def start(self):
        client = Client(self.folder)
        self.addCleanup(client.process.stdout.close)
        self.addCleanup(lambda: self.assertIn(client.close(), (0, 1)))
        return client

    def uri(self, name):
        return (self.folder / name).as_uri()

    def open(self, name, text):
        """Opens a document without saving it, and gives its uri."""
        document = {"uri": self.uri(name), "languageId": "anim", "version": 1, "text": text}
        self.client.notify("textDocument/didOpen", {"textDocument": document})
        return self.uri(name)
