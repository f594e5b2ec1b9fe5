"""How a panel bears missing and wrong calls, from the table of its faults."""

from typing import Any

from snpselect.report.challenge_words import Rows
from snpselect.report.grids import TextTable, percent

_FAULTS = {
    "none": "as in the data",
    "missing": "{:.0%} of calls missing",
    "dropout": "{:.0%} of heterozygotes read as homozygous",
    "error": "{:.0%} of calls wrong",
}
_SHARES = ("accuracy", "assigned", "wrongly_assigned", "crossbred_or_unknown", "low_call_rate")


def _in_words(row: dict[str, Any]) -> str:
    return _FAULTS[row["fault"]].format(row["rate"])


def faults_table(rows: Rows) -> TextTable:
    lines = [[_in_words(row), *(percent(row[key]) for key in _SHARES)] for row in rows]
    return TextTable(["calls", *(key.replace("_", " ") for key in _SHARES)], lines)


def fault_sentences(rows: Rows) -> list[str]:
    """Of the middle rate of each fault."""
    plain, *others = rows
    changes = ", ".join(f"{row['accuracy']:.0%} with {_in_words(row)}" for row in others[1::3])
    return [f"A poorer assay takes the accuracy from {plain['accuracy']:.0%} to {changes}."]
