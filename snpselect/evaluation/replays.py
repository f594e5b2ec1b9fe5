"""A fold's replayed selections, kept so that `fit` need not repeat what `evaluate` did."""

from collections.abc import Sequence

from snpselect.core.context import Context, digest_of
from snpselect.core.dataset import Dataset
from snpselect.core.messages import collecting, is_heard, pass_on
from snpselect.core.recipe import Recipe
from snpselect.core.selection import Selection
from snpselect.selection.execute import generations_in, replay

# Panels are kept, and whole rankings are not.
_MOST_MARKERS_KEPT = 2**15


def replayed_once(
    recipes: Sequence[Recipe], training: Dataset, context: Context
) -> list[Selection]:
    # What is unheard has no caveats to keep, and is never asked for again.
    if not is_heard():
        return replay(recipes, training, context)
    key = "replay", _identity(recipes, training, context)
    if kept := training.memo.get(key):
        selections, caveats = kept
        context.progress.advance(generations_in(recipes))
    else:
        with collecting() as caveats:
            selections = replay(recipes, training, context)
        if sum(len(run.markers) for each in selections for run in each.runs) <= _MOST_MARKERS_KEPT:
            training.memo[key] = selections, caveats
    pass_on(caveats)
    return list(selections)


def _identity(recipes: Sequence[Recipe], training: Dataset, context: Context) -> str:
    """All that a step can see and that copies of a dataset, which share a memo, can differ in."""
    batches = {"": training.batches, **training.other_batches}
    by_sample = {"labels": training.labels, "groups": training.groups}
    columns = [
        {name: None if cells is None else cells.tolist() for name, cells in named.items()}
        for named in (by_sample, batches, training.columns)
    ]
    keys = [recipe.key() for recipe in recipes]
    return digest_of([keys, columns, training.parents, training.batch_column, context.only_run])
