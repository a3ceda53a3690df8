"""anim plot and anim sheet."""

import support

WHITE, BLACK, RED = (255, 255, 255), (0, 0, 0), (255, 0, 0)
BLUE, ORANGE, GREEN = (0x2f, 0x8f, 0xe8), (0xf0, 0x70, 0x2a), (0x2f, 0xae, 0x66)
X_RED, W_PURPLE = (0xe8, 0x50, 0x3f), (0x9a, 0x6e, 0xe8)
SIGNALS = "Film { duration: 2s }\nlet rise = keys { 0s: 0, 1s: 1 }\nBox {}\n"
# Frame n is one colour, with n in its red channel.
CARDS = ("Film { size: (32, 16), duration: 5s, fps: 4 }\nlet cards = [%s]\nCanvas { color: cards[4 * time + 0.5] }\n"
         % ", ".join(f"#{10 * n:02x}ff00" for n in range(20)))


def near(pixel, color, tolerance=2):
    return all(abs(a - b) <= tolerance for a, b in zip(pixel, color))


def places(image, color, tolerance=2, top=0):
    return [(x, y) for y, row in enumerate(image.rows) if y >= top
            for x, pixel in enumerate(row) if pixel != WHITE and near(pixel, color, tolerance)]


class FigureTest(support.AnimTest):
    def draw(self, command, script, *words):
        done = self.anim(command, self.write("shot.anim", script), *words, "-o", "out.png")
        self.assertEqual(done.stdout, "out.png\n")
        return support.read_png(self.folder / "out.png")

    def refuses(self, message, *words, status=1):
        before = self.files()
        self.assertIn(message, self.anim(*words, status=status).stderr)
        self.assertEqual(self.files(), before)


class Plot(FigureTest):
    def plot(self, *words):
        return self.draw("plot", SIGNALS, *words, "--size", "400x250")

    def corner(self, *words):
        """How far along the curve it first reaches its top."""
        curve = places(self.plot(*words), BLUE, 50)
        left, right, top = min(curve)[0], max(curve)[0], min(y for _, y in curve)
        return (min(x for x, y in curve if y <= top + 1) - left) / (right - left)

    def test_axis_spans_the_film_or_the_flags(self):
        self.assertClose(self.corner("min(time, 1)"), 1 / 2, 0.02)
        self.assertClose(self.corner("min(time, 1)", "--from", "0.5", "--to", "3s"), 1 / 5, 0.02)

    def test_keys_are_ringed(self):
        def thickness(expression):
            curve = places(self.plot(expression), BLUE, 90)
            middle = (min(curve)[0] + max(curve)[0]) // 2
            rows = [y for x, y in curve if x == middle]
            return max(rows) - min(rows)
        self.assertGreater(thickness("rise"), thickness("min(time, 1)") + 3)

    def test_components_and_items_have_their_own_curves(self):
        for words, colors in ((["(time + 4, rise + 2, -time)"], (X_RED, GREEN, BLUE)),
                              (["[time + 2, rise]", "-time"], (BLUE, ORANGE, GREEN)),
                              (["rotate_x(20 * time)"], (W_PURPLE, X_RED))):
            image = self.plot(*words)
            curves = [places(image, color, 40, top=54) for color in colors]
            self.assertGreater(min(map(len, curves)), 60, words)  # far more than a line of the legend
            heights = [max(curve)[1] for curve in curves]
            self.assertEqual(heights, sorted(heights), words)

    def test_title_replaces_the_expression(self):
        long = "time" + " + 0 * time" * 9
        image = self.plot(long)
        self.assertEqual(image.rows, self.plot("time", "--title", long).rows)
        self.assertEqual({row[-1] for row in image.rows}, {WHITE})

    def test_mistakes(self):
        self.write("shot.anim", SIGNALS)
        self.refuses("no EXPR", "plot", "shot.anim", status=2)
        self.refuses("`--to` must be above", "plot", "shot.anim", "rise", "--from", 1, "--to", 1, status=2)
        self.refuses("<plot>:1:1", "plot", "shot.anim", "rose")
        self.refuses("not a node", "plot", "shot.anim", "Box {}")
        self.refuses("only with time", "plot", "shot.anim", "@pos.x")
        self.refuses("must end in .png", "plot", "shot.anim", "rise", "-o", "shot.anim")
        self.refuses("pixels", "plot", "shot.anim", "rise", "--size", "99999x99999")


class Sheet(FigureTest):
    def cells(self, *words):
        """The frames that a sheet shows, row by row."""
        image = self.draw("sheet", CARDS, *words)
        self.assertEqual(image.at(0, 0), WHITE)
        self.assertTrue(any(max(pixel) < 150 for row in image.rows for pixel in row), "no labels")
        rows = []
        for row in image.rows:
            frames = list(dict.fromkeys(round(r / 10) for r, g, b in row if g > 253 and b < 2))
            if frames and frames not in rows:
                rows.append(frames)
        self.image = image
        return rows

    def test_frames_are_spread_from_first_to_last(self):
        self.assertEqual(self.cells("--size", "320x180"), [[0, 2, 3, 5], [7, 9, 10, 12], [14, 16, 17, 19]])
        self.assertEqual(self.image.size, (320, 180))

    def test_frames_count_and_columns(self):
        self.assertEqual(self.cells("--frames", "1-2,7", "--columns", 2), [[1, 2], [7]])
        self.assertEqual(len(places(self.image, (70, 255, 0))), 160 * 80)
        self.assertEqual(self.cells("--frames", "4-12", "--count", 3, "--columns", 1), [[4], [8], [12]])

    def test_title_goes_above(self):
        self.cells("--count", 1, "--title", "Take 2")
        self.assertTrue(any(max(pixel) < 150 for row in self.image.rows[:33] for pixel in row))

    def test_default_names(self):
        self.write("shot.anim", CARDS)
        self.assertEqual(self.anim("sheet", "shot.anim", "--count", 1).stdout, "shot_sheet.png\n")
        self.assertEqual(self.anim("sheet", "shot.anim", "--ghost").stdout, "shot_ghost.png\n")

    def test_mistakes(self):
        self.write("shot.anim", CARDS)
        self.refuses("there is no frame 20", "sheet", "shot.anim", "--frames", "20")
        self.refuses("too small", "sheet", "shot.anim", "--size", "10x10")
        self.refuses("one view", "sheet", "shot.anim", "--ghost", "--columns", 2, status=2)
        self.write("long.anim", "Film { duration: 100s }\nBox {}")
        self.refuses("room for 256", "sheet", "long.anim", "--ghost", "--frames", "0-999")


class Ghost(FigureTest):
    def ghost(self, x, *words, camera=0):
        """Four poses of a black box before a white sky and beside a red box, at ten pixels a metre."""
        script = support.film((100, 20), 1, "duration: 1s, fps: 4") + f"""
            Camera {{ translate: ({camera}, 0, 5), ortho: 2 }}
            Sky {{ color: 1 }}
            Box {{ translate: ({x}, 0, 0), material: Material {{ color: 0, unlit: true }} }}
            Box {{ translate: (4.5, 0, 0), material: Material {{ color: #f00, unlit: true }} }}"""
        return self.draw("sheet", script, "--ghost", *words)

    def test_poses_fade_with_age(self):
        image = self.ghost("8 * time - 3")
        # Opacities of 0.2, 0.425, 0.65 and 1 leave the square of the rest as light.
        for x, grey in ((20, 209), (40, 156), (60, 98), (80, 0)):
            self.assertClose(image.at(x, 10), grey, 1.5)
        self.assertEqual([image.at(30, 10), image.at(20, 1), image.at(95, 10)], [WHITE, WHITE, RED])

    def test_a_long_rest_is_not_scenery(self):
        image = self.ghost("if time < 0.6 { -3 } else { 3 }")
        self.assertClose(image.at(20, 10), 44.6, 1.5)  # (0.8 * 0.575 * 0.35) ^ 2, in sRGB
        self.assertEqual(self.ghost("if time < 0.1 { -3 } else { 3 }").at(80, 10), BLACK)

    def test_camera_is_held_at_the_middle_pose(self):
        self.assertEqual(self.ghost("8 * time - 3", camera="time - 0.5").rows, self.ghost("8 * time - 3").rows)

    def test_threads_do_not_matter(self):
        one, three = (self.ghost("7 * time", "--size", "200x40", "--threads", count) for count in (1, 3))
        self.assertEqual((one.rows, one.size), (three.rows, (200, 40)))
