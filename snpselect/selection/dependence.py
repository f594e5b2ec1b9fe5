"""Keeping samples that are not independent on one side of every split, and saying so."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow.compute as pc

from snpselect.core.arrays import Bools, Ints, Texts, texts
from snpselect.core.context import Context
from snpselect.core.dataset import Cohort, Dataset
from snpselect.core.markers import UNPLACED, plain_chromosome
from snpselect.core.messages import counted, listing, remark, unheard, warn
from snpselect.core.settings.steps import RunSettings
from snpselect.core.settings.values import GroupingSettings
from snpselect.loci.circles import CLASS_CIRCLE, MOST_FOR_ALL_PAIRS
from snpselect.loci.likeness import SECOND_DEGREE, Likeness, Links
from snpselect.popgen import families

_FULL_SIBS = 0.25
_NAME_THEM = "If some are related, name their families with --groups."

# How the warning begins, which `predict` repeats.
ONE_FAMILY = "The samples look like one family"


def with_dependents_grouped(
    dataset: Dataset, settings: GroupingSettings, context: Context
) -> Dataset:
    """Its own groups, joined by columns such as `patient`, by twins and by close relatives."""
    cohort = dataset.cohort()
    leaders = given = families.leaders_of(dataset.groups[cohort.rows])
    if grouped := int(_grouped(leaders).sum()):
        remark(f"{counted(grouped, 'sample')} are in the given groups, each kept in one fold.")
    if settings.group_relatives:
        for name, keys in dataset.ties.items():
            leaders = joined_by_column(leaders, name, keys[cohort.rows], cohort)
    else:
        warn("Relatives and repeated samples were not kept in one fold (--no-group-relatives).")
    if not settings.group_twins:
        warn("Near-identical samples were not kept in one fold (--no-group-twins).")
    if settings.group_twins or settings.group_relatives:
        leaders = _joined_by_values(leaders, dataset, cohort, settings, context)
    return dataset if np.array_equal(leaders, given) else with_groups(dataset, leaders)


def with_groups(dataset: Dataset, leaders: Ints) -> Dataset:
    """`leaders` gives, for each labelled sample, the position of its group's first."""
    cohort = dataset.cohort()
    groups = dataset.groups.copy()
    groups[cohort.rows] = texts(dataset.samples[cohort.rows[leaders]])
    return replace(dataset, groups=groups)


def with_families_known(dataset: Dataset, settings: GroupingSettings, context: Context) -> Dataset:
    """For work that splits nothing, but counts relatives for less. A sample of a herd will do."""
    if not dataset.loci.inherited:
        return dataset
    cohort = dataset.cohort()
    sampled = dataset.restricted_to(cohort.rows[cohort.representatives()])
    with unheard():
        sampled = with_dependents_grouped(sampled, settings, context)
    if _grouped(sampled.cohort().groups).any():
        remark(
            "Some samples are relatives, or in one group. Together they count for less than as "
            "many unrelated ones."
        )
    return replace(dataset, groups=sampled.groups)


def grouped_for(dataset: Dataset, steps: Sequence[RunSettings], context: Context) -> Dataset:
    """With the groups that these steps need."""
    for step in steps:
        if step.splits_samples:
            return with_dependents_grouped(dataset, step, context)
    for step in steps:
        if step.weighs_families:
            return with_families_known(dataset, step, context)
    return dataset


def _grouped(leaders: Ints) -> Bools:
    """By sample: whether it shares its group."""
    return np.bincount(leaders)[leaders] > 1


def _class_names(cohort: Cohort, codes: Ints) -> str:
    return listing(cohort.names[code] for code in np.unique(codes))


def joined_by_column(leaders: Ints, name: str, keys: Texts, cohort: Cohort) -> Ints:
    everyone = np.arange(len(cohort))
    own = families.leaders_of(keys)
    sizes = cohort.sizes[cohort.classes]
    whole_class = (families.classmates(own, cohort.classes) == sizes) & (sizes > 1)
    if whole_class.any():
        own = np.where(families.in_group_with(own, whole_class), everyone, own)
        warn(
            f"Every sample of {_class_names(cohort, cohort.classes[whole_class])} has the same "
            f"{name!r}, so that can't be kept in one fold. The accuracy is that of knowing the "
            f"same {name!r} again, and may not hold for another."
        )
    if not _grouped(own).any():
        return leaders

    # Two columns that cross, as sires and dams do, can chain a whole class together.
    merged = families.joined(leaders, everyone, own)
    in_merged = families.classmates(merged, cohort.classes)
    allowed = families.fold_sizes(cohort.classes)
    for apart in (leaders, own):
        np.maximum.at(allowed, cohort.classes, families.classmates(apart, cohort.classes))
    chained = families.in_group_with(merged, in_merged > allowed[cohort.classes])
    if chained.any():
        warn(
            f"Samples of {_class_names(cohort, cohort.classes[chained])} with the same {name!r} "
            "may be in different folds, since keeping them together would chain too many groups "
            "into one. That can flatter the accuracy."
        )
    if kept := int(_grouped(own)[~chained].sum()):
        remark(
            f"{counted(kept, 'sample')} share their {name!r} with another, and are grouped in "
            "one fold with it."
        )
    return np.where(chained, leaders, merged)


def _joined_by_values(
    leaders: Ints, dataset: Dataset, cohort: Cohort, settings: GroupingSettings, context: Context
) -> Ints:
    likeness = Likeness(dataset, cohort.rows)
    links = likeness.links(SECOND_DEGREE, likeness.class_kinship(), context)
    links = replace(
        links,
        first=np.searchsorted(cohort.rows, links.first),
        second=np.searchsorted(cohort.rows, links.second),
    )
    if len(cohort) > MOST_FOR_ALL_PAIRS:
        remark(
            f"Among so many samples, relatives are looked for only within each {CLASS_CIRCLE:,} of "
            f"a class, in the file's order. {_NAME_THEM}"
        )
    twins = links[links.twins]
    if settings.group_twins and len(twins.first):
        leaders = families.joined(leaders, twins.first, twins.second)
        remark(
            f"{counted(_linked(twins), 'sample')} have a near-identical twin, and stay in one "
            "fold with it (--no-group-twins to part them)."
        )
    if settings.group_relatives and dataset.loci.inherited:
        related = _with_sibs(links, dataset, cohort, likeness.too_noisy() & ~likeness.inbred())
        _say_what_kinship_misses(likeness, dataset, found_some=len(related.first) > 0)
        leaders = _joined_by_kinship(leaders, related, cohort)
    return leaders


def _with_sibs(links: Links, dataset: Dataset, cohort: Cohort, noisy: Bools) -> Links:
    """Those that are not twins. In `noisy` classes, the locus type's own test may find more."""
    shape = len(cohort), len(cohort)
    found = np.ravel_multi_index(dataset.loci.sibs(dataset, cohort, noisy), shape)
    known = np.ravel_multi_index((links.first, links.second), shape)
    first, second = np.divmod(np.setdiff1d(found, known), len(cohort))
    sibs = Links(first, second, np.zeros(len(first), bool), np.full(len(first), _FULL_SIBS))
    return links[~links.twins] + sibs


def _linked(links: Links) -> int:
    return len(np.union1d(links.first, links.second))


def _joined_by_kinship(leaders: Ints, links: Links, cohort: Cohort) -> Ints:
    if not len(links.first):
        return leaders
    leaders = families.families(leaders, cohort.classes, links.first, links.second, links.kinship)
    together = leaders[links.first] == leaders[links.second]
    if together.any():
        remark(
            f"{counted(_linked(links[together]), 'sample')} have a close relative (half sib or "
            "nearer), and are grouped in one fold with it (--no-group-relatives to part them). "
            "Cousins are not, and large families of them can still flatter the accuracy."
        )
    if not together.all():
        parted = links[~together]
        classes = cohort.classes[np.union1d(parted.first, parted.second)]
        warn(
            f"{counted(len(parted.first), 'pair')} of relatives, in "
            f"{_class_names(cohort, classes)}, may be in different folds: "
            "they form chains too long for one fold. Unrelated samples may score lower."
        )
    return leaders


def _say_what_kinship_misses(likeness: Likeness, dataset: Dataset, found_some: bool) -> None:
    inbred = likeness.inbred()
    noisy = likeness.too_noisy() & ~inbred
    excess = likeness.class_kinship() - likeness.kinship_between_classes()
    one_family = (excess >= SECOND_DEGREE) & ~noisy & (np.bincount(likeness.classes) > 3)

    def named(flags: np.ndarray) -> str:
        return "every class" if flags.all() else listing(likeness.names[flags])

    if one_family.any():
        warn(
            f"{ONE_FAMILY} in {named(one_family)}, so relatives can't be "
            "kept in one fold. The accuracy is that of knowing the same family again, and may "
            "not hold for another."
        )
    if inbred.any():
        remark(
            f"Relatives can't be found among inbred lines, as in {named(inbred)}: only "
            f"near-identical ones can. {_NAME_THEM}"
        )
    # Where some relatives showed, others were probably missed.
    say = warn if found_some else remark
    if _on_one_chromosome(dataset):
        say(f"Relatives can't be found reliably from one chromosome. {_NAME_THEM}")
    elif noisy.any():
        say(
            f"There are too few informative markers to find all relatives in {named(noisy)}. "
            f"{_NAME_THEM}"
        )


def _on_one_chromosome(dataset: Dataset) -> bool:
    if "chromosome" not in dataset.markers.column_names:
        return False
    names = pc.unique(dataset.markers["chromosome"]).to_pylist()
    return len(names) == 1 and plain_chromosome(names[0]) not in UNPLACED
