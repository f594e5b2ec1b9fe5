"""The structure of a stored model, which someone may have edited.

Kernels check no bounds and NumPy broadcasts, so a wrong shape or a NaN would not stop `predict`:
it would change the calls. Keys that are not named here are left to whatever reads them.
"""

import base64
import math
from dataclasses import dataclass
from typing import Any, NoReturn, get_args

import numpy as np

from snpselect.classify.classifier import family
from snpselect.classify.engine import Plain
from snpselect.data.arrays import Floats
from snpselect.data.markers import ANNOTATIONS
from snpselect.messages import SnpselectError
from snpselect.settings.inputs import Kind
from snpselect.settings.learning import ClassifierName

# Values pass through float32, which ends at 3e38.
_LARGEST = 1e30
# Scaled values are also squared there. A marker that varies only by rounding reaches 1e17.
_LARGEST_SCALED = 1e18
# A probability nearer than this to 0 or 1 can round to it, and then has no logarithm.
_MARGIN = 1e-6
# Values are divided by the logarithm's knee.
_SMALLEST_DIVISOR = 1e-200
# Calibration's search stays under 5; far above that, gaps overflow.
_HIGHEST_POWER = 10
# As for --neighbors.
_MOST_NEIGHBORS = 1000
_HIGHEST_DOSAGE = 2
_HASH_BYTES = 8
_LARGEST_POSITION = 2**63 - 1
_CLASSIFIERS = get_args(get_args(ClassifierName)[0])
_NULL = type(None)
# A length of None is any but zero.
Shape = tuple[int | None, ...]


@dataclass(frozen=True)
class _Section:
    """A JSON object, and where it is in the file."""

    stored: Plain
    prefix: str = ""

    def refuse(self, key: str, fault: str) -> NoReturn:
        raise SnpselectError(
            f"the model is damaged: '{self.prefix}{key}' {fault}. Make it again with `fit`."
        )

    def require(self, key: str, holds: object, wanted: str) -> None:
        if not holds:
            self.refuse(key, f"must be {wanted}")

    def value(self, key: str) -> Any:
        if key not in self.stored:
            self.refuse(key, "is missing")
        return self.stored[key]

    def typed(self, key: str, wanted: str, *types: type) -> Any:
        self.require(key, type(self.value(key)) in types, wanted)
        return self.stored[key]

    def section(self, key: str) -> "_Section":
        return _Section(self.typed(key, "an object", dict), f"{self.prefix}{key}.")

    def choice(self, key: str, choices: tuple[str, ...]) -> str:
        self.require(key, self.value(key) in choices, f"one of {', '.join(choices)}")
        return str(self.stored[key])

    def names(self, key: str) -> list[str]:
        names = self.typed(key, "a list", list, tuple)
        self.require(key, set(map(type, names)) == {str} and all(names), "a list of names")
        self.require(key, len(set(names)) == len(names), "free of repeats")
        return list(names)

    def numbers(
        self,
        key: str,
        shape: Shape,
        low: float = -_LARGEST,
        high: float = _LARGEST,
        whole: bool = False,
    ) -> Floats:
        cells = np.array(self.value(key), object)
        fits = cells.ndim == len(shape) and all(
            length > 0 and wanted in (None, length)
            for length, wanted in zip(cells.shape, shape, strict=True)
        )
        sizes = " × ".join(str(length or "n") for length in shape)
        noun = "whole number" if whole else "number"
        wanted = f"{sizes} {noun}s" if shape else f"a {noun}"
        types = {int} if whole else {int, float}
        self.require(key, fits and set(map(type, cells.flat)) <= types, wanted)
        values = cells.astype(float)
        inside = np.isfinite(values) & (values >= low) & (values <= high)
        self.require(key, inside.all(), f"finite, and from {low:g} to {high:g}")
        return values


def check_model(stored: Plain) -> None:
    model = _Section(stored)
    genotypes = model.choice("kind", get_args(Kind)) == "genotypes"
    name = model.choice("classifier", _CLASSIFIERS)
    model.require("kind", genotypes or name != "bayes", "genotypes, for bayes")
    classes = len(model.names("classes"))
    model.require("classes", classes > 1, "two or more")
    markers = _count_markers(model.section("markers"))
    model.typed("holds_sample_values", "true or false", bool)
    _check_about(model.section("about"), classes, markers)
    _check_calibration(model.section("calibration"), classes)
    _check_transform(model.section("transform"), genotypes)
    _check_hashes(model)
    if model.value("recipe") is not None:
        _check_recipe(model.section("recipe"))
    usual = _usual_values(model.section("profile"), genotypes, classes, markers)
    _check_parameters(model.section("parameters"), name, classes, usual)


def _count_markers(markers: _Section) -> int:
    count = len(markers.names("marker"))
    for key in markers.stored:
        if key not in ANNOTATIONS:
            markers.refuse(key, "is not a fact of a marker")
        column = markers.typed(key, "a list", list)
        markers.require(key, len(column) == count, f"{count} long")
        present = [cell for cell in column if cell is not None]
        if key == "position":
            whole = all(type(cell) is int and abs(cell) <= _LARGEST_POSITION for cell in present)
            markers.require(key, whole, "whole numbers")
        else:
            markers.require(key, all(type(cell) is str for cell in present), "text")
    if "ref" in markers.stored or "alt" in markers.stored:
        markers.value("ref")
        markers.value("alt")
    return count


def _check_about(about: _Section, classes: int, markers: int) -> None:
    sizes = about.section("class_sizes")
    about.require("class_sizes", len(sizes.stored) == classes, f"of {classes} classes")
    for name in sizes.stored:
        sizes.numbers(name, (), low=1, whole=True)
    about.numbers("markers_in_data", (), low=markers, whole=True)
    about.typed("build", "text or null", str, _NULL)
    about.section("settings")
    for metric in ("accuracy", "balanced_accuracy"):
        about.section("held_out").numbers(metric, (3,), 0, 1)


def _check_calibration(calibration: _Section, classes: int) -> None:
    calibration.numbers("sharpness", (classes,), _SMALLEST_DIVISOR, math.inf)
    calibration.numbers("power", (), _MARGIN, _HIGHEST_POWER)
    calibration.numbers("unknown_above", (classes,))
    calibration.require("protocol", calibration.typed("protocol", "text", str), "a name")


def _check_transform(transform: _Section, genotypes: bool) -> None:
    cpm = transform.typed("cpm", "true or false", bool)
    transform.require("cpm", not (cpm and genotypes), "false for genotypes")
    if transform.value("log_knee") is not None:
        transform.require("log_knee", not genotypes, "null for genotypes")
        transform.numbers("log_knee", (), low=_SMALLEST_DIVISOR)


def _check_hashes(model: _Section) -> None:
    text = model.typed("sample_hashes", "text", str)
    try:
        size = len(base64.b64decode(text, validate=True))
    except ValueError:
        size = 0
    model.require("sample_hashes", size and size % _HASH_BYTES == 0, "whole hashes, in base64")


def _check_recipe(recipe: _Section) -> None:
    """Its steps' settings check themselves."""
    step = recipe.typed("step", "text", str)
    recipe.section("settings")
    sources = recipe.section("sources")
    for key in sources.stored:
        sources.typed(key, "text", str)
    inputs = recipe.typed("inputs", "a list", list)
    recipe.require("inputs", all(type(each) is dict for each in inputs), "a list of steps")
    recipe.require("inputs", inputs or step not in ("cutoff", "ffs"), f"given for {step}")
    for upstream in inputs:
        _check_recipe(_Section(upstream, f"{recipe.prefix}inputs."))


def _usual_values(profile: _Section, genotypes: bool, classes: int, markers: int) -> Floats:
    """Check the profile, and give the size of each marker's values."""
    if genotypes:
        _check_frequencies(profile, classes, markers)
        return np.full(markers, float(_HIGHEST_DOSAGE))
    means = profile.numbers("means", (classes, markers))
    return np.asarray(np.abs(means).max(axis=0) + profile.numbers("spread", (markers,), low=0))


def _check_frequencies(part: _Section, classes: int, markers: int) -> None:
    part.numbers("frequencies", (classes, markers), _MARGIN, 1 - _MARGIN)
    part.numbers("inbreeding", (classes,), 0, 1 - _MARGIN)
    part.numbers("marker_inbreeding", (markers,), 0, 1 - _MARGIN)
    part.numbers("log_priors", (classes,), high=0)


def _check_parameters(parameters: _Section, name: str, classes: int, usual: Floats) -> None:
    markers = len(usual)
    if name == "bayes":
        _check_frequencies(parameters, classes, markers)
        return
    sizes = [usual, *(np.abs(parameters.numbers(key, (markers,))) for key in ("fill", "centre"))]
    parameters.numbers("variance", (markers,), low=0)
    if name == "logistic":
        parameters.numbers("weights", (classes, markers))
        parameters.numbers("bias", (classes,))
    elif name == "ann":
        hidden = parameters.numbers("first", (markers + 1, None)).shape[1]
        parameters.numbers("second", (classes, hidden))
        parameters.numbers("bias", (classes,))
    else:
        values = _sample_values(parameters, classes, markers)
        sizes.append(np.abs(values).max(axis=1))
        if family(name) == "svm":
            _check_svm(parameters, name, classes, samples=values.shape[1])
        else:
            parameters.numbers("neighbors", (), 1, _MOST_NEIGHBORS, whole=True)
            parameters.numbers("class_weights", (classes,), low=_MARGIN)
    _check_factors(parameters, np.max(sizes, axis=0))


def _check_factors(parameters: _Section, sizes: Floats) -> None:
    factors = parameters.numbers("factor", sizes.shape, low=0)
    in_scale = (sizes * factors <= _LARGEST_SCALED).all()
    parameters.require("factor", in_scale, "in scale with the markers' values")


def _sample_values(parameters: _Section, classes: int, markers: int) -> Floats:
    codes = parameters.numbers("sample_classes", (None,), 0, classes - 1, whole=True)
    ordered = (np.diff(codes) >= 0).all() and len(np.unique(codes)) == classes
    parameters.require("sample_classes", ordered, "in order, with a sample of every class")
    return parameters.numbers("sample_values", (markers, len(codes)))


def _check_svm(parameters: _Section, name: str, classes: int, samples: int) -> None:
    parameters.numbers("c", (), _SMALLEST_DIVISOR, math.inf)
    parameters.numbers("weights", (samples, classes))
    parameters.numbers("bias", (classes, classes))
    if name == "svm-rbf" or parameters.value("gamma") is not None:
        parameters.require("gamma", name != "svm-linear", "null for a linear kernel")
        parameters.numbers("gamma", (), low=_SMALLEST_DIVISOR)
