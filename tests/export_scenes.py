"""Scripts for the tests of `anim export`, and a reader for what it writes."""

import json
import struct

FILM = "Film { duration: 1s, fps: 4 }\n"
ARM = """
let arm = Joint { name: "shoulder", translate: (0, 1, 0), rotate: rotate_z(20)
    Joint { name: "elbow", translate: (1, 0, 0), rotate: rotate_y(30)
        Joint { name: "hand", translate: (1, 0, 0) }
    }
    Joint { name: "neck", translate: (0, 0.5, 0) }
}
"""
REACH = 'reach: Reach { joint: "hand", target: (1.2, 1 + time, 0.6 - time) }'

# Each defines `shown`.
SCENES = {
    "hierarchy": """let shown = Group { name: "cart", translate: (2 * time, 0, 0), rotate: rotate_y(80 * time)
        Box { size: (1, 2, 3) }
        Box { name: "lid", translate: (0, 2, 0), scale: (-1, 1 + time, 1), rotate: rotate_x(30) }
    }""",
    "shear": "let shown = Group { scale: (3, 1, 1), Box { rotate: rotate_z(30) } }",
    "instances": """let peg = Box { size: 0.5 }
    let shown = Group { for i in 0..5 { Group { translate: (i, i * time, 0), peg } } }""",
    "textures": """let shown = Box { material: Material { color: (@uv.x, @uv.y, 0.5), roughness: @uv.x, emission: 3 }
        Box { translate: (2, 0, 0), material: Material { transmission: 1, ior: 1.3, opacity: 0.5 } }
    }""",
    "skin": ARM + "let shown = Rig { skeleton: arm, " + REACH + """
        Box { size: (2, 0.2, 0.2), translate: (1, 1.3, 0), detail: 0.2 }
    }""",
    "morphs": "let shown = Box { detail: 0.5, deform: @pos + (time * @pos.y * @pos.y, 0, 0) }",
    "bodies": """let shown = Physics {
        Collider { Box { size: (4, 0.2, 4) } }
        Body { translate: (0, 2, 0), rotate: rotate_z(25), Box { size: 0.5 } }
    }""",
}


def script(name):
    return FILM + SCENES[name] + "\nshown\nCamera { translate: (0, 2, 9) }\n"


def glb_json(data):
    magic, version, length, json_length = struct.unpack_from("<4sIII", data)
    assert (magic, version, length) == (b"glTF", 2, len(data)), "the GLB's header is wrong"
    return json.loads(data[20:20 + json_length])
