#!/usr/bin/env python3
"""Writes the table of docs/performance.md and the README's chart from the benchmark's JSON. Usage: report.py FILE..."""

import json
import math
import re
import sys
from pathlib import Path

docs = Path(__file__).resolve().parents[2] / "docs"
CHARTED = {"add_i32": "a + b", "kron_512_32": "kron(a, b)", "box_f32_r32": "box_sum, radius 32", "st2d_5x5": "5 × 5 filter",
           "heat_step": "heat equation, a step", "dot": "dot(a, b)", "softmax_rows": "softmax",
           "kronmv_8x8": "8 factors of 8 × 8 times a vector"}
BASELINES = {"plain": "a plain kernel"}


def is_missed(w):
    return 0 < w["target"] < w["ratio"]


def table(workloads):
    """A sweep is one row, for its slowest length."""
    rows, lines = {}, ["| workload | plait | baseline | limit | ratio | target |", "|---|--:|---|---|---|---|"]
    for w in workloads:
        group = re.sub(r"^(sweep_.*)_\d+$", r"\1", w["name"])
        rows[group] = max(rows.get(group, w), w, key=lambda other: other["ratio"])
    for w in rows.values():
        baseline, limit = (f"{w[side + '_us']:,.1f} {w[side]}" if w[side] else "" for side in ("baseline", "limit"))
        target = "WRONG" if not w["right"] else f"**{w['target']:g}, missed**" if is_missed(w) else f"{w['target']:g}" if w["target"] else ""
        lines.append(f"| {w['name']} | {w['plait_us']:,.1f} | {baseline} | {limit} | {w['ratio']:.3f} × {w[w['against']]} | {target} |")
    return "\n".join(lines)


def chart(by_name):
    """Bars on a logarithmic scale, from a tenth of the limit."""
    left, height = 230, 44 * len(CHARTED) + 60
    x = lambda ratio: left + 150 * math.log10(10 * ratio)
    parts = [f'<rect width="760" height="{height}" fill="white"/>',
             '<text x="10" y="22" font-weight="bold">Time, as a multiple of copying the same bytes (H100, log scale; less is better)</text>',
             f'<path d="M{x(1)} 34V{height - 10}" stroke="#888" stroke-dasharray="4"/>']
    for k, (name, label) in enumerate(CHARTED.items()):
        w, y = by_name[name], 44 * k + 44
        parts.append(f'<text x="{left - 10}" y="{y + 18}" text-anchor="end">{label}</text>')
        bars = [("plait", w["plait_us"], "#1f6fb2"), (BASELINES.get(w["baseline"], w["baseline"]), w["baseline_us"], "#bbb")]
        for row, (who, time, colour) in enumerate(bar for bar in bars if bar[1]):
            ratio, top = time / w["limit_us"], y + 17 * row
            parts.append(f'<rect x="{left}" y="{top}" width="{x(ratio) - left:.0f}" height="15" fill="{colour}"/>')
            parts.append(f'<text x="{x(ratio) + 6:.0f}" y="{top + 12}">{ratio:.2f} {who}</text>')
    return "\n".join([f'<svg xmlns="http://www.w3.org/2000/svg" width="760" height="{height}" font-family="sans-serif" font-size="13">',
                      *parts, "</svg>\n"])


if len(sys.argv) < 2:
    sys.exit(__doc__)
results = {w["name"]: w for path in sys.argv[1:] for w in json.loads(Path(path).read_text())["workloads"]}
page = docs / "performance.md"
text = re.sub(r"(?s)(<!-- table -->\n).*(<!-- end -->)", lambda m: f"{m[1]}{table(results.values())}\n{m[2]}", page.read_text("utf-8"))
(docs / "images" / "speed.svg").write_text(chart(results), "utf-8")
page.write_text(text, "utf-8")
