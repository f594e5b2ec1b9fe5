"""A trained classifier with all that assigning new samples takes, and its form as plain JSON."""

from dataclasses import asdict, dataclass
from typing import Self

import pyarrow as pa

from snpselect.classify.calibration import Calibration
from snpselect.classify.classifier import Classifier, engine_type, family
from snpselect.classify.engine import Plain
from snpselect.classify.model_checks import check_model
from snpselect.classify.profiles import Profile, profile_type
from snpselect.data.arrays import Array, hashes_from_text, hashes_to_text
from snpselect.data.markers import ANNOTATIONS
from snpselect.data.preparation import Transform
from snpselect.data.sample_prints import SamplePrints
from snpselect.messages import Caveat, caveats_from_json, caveats_to_json
from snpselect.settings.base import Settings
from snpselect.settings.inputs import Kind
from snpselect.settings.recipe import Recipe


class HeldOut(Settings):
    """On the scores that calibrated the model: a value, and its interval."""

    accuracy: tuple[float, float, float]
    balanced_accuracy: tuple[float, float, float]


class Facts(Settings):
    class_sizes: dict[str, int]
    markers_in_data: int
    build: str | None
    held_out: HeldOut
    settings: Plain
    # Its markers had no record, and looked chosen on the training samples.
    doubtful_markers: bool = False


@dataclass(frozen=True, eq=False)
class Model:
    kind: Kind
    markers: pa.Table
    classifier: Classifier
    profile: Profile
    calibration: Calibration
    recipe: Recipe | None
    # Hashes of the samples that had a part in the model, so that scoring them is noticed.
    seen: Array
    about: Facts
    prints: tuple[SamplePrints, ...] = ()
    caveats: tuple[Caveat, ...] = ()

    @property
    def holds_sample_values(self) -> bool:
        return family(self.classifier.name) in ("svm", "knn")

    def to_json(self) -> Plain:
        return {
            "kind": self.kind,
            "classifier": self.classifier.name,
            "classes": self.classifier.classes,
            "holds_sample_values": self.holds_sample_values,
            "about": self.about.model_dump(),
            "calibration": asdict(self.calibration),
            "transform": asdict(self.classifier.transform),
            "recipe": self.recipe.to_json() if self.recipe else None,
            "markers": self.markers.to_pydict(),
            "parameters": self.classifier.engine.to_json(),
            "profile": self.profile.to_json(),
            "sample_hashes": hashes_to_text(self.seen),
            "sample_prints": [prints.to_json() for prints in self.prints],
            "caveats": caveats_to_json(self.caveats),
        }

    @classmethod
    def from_json(cls, stored: Plain) -> Self:
        check_model(stored)
        name, classes = stored["classifier"], tuple(stored["classes"])
        markers = pa.table(
            {key: pa.array(column, ANNOTATIONS[key]) for key, column in stored["markers"].items()}
        )
        engine = engine_type(name).from_json(stored["parameters"])
        profile = profile_type(stored["kind"] == "genotypes").from_json(stored["profile"])
        calibration = Calibration(**stored["calibration"])
        return cls(
            stored["kind"],
            markers,
            Classifier(name, classes, Transform(**stored["transform"]), engine),
            profile,
            calibration,
            Recipe.from_json(stored["recipe"]) if stored["recipe"] else None,
            hashes_from_text(stored["sample_hashes"]),
            Facts.parse(stored["about"]),
            SamplePrints.all_from_json(stored),
            caveats_from_json(stored),
        )
