"""Rigs as they are drawn, against closed forms."""

import support

FRONT = "Camera { translate: (0, 0, 20), ortho: 0.01 }\n"


def slid(shift, color):
    return f"""Rig {{ skeleton: Joint {{ name: "a" }}, motion: {{ a: transform(translate: ({shift}, 0, 0)) }}
      weights: {{ a: 1 }}, material: Material {{ unlit: true, color: {color} }}
      Mesh {{ points: [(0, -9, 0), (9, 0, 0), (0, 9, 0)], faces: [[0, 1, 2]] }} }}
    Sky {{ color: 0 }}"""


class Rig(support.AnimTest):
    def test_pos_stays_at_rest(self):
        image = self.render(support.film(2, 4) + FRONT + slid("time - 3", "@pos.x / 4"))
        self.assertClose(image.mean(), 0.75, 1e-3)

    def test_skin_is_blurred(self):
        # The edge is a little way off at the frame's time, and covers the view for almost half of the shutter.
        scene = FRONT + slid("0.02 - 100 * time", 1)
        self.assertClose(self.render(support.film(4, 256, "shutter: 1") + scene).mean(), 0.5, 0.05)

    def test_light_rides_on_a_joint(self):
        rig = """Rig { motion: { a: transform(translate: (0, 0, 1 + time)) }
          skeleton: Joint { name: "a", translate: (0, 0, 1), Lamp { intensity: 4 * pi } } }
        Mesh { points: [(-9, -9, 0), (9, -9, 0), (0, 9, 0)], faces: [[0, 1, 2]]
          material: Material { color: 0.5, specular: 0 } }"""
        self.assertClose(self.render(support.film(2, 16) + FRONT + rig).mean(), 0.5, 0.01)
