"""Whether the samples that score some markers may have helped to choose them.

This is decided here alone, for every protocol. A part of the choice is exposed when the protocol
holds it constant: the file's own markers, a list from outside, and whatever is not replayed.
"""

from collections.abc import Iterator
from dataclasses import replace
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from snpselect.core.arrays import Ints
from snpselect.core.context import Context
from snpselect.core.dataset import Dataset
from snpselect.core.limits import MAX_CLASSES
from snpselect.core.markers import positions_in
from snpselect.core.messages import counted, remark, warn
from snpselect.core.recipe import Origin
from snpselect.core.sample_prints import Choosers, SamplePrints
from snpselect.core.selection import NO_SAMPLES, Selection
from snpselect.evaluation.suspicion import MOST_IN_A_PANEL, looks_chosen, looks_like_winners

# The protocols that score a list as it stands, on all samples.
AS_IT_STANDS = ("fixed", "loo")
_ROLES = {
    "markers": "starting list",
    "include": "--include list",
    "exclude": "--exclude list",
    "failed": "list that --failed leaves",
}
_LOOKS_CHOSEN = "tells these classes apart clearly better than the data's markers at large"
_HONEST = "The nested protocol, on the whole data, is the honest one."
_IF_ELSEWHERE = "If these samples had no part in the choice, say so with --chosen-elsewhere."


class Level(IntEnum):
    # Nothing points to these samples, though nothing rules them out.
    UNCHECKED = 1
    # A list that a figure rests on has no record.
    UNKNOWN = 2
    SUSPECTED = 3
    CERTAIN = 4


class Finding(NamedTuple):
    level: Level
    reason: str


class Exposure:
    def __init__(
        self,
        selection: Selection | None,
        dataset: Dataset,
        protocol: str,
        chosen_elsewhere: bool,
        context: Context,
    ) -> None:
        self.protocol = protocol
        self.chosen_elsewhere = chosen_elsewhere
        self.findings = list(_on_record(selection, dataset, protocol, context))
        if not chosen_elsewhere and not self.findings:
            self.findings += _of_the_file(dataset, context)
            self.findings += _of_lists(selection, dataset, context) if selection else ()
        self.level = max((finding.level for finding in self.findings), default=0)

    @property
    def obstacle(self) -> str | None:
        """Why a figure can't be called nested, if it can't."""
        if self.level < Level.SUSPECTED:
            return None
        return max(self.findings).reason

    @property
    def is_ruled_out(self) -> bool:
        """By the records alone, with nothing taken on trust."""
        return not self.findings and not self.chosen_elsewhere

    @property
    def advice(self) -> str:
        return _IF_ELSEWHERE if self.level == Level.SUSPECTED else ""

    @property
    def verdict(self) -> str:
        """What the figures are called."""
        if self.level == Level.CERTAIN:
            return f"{self.protocol}-biased"
        doubtful = Level.UNKNOWN if self.protocol in AS_IT_STANDS else Level.SUSPECTED
        return f"{self.protocol}-unverified" if self.level >= doubtful else self.protocol

    def state(self) -> None:
        """Make a caveat of each finding."""
        if self.chosen_elsewhere and self.level < Level.CERTAIN:
            remark(
                "The user states that these samples had no part in choosing the given lists or "
                "the file's markers (--chosen-elsewhere). That was not checked."
            )
        for level, reason in self.findings:
            sentence = reason[0].upper() + reason[1:] if reason.startswith("the") else reason
            if level == Level.CERTAIN:
                warn(f"{sentence}, so this figure flatters them. {_HONEST}")
            else:
                say = warn if level >= Level.UNKNOWN and "-" in self.verdict else remark
                say(f"{sentence}. If these samples had a part in the choice, that flatters them.")


def _on_record(
    selection: Selection | None, dataset: Dataset, protocol: str, context: Context
) -> Iterator[Finding]:
    """What the records prove, and so no statement can undo."""
    scored = dataset.labelled
    if dataset.chosen_by and dataset.chosen_by.among(dataset)[scored].any():
        yield Finding(
            Level.CERTAIN,
            f"these samples helped to choose the markers of {dataset.name}, an exported panel",
        )
    elif not selection:
        return
    elif protocol in AS_IT_STANDS:
        if selection.choosers.among(dataset)[scored].any() or _renamed(selection, dataset, context):
            yield Finding(Level.CERTAIN, f"these samples helped to choose {selection.name}")
    elif selection.recipe and any(
        each.origin == Origin.HERE for each in selection.recipe.outside_lists()
    ):
        yield Finding(
            Level.CERTAIN,
            f"{selection.name} holds a list that these samples helped to choose, in a way that "
            "can't be replayed",
        )
    elif protocol == "holdout":
        for run in selection.runs:
            beyond = np.setdiff1d(run.seen, run.samples)
            if run.merged or np.isin(beyond, dataset.sample_hashes[scored]).any():
                yield Finding(
                    Level.CERTAIN, f"the held-out samples had a part in {selection.name}'s choice"
                )
                return


def _renamed(selection: Selection, dataset: Dataset, context: Context) -> bool:
    """The very same values under other IDs, which shows even in a file too narrow for prints."""
    if not selection.recipe or np.isin(dataset.sample_hashes, selection.seen).any():
        return False
    values = dataset.fingerprints(context)["values"]
    return any(step.sources.get("values") == values for step in selection.recipe.walk())


def _of_the_file(dataset: Dataset, context: Context) -> Iterator[Finding]:
    if dataset.chosen_by and dataset.chosen_by.complete:
        return
    markers = f"{counted(dataset.n_markers, 'marker')} of {dataset.name}"
    suspects = dataset.chosen_by.suspects if dataset.chosen_by else NO_SAMPLES
    suspected = np.isin(dataset.sample_hashes[dataset.labelled], suspects).any()
    if suspected or looks_like_winners(dataset, context):
        yield Finding(
            Level.SUSPECTED, f"the {markers} look like the best of many, picked for these classes"
        )
    elif dataset.chosen_by or dataset.n_markers < MOST_IN_A_PANEL:
        yield Finding(Level.UNCHECKED, f"there is no record of how the {markers} were chosen")


def _of_lists(selection: Selection, dataset: Dataset, context: Context) -> Iterator[Finding]:
    lists: list[tuple[str, Ints, bool]] = []
    if selection.recipe:
        for role, names, origin in dict.fromkeys(selection.recipe.outside_lists()):
            if origin == Origin.UNKNOWN:
                rows = positions_in(dataset.markers, names)
                name = f"the {_ROLES[role]} of {selection.name}"
                lists.append((name, rows[rows >= 0], role == "exclude"))
    elif not selection.choosers.complete:
        chosen = np.concatenate([run.markers for run in selection.runs])
        rows = positions_in(dataset.markers, selection.markers["marker"])[chosen]
        lists.append((selection.name, rows[rows >= 0], False))

    for name, rows, excluded in lists:
        # Leaving out the worst markers is choosing the rest.
        rest = np.setdiff1d(np.arange(dataset.n_markers), rows) if excluded else rows[:0]
        if looks_chosen(dataset, rows, context, excluded):
            yield Finding(Level.SUSPECTED, f"{name} has no recipe, and {_LOOKS_CHOSEN}")
        elif looks_chosen(dataset, rest, context):
            yield Finding(
                Level.SUSPECTED, f"{name} has no recipe, and what it leaves {_LOOKS_CHOSEN}"
            )
        else:
            yield Finding(
                Level.UNKNOWN,
                f"{name} has no recipe, and does not stand out among the data's markers",
            )


def choosers_of_export(dataset: Dataset, selection: Selection, context: Context) -> Choosers:
    """All that a file of only the selection's markers will need to know of who chose them."""
    markers = selection.single_run().markers
    choosers = Choosers.together([selection.choosers, *filter(None, [dataset.chosen_by])])
    prints = SamplePrints.of(dataset, np.flatnonzero(choosers.among(dataset)), markers)
    choosers = replace(choosers, prints=tuple(dict.fromkeys([*choosers.prints, *prints])))
    has_classes = 2 <= len(dataset.cohort().names) <= MAX_CLASSES
    if has_classes and not choosers.complete and looks_chosen(dataset, markers, context):
        # Once the other markers are gone, nothing could show that any more.
        return replace(choosers, suspects=dataset.sample_hashes[dataset.labelled])
    return choosers
