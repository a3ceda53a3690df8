"""Where each fuzzer starts: the project's scripts, and sound files from the writers that the other tests use."""

import gltf_writer
import image_files
import mesh_files
import support
from cli import test_markers

POINTS = [(0, 0, 0), (1, 0, 0), (1, 1, 0), (0, 1, 0), (0.5, 0.5, 1)]
FACES = [(0, 1, 2, 3), (0, 1, 4)]
OBJ_WITH_MTL = """mtllib side.mtl
o a
v 0 0 0 1 0 0
v 1 0 0
v 1 1 \\
 0
v 0 1 0
vt 0 1
vn 0 0 1
g b
usemtl paint
s 1
f 1/1 2/1 3/1 4/1
f -1//1 -2//1 -3//1
l 1 2
#MRGB ffff8000ff0080ff

--side--
newmtl paint
Kd 1 0.5 0
Ks 1 1 1
Ke 0 0 1
Ns 20
Ni 1.5
d 0.5
illum 7
map_Kd -s 2 2 1 -o 0 1 0 -clamp on side.mtl
bump -bm 2 C:\\textures\\gone.png
"""
TEXTURED_PLY = """ply
format ascii 1.0
comment TextureFile side.mtl
comment TextureFile gone.png
element vertex 3
property float x
property float y
property float z
element face 2
property list uchar int vertex_indices
property list uchar float texcoord
property int texnumber
property uchar red
end_header
0 0 0
1 0 0
0 1 0
3 0 1 2 6 0 0 1 0 1 1 1 9
3 2 1 0 0 -1 200
"""


def files(*patterns):
    return [path.read_bytes() for pattern in patterns for path in sorted(support.PROJECT.glob(pattern))]


def scripts():
    return files("tests/lang/**/*.anim", "examples/*.anim")


def plain_gltf():
    gltf = gltf_writer.Gltf()
    gltf.add("nodes", mesh=gltf.mesh(POINTS, mode=5), matrix=[1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1])
    return gltf


def painted_gltf():
    gltf = gltf_writer.Gltf()
    gltf.add("images", bufferView=gltf.view(gltf_writer.png([[(1, 2, 3, 4)]])), mimeType="image/png")
    gltf.add("images", uri="a%20b.png")
    gltf.add("textures", source=0, sampler=gltf.add("samplers", wrapS=33071, magFilter=9728))
    texture = {"index": 0, "texCoord": 0, "extensions": {"KHR_texture_transform": {"rotation": 1, "scale": [1, 2]}}}
    gltf.add("materials", pbrMetallicRoughness={"baseColorTexture": texture, "baseColorFactor": [1, 1, 1, 1]},
             alphaMode="MASK", emissiveFactor=[1, 0, 0], extensions={"KHR_materials_ior": {"ior": 1.4}})
    attributes = {"TEXCOORD_0": gltf.accessor([(0, 9)] * 3, "H", normalized=True),
                  "NORMAL": gltf.accessor([(0, 0, 1)] * 3), "COLOR_0": gltf.accessor([(1, 0, 0, 1)] * 3)}
    mesh = gltf.mesh(attributes=attributes, material=0, indices=gltf.accessor([0, 1, 2], "B"))
    gltf.add("scenes", nodes=[gltf.add("nodes", mesh=mesh)])
    return gltf


def moving_gltf():
    gltf = gltf_writer.Gltf()
    sparse = {"count": 1, "indices": {"bufferView": gltf.view(b"\1"), "componentType": 5121},
              "values": {"bufferView": gltf.view(bytes(11) + b"\x3f")}}
    shift = gltf.add("accessors", componentType=5126, count=3, type="VEC3", sparse=sparse)
    attributes = {"JOINTS_0": gltf.accessor([(0, 1, 0, 0)] * 3, "B"), "WEIGHTS_0": gltf.accessor([(1, 1, 0, 0)] * 3)}
    gltf.add("nodes", mesh=gltf.mesh(attributes=attributes, targets=[{"POSITION": shift}]), skin=0, weights=[1])
    gltf.add("nodes", name="a", children=[2], rotation=[0, 0, 0, 1])
    gltf.add("nodes", name="b", translation=[0, 1, 0], scale=[1, 1, 1])
    gltf.add("skins", joints=[1, 2], inverseBindMatrices=gltf.accessor([(1, 0, 0, 0, 0) * 3 + (1,)] * 2))
    times = gltf.accessor([0, 1])
    samplers = [{"input": times, "output": gltf.accessor([(0, 0, 0, 1)] * 6), "interpolation": "CUBICSPLINE"},
                {"input": times, "output": times}]
    gltf.add("animations", samplers=samplers, channels=[{"sampler": 0, "target": {"node": 1, "path": "rotation"}},
                                                        {"sampler": 1, "target": {"node": 0, "path": "weights"}}])
    return gltf


def models():
    scenes = [plain_gltf(), painted_gltf(), moving_gltf()]
    return [*(gltf.text() for gltf in scenes), *(gltf.glb() for gltf in scenes),
            scenes[0].text("side.mtl").encode() + b"\n--side--\n" + scenes[0].data,
            TEXTURED_PLY, OBJ_WITH_MTL, OBJ_WITH_MTL.split("--")[0].encode("utf-16"), mesh_files.obj(POINTS, FACES),
            *(mesh_files.ply(POINTS, FACES, order, (1, 2, 3)) for order in ("", "<", ">")),
            mesh_files.text_stl(POINTS, FACES), mesh_files.binary_stl(POINTS, FACES)]


def motion():
    frames = test_markers.Markers.FRAMES * 4
    text = test_markers.trc("AB", frames)
    processors = (test_markers.INTEL, test_markers.DEC, test_markers.MIPS)
    return [*files("tests/lang/**/*.bvh"), text, text.replace("\t", ";").replace(".", ","), text.encode("utf-16"),
            *(test_markers.c3d(frames, processor, scale) for processor in processors for scale in (-0.5, 0.5))]


def pictures():
    rows = [[(x // 4, y, 3, 128) for x in range(9)] for y in range(3)]
    jpeg = image_files.grey_jpeg([200, 220, 240])
    return [*files("tests/cli/data/*.jpg"), jpeg, *(image_files.with_orientation(jpeg, 6, order) for order in "<>"),
            image_files.hdr(rows), image_files.hdr(rows, packed=False, axes="+X 3 +Y 9"), image_files.png(rows, 16)]


# For each fuzzer: its seeds, and the sources whose words it is given to try.
SEEDS = {"syntax": (scripts, ["lang/lexer.re", "lang/tokens.def"]),
         "script": (scripts, ["lang/*.def", "runtime/builtins/*.def", "runtime/scene/*.def"]),
         "models": (models, [f"runtime/io/{name}*.c" for name in ("gltf", "obj", "mtl", "ply", "stl")]),
         "motion": (motion, [f"runtime/io/{name}.c" for name in ("bvh", "trc", "c3d", "marker_file")]),
         "pictures": (pictures, ["runtime/io/hdr.c", "runtime/io/jpeg*.c"])}
