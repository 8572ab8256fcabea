#!/usr/bin/env python3
"""Writes the manual's tables and the README's chart from the JSON of the benchmark and of peers.py."""

import argparse
import json
import math
import re
import statistics
import sys
from pathlib import Path

docs = Path(__file__).resolve().parents[2] / "docs"
HEADLINES = {"add_i32": "`a + b`", "kron_512_32": "`kron(a, b)`, written out", "dot": "`dot(a, b)`", "softmax_rows": "softmax of rows",
             "st2d_5x5": "a 5 × 5 filter", "box_f32_r32": "`box_sum` of radius 32", "biharmonic": "`lap(lap(u))`",
             "heat_step": "a step of `iterate`, 2-D heat", "heat_step_3d": "the same in 3-D", "wave25_step": "a 3-D wave step of radius 4",
             "tridiagonal_0": "tridiagonal systems down a cube", "kronmv_8x8": "8 Kronecker factors of 8 × 8 times a vector",
             "kron_solve_256": "a Kronecker system of 256³ unknowns", "fftconvolve_31x31": "`fftconvolve` by 31 × 31"}
FORMS = {"first": "plait, as first written", "best": "plait, best form", "torch": "torch.compile", "jax": "JAX", "cupy": "CuPy"}
PEERS = list(FORMS)[2:]


def table(titles, rows):
    return "".join("| " + " | ".join(cells) + " |\n" for cells in [titles, ["---"] + ["--:"] * (len(titles) - 1), *rows])


def times(w):
    return [f"{w['plait_us']:,.1f}", *(f"{w[side + '_us']:,.1f} {w[side]}" if w[side] else "" for side in ("baseline", "limit"))]


def all_workloads(workloads):
    """A sweep is one row, for its slowest length."""
    rows = {}
    for w in workloads.values():
        group = re.sub(r"^(sweep_.*)_\d+$", r"\1", w["name"])
        rows[group] = max(rows.get(group, w), w, key=lambda other: other["ratio"])

    def verdict(w):
        return "WRONG" if not w["right"] else "" if not w["target"] else ("**{:g}, missed**" if w["target"] < w["ratio"] else "{:g}").format(w["target"])
    return table(["workload", "plait", "baseline", "limit", "ratio", "target"],
                 ([w["name"], *times(w), f"{w['ratio']:.3f} × {w[w['against']]}", verdict(w)] for w in rows.values()))


def speedup(row, form):
    """Over the fastest peer. A program with one form has that as its best."""
    return min(row[peer] for peer in PEERS if peer in row) / row.get(form, row["first"])


def comparison(programs):
    rows = [[name, *(f"{row[form]:,.0f}" if form in row else "" for form in FORMS), *(f"{speedup(row, form):.2f}" for form in ("first", "best"))]
            for name, row in programs.items()]
    means = (f"**{statistics.geometric_mean(speedup(row, form) for row in programs.values()):.2f}**" for form in ("first", "best"))
    return table(["program", *FORMS.values(), "speedup, first", "speedup, best"], [*rows, ["geometric mean", *[""] * len(FORMS), *means]])


def chart(programs):
    """Bars on a logarithmic scale, from the fastest peer."""
    names, middle, height = 170, 330, 28 * len(programs) + 66
    colours = {"first": "#9cc3e4", "best": "#1f6fb2"}
    parts = [f'<rect width="760" height="{height}" fill="white"/>',
             '<text x="10" y="20" font-weight="bold">Speedup over the fastest of torch.compile, JAX and CuPy (H100, log scale)</text>']
    for k, (form, colour) in enumerate(colours.items()):
        parts += [f'<rect x="{middle + 190 * k}" y="32" width="11" height="11" fill="{colour}"/>',
                  f'<text x="{middle + 190 * k + 16}" y="42">{FORMS[form]}</text>']
    for k, (name, row) in enumerate(sorted(programs.items(), key=lambda item: -speedup(item[1], "best"))):
        y, peer = 28 * k + 56, min((peer for peer in PEERS if peer in row), key=row.get)
        parts += [f'<text x="{names}" y="{y + 16}" text-anchor="end">{name.replace("_", " ")}</text>',
                  f'<text x="750" y="{y + 16}" text-anchor="end" fill="#666">{FORMS[peer]}</text>']
        forms = [form for form in colours if form in row]
        for line, form in enumerate(forms):
            ratio, top = speedup(row, form), y + 12 * line + 6 * (2 - len(forms))
            length = 170 * math.log10(ratio)
            parts += [f'<rect x="{middle + min(length, 0):.0f}" y="{top}" width="{abs(length):.0f}" height="11" fill="{colours[form]}"/>',
                      f'<text x="{middle + max(length, 0) + 5:.0f}" y="{top + 10}" font-size="11">{ratio:.2f}</text>']
    parts.append(f'<path d="M{middle} 52V{height - 8}" stroke="#444"/>')
    return "\n".join([f'<svg xmlns="http://www.w3.org/2000/svg" width="760" height="{height}" font-family="sans-serif" font-size="13">',
                      *parts, "</svg>\n"])


def rewrite(page, mark, text):
    path = docs / page
    path.write_text(re.sub(rf"(?s)(<!-- {mark} -->\n).*?(?=<!-- end -->)", lambda found: f"{found[1]}{text}\n", path.read_text("utf-8")), "utf-8")


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("files", nargs="+", type=Path, metavar="FILE")
runs = [json.loads(path.read_text()) for path in parser.parse_args().files]
if any(run.get("wrong") or run.get("failed") for run in runs):
    sys.exit("a program of the comparison failed, or its results differ")
if workloads := {w["name"]: w for run in runs for w in run.get("workloads", [])}:
    if lacking := HEADLINES.keys() - workloads.keys():
        sys.exit(f"the tables need a whole run, and this one lacks {lacking.pop()}")
    headlines = [[label, *times(workloads[name])] for name, label in HEADLINES.items()]
    rewrite("performance.md", "headlines", table(["operation", "plait", "baseline", "limit"], headlines))
    rewrite("benchmarks.md", "table", all_workloads(workloads))
if programs := {name: row for run in runs for name, row in run.get("comparison", {}).items()}:
    rewrite("performance.md", "comparison", comparison(programs))
    (docs / "images" / "speed.svg").write_text(chart(programs), "utf-8")
