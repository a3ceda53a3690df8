"""What the render and command-line tests share: running anim in a scratch folder, and reading its pictures.

    class Sky(support.AnimTest):
        def test_is_seen_directly(self):
            image = self.render(support.film() + "Camera {}\\nSky { color: 0.5 }")
            self.assertClose(image.mean(), 0.5, 1e-6)
"""

import atexit
import math
import os
import signal
import struct
import subprocess
import tempfile
import unittest
import zlib
from pathlib import Path

PROJECT = Path(__file__).resolve().parent.parent
TIMEOUT = 120  # seconds; only a hang takes this long, even under the sanitizers
SANITIZER_STATUS = 99  # their own default, 1, would pass for an error in a script
CACHE_HOME = tempfile.TemporaryDirectory(prefix="anim-cache-")  # in place of the user's, for one run of the tests
atexit.register(CACHE_HOME.cleanup)
# A shell starts a background job with Ctrl-C ignored, and anim would inherit that from the tests that interrupt it.
signal.signal(signal.SIGINT, signal.default_int_handler)

# Film settings under which a pixel is an unbiased estimate of radiance.
EXACT = 'filter: "box", clamp: 0, tolerance: 0, tonemap: "none"'


def film(size=32, samples=64, more=""):
    """A line that makes an EXACT Film. `size` is a side, or (width, height)."""
    width, height = (size, size) if isinstance(size, int) else size
    return f"Film {{ size: ({width}, {height}), samples: {samples}, {EXACT}, {more} }}\n"


def build_folder():
    return Path(os.environ.get("ANIM_BUILD", PROJECT / "build")).resolve()


def program():
    return build_folder() / "anim"


def environment(**changes):
    """The caller's environment, less what would change anim's behaviour."""
    kept = {name: value for name, value in os.environ.items() if name not in ("ANIM_PATH", "NO_COLOR")}
    status = f"exitcode={SANITIZER_STATUS}"
    return {**kept, "XDG_CACHE_HOME": CACHE_HOME.name, "TERM": "xterm", "ANIM_DENOISER": "builtin",
            "ASAN_OPTIONS": status, "UBSAN_OPTIONS": f"{status}:print_stacktrace=1",
            "LSAN_OPTIONS": f"suppressions='{PROJECT / 'tests/leaks.supp'}':print_suppressions=0", **changes}


def run_anim(arguments, folder, stdin="", env=None, **options):
    """Gives a CompletedProcess with text output. The options are those of subprocess.run."""
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "timeout": TIMEOUT, **options}
    return subprocess.run([program(), *map(str, arguments)], cwd=folder, input=stdin, env=environment(**(env or {})),
                          encoding="utf-8", errors="replace", **options)


class Image:
    """Rows from the top; a pixel is a tuple of channels."""

    def __init__(self, rows):
        self.rows = rows
        self.size = self.width, self.height = len(rows[0]), len(rows)

    def at(self, x, y):
        return self.rows[y][x]

    def pixels(self, left=0.0, top=0.0, right=1.0, bottom=1.0):
        """The pixels of a window, given as shares of the width and height."""
        return [pixel for row in self.rows[round(top * self.height):round(bottom * self.height)]
                for pixel in row[round(left * self.width):round(right * self.width)]]

    def mean(self, *window, **sides):
        pixels = self.pixels(*window, **sides)
        return [math.fsum(channel) / len(pixels) for channel in zip(*pixels)]

    def centre(self):
        return self.mean(0.45, 0.45, 0.55, 0.55)


def read_pfm(path):
    kind, size, scale, body = Path(path).read_bytes().split(b"\n", 3)
    assert kind == b"PF", f"{path} is not a colour PFM"
    width, height = map(int, size.split())
    pixels = list(struct.iter_unpack("<3f" if float(scale) < 0 else ">3f", body))
    assert len(pixels) == width * height, f"{path} has the wrong length"
    return Image([pixels[start:start + width] for start in range(0, len(pixels), width)][::-1])


def png_chunks(path):
    """Maps each kind of chunk to its bytes, having checked that the file is whole."""
    data, chunks, start = Path(path).read_bytes(), {}, 8
    assert data.startswith(b"\x89PNG\r\n\x1a\n"), f"{path} is not a PNG"
    while start < len(data):
        end = start + 8 + int.from_bytes(data[start:start + 4], "big")
        assert zlib.crc32(data[start + 4:end]).to_bytes(4, "big") == data[end:end + 4], f"{path} is damaged"
        kind = data[start + 4:start + 8].decode()
        chunks[kind] = chunks.get(kind, b"") + data[start + 8:end]
        start = end + 4
    assert "IEND" in chunks, f"{path} is cut short"
    return chunks


def read_png(path):
    """Reads a PNG of the kind that anim writes (RGB or RGBA, unfiltered or Sub) as whole numbers."""
    chunks = png_chunks(path)
    width, height, depth, colour_type = struct.unpack_from(">IIBB", chunks["IHDR"])
    channels = {2: 3, 6: 4}[colour_type]
    pixel = struct.Struct(f">{channels}{'H' if depth == 16 else 'B'}")
    data, stride, rows = zlib.decompress(chunks["IDAT"]), 1 + width * pixel.size, []
    for start in range(0, height * stride, stride):
        method, row = data[start], bytearray(data[start + 1:start + stride])
        assert method in (0, 1), f"{path} uses filter {method}"
        if method == 1:
            for i in range(pixel.size, len(row)):
                row[i] = (row[i] + row[i - pixel.size]) % 256
        rows.append(list(pixel.iter_unpack(row)))
    return Image(rows)


class AnimTest(unittest.TestCase):
    """Each test has an empty `folder`, in which anim runs."""

    def setUp(self):
        scratch = tempfile.TemporaryDirectory(prefix="anim-test-")
        self.addCleanup(scratch.cleanup)
        self.folder = Path(scratch.name)

    def write(self, name, content):
        """Writes text or bytes, making folders on the way, and gives the name back."""
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return name

    def read(self, name):
        return (self.folder / name).read_bytes()

    def files(self):
        """The names of all files under the folder, hidden ones too, in order."""
        return sorted(str(path.relative_to(self.folder)) for path in self.folder.rglob("*") if not path.is_dir())

    def anim(self, *arguments, status=0, **options):
        """Runs anim, which must end with `status`, and gives the CompletedProcess."""
        done = run_anim(arguments, self.folder, **options)
        self.assertEqual(done.returncode, status, f"anim {' '.join(map(str, arguments))}\n{done.stderr}")
        return done

    def render(self, script, *flags):
        """The linear radiance of a still."""
        self.anim("render", self.write("scene.anim", script), "-o", "out.pfm", *flags)
        return read_pfm(self.folder / "out.pfm")

    def render_png(self, script, *flags):
        self.anim("render", self.write("scene.anim", script), "-o", "out.png", *flags)
        return read_png(self.folder / "out.png")

    def assertClose(self, got, want, tolerance):
        """Compares numbers or sequences of them. One wanted number stands for every channel."""
        got = [got] if isinstance(got, (int, float)) else list(got)
        want = [want] * len(got) if isinstance(want, (int, float)) else list(want)
        if len(got) != len(want) or not all(abs(g - w) <= tolerance for g, w in zip(got, want)):
            self.fail(f"got {got}, want {want} within {tolerance}")
