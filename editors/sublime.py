#!/usr/bin/env python3
"""Prints the TextMate grammar as a .sublime-syntax file, the only form that both Sublime Text and bat read."""

import json
import sys
from pathlib import Path
from typing import Any

GRAMMAR = Path(__file__).parent / "vscode/syntaxes/anim.tmLanguage.json"
Rule = dict[str, Any]


def matcher(pattern: str, captures: Rule) -> Rule:
    return {"match": pattern, "captures": {int(group): capture["name"] for group, capture in captures.items()}}


def convert(rule: Rule) -> list[Rule]:
    """The entries of a context that do what a TextMate rule does."""
    if "include" in rule:
        return [{"include": rule["include"].removeprefix("#")}]
    if "match" in rule:
        return [matcher(rule["match"], rule.get("captures", {})) | ({"scope": rule["name"]} if "name" in rule else {})]
    inner = [entry for pattern in rule["patterns"] for entry in convert(pattern)]
    if "begin" not in rule:
        return inner
    scope = [{"meta_scope": rule["name"]}] if "name" in rule else []
    end = matcher(rule["end"], rule.get("endCaptures", {})) | {"pop": True}
    return [matcher(rule["begin"], rule.get("beginCaptures", {})) | {"push": [*scope, end, *inner]}]


def flow(value: object) -> str:
    """YAML on one line. It differs from JSON in that a key may be a number."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key}: {flow(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(flow, value)) + "]"
    return json.dumps(value)


def main() -> None:
    grammar = json.loads(GRAMMAR.read_text(encoding="utf-8"))
    lines = ["%YAML 1.2", "---", f"name: {grammar['name']}", f"scope: {grammar['scopeName']}",
             f"file_extensions: {flow(grammar['fileTypes'])}", "contexts:"]
    for name, rule in {"main": grammar, **grammar["repository"]}.items():
        lines += [f"  {name}:", *(f"    - {flow(entry)}" for entry in convert(rule))]
    sys.stdout.write("\n".join(lines) + "\n")


if __name__ == "__main__":
    main()
