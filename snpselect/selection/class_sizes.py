"""The check, before any work, that every class lasts through every level of folds."""

from collections.abc import Sequence
from itertools import count

import numpy as np

from snpselect.core.dataset import Dataset
from snpselect.core.messages import SnpselectError, listing, warn
from snpselect.core.recipe import Recipe
from snpselect.core.settings.steps import RunSettings
from snpselect.core.splits import subsample_size


def require_class_sizes(
    dataset: Dataset, recipes: Sequence[Recipe], folds: int | None = None, small: bool = False
) -> None:
    """`folds` is that of an evaluation, inside which the recipes would be replayed.

    With `small`, a class need not be tested in every fold.
    """

    def enough(size: int) -> bool:
        training = size - -(-size // folds) if folds else size
        least = 2 if small else folds or 1
        return size >= least and all(_left_after(recipe, training) for recipe in recipes)

    cohort = dataset.cohort()
    needed = next(filter(enough, count(1)))
    if len(cohort.names) > 1 and (lone := np.array(cohort.names)[cohort.sizes == 1]).size:
        warn(
            f"Only one sample has the label {listing(lone, 20)}, and it counts as a class. If it "
            "is mistyped, correct it; --min-class-size 2 leaves it out."
        )
    lacking = [
        f"{name!r} ({size})"
        for name, size in zip(cohort.names, cohort.sizes, strict=True)
        if size < needed
    ]
    if lacking:
        others = "" if small else ", or use fewer --folds"
        if folds and not small and not recipes and dataset.loci.inherited:
            others += " or --protocol loo"
        raise SnpselectError(
            f"{dataset.name}: the folds need {needed} samples of each class, and these have fewer: "
            f"{', '.join(lacking[:20])}{(', ...' if len(lacking) > 20 else '')}. Leave them out "
            f"with --min-class-size {needed}{others}."
        )
    if folds or any(recipe.last_searches() for recipe in recipes):
        lone = [
            name
            for code, name in enumerate(cohort.names)
            if len(np.unique(cohort.groups[cohort.classes == code])) < 2
        ]
        if lone:
            raise SnpselectError(
                f"{dataset.name}: class {lone[0]!r} lies in a single group, so it can't be both "
                "learned and tested. Use finer groups, or remove its labels."
            )


def _left_after(recipe: Recipe, size: int) -> int:
    """How many of a class's samples a run of `recipe` keeps; zero if some search lacks them."""
    left = min((_left_after(source, size) for source in recipe.inputs), default=size)
    settings = recipe.settings
    if left and settings.merges_runs:
        return size
    if left and isinstance(settings, RunSettings):
        left = subsample_size(left, settings.share)
    return left if left >= settings.smallest_class else 0
