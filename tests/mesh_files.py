"""Makes OBJ, PLY, STL, FBX and Collada files from points and faces. A face lists indexes of points, from 0."""

import struct


def words(numbers):
    return " ".join(map(str, numbers))


def fans(faces):
    return [(face[0], face[i - 1], face[i]) for face in faces for i in range(2, len(face))]


def obj(points, faces, first=1):
    """`first` is what the faces call the first point."""
    return ("".join(f"v {words(point)}\n" for point in points)
            + "".join(f"f {words(first + index for index in face)}\n" for face in faces))


def ply(points, faces, order="", color=(), real="float"):
    """`order` is "<" or ">" for binary. `color` is three bytes for every vertex."""
    encoding = {"": "ascii", "<": "binary_little_endian", ">": "binary_big_endian"}[order]
    header = (f"ply\nformat {encoding} 1.0\ncomment a test\nelement vertex {len(points)}\n"
              + "".join(f"property {real} {axis}\n" for axis in "xyz")
              + "".join(f"property uchar {name}\n" for name in ("red", "green", "blue")[:len(color)])
              + f"element face {len(faces)}\nproperty list uchar int vertex_indices\nend_header\n")
    rows = [(f"3{real[0]}{len(color)}B", (*point, *color)) for point in points]
    rows += [(f"B{len(face)}i", (len(face), *face)) for face in faces]
    if not order:
        return header + "".join(words(row) + "\n" for _, row in rows)
    return header.encode() + b"".join(struct.pack(order + layout, *row) for layout, row in rows)


def text_stl(points, faces, name="part"):
    loops = ("".join(f"   vertex {words(points[index])}\n" for index in face) for face in fans(faces))
    facets = "".join(f" facet normal 0 0 0\n  outer loop\n{loop}  endloop\n endfacet\n" for loop in loops)
    return f"solid {name}\n{facets}endsolid {name}\n"


def binary_stl(points, faces, header=b""):
    facets = [struct.pack("<12x9f2x", *(x for index in face for x in points[index])) for face in fans(faces)]
    return struct.pack("<80sI", header, len(facets)) + b"".join(facets)


def collada(points, faces, color=(1, 1, 1), translate=(0, 0, 0), up="Y_UP", metres=1):
    return f"""<?xml version="1.0" encoding="utf-8"?>
<COLLADA xmlns="http://www.collada.org/2005/11/COLLADASchema" version="1.4.1">
<asset><unit meter="{metres}"/><up_axis>{up}</up_axis></asset>
<library_effects><effect id="effect"><profile_COMMON><technique sid="common"><phong>
<diffuse><color>{words(color)} 1</color></diffuse><specular><color>0 0 0 1</color></specular>
</phong></technique></profile_COMMON></effect></library_effects>
<library_materials><material id="paint"><instance_effect url="#effect"/></material></library_materials>
<library_geometries><geometry id="shape"><mesh>
<source id="places"><float_array id="numbers" count="{3 * len(points)}">{words(map(words, points))}</float_array>
<technique_common><accessor source="#numbers" count="{len(points)}" stride="3">
<param name="X" type="float"/><param name="Y" type="float"/><param name="Z" type="float"/>
</accessor></technique_common></source>
<vertices id="points"><input semantic="POSITION" source="#places"/></vertices>
<polylist material="slot" count="{len(faces)}"><input semantic="VERTEX" source="#points" offset="0"/>
<vcount>{words(map(len, faces))}</vcount><p>{words(map(words, faces))}</p></polylist>
</mesh></geometry></library_geometries>
<library_visual_scenes><visual_scene id="scene"><node id="part" name="part"><translate>{words(translate)}</translate>
<instance_geometry url="#shape"><bind_material><technique_common><instance_material symbol="slot" target="#paint"/>
</technique_common></bind_material></instance_geometry></node></visual_scene></library_visual_scenes>
<scene><instance_visual_scene url="#scene"/></scene>
</COLLADA>
"""


def fbx_records(points, faces, color=(1, 1, 1), translate=(0, 0, 0)):
    """A record is a name, its values, and then the records inside it."""
    def vector(name, kind, values):
        return "P", [name, kind, "", "A", *map(float, values)]

    corners = [index for face in faces for index in (*face[:-1], ~face[-1])]
    return [
        ("FBXHeaderExtension", [], ("FBXVersion", [7400])),
        ("Objects", [],
         ("Geometry", [1, "Geometry::shape", "Mesh"],
          ("Vertices", [[float(x) for point in points for x in point]]), ("PolygonVertexIndex", [corners]),
          ("LayerElementMaterial", [0], ("MappingInformationType", ["AllSame"]),
           ("ReferenceInformationType", ["IndexToDirect"]), ("Materials", [[0]])),
          ("Layer", [0], ("LayerElement", [], ("Type", ["LayerElementMaterial"]), ("TypedIndex", [0])))),
         ("Model", [2, "Model::part", "Mesh"],
          ("Properties70", [], vector("Lcl Translation", "Lcl Translation", translate))),
         ("Material", [3, "Material::paint", ""], ("ShadingModel", ["phong"]),
          ("Properties70", [], vector("DiffuseColor", "Color", color), vector("SpecularColor", "Color", (0, 0, 0))))),
        ("Connections", [], ("C", ["OO", 2, 0]), ("C", ["OO", 1, 2]), ("C", ["OO", 3, 2])),
    ]


def _text_value(value):
    if isinstance(value, list):
        return f"*{len(value)} {{\na: {','.join(map(str, value))}\n}}"
    return f'"{value}"' if isinstance(value, str) else str(value)


def _text_record(name, values, *inner):
    body = " {\n" + "".join(_text_record(*record) for record in inner) + "}" if inner else ""
    return f"{name}: {', '.join(map(_text_value, values))}{body}\n"


def text_fbx(records):
    return "; FBX 7.4.0 project file\n" + "".join(_text_record(*record) for record in records)


def _binary_value(value, is_id):
    if isinstance(value, list):
        kind = "d" if isinstance(value[0], float) else "i"
        data = struct.pack(f"<{len(value)}{kind}", *value)
        return kind.encode() + struct.pack("<3I", len(value), 0, len(data)) + data
    if isinstance(value, str):
        data = "\0\1".join(reversed(value.split("::"))).encode()
        return b"S" + struct.pack("<I", len(data)) + data
    if isinstance(value, float):
        return b"D" + struct.pack("<d", value)
    return b"L" + struct.pack("<q", value) if is_id else b"I" + struct.pack("<i", value)


def _binary_records(records, offset):
    data = b""
    for name, values, *inner in records:
        packed = b"".join(_binary_value(value, name in ("Geometry", "Model", "Material", "C")) for value in values)
        start = offset + len(data) + 13 + len(name) + len(packed)
        body = _binary_records(inner, start) if inner else b""
        data += struct.pack("<3IB", start + len(body), len(values), len(packed), len(name))
        data += name.encode() + packed + body
    return data + bytes(13)


def binary_fbx(records):
    header = b"Kaydara FBX Binary  \0\x1a\0" + struct.pack("<I", 7400)
    return header + _binary_records(records, len(header)) + bytes.fromhex("f85a8c6adef5d97eece90ce3758f290b")
