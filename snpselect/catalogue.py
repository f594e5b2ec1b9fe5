"""Every command, ranking, classifier, format and locus type: a line each, naming its declaration.

A declaration is imported on first use, so that `--help` and quick commands load only their own.
"""

from collections.abc import Iterator, Mapping
from importlib import import_module
from typing import Any


class Catalogue(Mapping[str, Any]):
    def __init__(self, package: str) -> None:
        self._package = package
        self._targets: dict[str, str] = {}
        # What must be known of each without importing it.
        self.notes: dict[str, str] = {}

    def add(self, name: str, target: str, note: str = "") -> None:
        """`target` is `module.attribute`, within the package."""
        self._targets[name] = target
        self.notes[name] = note

    def __getitem__(self, name: str) -> Any:
        module, _, attribute = self._targets[name].rpartition(".")
        return getattr(import_module(f"{self._package}.{module}"), attribute)

    def __contains__(self, name: object) -> bool:
        return name in self._targets

    def __iter__(self) -> Iterator[str]:
        return iter(self._targets)

    def __len__(self) -> int:
        return len(self._targets)


# The note is the command's line in `snpselect --help`.
COMMANDS = Catalogue("snpselect.commands")
COMMANDS.add("init", "init.Init", "Copy the sample data and starter configs into a folder.")
COMMANDS.add("info", "info.Info", "Say what a data file, selection or model holds.")
COMMANDS.add("convert", "convert.Convert", "Store any input, with its labels, as Parquet.")
COMMANDS.add("qc", "qc.Qc", "Keep sound markers, and report doubtful samples.")
COMMANDS.add("panel", "panel.Panel", "Choose a panel of a given size, best marker first.")
COMMANDS.add("rank", "rank.Rank", "Put markers in order, best first.")
COMMANDS.add("cutoff", "cutoff.Cutoff", "Keep the head of a ranking.")
COMMANDS.add("ga", "ga.Ga", "Search for a subset with a genetic algorithm.")
COMMANDS.add("bbo", "bbo.Bbo", "Search for a subset by biogeography-based optimisation.")
COMMANDS.add("ffs", "ffs.Ffs", "Keep the markers that most runs chose.")
COMMANDS.add("evaluate", "evaluate.Evaluate", "Measure a selection's accuracy honestly.")
COMMANDS.add("compare", "compare.Compare", "Score several recipes on the same folds.")
COMMANDS.add("pca", "pca.Pca", "Principal components of all and of selected markers.")
COMMANDS.add("fit", "fit.Fit", "Train the final classifier.")
COMMANDS.add("predict", "predict.Predict", "Assign new samples.")
COMMANDS.add("ancestry", "ancestry.Ancestry", "Estimate new samples' breed fractions.")
COMMANDS.add("mixture", "mixture.Mixture", "Estimate the classes' proportions in a batch.")
COMMANDS.add("export", "export.Export", "Write a panel for PLINK, an assay order or another tool.")
COMMANDS.add("report", "report.Report", "Make one HTML page from a folder of results.")
COMMANDS.add("run", "run.RunConfig", "Run a whole chain from a YAML config.")

RANKINGS = Catalogue("snpselect.selection.rankings")
RANKINGS.add("conditional", "conditional.Conditional")
RANKINGS.add("ig", "ig.InformationGain")
RANKINGS.add("fst", "fst.Fst")
RANKINGS.add("informativeness", "informativeness.Informativeness")
RANKINGS.add("pearson", "pearson.Pearson")
RANKINGS.add("ftest", "ftest.FTest")
RANKINGS.add("mrmr", "mrmr.Mrmr")

CLASSIFIERS = Catalogue("snpselect.models")
CLASSIFIERS.add("bayes", "bayes.Bayes")
CLASSIFIERS.add("pairs", "pairs.Pairs")
CLASSIFIERS.add("logistic", "logistic.Logistic")
CLASSIFIERS.add("svm", "svm.Svm")
CLASSIFIERS.add("svm-linear", "svm.LinearSvm")
CLASSIFIERS.add("svm-rbf", "svm.RbfSvm")
CLASSIFIERS.add("knn", "knn.Neighbours")
CLASSIFIERS.add("ann", "network.NeuralNetwork")

# The note says whether it is read, written by `export`, or both. A file is tried in this order.
FORMATS = Catalogue("snpselect.io.formats")
FORMATS.add("extract", "extract.EXTRACT", "write")
FORMATS.add("plink", "bed.BED", "read write")
FORMATS.add("csv", "table.CSV", "write")
FORMATS.add("table", "table.TABLE", "read")
FORMATS.add("vcf", "vcf.VCF", "read write")
FORMATS.add("pgen", "pgen.PGEN", "read")
FORMATS.add("ped", "ped.PED", "read")
FORMATS.add("raw", "raw.RAW", "read")
FORMATS.add("final-report", "final_report.FINAL_REPORT", "read")
FORMATS.add("hapmap", "hapmap.HAPMAP", "read")
FORMATS.add("geo", "geo.GEO", "read")
FORMATS.add("featurecounts", "feature_counts.FEATURE_COUNTS", "read")
FORMATS.add("gct", "gct.GCT", "read")
FORMATS.add("genepop", "genepop.GENEPOP", "read write")
FORMATS.add("rubias", "rubias.RUBIAS", "read write")
FORMATS.add("genalex", "genalex.GENALEX", "read")
FORMATS.add("structure", "structure.STRUCTURE", "read")
FORMATS.add("dart", "dart.DART", "read")
FORMATS.add("gtseq", "gtseq.GTSEQ", "read")
FORMATS.add("axiom", "axiom.AXIOM", "read")
FORMATS.add("kasp", "long.KASP", "read")
FORMATS.add("fluidigm", "long.FLUIDIGM", "read")
FORMATS.add("taqman", "long.TAQMAN", "read")
FORMATS.add("personal", "personal.PERSONAL", "read")
FORMATS.add("star", "read_counts.STAR", "read")
FORMATS.add("htseq", "read_counts.HTSEQ", "read")
FORMATS.add("salmon", "read_counts.SALMON", "read")
FORMATS.add("nanostring", "nanostring.NANOSTRING", "read")
FORMATS.add("qpcr", "qpcr.QPCR", "read")
FORMATS.add("long", "long.LONG", "read")
FORMATS.add("arff", "arff.ARFF", "read")
FORMATS.add("h5ad", "h5ad.H5AD", "read")
FORMATS.add("parquet", "stored.STORED", "read")

# The note is its kind, as `--kind` and stored files spell it. A kind's plainest type comes first.
LOCUS_TYPES = Catalogue("snpselect.loci")
LOCUS_TYPES.add("genotypes", "biallelic.snps.SNPS", "genotypes")
LOCUS_TYPES.add("multiallelic", "multiallelic.loci.LOCI", "genotypes")
LOCUS_TYPES.add("expression", "expression.genes.GENES", "expression")
KINDS = tuple(dict.fromkeys(LOCUS_TYPES.notes.values()))


def formats_that(action: str) -> tuple[str, ...]:
    """Those that snpselect can `read`, or `write`."""
    return tuple(name for name, note in FORMATS.notes.items() if action in note.split())


def command_named(name: str) -> Any:
    return COMMANDS[name](name)


def maker_of(kind: str | None) -> Any:
    """The command that makes results of this kind, or None."""
    return next(
        (command_named(name) for name in COMMANDS if kind and COMMANDS[name].kind == kind), None
    )
