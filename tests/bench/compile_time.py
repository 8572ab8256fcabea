#!/usr/bin/env python3
"""Times nvcc on small plait programs and on the same programs in plain Thrust, and prints the benchmark's JSON."""

import argparse
import json
import os
import statistics
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

argparse.ArgumentParser(description=__doc__).parse_args()
rounds_each = 3
here = Path(__file__).resolve().parent


def microseconds(program, parts):
    """The processor time of one compilation."""
    with tempfile.TemporaryDirectory() as folder:
        nvcc = subprocess.Popen(["nvcc", "-std=c++20", "--extended-lambda", "-O2", "-arch=sm_90", f"-DPARTS={parts}",
                                 f"-I{here}/../../include", "-c", here / "compiled" / program, "-o", f"{folder}/a.o"])
        _, status, usage = os.wait4(nvcc.pid, 0)
    if status != 0:
        raise SystemExit(f"nvcc could not compile {program}")
    return 1e6 * (usage.ru_utime + usage.ru_stime)


def workload(name, parts, target):
    rounds = [(microseconds("plait.cu", parts), microseconds("thrust.cu", parts)) for _ in range(rounds_each)]
    plait, thrust = map(statistics.median, zip(*rounds))
    return dict(name=name, right=True, plait_us=plait, baseline="Thrust", baseline_us=thrust, limit="", limit_us=0,
                ratio=round(plait / thrust, 3), against="baseline", target=target)


cases = [("compile_add", 1, 1.0), ("compile_add_topics", 0, 0.8), ("compile_add_kron_stencil", 3, 2), ("compile_harris", 2, 1.6)]
with ThreadPoolExecutor(max(os.cpu_count() // 4, 1)) as pool:
    workloads = list(pool.map(workload, *zip(*cases)))
print(json.dumps(dict(machine="nvcc", workloads=workloads), indent=1))
