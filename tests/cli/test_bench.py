"""Recording the benchmarks' figures in the manual."""

import sys
import tempfile
import unittest
from pathlib import Path
from unittest import mock

ROOT = Path(__file__).resolve().parents[2]
BENCH = ROOT / "tests" / "bench"

with mock.patch.object(sys, "path", [str(BENCH), *sys.path]):
    from measure import Failure, Figure
    from record import record


class Recording(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.page = Path(folder.name) / "page.md"

    def test_only_the_topics_table_changes(self):
        other = "<!-- figures: b -->\nkept\n<!-- end -->\n"
        self.page.write_text(f"prose\n<!-- figures: a -->\nold\n<!-- end -->\n{other}")
        record(self.page, "a", [Figure("time", 0.25, "s"), Figure("speed", 1.5, "times", at_least=2)])
        self.assertEqual(self.page.read_text(),
                         "prose\n<!-- figures: a -->\n| figure | measured | target |\n| --- | --- | --- |\n"
                         f"| time | 0.250 s | |\n| speed | 1.50 times (missed) | at least 2 |\n<!-- end -->\n{other}")

    def test_a_missing_marker_leaves_the_page_alone(self):
        for text in "prose\n", "<!-- figures: a -->\n", "<!-- figures: a -->\n<!-- figures: b -->\n<!-- end -->\n":
            self.page.write_text(text)
            with self.assertRaisesRegex(Failure, "figures: a"):
                record(self.page, "a", [])
            self.assertEqual(self.page.read_text(), text)

    def test_the_manual_has_a_place_for_every_topic(self):
        self.page.write_bytes((ROOT / "docs" / "performance.md").read_bytes())
        for path in BENCH.glob("bench_*.py"):
            record(self.page, path.stem.removeprefix("bench_"), [Figure(path.name, 1)])
            self.assertIn(f"| {path.name} |", self.page.read_text(encoding="utf-8"))
