"""Writes what is made from `anim doc --json`: the editors' word lists and the reference pages.

Each editors/**/NAME.in gives NAME. In it, {{LIST:SEPARATOR}} stands for a list's words with the separator between
them. The lists are keywords, kinds, properties, attributes (without their @), functions and constants.
"""
import argparse
import json
import re
import subprocess
import sys
from pathlib import Path

from reference import Entry, reference_pages

PROJECT = Path(__file__).resolve().parent.parent
PLACEHOLDER = re.compile(r"\{\{(\w+):(.*?)\}\}", re.DOTALL)


def word_lists(entries: list[Entry]) -> dict[str, list[str]]:
    """The names that are in scope without an import."""
    in_scope = [entry for entry in entries if not entry["needs_import"]]
    lists = {sort + "s": {entry["name"].lstrip("@") for entry in in_scope if entry["sort"] == sort}
             for sort in ("keyword", "kind", "attribute", "function", "constant")}
    lists["properties"] = {member["name"] for entry in in_scope if entry["sort"] == "kind"
                           for member in entry["members"]}
    return {name: sorted(words) for name, words in lists.items()}


def fill(template: Path, lists: dict[str, list[str]]) -> str:
    def words(match: re.Match[str]) -> str:
        if match[1] not in lists:
            sys.exit(f"{template}: there is no list `{match[1]}`; there are {', '.join(lists)}")
        return match[2].join(lists[match[1]])

    return PLACEHOLDER.sub(words, template.read_text(encoding="utf-8"))


def generated_files(anim: Path, project: Path) -> dict[Path, str]:
    entries = json.loads(subprocess.run([anim.resolve(), "doc", "--json"], check=True, stdout=subprocess.PIPE).stdout)
    lists = word_lists(entries)
    files = {template.with_suffix(""): fill(template, lists) for template in sorted(project.glob("editors/**/*.in"))
             if "node_modules" not in template.parts}
    for name, text in reference_pages(entries, PROJECT).items():
        files[project / "docs/reference" / name] = text
    return files


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("anim", type=Path, help="the program")
    parser.add_argument("--check", action="store_true", help="write nothing, and fail if anything is stale")
    parser.add_argument("--project", type=Path, default=PROJECT, help="the folder that holds editors/ and docs/")
    arguments = parser.parse_args()
    files = generated_files(arguments.anim, arguments.project)
    stale = [path for path, text in files.items() if not path.exists() or path.read_bytes() != text.encode()]
    stale += [path for path in arguments.project.glob("docs/reference/*.md") if path not in files]
    for path in stale:
        name = path.relative_to(arguments.project)
        if arguments.check:
            print(f"{name} is stale: run `make generated`", file=sys.stderr)
        elif path in files:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(files[path].encode())
            print(f"wrote {name}")
        else:
            path.unlink()
            print(f"removed {name}")
    return 1 if arguments.check and stale else 0


if __name__ == "__main__":
    sys.exit(main())
