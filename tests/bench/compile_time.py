#!/usr/bin/env python3
"""Times nvcc on small plait programs and on the same programs in plain Thrust, and prints the benchmark's JSON."""

import json
import resource
import statistics
import subprocess
import tempfile
from pathlib import Path

rounds_each = 3
here = Path(__file__).resolve().parent


def microseconds(program, parts):
    """The processor time of one compilation."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["nvcc", "-std=c++20", "--extended-lambda", "-O2", "-arch=sm_90", f"-DPARTS={parts}",
                        f"-I{here}/../../include", "-c", here / "compiled" / program, "-o", f"{folder}/a.o"], check=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return 1e6 * (after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime)


workloads = []
for name, parts, target in [("compile_add", 1, 1.0), ("compile_add_topics", 0, 0.8), ("compile_add_kron_stencil", 3, 2),
                           ("compile_harris", 2, 1.6)]:
    rounds = [(microseconds("plait.cu", parts), microseconds("thrust.cu", parts)) for _ in range(rounds_each)]
    plait, thrust = map(statistics.median, zip(*rounds))
    workloads.append(dict(name=name, right=True, plait_us=plait, baseline="Thrust", baseline_us=thrust, limit="",
                          limit_us=0, ratio=round(plait / thrust, 3), against="baseline", target=target))
print(json.dumps(dict(machine="nvcc", workloads=workloads), indent=1))
