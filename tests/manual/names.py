"""Checks that the reference has every public name, in a row whose header brings it. Usage: names.py ROOT COMPILER"""

import functools
import re
import subprocess
import sys
from pathlib import Path

root, compiler = Path(sys.argv[1]), sys.argv[2]
include = root / "include/plait"
PUBLIC = (["plait"], ["plait", "boundary"], ["plait", "mpi"])


@functools.cache
def brought_by(file):
    included = re.findall(r"^#include <plait/(.*)>", (include / file).read_text("utf-8"), re.M)
    return tuple(dict.fromkeys([*(name for other in included for name in brought_by(other)), file]))


def expanded(files):
    """Each file and its text, with its macros expanded and without its includes, comments and literals."""
    text = "".join(f"\n@{file}\n" + re.sub(r"(?m)^#(include|pragma once).*", "", (include / file).read_text("utf-8")) for file in files)
    text = subprocess.run([compiler, "-std=c++20", "-D__CUDACC__", "-E", "-P", "-x", "c++", "-"], input=text, stdout=subprocess.PIPE,
                          encoding="utf-8", check=True).stdout
    text = re.sub(r"""R"\(.*?\)"|"(\\.|[^"\\])*"|(?<!\w)'(\\.|[^'\\])+'""", "", text)
    return [part.split("\n", 1) for part in (text + "\n").split("@")[1:]]


def name_in(declaration):
    """It ends at its first brace or semicolon."""
    count = 1
    while count:  # brackets of any kind are emptied, from the inside
        declaration, count = re.subn(r"\([^()]*\)", "§", declaration)
    count = 1
    while count:
        declaration, count = re.subn(r"<[^<>]*>|\[\[.*?\]\]|(requires|decltype|__attribute__) *§", " ", declaration)
    found = re.search(r"\b(?:class|struct|concept) +(\w+)|([\w:]+) *(?:§|=|$)", declaration.strip())
    name = found and (found[1] or found[2])
    return name if name and "::" not in name and not re.search("operator|static_assert", declaration) else None


def declared_in(text):
    """The names at the top level of the public namespaces."""
    scopes, depth = [], 0
    text = re.sub(r"(?<=[=(,] |.\()[\w:]*\{[^{}]*\}(?=[,)])", "", text)  # default arguments
    for declaration, end in re.findall(r"([^{};]*)([{};])", text):
        opened = re.fullmatch(r"\s*namespace ([\w:]+) ", declaration)
        path = [name for scope in scopes for name in scope]
        if depth == 0 and opened:
            scopes.append(opened[1].split("::"))
        elif depth == 0 and end == "}":
            scopes.pop()
        else:
            if depth == 0 and path in PUBLIC and (name := name_in(declaration)):
                yield name
            depth += {"{": 1, "}": -1, ";": 0}[end]


headers = sorted(path.name for path in include.glob("*.hpp"))
declared = {(name, file) for file, text in expanded(dict.fromkeys(sum(map(brought_by, headers), ()))) for name in declared_in(text)}
listed = set()
for row in re.findall(r"(?m)^\|.*", (root / "docs/reference.md").read_text("utf-8")):
    files = [file for header in re.findall(r"`(\w+\.hpp)`", row) for file in brought_by(header)]
    names = re.findall(r"\w+", " ".join(span for span in re.findall(r"`(.*?)`", row) if not span.endswith(".hpp")))
    listed |= {name for name in names if any((name, file) in declared for file in files)}
missing = sorted(f"{name}, of {file}" for name, file in declared if name.removesuffix("_t") not in listed)
if missing or not listed:
    sys.exit("docs/reference.md lacks these, or gives a header that does not bring them:\n" + "\n".join(missing))
print(len(listed), "names are in the reference")
