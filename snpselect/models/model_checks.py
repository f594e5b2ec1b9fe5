"""The structure of a stored model. Its profile and parameters check themselves."""

import base64
import math

from snpselect.catalogue import CLASSIFIERS, KINDS
from snpselect.core.locus_type import type_for
from snpselect.core.markers import ANNOTATIONS
from snpselect.core.stored import PROBABILITY_MARGIN, SMALLEST_DIVISOR, Plain, Section

# Calibration's search stays under 5; far above that, gaps overflow.
_HIGHEST_POWER = 10
_HASH_BYTES = 8
_LARGEST_POSITION = 2**63 - 1
_NULL = type(None)


def check_model(stored: Plain) -> None:
    model = Section(stored)
    genotypes = type_for(model.choice("kind", KINDS)).inherited
    model.choice("classifier", tuple(CLASSIFIERS))
    classes = len(model.names("classes"))
    model.require("classes", classes > 1, "two or more")
    if "parents" in stored:
        _check_parents(model)
    markers = _count_markers(model.section("markers"))
    model.typed("holds_sample_values", "true or false", bool)
    _check_about(model.section("about"), classes, markers)
    check_calibration(model.section("calibration"), classes)
    if "crosses" in stored:
        _check_crosses(model.section("crosses"), classes)
    _check_transform(model.section("transform"), genotypes)
    _check_hashes(model)
    if model.value("recipe") is not None:
        _check_recipe(model.section("recipe"))


def _check_parents(model: Section) -> None:
    parents = model.section("parents")
    whole = parents.stored.keys() == set(model.stored["classes"])
    model.require("parents", whole or not parents.stored, "one for each class, or empty")
    for name in parents.stored:
        parents.require(name, parents.typed(name, "text", str), "a name")


def _count_markers(markers: Section) -> int:
    count = len(markers.names("marker"))
    for key in markers.stored:
        if key not in ANNOTATIONS:
            markers.refuse(key, "is not a fact of a marker")
        column = markers.typed(key, "a list", list)
        markers.require(key, len(column) == count, f"{count} long")
        present = [cell for cell in column if cell is not None]
        if key in ("position", "ploidy"):
            whole = all(type(cell) is int and abs(cell) <= _LARGEST_POSITION for cell in present)
            markers.require(key, whole, "whole numbers")
        else:
            markers.require(key, all(type(cell) is str for cell in present), "text")
    if markers.stored.keys() & {"ref", "alt", "ploidy"}:
        markers.value("ref")
        markers.value("alt")
    return count


def _check_about(about: Section, classes: int, markers: int) -> None:
    sizes = about.section("class_sizes")
    about.require("class_sizes", len(sizes.stored) == classes, f"of {classes} classes")
    for name in sizes.stored:
        sizes.numbers(name, (), low=1, whole=True)
    about.numbers("markers_in_data", (), low=markers, whole=True)
    about.typed("build", "text or null", str, _NULL)
    about.section("settings")
    held_out = about.section("held_out")
    for metric in ("accuracy", "balanced_accuracy", *about.value("held_out")):
        held_out.numbers(metric, (3,), 0, 1)


def _check_curve(curve: Section, classes: int) -> None:
    curve.numbers("sharpness", (classes,), SMALLEST_DIVISOR, math.inf)
    curve.numbers("power", (), PROBABILITY_MARGIN, _HIGHEST_POWER)


def _check_crosses(crosses: Section, classes: int) -> None:
    _check_curve(crosses, classes)
    crosses.numbers("slope", (), PROBABILITY_MARGIN, 1 / PROBABILITY_MARGIN)
    crosses.numbers("offset", ())
    if crosses.typed("hybrids", "a list", list):
        hybrids = crosses.numbers("hybrids", (None, 5), 0, classes - 1, whole=True)
        crosses.require("hybrids", (hybrids[:, 1:].std(axis=1) > 0).all(), "crosses")
    crosses.numbers("trust", (), PROBABILITY_MARGIN, 1)


def check_calibration(calibration: Section, classes: int) -> None:
    _check_curve(calibration, classes)
    calibration.numbers("unknown_above", (classes,))
    calibration.require("protocol", calibration.typed("protocol", "text", str), "a name")


def _check_transform(transform: Section, genotypes: bool) -> None:
    cpm = transform.typed("cpm", "true or false", bool)
    transform.require("cpm", not (cpm and genotypes), "false for genotypes")
    if transform.value("log_knee") is not None:
        transform.require("log_knee", not genotypes, "null for genotypes")
        transform.numbers("log_knee", (), low=SMALLEST_DIVISOR)


def _check_hashes(model: Section) -> None:
    text = model.typed("sample_hashes", "text", str)
    try:
        size = len(base64.b64decode(text, validate=True))
    except ValueError:
        size = 0
    model.require("sample_hashes", size and size % _HASH_BYTES == 0, "whole hashes, in base64")


def _check_recipe(recipe: Section) -> None:
    """Its steps' settings check themselves."""
    recipe.typed("step", "text", str)
    recipe.section("settings")
    sources = recipe.section("sources")
    for key in sources.stored:
        sources.typed(key, "text", str)
    inputs = recipe.typed("inputs", "a list", list)
    recipe.require("inputs", all(type(each) is dict for each in inputs), "a list of steps")
    for upstream in inputs:
        _check_recipe(Section(upstream, f"{recipe.prefix}inputs."))
