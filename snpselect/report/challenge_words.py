"""What a panel can and cannot rule out, from the table of its challenges."""

from typing import Any

from snpselect.core.messages import counted
from snpselect.report.grids import TextTable, percent

Rows = list[dict[str, Any]]
NAMES = {"pure": "purebreds", "f1": "F1s", "backcross": "backcrosses", "stranger": "strangers"}
_IMPOSTORS = {
    "f1": "first crosses (F1s) among these classes",
    "backcross": "backcrosses among these classes",
    "stranger": "an unseen class as near as these are to each other",
}
_SHARES = (
    *("assigned", "assigned_parent", "uncertain", "crossbred", "unknown", "low_call_rate"),
    *("wrongly_assigned", "wrong_parent"),
)
_SHOWN_IF_ANY = ("assigned_parent", "low_call_rate", "wrong_parent")
# A panel rules out what it lets through no more often than this.
RULED_OUT = 0.1
# One that assigns fewer purebreds than this lets few impostors through only by saying nothing.
_FEWEST_ASSIGNED = 3 * RULED_OUT
_CLASSES_NAMED = 4


def by_challenge(rows: Rows) -> dict[str, Rows]:
    grouped = {kind: [row for row in rows if row["challenge"] == kind] for kind in NAMES}
    return {kind: own for kind, own in grouped.items() if own}


def _share(rows: Rows, key: str) -> float:
    return float(sum(row[key] * row["samples"] for row in rows) / _count(rows))


def _count(rows: Rows) -> int:
    return sum(row["samples"] for row in rows)


def challenges_table(rows: Rows) -> TextTable:
    keys = [key for key in _SHARES if key not in _SHOWN_IF_ANY or _share(rows, key)]
    lines = [
        [NAMES[kind], f"{_count(own):,}", *(percent(_share(own, key)) for key in keys)]
        for kind, own in by_challenge(rows).items()
    ]
    return TextTable(["challenge", "samples", *(key.replace("_", " ") for key in keys)], lines)


def challenge_sentences(rows: Rows) -> list[str]:
    groups = by_challenge(rows)
    pure = groups.pop("pure", None)
    sentences = [_of_purebreds(pure)] if pure else []
    if pure and _share(pure, "assigned") + _share(pure, "assigned_parent") < _FEWEST_ASSIGNED:
        return [*sentences, "It assigns too few samples of any kind to tell them from impostors."]
    return sentences + [_of_impostors(kind, own) for kind, own in groups.items()]


def _of_purebreds(rows: Rows) -> str:
    assigned = _share(rows, "assigned")
    wrong = _share(rows, "wrongly_assigned")
    refused = _share(rows, "crossbred") + _share(rows, "unknown")
    sentence = (
        f"Of held-out samples of the known classes, {assigned - wrong:.0%} are assigned rightly, "
        f"{wrong:.0%} wrongly, and {refused:.0%} are called crossbred or unknown."
    )
    if by_parent := _share(rows, "assigned_parent"):
        misplaced = _share(rows, "wrong_parent")
        sentence += (
            f" Another {by_parent - misplaced:.0%} are assigned only to their parent, and "
            f"{misplaced:.0%} to a wrong one."
        )
    placed = {
        row["class"]: row["assigned"] + row["assigned_parent"] - _mistaken(row) for row in rows
    }
    if seldom := [name for name, share in placed.items() if share < 0.5]:
        sentence += f" Under half are assigned rightly in {_first_few(seldom)}."
    return sentence


def _of_impostors(kind: str, rows: Rows) -> str:
    misplaced = _share(rows, "wrong_parent")
    passed = _share(rows, "assigned") + misplaced
    target = "a class or a wrong parent" if misplaced else "a class"
    figure = f"{passed:.0%} are assigned to {target} all the same"
    weak = sorted((row for row in rows if _mistaken(row) > RULED_OUT), key=_mistaken, reverse=True)
    named = _first_few([_weak_spot(row) for row in weak])
    if passed > RULED_OUT:
        return f"It cannot rule out {_IMPOSTORS[kind]}: {figure}. The worst: {named}."
    if weak:
        return f"It rules out most {_IMPOSTORS[kind]}: {figure}. It cannot for {named}."
    return f"It rules out {_IMPOSTORS[kind]}: {figure}."


def _mistaken(row: dict[str, Any]) -> float:
    return float(row["wrongly_assigned"] + row["wrong_parent"])


def _weak_spot(row: dict[str, Any]) -> str:
    if row["challenge"] == "stranger":
        return f"{row['class']} ({_mistaken(row):.0%}, mostly as {row['taken_for']})"
    return f"{row['class']} ({_mistaken(row):.0%}, most often with {row['other_parent']})"


def _first_few(items: list[str]) -> str:
    more = len(items) - _CLASSES_NAMED
    return ", ".join(items[:_CLASSES_NAMED]) + (f" and {counted(more, 'more class')}" * (more > 0))
