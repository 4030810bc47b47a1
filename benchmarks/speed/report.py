"""A pytest plugin that turns the timings into tables of ratios, and a chart."""

import statistics
from collections import defaultdict
from typing import Any, NamedTuple

import matplotlib.pyplot as plt
import pytest
from threadpoolctl import threadpool_info

import sparselse as sl

from .case import OURS, REFERENCE, Section


class Row(NamedTuple):
    name: str
    ours: float
    peer: str
    ratio: float
    reference: float | None
    target: float | None


def duration(seconds: float) -> str:
    unit, scale = ("ms", 1e3) if seconds >= 1e-3 else ("µs", 1e6)
    return f"{number(seconds * scale)} {unit}"


def number(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.1f}" if value >= 10 else f"{value:.2f}"


def verdict(section: Section, ratio: float, target: float | None) -> str:
    if target is None:
        return ""
    met = ratio <= target if section.cost else ratio >= target
    return f"{target:.3g}{'' if met else ', **missed**'}"


class Report:
    def __init__(self) -> None:
        self.times: dict[tuple[int, int], dict[str, float]] = defaultdict(dict)
        self.sections: list[Section] = []

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_call(self, item: Any) -> Any:
        yield
        self.sections = item.module.SECTIONS
        timed = item.funcargs["benchmark"]
        info = timed.extra_info
        best = self.times[info["section"], info["case"]]
        best[info["label"]] = min(timed.stats.stats.min, best.get(info["label"], float("inf")))

    def rows(self, s: int) -> list[Row]:
        section, rows = self.sections[s], []
        for c, case in enumerate(section.cases):
            if not (times := dict(self.times.get((s, c), {}))):
                continue
            ours, slow = times.pop(OURS), times.pop(REFERENCE, None)
            peer = (max if section.cost else min)(times, key=times.__getitem__)
            ratio = ours / times[peer] if section.cost else times[peer] / ours
            target = case.target or section.target
            rows.append(
                Row(case.name, ours / case.calls, peer, ratio, slow and slow / ours, target)
            )
        return rows

    def print(self) -> None:
        sl.show_config()
        print("BLAS kernels    ", *{pool.get("architecture") or "" for pool in threadpool_info()})
        for s, section in enumerate(self.sections):
            if not (rows := self.rows(s)):
                continue
            kind = "cost" if section.cost else "speed-up"
            print(f"\n### {section.title}\n")
            print(
                f"| case | time | against | {kind} | target | over the reference |\n|{'---|' * 6}"
            )
            for name, ours, peer, ratio, slow, target in rows:
                cells = [duration(ours), peer, number(ratio), verdict(section, ratio, target)]
                print("|", " | ".join([name, *cells, number(slow) if slow else ""]), "|")
            if section.mean:
                mean = statistics.geometric_mean(row.ratio for row in rows)
                outcome = verdict(section, mean, section.mean)
                print(f"| geometric mean | | | {number(mean)} | {outcome} | |")

    def chart(self, file: str) -> None:
        shown = [(x, self.rows(s)) for s, x in enumerate(self.sections) if not x.cost]
        shown = [(section, rows) for section, rows in shown if rows]
        figure, ax = plt.subplots(figsize=(9, 6.5), layout="constrained")
        for at, (_, rows) in enumerate(shown):
            ratios = [row.ratio for row in rows]
            colours = ["tab:blue" if ratio >= 1 else "tab:red" for ratio in ratios]
            ax.scatter(ratios, [at] * len(rows), c=colours, alpha=0.6, linewidths=0)
        ax.axvline(1, color="0.3", linewidth=1)
        ax.set(xscale="log", xlabel="times faster than the fastest peer; a dot for each case")
        ax.set_yticks(range(len(shown)), [section.title for section, _ in shown])
        ax.xaxis.set_major_formatter("{x:g}")
        ax.invert_yaxis()
        ax.grid(axis="x", alpha=0.3)
        figure.savefig(file, dpi=100)
