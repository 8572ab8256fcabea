"""Makes one program of the examples in Markdown files. Usage: extract.py OUTPUT PAGE...

A `cpp` block is the body of a function, unless it has a main. A `cuda` block is the same, but needs nvcc.
"""

import re
import sys
from pathlib import Path

includes, bodies, calls = {"#include <iostream>", "#include <plait/plait.hpp>"}, [], []
for page in map(Path, sys.argv[2:]):
    text = page.read_text(encoding="utf-8")
    for block in re.finditer(r"^```(cpp|cuda)\n(.*?)^```", text, re.M | re.S):
        name, line = f"example{len(calls)}", text.count("\n", 0, block.start()) + 2
        includes.update(re.findall(r"^#include .*", block[2], re.M))
        code = f'#line {line} "{page}"\n' + re.sub(r"^#include .*", "", block[2], flags=re.M)
        code = code.replace("int main()", "void run()") if "int main()" in code else f"void run() {{\n{code}}}\n"
        guard = "#ifdef __CUDACC__" if block[1] == "cuda" else "#if 1"
        bodies.append(f"{guard}\nnamespace {name} {{\n{code}}}\n#endif")
        calls.append(f'{guard}\nstd::cout << "{page.name}:{line}" << std::endl;\n{name}::run();\n#endif')

main = ["int main() try {", *calls, "} catch (const std::exception& e) {", "std::cerr << e.what();", "return 1;", "}\n"]
Path(sys.argv[1]).write_text("\n".join([*sorted(includes), *bodies, *main]), encoding="utf-8")
