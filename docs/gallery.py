#!/usr/bin/env python3
"""Renders a picture of each example into docs/images/, and writes docs/gallery.md. It needs ffmpeg."""

import argparse
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

DOCS = Path(__file__).resolve().parent
EXAMPLES = DOCS.parent / "examples"
COLUMNS = 3


@dataclass(frozen=True)
class Picture:
    example: str  # a script in examples/, without its ending
    caption: str
    moments: tuple[float, ...] = (0,)  # in seconds. Several are stacked; none means the whole film, as a GIF
    size: tuple[int, int] = (640, 360)  # of one moment, or of the sheet
    sheet: tuple[int, ...] = ()  # frames to lay out as a contact sheet, in place of the moments

    @property
    def name(self) -> str:
        """An example that has a folder of its own goes by the folder's name."""
        return self.example.split("/")[0]

    @property
    def file(self) -> str:
        return f"images/{self.name}.{'jpg' if self.moments else 'gif'}"


SECTIONS = {
    "A short film": [
        Picture("film/film", "Shelter, a story in several shots", size=(1280, 880),
                sheet=(54, 102, 140, 170, 229, 275, 322, 352, 392, 428, 484, 546)),
    ],
    "Animation": [
        Picture("ripple", "one hop, on 400 clocks", (), (576, 256)),
        Picture("robot_arm", "keys on a hierarchy", (1.2,)),
        Picture("bouncing_ball", "squash, stretch and anticipation", (1.38,)),
        Picture("orrery", "a hierarchy with no keys"),
        Picture("spinning_top", "motion blur", (1,)),
        Picture("rotations", "three ways to blend a turn, and gimbal lock", (4.5, 19.2)),
    ],
    "Modelling": [
        Picture("csg_and_blobs", "solids from formulas", (1,), (640, 320)),
        Picture("deformers", "twist, bend and lattice"),
        Picture("bump_and_displacement", "one height field, used twice"),
        Picture("face", "blend shapes", (0,), (640, 320)),
        Picture("terrain", "one displaced rectangle", (0,), (640, 320)),
        Picture("title_card", "text in the scene and over it", (4.5,)),
        Picture("furnished_room", "furniture from the library"),
        Picture("aerial_city", "streets and lots from grammars"),
    ],
    "Light and materials": [
        Picture("material_chart", "the library's materials", size=(960, 576)),
        Picture("glass", "caustics"),
        Picture("mapping", "colour, bump and environment maps", size=(960, 480)),
        Picture("cloud", "a volume at sunset"),
        Picture("fire", "a volume that glows", (1,)),
        Picture("whitted", "classic ray tracing", size=(960, 540)),
        Picture("cornell_box", "bounced light", size=(360, 360)),
    ],
    "Patterns and fractals": [
        Picture("noise", "the noises", size=(960, 486)),
        Picture("barnsley_fern", "four affine maps"),
        Picture("bifurcation", "the logistic map"),
        Picture("stereogram", "a ring hidden in random dots", size=(960, 540)),
    ],
    "Plants": [
        Picture("book_plants", "six L-systems", (5,)),
        Picture("growing_tree", "growth, then wind", (7,)),
        Picture("sunflower", "florets on Fermat's spiral"),
        Picture("meadow", "200,000 blades in the wind"),
        Picture("forest", "one, two and eight different trees", size=(640, 213)),
    ],
    "Characters": [
        Picture("desk_lamp", "a skeleton with two goals", (3.3,)),
        Picture("reaching", "inverse kinematics", (1,)),
        Picture("skinning", "linear and dual quaternion skin"),
        Picture("markers", "a skeleton fitted to motion capture", (1,)),
        Picture("hiker", "feet planted on a slope", (3,)),
        Picture("crowd", "a thousand walkers", (1,)),
    ],
    "Physics": [
        Picture("dominoes", "rigid bodies", (2,)),
        Picture("wrecking_ball", "a link and a brick wall", (1.8,)),
        Picture("flag", "cloth in gusts", (3,)),
        Picture("drape", "cloth, deformed afterwards", (2.5,)),
        Picture("cape", "cloth on a character", (2,)),
        Picture("fireworks", "particles", (3,)),
        Picture("smoke_plume", "smoke round an obstacle", (3,), (640, 640)),
    ],
    "Lua": [
        Picture("seashell", "a mesh generator"),
        Picture("boids", "the step of a simulation", (4,)),
        Picture("hyperbolic_plate", "a texture with a loop"),
    ],
}
PICTURES = [picture for pictures in SECTIONS.values() for picture in pictures]

INTRODUCTION = """\
<!-- Written by docs/gallery.py. -->
# Gallery

Every script in `examples/`. Render one as in `anim examples/glass.anim`, or change it live with
`anim preview examples/glass.anim`.

`make gallery` renders these pictures again, and `make gallery ONLY="fire flag"` only some. The table in
[gallery.py](gallery.py) gives the moment and the size of each.
"""


def cell(picture: Picture, columns: int) -> str:
    return (f'<td width="{100 // columns}%"><img src="{picture.file}" alt="{picture.caption}"><br>'
            f'<a href="../examples/{picture.example}.anim">{picture.name}</a>: {picture.caption}</td>')


def page() -> str:
    lines = [INTRODUCTION]
    for title, pictures in SECTIONS.items():
        lines += [f"## {title}", "", "<table>"]
        for start in range(0, len(pictures), COLUMNS):
            cells = [cell(picture, min(COLUMNS, len(pictures))) for picture in pictures[start:start + COLUMNS]]
            lines += ["<tr>", *cells, "</tr>"]
        lines += ["</table>", ""]
    return "\n".join(lines)


def commands(anim: str, picture: Picture, output: str) -> list[list[str]]:
    """What to run, in an empty folder, to leave the picture there as `output`."""
    script = [str(EXAMPLES / f"{picture.example}.anim"), "--size", "{}x{}".format(*picture.size)]
    if picture.sheet:
        frames = ",".join(map(str, picture.sheet))
        stills = [[anim, "sheet", *script, "--frames", frames, "--columns", "3", "-o", "0.png"]]
    elif picture.moments:
        stills = [[anim, *script, "--time", str(time), "-o", f"{i}.png"] for i, time in enumerate(picture.moments)]
    else:
        return [[anim, *script, "-o", output]]
    return [*stills, ["ffmpeg", "-nostdin", "-v", "error", "-i", "%d.png", "-vf", f"tile=1x{len(stills)}",
                      "-frames:v", "1", "-q:v", "3", "-bitexact", output]]


def render(anim: Path, picture: Picture, target: Path) -> None:
    """Replaces `target` only when the new picture is whole."""
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=target.parent) as scratch:
        for command in commands(str(anim), picture, target.name):
            subprocess.run(command, cwd=scratch, check=True, stdout=subprocess.DEVNULL)
        (Path(scratch) / target.name).replace(target)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("anim", type=Path, help="the program")
    parser.add_argument("names", nargs="*", help="the examples to render; by default all")
    parser.add_argument("--into", type=Path, default=DOCS, help="a folder to write to in place of docs/")
    options = parser.parse_args()
    if unknown := set(options.names) - {picture.name for picture in PICTURES}:
        parser.error(f"the table has no example named {', '.join(sorted(unknown))}")
    try:
        for picture in PICTURES:
            if picture.name in options.names or not options.names:
                print(picture.file, flush=True)
                render(options.anim.resolve(), picture, options.into / picture.file)
        (options.into / "gallery.md").write_text(page())
    except (OSError, subprocess.CalledProcessError) as error:
        print(f"gallery.py: {error}", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
