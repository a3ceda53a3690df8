"""The language server's protocol, edits, diagnostics and formatting."""

import random
import time

from lsp_client import LspTest, position, span

ENDLESS = "let x = 1\nfor i in 0..30000 { for j in 0..30000 { let y = fbm((i, j, 0.5)) } }\n"


class Protocol(LspTest):
    def test_lifecycle(self):
        fresh = self.start()
        self.assertEqual(fresh.request("shutdown", None)["error"]["code"], -32002)
        self.assertEqual(fresh.close(), 1)
        self.assertEqual(self.client.request("initialize", {})["error"]["code"], -32600)
        self.assertIsNone(self.client.ask("shutdown", None))
        self.assertEqual(self.client.request("textDocument/formatting", {})["error"]["code"], -32600)
        self.client.notify("exit", None)
        self.assertEqual(self.client.process.wait(), 0)

    def test_malformed_messages_get_an_error_and_the_server_goes_on(self):
        def error():
            return self.client.until(lambda message: "error" in message)["error"]["code"]

        for body, code in [(b"{", -32700), (b"", -32700), (b'"\xff"', -32700), (b"[" * 5000, -32700), (b"[]", -32600),
                           (b'{"id": 1}', -32600), (b'{"id": [], "method": "shutdown"}', -32600),
                           (b'{"id": "a", "method": "nothing"}', -32601),
                           (b'{"id": "a", "method": "textDocument/formatting", "params": 3}', -32602)]:
            self.client.send_body(body)
            self.assertEqual(error(), code, body[:60])
        for header in b"Hello", b"Content-Length: -1", b"Content-Length: x", b"Content-Length: " + b"9" * 30:
            self.client.send_bytes(header + b"\r\n\r\n{}")
            self.assertEqual(error(), -32700, header)
        self.client.notify("textDocument/didOpen", {"textDocument": 1})
        self.client.until(lambda message: message.get("method") == "window/logMessage")
        self.assertIsNone(self.client.ask("shutdown", None))

    def test_random_edits_keep_the_text_in_step(self):
        chance, lines = random.Random(1), ["#"]
        uri = self.open("a.anim", "#")

        def units(text):
            return len(text.encode("utf-16-le")) // 2

        for version in range(2, 60):
            row = chance.randrange(len(lines))
            line = lines[row]
            start, end = sorted(chance.randint(1, len(line)) for _ in "ab")
            text = "".join(chance.choices(["x", "é", "😀", "\r\n#", "\n#"], k=3))
            self.client.change(uri, version, (span(row, units(line[:start]), row, units(line[:end])), text))
            lines[row:row + 1] = (line[:start] + text + line[end:]).splitlines()
        # Made into a string with a stray bracket after it, each line shows where it ends.
        for row, line in enumerate(lines):
            self.client.change(uri, 100 + row, (span(row, 9999, row, 9999), '" )'), (span(row, 0, row, 1), '"'))
            found = self.client.until(lambda m: m["params"].get("version") == 100 + row)["params"]["diagnostics"]
            self.assertEqual(found[0]["range"]["start"], position(row, units(line) + 2))
            self.client.change(uri, 99, (span(row, 0, row, 0), "#"))

    def test_half_a_surrogate_pair_counts_as_one_unit(self):
        uri = self.open("a.anim", 'print("\ud83d", nothing)')
        self.assertEqual(self.client.problems(uri)[0]["range"], span(0, 11, 0, 18))

    def test_formatting(self):
        uri = self.open("a.anim", "let a = 1\nlet   b=2\nlet c = 3\n")
        self.assertEqual(self.client.about("formatting", uri), [{"range": span(1, 0, 1, 9), "newText": "let b = 2"}])
        self.client.change(uri, 2, "let a = 1\n")
        self.assertEqual(self.client.about("formatting", uri), [])
        self.client.change(uri, 3, "\ufefflet a=1\n")
        self.assertEqual(self.client.about("formatting", uri), [{"range": span(0, 0, 0, 8), "newText": "let a = 1"}])
        self.client.change(uri, 4, "let = (")
        self.assertIsNone(self.client.about("formatting", uri))


class Diagnostics(LspTest):
    def test_follow_the_edits(self):
        uri = self.open("a b.anim", 'print("noise")\nSphere { name: "é😀", raduis: 1 }\n')
        (found,) = self.client.problems(uri)
        self.assertEqual(found["range"], span(1, 22, 1, 28))
        self.assertIn("`radius`", found["message"])
        self.client.change(uri, 2, (span(1, 22, 1, 28), "radius"))
        self.assertEqual(self.client.evaluated(uri), [])

    def test_an_error_in_an_unsaved_import_is_shown_at_the_import(self):
        self.write("middle.anim", 'import "parts"\n')
        self.write("parts.anim", "let size = 1\n")
        uri = self.open("a.anim", 'import "plants"\nimport "middle"\n')
        self.assertEqual(self.client.evaluated(uri), [])
        parts = self.open("parts.anim", "\nlet size = nothing\n")
        (found,) = self.client.problems(uri)
        self.assertEqual(found["range"], span(1, 7, 1, 15))
        self.assertEqual(found["relatedInformation"][0]["location"], {"uri": parts, "range": span(1, 11, 1, 18)})
        self.client.notify("textDocument/didClose", {"textDocument": {"uri": parts}})
        self.assertEqual(self.client.diagnostics(uri), [])

    def test_an_import_need_not_be_on_disk(self):
        self.open("new.anim", "let size = 1\n")
        self.assertEqual(self.client.evaluated(self.open("a.anim", 'import "new"\nassert(size == 1)\n')), [])

    def test_a_newer_edit_abandons_the_evaluation(self):
        uri = self.open("a.anim", ENDLESS)
        self.assertEqual(self.client.diagnostics(uri), [])
        time.sleep(0.15)  # so that the run has begun
        self.client.change(uri, 2, "nothing")
        self.assertIn("`nothing`", self.client.problems(uri)[0]["message"])

    def test_no_simulation_runs_and_none_gives_a_false_error(self):
        counter = "let count = simulate(0, fn(n, t, dt) { assert(n < 3); n + 1 })\n"
        falling = 'let world = Physics { Body { name: "ball", translate: (0, 9, 0), Sphere {} } }\n'
        for number, script in enumerate([counter + "assert(count(1) > 9)\n",
                                         falling + 'assert(locate(at(world, 1), "ball").position.y < 8)\nnil + 1\n']):
            self.assertEqual(self.client.evaluated(self.open(f"{number}.anim", script)), [])

    def test_lua_is_not_trusted(self):
        self.write("writer.lua", 'io.open("written", "w")\nreturn {}\n')
        (found,) = self.client.problems(self.open("a.anim", '\nimport "writer.lua" as writer\n'))
        self.assertEqual(found["range"]["start"]["line"], 1)
        self.assertEqual(self.files(), ["writer.lua"])


class TimeLimit(LspTest):
    options = {"evaluationSeconds": 0.2}

    def test_a_slow_script_earns_a_remark_and_no_error(self):
        (found,) = self.client.problems(self.open("a.anim", ENDLESS))
        self.assertEqual(found["severity"], 3)
        self.assertIn("not evaluated", found["message"])
