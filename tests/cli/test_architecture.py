"""Data flows one way through the folders, and each outside library keeps to its own."""

import os
import re
import unittest

from support import PROJECT

# A folder may include only itself and those before it. Each has the headers of the libraries that it alone may use.
FOLDERS = {
    "lang/base": "",
    "lang": "",
    "runtime/math": "",
    "runtime/system": r"pthread\.h|threads\.h",
    "runtime/signal": "",
    "runtime/geometry": r"ft2build\.h|freetype/|fontconfig/",
    "runtime/trace": r"embree\d/",
    "runtime/lsystem": "",
    "runtime/rig": "",
    "runtime/physics": r"ode/",
    "runtime/io": r"png\.h|zlib\.h|stb|assimp/|tinyexr\.h",
    "runtime/render": r"OpenImageDenoise/",
    "runtime/vm": "",
    "runtime/scene": "",
    "runtime/stage": "",
    "runtime/lua": r"lua|lauxlib\.h",
    "runtime/builtins": "",
    "editors": "",
    "runtime/cli": r"editline/|histedit\.h|microhttpd\.h",
}
ORDER = list(FOLDERS)
INCLUDE = re.compile(r'^\s*#\s*include\s*([<"])(.*?)[>"]', re.MULTILINE)


def folder_of(path):
    if path.startswith("editors/"):
        return "editors"
    return os.path.dirname(path)


def sources():
    for top in ("lang", "runtime", "editors"):
        for path in sorted((PROJECT / top).rglob("*")):
            if path.suffix in (".c", ".h", ".def", ".inc", ".re", ".y"):
                yield str(path.relative_to(PROJECT)), path.read_text()


def breaches(path, text):
    """The includes of a file that break the rules."""
    here = folder_of(path)
    for bracket, header in INCLUDE.findall(text):
        beside = os.path.normpath(os.path.join(os.path.dirname(path), header))
        target = beside if bracket == '"' and (PROJECT / beside).exists() else header
        if folder_of(target) in FOLDERS:
            if ORDER.index(folder_of(target)) > ORDER.index(here):
                yield header
        elif any(owned and re.match(owned, header) for folder, owned in FOLDERS.items() if folder != here):
            yield header


class Architecture(unittest.TestCase):
    def test_every_source_is_in_a_listed_folder(self):
        folders = {folder_of(path) for path, _ in sources()}
        self.assertIn("runtime/cli", folders)
        self.assertLessEqual(folders, set(FOLDERS))

    def test_includes_follow_the_order(self):
        self.assertEqual([(path, header) for path, text in sources() for header in breaches(path, text)], [])

    def test_a_breach_is_noticed(self):
        allowed = '#include "lang/base/map.h"\n#include "image.h"\n#include <png.h>\n#include <stdio.h>\n'
        wrong = '#include "runtime/vm/vm.h"\n#include "../cli/save.h"\n#  include <embree3/rtcore.h>\n'
        self.assertEqual(list(breaches("runtime/io/new.c", allowed + wrong)),
                         ["runtime/vm/vm.h", "../cli/save.h", "embree3/rtcore.h"])

    def test_only_the_command_line_prints_or_exits(self):
        call = re.compile(r"(?<![\w.>])(?:printf|puts|perror|_?exit|_Exit)\(|\(std(?:out|err)\b|, std(?:out|err)\)")
        guilty = [path for path, text in sources() if folder_of(path) != "runtime/cli" and call.search(text)]
        self.assertEqual(guilty, ["lang/base/memory.c"])  # when memory runs out, nothing else can be done

    def test_the_library_is_only_scripts(self):
        self.assertEqual({path.suffix for path in (PROJECT / "stdlib").iterdir()}, {".anim"})
