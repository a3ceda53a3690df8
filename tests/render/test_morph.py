"""Blend shapes as they are drawn: normals, paint and motion blur, against closed forms."""

import math

import support

FRONT = "Camera { translate: (0, 0, 20), ortho: 0.01 }\n"
GLOW = "material: Material { color: 0, specular: 0, emission: 1 }"
SHEET = """fn sheet(slope = 0, shift = 0, more = {}) = Mesh {
  points: for p in [(-1, -1), (1, -1), (1, 1), (-1, 1)] { (p.x + shift, p.y, -slope * p.x) }, faces: [[0, 1, 2, 3]]
  if has(more, "normal") { normals: for i in 0..4 { more.normal } } else { smooth: true }
  if has(more, "color") { colors: for i in 0..4 { more.color } }
  if has(more, "uv") { uvs: for i in 0..4 { more.uv } }
}
"""


class Morph(support.AnimTest):
    def seen(self, shown, body):
        """The value of a surface input in the middle of a Morph."""
        material = f"material: Material {{ unlit: true, color: 0.5 + 0.5 * {shown} }}"
        image = self.render(support.film(2, 4) + FRONT + SHEET + f"Morph {{ {material}, {body} }}")
        return [2 * channel - 1 for channel in image.mean()]

    def test_normals_are_square_to_the_blend(self):
        # A mean of the two normals would lean 38 degrees, not 63.
        want = (2 / math.sqrt(5), 0, 1 / math.sqrt(5))
        self.assertClose(self.seen("@normal", "weights: 0.5, sheet(), sheet(4)"), want, 1e-4)
        bent = "Group { sheet(), deform: @pos - (0, 0, 4 * @pos.x) }"
        self.assertClose(self.seen("@normal", f"weights: 0.5, sheet(), {bent}"), want, 1e-4)

    def test_a_target_keeps_its_own_normals(self):
        body = "weights: 1, sheet(), sheet(more: { normal: (0, 0.6, 0.8) })"
        self.assertClose(self.seen("@normal", body), (0, 0.6, 0.8), 1e-4)

    def test_a_mirrored_base_keeps_its_outside(self):
        body = "weights: 0.5, for slope in [0, 2] { Group { scale: (-1, 1, 1), sheet(slope) } }"
        self.assertClose(self.seen("(if @front { @normal } else { (0, 0, 0) })", body), (-0.7071, 0, 0.7071), 1e-3)

    def test_colours_and_uvs_blend(self):
        body = "weights: 0.25, sheet(more: { color: (1, 0, 0), uv: (0, 1) }), sheet(more: { color: 1, uv: (1, 0) })"
        self.assertClose(self.seen("@color", body), (1, 0.25, 0.25), 1e-4)
        self.assertClose(self.seen("(@uv.x, @uv.y, 0)", body), (0.25, 0.75, 0), 1e-4)

    def test_a_texture_sticks_to_the_base(self):
        body = "weights: 0.5, sheet(), sheet(shift: 1)"
        self.assertClose(self.seen("@pos", body), (-0.5, 0, 0), 0.005)
        self.assertClose(self.seen("@deformed", body), (0, 0, 0), 0.005)

    def test_is_blurred_whether_the_weight_or_a_target_moves(self):
        # While the shutter is open, the right edge goes from x = 0 to x = 2.
        start = support.film(4, 512, "fps: 1, shutter: 1") + "Camera { translate: (1, 0, 20), ortho: 2 }\n" + SHEET
        for body in ("weights: time, sheet(), sheet(shift: 2)", "weights: 0.5, sheet(), sheet(shift: 4 * time)",
                     "weights: time, sheet(), Group { sheet(), translate: (2, 0, 0) }"):
            image = self.render(start + f"Morph {{ {GLOW}, {body} }}")
            for x in range(4):
                self.assertClose(image.mean(x / 4, 0, (x + 1) / 4, 1), 1 - (x + 0.5) / 4, 0.03)
