"""Plots stay readable with few classes and with many."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import pyarrow as pa
import pytest
from helpers import simulated

import snpselect
from snpselect.report.confusion import Confusion, confusion_plot, side_by_side
from snpselect.report.figures import class_style
from snpselect.report.genome_plot import genome_plot


@pytest.fixture(scope="module")
def many(tmp_path_factory):
    path = simulated(tmp_path_factory.mktemp("many") / "many", samples=400, markers=300, breeds=30)
    return snpselect.read(path, label_column="family")


def test_the_genome_plot_has_empty_chromosomes_at_their_length():
    markers = pa.table({"chromosome": ["chr10", "chr10"], "position": [10**6, 3 * 10**6]})
    [axes] = genome_plot(markers, {"chr10": 9 * 10**7, "chr2": 2 * 10**8, "scaffold7": 900}).axes
    assert [label.get_text() for label in axes.get_yticklabels()] == ["chr2", "chr10"]
    assert [line.get_xdata()[1] for line in axes.lines[::2]] == [200, 90]


def test_confused_classes_are_neighbours():
    swaps = np.zeros((6, 6))
    for pair in ((0, 3), (1, 5), (2, 4)):
        swaps[pair] = swaps[pair[::-1]] = 0.3
    order = side_by_side(swaps).reshape(3, 2).tolist()
    assert sorted(map(sorted, order)) == [[0, 3], [1, 5], [2, 4]]


def test_confusion_is_given_in_each_direction():
    confusion = Confusion(["a", "b", "c"], np.array([[95, 5, 0], [4, 6, 0], [0, 0, 9]]))
    assert confusion.confused_pairs() == [(1, 0)]
    assert (confusion.shares[1, 0], confusion.shares[0, 1]) == (0.4, 0.05)


@pytest.mark.parametrize("classes", [2, 30])
def test_the_confusion_plot_clips_no_text(many, classes):
    long_names = [f"a breed with a long name, {code % classes}" for code in many.cohort().classes]
    data = replace(many, labels=np.array(long_names, object))
    figure = confusion_plot(snpselect.evaluate(data, protocol="loo"))
    figure.draw_without_rendering()
    drawn = figure.get_tightbbox()
    assert min(drawn.min) >= 0 and (drawn.max <= figure.get_size_inches()).all()


def test_no_two_classes_look_alike():
    assert len({str(class_style(number)) for number in range(154)}) == 154


def test_many_classes_are_named_in_place_and_no_names_overlap(many):
    figure = snpselect.plot(snpselect.pca(many))
    figure.draw_without_rendering()
    names = figure.axes[0].texts
    assert sorted(name.get_text() for name in names) == sorted(many.cohort().names)
    boxes = [name.get_bbox_patch().get_window_extent() for name in names]
    assert not any(first.overlaps(second) for first, second in combinations(boxes, 2))


def test_many_classes_are_shown_by_parent(many):
    parents = {name: f"group {at % 3}" for at, name in enumerate(many.cohort().names)}
    [legend] = snpselect.plot(snpselect.pca(replace(many, parents=parents))).legends
    assert [text.get_text() for text in legend.get_texts()] == ["group 0", "group 1", "group 2"]
