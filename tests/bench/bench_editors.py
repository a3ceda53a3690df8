"""How soon the language server reports a syntax error in a long file."""

import json
import os
import subprocess
import time
from collections.abc import Iterator
from typing import IO, Any

from measure import Bench, Failure, Figure

LINES = 5000
EDITS = 9


def send(stream: IO[bytes], method: str, params: object, **rest: object) -> None:
    body = json.dumps({"jsonrpc": "2.0", "method": method, "params": params, **rest}).encode()
    stream.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
    stream.flush()


def receive(stream: IO[bytes]) -> Any:
    header = stream.readline()
    if not header:
        raise Failure("the language server ended")
    stream.readline()
    return json.loads(stream.read(int(header.split()[1])))


def figures(bench: Bench) -> Iterator[Figure]:
    text = "".join(f"let r{i} = 0.5 + sin(time * {i}) / 4 # breathes\nSphere {{\n  radius: r{i}, at: ({i}, 0, 1)\n"
                   "  material: Material { color: #ff8800 }\n}\n" for i in range(LINES // 5)) + "let = 1\n"
    uri = (bench.folder / "long.anim").resolve().as_uri()
    top = {"line": 0, "character": 0}
    times = []
    with subprocess.Popen([bench.anim, "lsp"], stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                          env={**os.environ, "XDG_CACHE_HOME": str(bench.folder)}) as server:
        assert server.stdin and server.stdout
        send(server.stdin, "initialize", {"capabilities": {}}, id=1)
        receive(server.stdout)
        for edit in range(EDITS + 1):
            document: dict[str, object] = {"uri": uri, "version": edit}
            start = time.perf_counter()
            if edit:
                change = {"range": {"start": top, "end": top}, "text": "\n"}
                send(server.stdin, "textDocument/didChange", {"textDocument": document, "contentChanges": [change]})
            else:
                send(server.stdin, "textDocument/didOpen", {"textDocument": document | {"text": text}})
            found = receive(server.stdout)["params"]["diagnostics"]
            times.append(1000 * (time.perf_counter() - start))
            if [item["range"]["start"]["line"] for item in found] != [LINES + edit]:
                raise Failure(f"the error on the last line was not the one found\n{found}")
    yield Figure("syntax diagnostics of 5,000 lines, on opening", times[0], "ms", at_most=50)
    yield Figure("the same after an edit", sorted(times[1:])[EDITS // 2], "ms", at_most=50)
