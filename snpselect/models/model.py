"""A trained classifier with all that assigning new samples takes, and its form as plain JSON."""

from dataclasses import asdict, dataclass, fields, replace
from typing import Self

import numpy as np
import pyarrow as pa

from snpselect.catalogue import CLASSIFIERS
from snpselect.core.arrays import Array, hash_texts, hashes_from_text, hashes_to_text
from snpselect.core.dataset import Dataset
from snpselect.core.locus_type import type_for
from snpselect.core.markers import ANNOTATIONS
from snpselect.core.messages import Caveat, caveats_from_json, caveats_to_json
from snpselect.core.recipe import Recipe
from snpselect.core.sample_prints import SamplePrints
from snpselect.core.selection import Selection
from snpselect.core.settings.base import Settings, Share
from snpselect.core.settings.inputs import Kind
from snpselect.core.stored import Plain, Section
from snpselect.core.view import Transform
from snpselect.models.assigner import Assigner
from snpselect.models.calibration import Calibration
from snpselect.models.classifier import StoredShape
from snpselect.models.model_checks import check_model
from snpselect.models.purity import Purity
from snpselect.models.training import TrainedClassifier
from snpselect.models.transfer import Transfer


class HeldOut(Settings):
    """On the scores that calibrated the model: a value, and its interval."""

    accuracy: tuple[float, float, float]
    balanced_accuracy: tuple[float, float, float]
    parent_accuracy: tuple[float, float, float] | None = None
    parent_balanced_accuracy: tuple[float, float, float] | None = None


class Facts(Settings):
    class_sizes: dict[str, int]
    markers_in_data: int
    build: str | None
    held_out: HeldOut
    settings: Plain
    # Its markers had no record, and looked chosen on the training samples.
    doubtful_markers: bool = False
    # Where batches followed the labels: the balanced accuracy that they allow with no marker, and
    # whether they could not be told from the classes at all.
    chance: Share | None = None
    confounded: bool = False

    @property
    def unused(self) -> set[str]:
        return set() if self.chance else {"chance", "confounded"}


@dataclass(frozen=True, eq=False)
class Model(Assigner):
    kind: Kind
    markers: pa.Table
    recipe: Recipe | None
    # Hashes of the samples that had a part in the model, so that scoring them is noticed.
    seen: Array
    about: Facts
    prints: tuple[SamplePrints, ...] = ()
    caveats: tuple[Caveat, ...] = ()

    @classmethod
    def of(
        cls,
        dataset: Dataset,
        selection: Selection,
        trained: Assigner,
        about: Facts,
        caveats: tuple[Caveat, ...],
    ) -> Self:
        """`selection` is one run on the markers of `dataset`, on which `trained` was."""
        cohort = dataset.cohort()
        markers = selection.single_run().markers
        ties = [hash_texts(filter(None, keys[cohort.rows])) for keys in dataset.ties.values()]
        seen = np.unique(np.concatenate([selection.seen, cohort.hashes, *ties]))
        prints = dict.fromkeys([*SamplePrints.of(dataset, cohort.rows, markers), *selection.prints])
        model = cls(
            **{field.name: getattr(trained, field.name) for field in fields(Assigner)},
            kind=dataset.kind,
            markers=dataset.markers.take(markers),
            recipe=selection.recipe,
            seen=seen,
            about=about,
            prints=tuple(prints),
            caveats=caveats,
        )
        # Through its stored form, so that a model in memory and one from a file call alike.
        return cls.from_json(model.to_json())

    @property
    def holds_sample_values(self) -> bool:
        return self.classifier.engine.holds_sample_values

    def to_json(self) -> Plain:
        return {
            "kind": self.kind,
            "classifier": self.classifier.name,
            "classes": self.classifier.classes,
            "parents": self.parent_names,
            "holds_sample_values": self.holds_sample_values,
            "about": self.about.model_dump(exclude={"held_out", *self.about.unused})
            | {"held_out": self.about.held_out.model_dump(exclude_none=True)},
            "calibration": asdict(self.calibration),
            "crosses": {
                **asdict(self.purity),
                "hybrids": self.hybrids.tolist(),
                "sharpness": self.among_purebreds.sharpness,
                "power": self.among_purebreds.power,
            },
            **({"transfer": self.transfer.to_json()} if self.transfer else {}),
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
        name = stored["classifier"]
        classes = tuple(stored["classes"])
        columns = stored["markers"].items()
        markers = pa.table({key: pa.array(column, ANNOTATIONS[key]) for key, column in columns})
        loci = type_for(stored["kind"], markers)
        model = Section(stored)
        profile = loci.profile.from_json(model.section("profile"), len(classes), markers)
        shape = StoredShape(loci, len(classes), markers, profile.value_sizes())
        engine = CLASSIFIERS[name].from_json(model.section("parameters"), shape)
        calibration = Calibration(**stored["calibration"])
        # A model of 0.1.0 was not calibrated on crosses.
        crosses = (
            stored.get("crosses") or asdict(Purity.usual(len(markers))) | stored["calibration"]
        )
        about = Facts.parse(stored["about"])
        sizes = np.array(list(about.class_sizes.values()))
        by_size = about.settings.get("priors") == "sample"
        return cls(
            TrainedClassifier(name, classes, Transform(**stored["transform"]), engine),
            profile,
            calibration,
            replace(calibration, sharpness=crosses["sharpness"], power=crosses["power"]),
            Purity(crosses["slope"], crosses["offset"], crosses["trust"]),
            np.array(crosses.get("hybrids", []), int).reshape(-1, 5),
            dict(stored.get("parents", {})),
            sizes,
            sizes / sizes.sum() if by_size else np.full(len(sizes), 1 / len(sizes)),
            Transfer.from_json(model.section("transfer"), len(classes))
            if engine.reads_order
            else None,
            stored["kind"],
            markers,
            Recipe.from_json(stored["recipe"]) if stored["recipe"] else None,
            hashes_from_text(stored["sample_hashes"]),
            about,
            SamplePrints.all_from_json(stored),
            caveats_from_json(stored),
        )
