"""Builds small glTF files for the tests."""

import base64
import json
import struct
import zlib

COMPONENTS = {"b": 5120, "B": 5121, "h": 5122, "H": 5123, "I": 5125, "f": 5126}
TYPES = {1: "SCALAR", 2: "VEC2", 3: "VEC3", 4: "VEC4", 16: "MAT4"}
TRIANGLE = [(0, 0, 0), (1, 0, 0), (0, 1, 0)]


def png(rows):
    """A PNG of rows, from the top, of RGBA bytes."""
    def chunk(kind, body):
        return struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))
    texels = b"".join(b"\0" + bytes(channel for texel in row for channel in texel) for row in rows)
    return (b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", struct.pack(">IIBBBBB", len(rows[0]), len(rows), 8, 6, 0, 0, 0))
            + chunk(b"IDAT", zlib.compress(texels)) + chunk(b"IEND", b""))


def data_uri(data):
    return "data:application/octet-stream;base64," + base64.b64encode(data).decode()


class Gltf:
    """Each method that adds something gives its index."""

    def __init__(self):
        self.json, self.data = {"asset": {"version": "2.0"}}, b""

    def add(self, kind, **item):
        self.json.setdefault(kind, []).append(item)
        return len(self.json[kind]) - 1

    def view(self, data, **more):
        index = self.add("bufferViews", buffer=0, byteOffset=len(self.data), byteLength=len(data), **more)
        self.data += data + bytes(-len(data) % 4)
        return index

    def accessor(self, elements, code="f", **more):
        """Elements are numbers or tuples, and `code` is their type in the struct module."""
        rows = [element if isinstance(element, tuple) else (element,) for element in elements]
        view = self.view(b"".join(struct.pack(f"<{len(row)}{code}", *row) for row in rows))
        return self.add("accessors", bufferView=view, componentType=COMPONENTS[code], count=len(rows),
                        type=TYPES[len(rows[0])], **more)

    def mesh(self, points=TRIANGLE, attributes=None, **primitive):
        """`points` are positions, or an accessor of them."""
        position = points if isinstance(points, int) else self.accessor(points)
        attributes = {"POSITION": position, **(attributes or {})}
        return self.add("meshes", primitives=[{"attributes": attributes, **primitive}])

    def text(self, uri=None):
        return json.dumps({**self.json, "buffers": [{"byteLength": len(self.data), "uri": uri or data_uri(self.data)}]})

    def glb(self):
        text = json.dumps({**self.json, "buffers": [{"byteLength": len(self.data)}]}).encode()
        text += b" " * (-len(text) % 4)
        chunks = struct.pack("<I4s", len(text), b"JSON") + text
        chunks += struct.pack("<I4s", len(self.data), b"BIN") + self.data
        return struct.pack("<4sII", b"glTF", 2, 12 + len(chunks)) + chunks
