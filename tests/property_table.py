"""For each kind, tiny scenes in which each of its own properties shows. tests/render/test_properties.py draws them."""

from typing import NamedTuple

VIEW = """Film { size: (16, 16), samples: 2, bounces: 2 }
Camera { translate: (1, 1.5, 4), look_at: (0, 0, 0) }
"""
LIT = "Sun {}\nSky { color: 0.3 }\n"


class Trial(NamedTuple):
    """The properties in `given` take the place of the scene's `$`. Each of `changes` is then tried alone. Where it is
    a list, each value must give a picture of its own."""
    scene: str
    given: dict
    changes: dict
    time: object  # seconds, or None for the whole film


def trial(scene, given=None, light=LIT, time=0.5, **changes):
    return Trial(light + scene, given or {}, changes, time)


def alone(kind, given=None, /, **changes):
    return [trial(kind + " { $ }", given, **changes)]


def physics(contents, given=None, **changes):
    return trial("Physics { rate: 60\n" + contents + " }", given, **changes)


def rig(forearm, goal):
    return f"Rig {{ skeleton: {ARM % forearm}, reach: [{goal}], {SKIN} }}"


def library(module, kind, height, given=None, /, **changes):
    """A kind of the standard library, seen whole if it stands `height` tall; at 0 it is centred on the origin."""
    place = f"translate: (0, -1.3, 0), scale: {2.6 / height}" if height else ""
    return [trial(f'import "{module}"\nGroup {{ {kind} {{ $ }}, {place} }}', given, **changes)]


WIND = "(20, 0, 0)"
GLOW = "Material { emission: 1 }"
RED = "(1, 0, 0)"
STILL_LIFE = "Sphere { radius: 0.7 }\nPlane { translate: (0, -0.7, 0) }\n"
FLOOR = "Collider { friction: 1, bounce: 0, Plane { translate: (0, -0.5, 0) } }\n"
BLOCK = "Box { size: 0.8 }"
HUNG = 'Body { name: "a", translate: (1, 0, 0), Box {} }, Body { name: "b", translate: (-1, 0, 0), Box {} }, Link { $ }'
SHEET = "Rect { size: 2, detail: 0.3 }"
ARM = 'Joint { name: "a", translate: (0, -1, 0), Joint { name: "b", translate: (0, 1, 0), %s } }'
HAND = 'Joint { name: "c", translate: (0, 1, 0) }'
SKIN = "Box { size: (0.6, 2, 0.6), detail: 0.4 }"
OUTLINE = "[(-1, -1), (1, -1), (1, 1), (-1, 1)]"
BENT = "[(-1, -1, 0), (0, 1, 0), (1, -1, 0)]"
TETRAHEDRON = {"points": "[(-1, -1, 1), (1, -1, 1), (0, 1, 0), (0, -1, -1)]",
               "faces": "[[0, 1, 2], [1, 3, 2], [3, 0, 2], [0, 3, 1]]"}
SYSTEMS = """let twig = lsystem {
  axiom F
  F -> F!'[+F]/(360 * rand())[-F]
}
let stick = lsystem { axiom F }
"""

TABLE = {
    "Group": [
        trial("Group { $ Box {} }", translate="(1, 0, 0)", rotate="(0, 0, 45)", scale=2,
              transform="transform(scale: 2)", look_at="(1, 1, 1)", visible="false",
              material="Material { emission: 1 }", color=RED, deform="2 * @pos", displace=0.3),
        trial("Group { $ Box {} }", {"scale": 2}, pivot="(1, 0, 0)"),
        trial("Group { $ Box { size: (2, 1, 0.5) } }", {"look_at": "(0, 0, 1)"}, forward="(1, 0, 0)", up="(1, 0, 0)"),
        trial("Group { $ Box {} }", {"deform": "@pos + (0, cos(3 * @pos.x), 0)", "detail": 2}, detail=0.3),
        trial('let first = Group { $ }\nlet pair = Group { first, Group { translate: (1, 0, 0), name: '
              'if first.name == "a" { "b" } else { "a" } } }\nBox { translate: locate(pair, "a").translate }',
              {"name": '"a"'}, name='"b"'),
    ],

    # The picture
    "Film": [
        trial(STILL_LIFE + "Film { $ }", time=None, size="(8, 8)", duration=0.1, samples=1, bounces=0, depth=16,
              renderer='"whitted"', denoise="true", transparent="true", exposure=1, tonemap=['"filmic"', '"none"'],
              filter='"box"', clamp=0.01, seed=1),
        trial("Box { translate: (time, 0, 0) }\nFilm { $ }", {"duration": 1, "fps": 1}, time=None, fps=2, shutter=1),
        trial(STILL_LIFE + "Film { $ }", {"samples": 64, "tolerance": 0, "size": "(8, 8)"}, tolerance=1),
    ],
    "Camera": [trial("Box {}\nCamera { translate: (0, 0, 4), $ }", {"aperture": 0.3}, fov=20, ortho=1.5, aperture=3,
                     focus=1)],
    "Canvas": alone("Canvas", color=RED, opacity=0.5, visible="false"),
    "Overlay": [trial("Overlay { $ Box {} }", opacity=0.5)],

    # Light and materials
    "Sun": [trial(STILL_LIFE + "Sun { $ }", light="", direction="(1, -1, 0)", color=RED, intensity=1, angle=90)],
    "Lamp": [trial(STILL_LIFE + "Lamp { translate: (0, 2, 1), rotate: (-90, 0, 0), $ }", {"cone": 90}, light="",
                   color=RED, intensity=2, radius=1, cone=30, softness=1)],
    "Sky": [trial("Sky { $ }", light="", color=RED, intensity=0.3)],
    "Material": [
        trial("Sphere { material: Material { $ } }", color=RED, roughness=0, metallic=1, specular=0, emission=1,
              transmission=1, ior=5, translucency=1, opacity=0.2, bump="0.2 * sin(9 * @pos.x)", unlit="true")],
    "Volume": [trial("Volume { $ }", {"density": "2 + 2 * sin(5 * @pos.x)", "resolution": 8}, density=0.1, albedo=RED,
                     emission=1, size=1, resolution=1, anisotropy=0.9)],

    # Shapes
    "Sphere": alone("Sphere", radius=0.5),
    "Box": alone("Box", size=2, round=0.5),
    "Cylinder": alone("Cylinder", radius=1, height=2),
    "Cone": alone("Cone", radius=1, height=2),
    "Capsule": alone("Capsule", radius=1, height=2),
    "Torus": alone("Torus", radius=0.5, thickness=0.5),
    "Rect": alone("Rect", size="(2, 3)"),
    "Disc": alone("Disc", radius=0.5),
    "Mesh": [
        trial("Mesh { $ }", TETRAHEDRON, points="[(-1, -1, 1), (1, -1, 1), (1, 0, 0), (0, -1, -1)]",
              faces="[[1, 3, 2]]", normals="[(0, 1, 1), (0, 1, 1), (0, 1, 1), (0, 1, 1)]", colors="[0, 1, 0, 1]",
              smooth="true", subdivide=1),
        trial("Mesh { color: @uv.x, $ }", TETRAHEDRON, uvs="[(1, 0), (0, 0), (1, 0), (0, 0)]"),
    ],
    "Points": alone("Points", {"points": BENT, "radius": 0.4}, points=OUTLINE, radius=0.8, colors="[0, 1, 0]"),
    "Surface": alone("Surface", {"point": "(2 * @uv.x - 1, sin(6 * @uv.x), 2 * @uv.y - 1)", "divisions": "(4, 4)"},
                     point="(@uv.x, 0, @uv.y)", divisions="(2, 2)", smooth="false"),
    "Tube": alone("Tube", {"points": BENT, "radius": 0.4}, points=OUTLINE, radius=0.2, smooth="true", closed="true",
                  ends='"flat"', sides=3),
    "Lathe": alone("Lathe", {"profile": "[(1, 0), (0, 1)]"}, profile="[(1, 0), (1, 1)]"),
    "Extrude": alone("Extrude", {"profile": OUTLINE}, profile="[(0, 0), (1, 0), (0, 1)]", height=2,
                     holes="[[(-0.8, -0.8), (0.8, -0.8), (0, 0.8)]]"),
    "Text": alone("Text", {"text": '"HE\\nL"'}, text='"O"', size=2, align=['"left"', '"right"'], depth=1,
                  valign=['"top"', '"bottom"', '"baseline"'], font='"DejaVu Serif:bold"'),
    "Implicit": alone("Implicit", {"distance": "length(@pos) - 0.9", "resolution": 8}, distance="@pos.y", size=1,
                      resolution=3),
    "Turtle": [trial(SYSTEMS + "Turtle { translate: (0, -1, 0), $ }", {"system": "twig", "steps": 1, "width": 0.5},
                     system="stick", steps=2, seed=5, angle=30, length=0.5, width=0.2, taper=0.2, tropism="(1, 0, 0)",
                     palette=f"[0.1, {RED}]")],
    "Morph": [trial("Morph { $ Box {}, Box { size: 2 } }", weights=0.5)],

    # Many things
    "Instances": [
        trial("Instances { $ Box { translate: (0, time, 0), size: 0.2 + time }, Sphere { radius: 0.4 } }",
              {"count": 3, "position": "(@index - 1, 0, 0)", "variant": 0}, count=2, position="(0, @index - 1, 0)",
              rotation="(0, 0, 45)", scaling=0.5, variant=1, tint=RED, delay=0.4),
        trial("Instances { $ Box { size: 0.4 } }", {"count": 8, "on": "Rect { size: 2 }"}, seed=1, on="Sphere {}",
              density="max(@pos.x, 0)", spacing=1),
        trial("Instances { $ Box { deform: @pos * (0.3 + time * (1 + @pos.y)), detail: 1 } }",
              {"count": 3, "position": "(@index - 1, 0, 0)", "delay": "0.25 * @index"}, phases=1),
    ],
    "Lod": [trial("Lod { $ Box {}, Sphere {} }", {"distances": 100}, distances=1)],
    "Impostor": [trial("Impostor { $ Torus { rotate: (45, 0, 0) } }", {"resolution": 8, "layers": 1}, resolution=16,
                       layers=2)],

    # Characters
    "Model": [
        trial("Model { $ }", {"file": '"arm.glb"'}, time=1.5, clip='"Wave"',
              motion="{ root: rotate_z(90) }", reach='[Aim { joint: "tip", target: (0, -1, 0) }]'),
        trial("Model { $ }", {"file": '"arm.glb"', "motion": "{ tip: rotate_z(-120) }"}, skinning='"dual"'),
        trial("Model { $ }", {"file": '"face.glb"'}, morphs="{ frown: 0.1 }"),
        trial("Model { $ }", {"file": '"arm.glb"', "clip": 0}, file='"face.glb"'),
    ],
    "Rig": [trial("Rig { $ " + SKIN + " }", {"skeleton": ARM % HAND, "motion": "{ b: rotate_z(120) }"},
                  skeleton='Joint { name: "b" }', motion="{ a: rotate_z(40) }", skinning='"dual"', weights="{ a: 1 }",
                  reach='[Aim { joint: "a", target: (1, 0, 0) }]')],
    "Joint": [
        trial(rig("$ " + HAND, 'Reach { joint: "c", target: (0.8, 0, 0) }'),
              {"axis": "(0, 0, 1)"}, axis="(1, 0, 0)", limits="(-5, 5)"),
        trial(rig("$", 'Aim { joint: "b", target: (1, 1, 0) }'),
              tip="(-1, 1, 0)"),
    ],
    "Reach": [trial(rig(HAND, "Reach { $ }"), {"joint": '"c"', "target": "(0.8, 0, 0)"}, joint='"b"',
                    target="(-1, 0, 0)", chain=1, pole="(0, 0, 3)",
                    weight=0.3, like="{ a: rotate_x(60), b: rotate_x(-90) }")],
    "Aim": [trial(rig(HAND, "Aim { $ }"), {"joint": '"b"', "target": "(1, 0, 0)"}, joint='"a"', target="(-1, 0, 0)",
                  axis="(1, 0, 0)", weight=0.3)],

    # Physics
    "Physics": [trial("Physics { $ Particles { burst: 1, radius: 0.5, drag: 3, force: (-9 * @pos.x + 9, 0, 0) } }",
                      gravity="(0, 3, 0)", wind="(-3, 0, 0)", rate=2, start=0.3)],
    "Collider": [physics("Collider { $ Plane { translate: (0, -0.5, 0) } }\n"
                         "Body { velocity: (2, -3, 0), bounce: 0, " + BLOCK + " }", bounce=1, friction=0)],
    "Body": [physics(FLOOR + "Body { $ " + BLOCK + " }", {"velocity": "(1, -3, 0)", "force": "(0, 5, 0)"}, mass=0.2,
                     velocity="(-2, 0, 0)", spin="(0, 0, 900)", bounce=1, friction=0, force="(0, 20, 0)",
                     release=0.45)],
    "Link": [
        physics(HUNG, {"between": '["a"]', "anchor": "(0, 0, 0)"}, between='["b"]', anchor="(1, 1, 0)",
                type=['"slider"', '"fixed"', '"spring"']),
        physics(HUNG, {"between": '["a"]', "anchor": "(0, 0, 0)", "type": '"hinge"', "motor": 180},
                type='"ball"', axis="(0, 0, 1)", limits="(-5, 5)", motor=-90, strength=0.01),
        physics(HUNG, {"between": '["a"]', "anchor": "(1, 1, 0)", "type": '"spring"', "stiffness": 10},
                stiffness=200, damping=50, length=0.1),
    ],
    "Cloth": [
        physics("Cloth { $ " + SHEET + " }", {"pin": "@pos.z < -0.9"}, pin="true", stretch=1, bend=0, density=0.01,
                drag=0),
        physics("Collider { Sphere { radius: 0.6, translate: (0.3, -0.8, 0) } }, Cloth { $ " + SHEET + " }",
                thickness=0.15, friction=0),
        physics(FLOOR + "Cloth { $ Rect { size: 2, detail: 0.3, rotate: (88, 0, 0), translate: (0, 0.7, 0) } }",
                {"thickness": 0.15, "bend": 1}, time=1, self_collide="false"),
    ],
    "Particles": [
        physics(FLOOR + "Particles { $ }", {"rate": 10, "radius": 0.3, "velocity": "(2, -1, 0)", "force": "(-2, 0, 0)",
                                            "from": "Rect { translate: (0, 0.3, 0) }"},
                rate=4, burst=3, start=0.3, stop=0.1, seed=1, velocity="(-2, 0, 0)", life=0.1, mass=0.1,
                force="(0, 20, 0)", drag=9, radius=0.6, collide=['"die"', '"none"'], bounce=1, friction=0,
                **{"from": "Sphere {}"}),
        physics("Particles { burst: 1, $ Box {} }", time=0.2, rotation="(0, 0, 45)", scaling=2),
    ],
    "Smoke": [
        physics("Smoke { $ }", {"resolution": 8, "buoyancy": 4, "source": "if length(@pos) < 0.6 { 20 } else { 0 }"},
                source=1, size=1, resolution=4, buoyancy=-4, vorticity=100, fade=20, density=0.1, albedo=RED,
                emission=1, anisotropy=0.9)],

    # The standard library
    "Plot": library("charts", "Plot", 0,
                    {"curves": "[keys { 0s: 0, 1s: 1, 2s: 0 }, sin(5 * time)]", "text_size": 0.2, "width": 0.1,
                     "size": "(3, 3)"},
                    curves="time", to=4, range="(-3, 3)", size="(2, 2)", title='"HHH"', x_label='""', y_label='"HHH"',
                    colors=f"[{RED}, {RED}]", paper=RED, ink=RED, text_size=0.1, width=0.02, samples=1,
                    mark_keys="false", grid="false", equal="true", cursor=0.5, **{"from": 1}),
    "Table": library("city", "Table", 1, size="(1, 1, 1)", shape='"round"', color=RED, material=GLOW, seed=1),
    "Chair": library("city", "Chair", 0.9, size="(1, 1, 1)", seat=0.2, slats=1, cushion=RED, color=RED, material=GLOW,
                     seed=1),
    "Shelf": library("city", "Shelf", 2, {"shelves": 2}, size="(2, 1, 1)", shelves=1, fill=0, color=RED, material=GLOW,
                     seed=1),
    "Building": library("city", "Building", 20, {"floors": 5, "style": '"brick"', "roof": '"flat"', "setbacks": 0},
                        size="(9, 9)", floors=2, setbacks=2, style='"glass"', roof='"spire"', color=RED, lit=1, seed=1),
    "City": library("city", "City", 90, {"size": 100, "spacing": 50, "floors": 6, "parks": 0, "traffic": 0}, size=60,
                    streets="radial_streets", spacing=100, floors=30, parks=1, traffic=1, lit=1, seed=1),
    "Mannequin": library("figures", "Mannequin", 1.8, {"motion": "{ spine: rotate_y(150) }"}, motion="walk()",
                         reach='[Aim { joint: "spine", target: (3, 1, 0) }]', skinning='"linear"'),
    "RobotArm": library("figures", "RobotArm", 1, target="(-0.3, 0.5, 0.3)", grip=0.3, color=RED),
    "Koch": library("fractals", "Koch", 0, {"steps": 1, "width": 0.2}, steps=0, closed="false", width=0.05, color=RED),
    "Dragon": library("fractals", "Dragon", 0, {"steps": 2}, steps=3, width=0.1, color=RED),
    "Hilbert": library("fractals", "Hilbert", 0, {"steps": 1}, steps=2, dimensions=3, width=0.1, color=RED),
    "Sierpinski": library("fractals", "Sierpinski", 0, {"steps": 1}, steps=2, dimensions=3, color=RED),
    "ChaosGame": library("fractals", "ChaosGame", 0, {"count": 9, "radius": 0.2}, maps="fern_maps", weights="[9, 1, 1]",
                         count=2, seed=1, radius=0.4, color=RED),
    "BarnsleyFern": library("fractals", "BarnsleyFern", 2, {"count": 9, "radius": 0.2}, count=2, seed=1, radius=0.4,
                            color=RED),
    "Bifurcation": library("fractals", "Bifurcation", 0, {"columns": 3, "count": 4, "radius": 0.2}, to=3, size="(1, 1)",
                           columns=9, count=1, radius=0.4, color=RED, **{"from": 1}),
    "Mandelbrot": library("fractals", "Mandelbrot", 0, {"steps": 9}, center="(0, 0)", zoom=2, steps=2),
    "Terrain": library("fractals", "Terrain", 0, {"divisions": 8, "height": 2, "octaves": 2}, size=3, height=1, seed=1,
                       octaves=1, gain=0.9, divisions=3, sea="false"),
    "Tree": library("plants", "Tree", 3, {"steps": 5}, seed=1, steps=3, color=RED, bark=RED, wind=WIND),
    "Bush": library("plants", "Bush", 0.8, {"steps": 3}, seed=1, steps=2, color=RED, bark=RED, wind=WIND),
    "Pine": library("plants", "Pine", 2, {"steps": 4}, seed=1, steps=2, color=RED, bark=RED, wind=WIND),
    "Forest": library("plants", "Forest", 12, {"count": 3, "variants": 1, "pines": 0, "on": "Disc { radius: 4 }"},
                      seed=1, count=1, on="Disc {}", variants=2, pines=1, density="max(@pos.x, 0)", spacing=9, size=0.5,
                      color=RED),
    "Fern": library("plants", "Fern", 0.3, {"steps": 4, "fronds": 4}, seed=1, steps=2, fronds=2, color=RED, wind=WIND),
    "Weed": library("plants", "Weed", 0.8, seed=1, steps=3, color=RED, bloom="(0, 0, 9)", wind=WIND),
    "Flower": library("plants", "Flower", 0.4, seed=1, steps=3, petals=3, color=RED, eye="(0, 0, 9)", wind=WIND),
    "Sunflower": library("plants", "Sunflower", 0.7, {"height": 0.4, "florets": 30}, seed=1, height=0.3, florets=5,
                         angle=90, petals=3, color=RED),
}
