"""Mixtures' proportions, and how well they are estimated, as text."""

from typing import Any

from snpselect.core.messages import counted
from snpselect.report.grids import Summary, TextTable, percent, with_interval

Rows = list[dict[str, Any]]
LEVELS = {"parent": "parent", "label": "class"}

# A class is named if it has this share of some mixture.
WORTH_NAMING = 0.01
_MOST_NAMED = 15
_SIDE_BY_SIDE = 4
_MOST_MIXTURES = 24
_WORST_NAMED = 3


def by_key(rows: Rows, key: str) -> dict[str, Rows]:
    grouped: dict[str, Rows] = {}
    for row in rows:
        grouped.setdefault(row[key], []).append(row)
    return grouped


def largest(rows: Rows, most: int) -> list[str]:
    """The classes of one level that are worth naming, the largest first."""
    highest = {
        name: max(row["proportion"] or 0 for row in own)
        for name, own in by_key(rows, "class").items()
    }
    named = [name for name in highest if highest[name] >= WORTH_NAMING]
    return sorted(named, key=highest.__getitem__, reverse=True)[:most]


def mixture_summary(rows: Rows) -> Summary:
    mixtures = by_key(rows, "mixture")
    names = list(mixtures)[:_MOST_MIXTURES]
    summary: Summary = [_samples_of(mixtures[name][0]) for name in names]
    for start in range(0, len(names), _SIDE_BY_SIDE):
        shown = names[start : start + _SIDE_BY_SIDE]
        together = [row for name in shown for row in mixtures[name]]
        for level, own in by_key(together, "level").items():
            by_class = by_key(own, "class")
            lines = [
                [name, *(with_interval(row, "proportion") for row in by_class[name])]
                for name in largest(own, _MOST_NAMED)
            ]
            summary += [TextTable([LEVELS[level], *shown], lines)] if lines else []
    rest = f", and {counted(len(mixtures) - len(names), 'more mixture')}" * (
        len(mixtures) > len(names)
    )
    return [*summary, f"With 95% intervals. The table has the smaller classes too{rest}."]


def _samples_of(row: dict[str, Any]) -> str:
    apart = [f"{row[key]:,} {key}" for key in ("crossbred", "unknown", "low_call_rate") if row[key]]
    others = f"; counted apart: {', '.join(apart)}" if apart else ""
    return f"Mixture {row['mixture']!r}: {counted(row['samples'], 'sample')}{others}."


def trials_table(rows: Rows) -> TextTable:
    lines = [
        [
            f"{kind}, by {LEVELS[level]}",
            f"{round(_mean(own, 'samples')):,}",
            percent(_mean(own, "error")),
            f"{max((row['bias'] for row in own), key=abs):+.1%}",
            percent(_mean(own, "coverage")),
        ]
        for kind, of_kind in by_key(rows, "mixture").items()
        for level, own in by_key(of_kind, "level").items()
    ]
    return TextTable(["mixtures", "samples", "mean error", "worst bias", "within interval"], lines)


def coarsest_trials(rows: Rows) -> tuple[str, dict[str, Rows]]:
    """The level that is usually reported, and its rows by kind of mixture."""
    levels = by_key(rows, "level")
    level = "parent" if "parent" in levels else "label"
    return level, by_key(levels[level], "mixture")


def trial_sentences(rows: Rows) -> list[str]:
    level, kinds = coarsest_trials(rows)
    mixed = kinds["mixed"]
    pure = sorted(kinds["pure"], key=lambda row: row["estimate"])
    lowest = ", ".join(f"{row['class']} ({row['estimate']:.0%})" for row in pure[:_WORST_NAMED])
    return [
        f"In mixtures of {round(_mean(mixed, 'samples')):,} held-out samples, a {LEVELS[level]}'s "
        f"proportion is off by {100 * _mean(mixed, 'error'):.1f} points, and its interval holds "
        f"the truth {_mean(mixed, 'coverage'):.0%} of the time. A batch of one {LEVELS[level]} "
        f"alone is estimated at {_mean(pure, 'estimate'):.0%} on average, and lowest for {lowest}."
    ]


def _mean(rows: Rows, key: str) -> float:
    return float(sum(row[key] for row in rows) / len(rows))
