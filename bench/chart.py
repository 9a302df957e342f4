#!/usr/bin/env python3
"""Draws the agent workloads as SVG. Reads the output of `run.py --json`, and prints the picture."""

import json
import sys
from collections.abc import Iterator

NAMES = {
    "nexa": "Nexa",
    "ai-sdk": "Vercel AI SDK",
    "openai-agents": "OpenAI Agents SDK",
    "langgraph": "LangGraph",
    "langgraph-delta": "LangGraph, deltas",
    "dbos": "DBOS",
}
# Title, workload, field of the sample, scale.
PANELS = [
    ("CPU ms a step, runs of 10", "loop", "step_cpu_s", 1e3),
    ("CPU ms a step, one run of 300", "long", "step_cpu_s", 1e3),
    ("Wall ms of a one-step run", "cold", "wall_s", 1e3),
    ("CPU s of 1,000 agent calls at once", "fanout", "cpu_s", 1),
]
PANEL_WIDTH, ROW_HEIGHT, LABEL_WIDTH, LONGEST_BAR = 420, 22, 140, 220


def draw_panel(title: str, figures: dict[str, float]) -> Iterator[str]:
    yield f'<text y="16" font-weight="bold">{title}</text>'
    for row, (contender, figure) in enumerate(sorted(figures.items(), key=lambda item: item[1])):
        top = 28 + row * ROW_HEIGHT
        width = max(LONGEST_BAR * figure / max(figures.values()), 1)
        colour = "#4f46e5" if contender == "nexa" else "#b6bccb"
        yield f'<text y="{top + 12}">{NAMES[contender]}</text>'
        yield f'<rect x="{LABEL_WIDTH}" y="{top}" width="{width:.1f}" height="15" rx="2" fill="{colour}"/>'
        yield f'<text x="{LABEL_WIDTH + width + 6:.1f}" y="{top + 12}">{figure:.3g}</text>'


def main() -> None:
    rows = [row for row in json.load(sys.stdin) if row["sample"] and row["contender"] in NAMES]
    panel_height = 44 + ROW_HEIGHT * len({row["contender"] for row in rows})
    size = f'width="{2 * PANEL_WIDTH + 20}" height="{2 * panel_height + 10}"'
    print(f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="13">')
    print(f'<rect {size} rx="8" fill="#fff"/>')
    for index, (title, workload, field, scale) in enumerate(PANELS):
        figures = {
            row["contender"]: row["sample"][field] * scale for row in rows if row["workload"] == workload
        }
        print(f'<g transform="translate({20 + index % 2 * PANEL_WIDTH} {14 + index // 2 * panel_height})">')
        print(*draw_panel(title, figures), "</g>", sep="\n")
    print("</svg>")


if __name__ == "__main__":
    main()
