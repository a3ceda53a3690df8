"""How soon the preview shows a save."""

import http.client
import json
import os
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

from measure import Bench, Failure, Figure

EXAMPLE = Path(__file__).resolve().parents[2] / "examples" / "robot_arm.anim"
SAVES = 9


def get(server: http.client.HTTPConnection, path: str) -> bytes:
    server.request("GET", path)
    response = server.getresponse()
    content = response.read()
    if response.status != 200:
        raise Failure(f"{path} gave status {response.status}")
    return content


def next_picture(server: http.client.HTTPConnection, old_scene: int) -> int:
    """Fetches the first picture of a later scene, as the page does, and gives that scene."""
    state = json.loads(get(server, "/state"))
    while state["scene"] <= old_scene or not state["pictures"]:
        if state["error"]:
            raise Failure(state["error"])
        state = json.loads(get(server, f"/state?after={state['version']}"))
    get(server, "/picture?frame=0")
    return int(state["scene"])


def figures(bench: Bench) -> Iterator[Figure]:
    script = EXAMPLE.read_text()
    times = []
    with subprocess.Popen([bench.anim, "preview", bench.write("arm.anim", script)], cwd=bench.folder, text=True,
                          stdout=subprocess.PIPE, env={**os.environ, "XDG_CACHE_HOME": str(bench.folder)}) as process:
        try:
            assert process.stdout
            address = process.stdout.readline()
            if not address:
                raise Failure("the preview did not start")
            server = http.client.HTTPConnection(address.split("/")[2], timeout=60)
            scene = next_picture(server, 0)
            for save in range(SAVES):
                start = time.perf_counter()
                bench.write("arm.anim", f"{script}\nSphere {{ radius: 0.1, translate: ({save / 10}, 1, 1) }}\n")
                scene = next_picture(server, scene)
                times.append(1000 * (time.perf_counter() - start))
            server.close()
        finally:
            process.terminate()
    yield Figure("from a save of the robot arm to its picture", sorted(times)[SAVES // 2], "ms", at_most=300)
