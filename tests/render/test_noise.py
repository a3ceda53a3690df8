"""Noise in a picture, where it runs in batches, against the same noise on plain numbers."""

import support

SIDE = 7  # so that the last block of a batch is not full


class BatchedNoise(support.AnimTest):
    def compare(self, formula, tolerance):
        define = f"fn f(p) = {formula}\n"
        image = self.render(support.film(SIDE, 1) + define + "Canvas { color: f(floor(@pixel) * 0.625 - 2) }")
        script = define + f"for y in 0..{SIDE} {{ for x in 0..{SIDE} {{\n" \
                          "let c = f((x, y) * 0.625 - 2); print(c.x, c.y, c.z) } }"
        lines = self.anim("run", self.write("plain.anim", script)).stdout.splitlines()
        batched = [channel for row in reversed(image.rows) for pixel in row for channel in pixel]
        self.assertClose(batched, [float(word) for line in lines for word in line.split()], tolerance)

    def test_cells_in_every_dimension(self):
        for arguments in ("p.x", "p, seed: p.x", "(p.x, p.y, 0.5), jitter: p.y", "(p.x, 1, p.y), w: p.x"):
            with self.subTest(arguments):
                self.compare(f"{{ let c = cells({arguments}); (c.near + c.id, c.second, c.edge) }}", 1e-6)

    def test_curl(self):
        # Its differences magnify the rounding of floats 128 times.
        self.compare("curl((p.x, p.y, 0.5)) + 10", 2e-3)
