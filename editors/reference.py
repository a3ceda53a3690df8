"""The pages of docs/reference/, from the entries that `anim doc --json` prints."""
import itertools
import re
from pathlib import Path
from typing import TypedDict


class Entry(TypedDict):
    name: str
    sort: str
    group: str
    signature: str
    help: str
    type: str
    default: str
    constraint: str
    varies_with: list[str]
    required: bool
    common: bool
    needs_import: bool
    file: str | None
    members: list["Entry"]


NOTICE = "<!-- Written by `make generated`. Edit the tables and the library's comments instead. -->"


def prose(words: str) -> str:
    """Keeps what is outside `code` from being taken for markup."""
    return re.sub(r"(`[^`]*`)|[*<\[\\]", lambda match: match[1] or "\\" + match[0], words)


def code(words: str) -> str:
    return f"`{words}`" if words else ""


def table(heads: list[str], rows: list[list[str]]) -> str:
    """Leaves out the columns that are empty."""
    used = [any(column) for column in zip(*rows)]
    return "\n".join("| " + " | ".join(cell.replace("|", "\\|") for cell in itertools.compress(row, used)) + " |"
                     for row in [heads, ["---"] * len(heads), *rows])


def contents(names: list[str]) -> str:
    return ", ".join(f"[{name}](#{name.lower()})" for name in names)


def property_row(member: Entry) -> list[str]:
    meaning = member["help"] + (f" Takes: {member['constraint']}." if member["constraint"] else "")
    return [code(member["name"]), member["type"].replace("|", ", "),
            "required" if member["required"] else code(member["default"]),
            " ".join(map(code, member["varies_with"])), prose(meaning)]


def kind_section(kind: Entry) -> list[str]:
    own = [member for member in kind["members"] if not member["common"]]
    blocks = [f"## {kind['name']}", prose(kind["help"])]
    if own:
        blocks.append(table(["property", "type", "default", "may vary with", "meaning"], list(map(property_row, own))))
    if len(own) < len(kind["members"]):
        blocks.append("It also has the properties of a [Group](#group).")
    return blocks


def definitions(entries: list[Entry]) -> str:
    return "\n".join(f"- {code(entry['signature'])}  \n  {prose(entry['help'])}" for entry in entries)


def language_page(groups: dict[str, list[Entry]]) -> list[str]:
    keywords = [[code(entry["name"]), prose(entry["help"])] for entry in groups["keywords"]]
    attributes = [[code(entry["name"]), entry["type"], prose(entry["help"])] for entry in groups["attributes"]]
    return ["# Keywords and attributes", "## Keywords", table(["keyword", "meaning"], keywords),
            "## Attributes", table(["attribute", "type", "meaning"], attributes)]


def kinds_page(kinds: list[Entry]) -> list[str]:
    kinds = sorted(kinds, key=lambda kind: kind["name"])
    return ["# Kinds", contents([kind["name"] for kind in kinds]),
            *(block for kind in kinds for block in kind_section(kind))]


def functions_page(groups: dict[str, list[Entry]]) -> list[str]:
    return ["# Built-in functions and constants", contents(list(groups)),
            *(block for name, entries in groups.items() for block in (f"## {name}", definitions(entries)))]


def opening_comment(script: Path) -> str:
    lines = itertools.takewhile(lambda line: line.startswith("#"), script.read_text(encoding="utf-8").splitlines())
    return prose(" ".join(line.lstrip("# ") for line in lines))


def library_page(name: str, entries: list[Entry], about: str) -> list[str]:
    use = f'Needs `import "{name}"`. ' if entries[0]["needs_import"] else ""
    blocks = [f"# {name}", about, f"{use}The source is [{entries[0]['file']}](../../{entries[0]['file']})."]
    for sort in ("kind", "function", "constant"):
        if chosen := [entry for entry in entries if entry["sort"] == sort]:
            blocks.append(f"## {sort.title()}s")
            if sort == "kind":
                blocks.append("Each also has the properties of a [Group](kinds.md#group).")
            blocks.append(definitions(chosen))
    return blocks


def reference_pages(entries: list[Entry], project: Path) -> dict[str, str]:
    """Their texts by their file names."""
    groups: dict[str, list[Entry]] = {}
    libraries: dict[str, list[Entry]] = {}
    for entry in entries:
        (libraries if entry["file"] else groups).setdefault(entry["group"], []).append(entry)
    builtins = {name: group for name, group in groups.items() if name not in ("keywords", "attributes", "kinds")}
    pages = {"language.md": language_page(groups), "kinds.md": kinds_page(groups["kinds"]),
             "functions.md": functions_page(builtins)}
    index = [["[Keywords and attributes](language.md)", "The reserved words, and what a signal can read."],
             ["[Kinds](kinds.md)", "The built-in nodes and their properties."],
             ["[Functions](functions.md)", "The built-in functions and constants."]]
    for name in sorted(libraries, key=lambda name: (libraries[name][0]["needs_import"], name)):
        about = opening_comment(project / "stdlib" / f"{name}.anim")
        pages[f"{name}.md"] = library_page(name, libraries[name], about)
        index.append([f"[{name}]({name}.md)", re.split(r"(?<=\.) ", about)[0]])
    pages["README.md"] = ["# Reference", "`anim doc NAME` shows any of these entries in a terminal.",
                          table(["page", "holds"], index)]
    return {name: "\n\n".join([NOTICE, *blocks]) + "\n" for name, blocks in pages.items()}
