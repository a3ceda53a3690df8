"""Installs the tree-sitter grammar and its queries for one editor. Needs a C compiler and Node.js."""
import argparse
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

HERE = Path(__file__).resolve().parent
TOOLS = HERE.parent.parent / "build/tree-sitter-cli"
CLI_VERSION = "0.26.7"
ABI = "14"  # the newest that older editors load

# Where an editor's name for a capture is not Neovim's.
CAPTURES: dict[str, dict[str, str]] = {
    "neovim": {},
    "helix": {"number": "constant.numeric", "boolean": "constant.builtin.boolean", "module": "namespace",
              "string.escape": "constant.character.escape", "property": "variable.other.member",
              "variable.member": "variable.other.member", "keyword.import": "keyword.control.import",
              "keyword.conditional": "keyword.control.conditional", "keyword.repeat": "keyword.control.repeat"},
    "zed": {"variable.member": "property", "module": "namespace"},
}


def run(*command: str | Path, folder: Path | None = None) -> str:
    return subprocess.run(command, cwd=folder, check=True, stdout=subprocess.PIPE, text=True).stdout


def command_line_tool() -> Path:
    """The `tree-sitter` on PATH, or else one that is installed under build/."""
    if found := shutil.which("tree-sitter"):
        return Path(found).absolute()
    tool = TOOLS / "bin/tree-sitter"
    if not tool.exists():
        TOOLS.parent.mkdir(exist_ok=True)
        if shutil.which("micromamba"):
            run("micromamba", "create", "-y", "-p", TOOLS, "-c", "conda-forge", f"tree-sitter-cli={CLI_VERSION}")
        else:
            run("npm", "install", "--global", "--prefix", TOOLS, f"tree-sitter-cli@{CLI_VERSION}")
    return tool


def generate(folder: Path) -> None:
    """Copies the grammar to `folder`, and generates its parser there."""
    (folder / "src").mkdir(parents=True, exist_ok=True)
    for name in ("grammar.js", "tree-sitter.json", "src/scanner.c"):
        shutil.copyfile(HERE / name, folder / name)
    run(command_line_tool(), "generate", "--abi", ABI, folder=folder)


def compile_parser(target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    # Renamed into place, because a running editor has the old one mapped.
    with tempfile.TemporaryDirectory(dir=target.parent) as scratch:
        folder = Path(scratch)
        generate(folder)
        run(*shlex.split(os.environ.get("CC", "cc")), "-shared", "-fPIC", "-O1", "-Isrc", "src/parser.c",
            "src/scanner.c", "-o", target.name, folder=folder)
        (folder / target.name).replace(target)


def write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")


def read(name: str) -> str:
    return (HERE / name).read_text(encoding="utf-8")


def write_queries(editor: str, folder: Path) -> None:
    names = CAPTURES[editor]
    write(folder / "highlights.scm",
          re.sub(r"@([\w.]+)", lambda match: "@" + names.get(match[1], match[1]), read("queries/highlights.scm")))
    for query in (HERE / "queries" / editor).glob("*.scm"):
        shutil.copyfile(query, folder / query.name)


def home(variable: str, default: str) -> Path:
    return Path(os.environ.get(variable) or Path.home() / default).absolute()


def install_neovim() -> str:
    site = home("XDG_DATA_HOME", ".local/share") / "nvim/site"
    compile_parser(site / "parser/anim.so")
    write_queries("neovim", site / "queries/anim")
    write(site / "plugin/anim-tree-sitter.lua", read("settings/neovim.lua"))
    return f"Installed in {site}."


def install_helix() -> str:
    config = home("XDG_CONFIG_HOME", ".config") / "helix"
    compile_parser(config / "runtime/grammars/anim.so")
    write_queries("helix", config / "runtime/queries/anim")
    with open(config / "languages.toml", "a+", encoding="utf-8") as languages:
        languages.seek(0)
        if re.search(r"""^\s*(name\s*=\s*["']anim["']|\[language-server\.anim\])""", languages.read(), re.MULTILINE):
            return f"Installed in {config}. Its languages.toml already names anim, and is unchanged."
        languages.write("\n" + read("settings/helix.toml"))
    return f"Installed in {config}."


def install_zed() -> str:
    """Zed compiles a grammar itself, from a commit that holds the generated parser."""
    extension = home("XDG_DATA_HOME", ".local/share") / "anim/zed"
    grammar = extension / "grammar"
    generate(grammar)
    run("git", "init", "--quiet", folder=grammar)
    run("git", "add", "--force", ".", folder=grammar)
    run("git", "-c", "user.name=anim", "-c", "user.email=", "-c", "commit.gpgsign=false", "commit", "--allow-empty",
        "--message", "Generate the parser", folder=grammar)
    commit = run("git", "rev-parse", "HEAD", folder=grammar).strip()
    version = json.loads(read("tree-sitter.json"))["metadata"]["version"]
    write(extension / "extension.toml",
          f'id = "anim"\nname = "anim"\nversion = "{version}"\nschema_version = 1\n\n'
          f'[grammars.anim]\nrepository = "{grammar.as_uri()}"\nrev = "{commit}"\n')
    write(extension / "languages/anim/config.toml", read("settings/zed.toml"))
    write_queries("zed", extension / "languages/anim")
    return f"In Zed, run `zed: install dev extension` and choose {extension}."


def main() -> None:
    actions: dict[str, Callable[[], str]] = {
        "neovim": install_neovim, "helix": install_helix, "zed": install_zed, "cli": lambda: str(command_line_tool())}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("editor", choices=actions, help="`cli` only gets the tree-sitter program, and says where it is")
    try:
        print(actions[parser.parse_args().editor]())
    except (OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"{parser.prog}: {error}")


if __name__ == "__main__":
    main()
