"""Rewrites a topic's table on the page of figures."""

from collections.abc import Sequence
from pathlib import Path

from measure import Failure, Figure

END = "<!-- end -->\n"


def table(figures: Sequence[Figure]) -> str:
    rows = ["| figure | measured | target |", "| --- | --- | --- |"]
    for figure in figures:
        measured = f"{figure.number()} {figure.unit}".rstrip() + ("" if figure.is_met() else " (missed)")
        rows.append(f"| {figure.name} | {measured} | {figure.target()} |".replace("|  |", "| |"))
    return "".join(row + "\n" for row in rows)


def record(page: Path, topic: str, figures: Sequence[Figure]) -> None:
    """Replaces what stands between the topic's two markers, and nothing else."""
    start = f"<!-- figures: {topic} -->\n"
    before, _, rest = page.read_text(encoding="utf-8").partition(start)
    old, end, after = rest.partition(END)
    if not end or "<!--" in old:
        raise Failure(f"{page} needs a line `{start.strip()}` and then a line `{END.strip()}`")
    page.write_text(before + start + table(figures) + END + after, encoding="utf-8")
