"""`:show` and `:play` on a pseudo-terminal, with each protocol decoded back to pixels."""

import base64
import fcntl
import os
import pty
import re
import select
import signal
import struct
import subprocess
import termios
import time

import support

TERMINAL_VARIABLES = ("TMUX", "STY", "KITTY_WINDOW_ID", "TERM_PROGRAM", "LC_TERMINAL", "COLORTERM", "ANIM_GRAPHICS")
CLEAN = dict.fromkeys(TERMINAL_VARIABLES, "")
QUARTERS = ("Canvas { color: if @uv.y > 0.5 { if @uv.x < 0.5 { #f00 } else { #0f0 } } "
            "else { if @uv.x < 0.5 { #00f } else { #808080 } } }")


class Terminal:
    """The REPL in a window of 40 x 12 cells, each 4 x 8 pixels. `reply` answers a query for device attributes."""

    def __init__(self, folder, reply=b"\033[?62;22c", **variables):
        self.master, self.slave = pty.openpty()
        fcntl.ioctl(self.slave, termios.TIOCSWINSZ, struct.pack("4H", 12, 40, 160, 96))
        self.modes, self.reply, self.unread = termios.tcgetattr(self.slave), reply, b""
        variables = {**CLEAN, "HOME": str(folder), "XDG_STATE_HOME": str(folder), "LANG": "C.UTF-8", **variables}
        self.process = subprocess.Popen([support.program(), "repl"], cwd=folder, env=support.environment(**variables),
                                        stdin=self.slave, stdout=self.slave, stderr=self.slave, start_new_session=True,
                                        preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0))

    def until(self, pattern):
        deadline = time.monotonic() + support.TIMEOUT / 4
        while not (found := re.search(pattern, self.unread, re.S)):
            assert time.monotonic() < deadline, f"no {pattern} in {self.unread[-400:]}"
            if select.select([self.master], [], [], 0.1)[0]:
                self.unread += os.read(self.master, 1 << 16)
            if b"\033[c" in self.unread:
                self.unread = self.unread.replace(b"\033[c", b"")
                self.type(self.reply)
        taken, self.unread = self.unread[:found.end()], self.unread[found.end():]
        return taken

    def type(self, keys):
        os.write(self.master, keys)

    def close(self):
        self.process.kill()
        self.process.wait()
        os.close(self.master)
        os.close(self.slave)


def sixel_rows(output):
    width, height, body = re.search(rb'\033P[\d;]*q"1;1;(\d+);(\d+)(.*?)\033\\', output, re.S).groups()
    rows = [[None] * int(width) for _ in range(int(height))]
    palette, color, x, top = {}, None, 0, 0
    for number, rgb, count, symbol in re.findall(rb"#(\d+)(?:;2;(\d+;\d+;\d+))?|(?:!(\d+))?([?-~$-])", body):
        if rgb:
            palette[number] = tuple(round(int(percent) * 2.55) for percent in rgb.split(b";"))
        elif number:
            color = palette[number]
        elif symbol in b"$-":
            x, top = 0, top + 6 * (symbol == b"-")
        else:
            run = int(count or 1)
            for bit in range(6):
                if symbol[0] - 63 >> bit & 1:
                    rows[top + bit][x:x + run] = [color] * run
            x += run
    return rows


def xterm_color(number):
    if number >= 232:
        return (8 + 10 * (number - 232),) * 3
    return tuple((0, 95, 135, 175, 215, 255)[(number - 16) // unit % 6] for unit in (36, 6, 1))


def block_rows(output):
    rows = []
    for line in output.decode().split("\n"):
        colors, cells = {}, []
        for layer, mode, values, block in re.findall(r"\033\[([34])8;([25]);([\d;]+)m|(▀)", line):
            if block:
                cells.append((colors["3"], colors["4"]))
            else:
                colors[layer] = tuple(map(int, values.split(";"))) if mode == "2" else xterm_color(int(values))
        rows += zip(*cells)
    return rows


class OnATerminal(support.AnimTest):
    def start(self, command, **options):
        terminal = Terminal(self.folder, **options)
        self.addCleanup(terminal.close)
        terminal.until(rb"> ")
        terminal.type(command.encode() + b"\n")
        return terminal

    def png_rows(self, encoded):
        (self.folder / "sent.png").write_bytes(base64.b64decode(encoded, validate=True))
        return support.read_png(self.folder / "sent.png").rows

    def assertQuarters(self, rows, size):
        self.assertEqual((len(rows[0]), len(rows)), size)
        self.assertTrue(all(all(row) for row in rows))
        corners = [rows[y][x] for y in (0, -1) for x in (0, -1)]
        for got, want in zip(corners, [(255, 0, 0), (0, 255, 0), (0, 0, 255), (128, 128, 128)]):
            self.assertClose(got, want, 3)

    def test_kitty(self):
        for subject in ("random3(@pixel)", QUARTERS):  # noise needs many chunks
            output = self.start(":show " + subject, TERM="xterm-kitty").until(rb"\0338")
            chunks = re.findall(rb"\033_G[^;]*m=([01]);([^\033]{1,4096})\033\\", output)
            self.assertEqual([more for more, _ in chunks], [b"1"] * (len(chunks) - 1) + [b"0"])
            rows = self.png_rows(b"".join(data for _, data in chunks))
        self.assertQuarters(rows, (142, 80))

    def test_iterm(self):
        output = self.start(":show " + QUARTERS, TERM_PROGRAM="iTerm.app").until(rb"\0338")
        self.assertQuarters(self.png_rows(re.search(rb"1337;File=inline=1[^:]*:(.*?)\a", output)[1]), (142, 80))

    def test_sixel_when_the_terminal_says_so(self):
        output = self.start(":show " + QUARTERS, reply=b"\033[6;6;4t\033[?62;4;22c").until(rb"\0338")
        self.assertQuarters(sixel_rows(output), (107, 60))

    def test_blocks(self):
        for options, mode in (({"COLORTERM": "truecolor", "reply": b""}, b"38;2;"),
                              ({"reply": b"\033[?4;6c"}, b"38;5;"),
                              ({"TERM": "xterm-kitty", "ANIM_GRAPHICS": "256"}, b"38;5;")):
            output = self.start(":show " + QUARTERS, **options).until(rb"(\xe2\x96\x80\033\[0m\r\n.*?){10}")
            self.assertIn(mode, output)
            self.assertQuarters(block_rows(output), (36, 20))

    def test_play_loops_from_memory_and_stops(self):
        film = 'Group { Film { duration: 0.1, fps: 20 }, per_frame(fn(t) { Canvas { color: (t * 20, 0, 0) } }) }'
        for key in (b"q", b"\x03"):
            terminal = self.start(":play " + film, ANIM_GRAPHICS="blocks")
            frames = [terminal.until(rb"any key stops") for _ in range(3)]
            self.assertEqual([block_rows(frame)[0][0] for frame in frames], [(0, 0, 0), (255, 0, 0), (0, 0, 0)])
            self.assertTrue(frames[1].startswith(b"\r\033[10A"))
            terminal.type(key)
            terminal.until(rb"\033\[\?25h.*> ")
            terminal.type(b"6 * 7\n")
            terminal.until(rb"42")

    def test_play_restores_the_terminal_when_it_is_ended(self):
        terminal = self.start(":play sin(time)")
        terminal.until(rb"any key stops")
        terminal.process.send_signal(signal.SIGTERM)
        terminal.until(rb"\033\[\?25h")
        terminal.process.wait(support.TIMEOUT)
        self.assertEqual(termios.tcgetattr(terminal.slave), terminal.modes)


class OnAPipe(support.AnimTest):
    def repl(self, text, **variables):
        return support.run_anim(["repl"], self.folder, stdin=text + "\n", env={**CLEAN, **variables})

    def test_every_sort_of_value_has_its_own_picture(self):
        values = ["Sphere {}", "Material { color: #f00 }", "#fa0", "noise(@pos)", "@normal", "daylight((1, -1, 0))",
                  "ease_in", "(sin(time), time)", "[1, 4, 9]", "[(0, 0), (1, 2), (-1, 1)]", "[#f00, #fff]",
                  "[(0, 0, 0), (2, 1, 1)]", "rotate_y(30)", '"Hi"', "lsystem { axiom F; F -> F[+F]F }",
                  "derive(lsystem { axiom F; F -> F+F-F }, 3)", "{ hips: rotate_y(time) }", "{ a: time, b: -time }"]
        done = self.repl("\n".join(f':show {value}\nprint("END")' for value in values))
        self.assertEqual(done.stderr, "")
        self.assertNotIn("\033", done.stdout)
        pictures = done.stdout.split("END\n")[:-1]
        self.assertEqual([picture.count("\n") for picture in pictures], [22] * len(values))
        self.assertEqual(len(set(pictures)), len(values))

    def test_a_plot_is_labelled_in_text(self):
        self.assertRegex(self.repl(":show keys { 0s: 0, 6s: 100 }").stdout, r"(?s)100.* 0 .* 6 .*time \(s\)")

    def test_play_ends_by_itself(self):
        self.assertEqual(re.findall(r"(?m)^[\d.]+ s$", self.repl(":play Canvas { color: time }").stdout),
                         ["0.00 s", "1.00 s", "2.00 s", "3.00 s"])

    def test_mistakes(self):
        self.assertRegex(self.repl(":show []").stderr, r"^[^<]*error: there is nothing to show in an empty list\n$")
        self.assertIn("ANIM_GRAPHICS must be", self.repl(":show #fff", ANIM_GRAPHICS="vga").stderr)
