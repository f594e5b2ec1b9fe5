"""Every command and its main options: at a usual size, and with ten times as much of each thing."""

import shlex
from dataclasses import replace

import numpy as np
import pandas as pd

import snpselect
from benchmarks import inputs
from benchmarks.harness import row, table

# Samples, markers, classes.
GENOTYPES = (600, 10_000, 4)
EXPRESSION = (200, 3000, 2)
# The files that a job can name. Each is made by an earlier job, or with the data.
SELECTIONS = {"panel.csv", "rank.parquet", "cut.csv", "ga.csv"}

# A command, what it starts from, its settings, and its output.
SHARED_JOBS = [
    ("convert", None, {}, "data.parquet"),
    ("qc", None, {}, "qc.csv"),
    ("rank", None, {}, "rank.parquet"),
    ("cutoff", "rank.parquet", {"size": 200}, "cut.csv"),
    ("ga", "cut.csv", {"size": 24, "generations": 5, "runs": 2}, "ga.csv"),
    ("bbo", "cut.csv", {"size": 24, "generations": 5}, "bbo.csv"),
    ("ffs", "ga.csv", {}, "ffs.csv"),
    ("panel", None, {}, "panel.csv"),
    ("pca", "panel.csv", {}, "pca.csv"),
    ("evaluate", "panel.csv", {}, "metrics.csv"),
    ("evaluate", "panel.csv", {"challenges": True}, "challenges.csv"),
    ("export", "panel.csv", {"format": "assay"}, "assay.csv"),
    ("fit", "panel.csv", {}, "model.json"),
    ("predict", "model.json", {}, "calls.csv"),
    ("mixture", "model.json", {}, "mixture.csv"),
]
GENOTYPE_JOBS = [
    ("ancestry", "model.json", {}, "ancestry.csv"),
    ("rank", None, {"method": "informativeness"}, "informative.parquet"),
    ("panel", None, {"aim": "crosses"}, "crosses.csv"),
    ("panel", None, {"aim": "parent", "parent_column": "region"}, "parents.csv"),
    ("panel", None, {"min_distance": "1Mb", "clear_flank": 30}, "spaced.csv"),
    ("panel", None, {"refill": "panel.csv", "failed": "failed.txt"}, "refill.csv"),
    ("evaluate", None, {"protocol": "loo"}, "loo.csv"),
    ("export", "panel.csv", {"format": "rubias"}, "rubias.csv"),
    ("fit", None, {}, "all.json"),
    ("ancestry", "all.json", {}, "all_ancestry.csv"),
]
EXPRESSION_JOBS = [
    ("predict", "model.json", {"adjust": "cohort"}, "adjusted.csv"),
    ("evaluate", "panel.csv", {"covariates": "age"}, "covariates.csv"),
    ("evaluate", "panel.csv", {"permutations": 19, "baselines": "none"}, "permuted.csv"),
    ("evaluate", "panel.csv", {"leave_batch_out": True, "batch_column": "lot"}, "batches.csv"),
]
READING = {"parent_column", "batch_column"}


def shapes(usual):
    return [usual, *(tuple(np.where(np.arange(3) == at, 10, 1) * usual) for at in range(3))]


def study(bench, data, labels):
    """A folder of its own, whose labels have the further columns that some jobs need."""
    own = replace(bench, work=bench.work / f"growth_{data.stem}")
    own.work.mkdir(exist_ok=True)
    random = np.random.default_rng(bench.seed)
    frame = pd.read_csv(labels, usecols=["sample", "label"])
    frame["region"] = "r" + (pd.Series(pd.factorize(frame.label)[0]) // 2).astype(str)
    frame["lot"] = random.choice(["first", "second", "third"], len(frame))
    frame["age"] = random.integers(30, 80, len(frame))
    frame.to_csv(own.work / "labels.csv", index=False)
    return own, data


def command_line(data, command, source, settings, output):
    words = [command, source] if command in ("cutoff", "ffs") else [command, str(data)]
    if source and source not in SELECTIONS:
        words += ["--model", source]
    elif command not in ("cutoff", "ffs"):
        words += ["--labels", "labels.csv", *["--from", source] * bool(source)]
    return shlex.join([*words, *flags_of(settings), "-o", output])


def flags_of(settings):
    for name, value in settings.items():
        yield "--" + name.replace("_", "-")
        yield from [str(value)] * (value is not True)


def api_call(data, command, source, settings, output):
    reading = {name: settings[name] for name in READING & settings.keys()}
    reading |= {"labels": "labels.csv"} if not source or source in SELECTIONS else {}
    arguments = [f"ss.read('{data}', **{reading})"] * (command not in ("cutoff", "ffs"))
    arguments += [f"ss.load('{source}')"] * bool(source)
    if command in ("convert", "export"):
        arguments.append(f"'api_{output}'")
    for name, value in settings.items():
        spelled = f"ss.load({value!r})" if name in ("refill", "failed") else repr(value)
        arguments += [f"{name}={spelled}"] * (name not in READING)
    return f"ss.{'save' if command == 'convert' else command}({', '.join(arguments)})"


def timed(bench, data, job):
    if "failed" in job[2]:
        failed = snpselect.load(bench.work / "panel.csv").marker_ids()[::8]
        (bench.work / "failed.txt").write_text("\n".join(failed))
    whole = bench.ours(command_line(data, *job), tries=2, repeat_under=2).seconds
    # In a longer job, start-up is all that the API could save.
    inner = bench.api(api_call(data, *job), warm=whole < 2) if whole < 10 else None
    return f"{whole:.1f}" + (f" / {inner:.1f}" if inner else "")


def time_jobs(title, usual, studies, jobs):
    title = f"{title}, {inputs.label(usual)}, {usual[2]} classes"
    table(title, "Job", "As it is", "10 × samples", "10 × markers", "10 × classes")
    for job in jobs:
        command, source, settings, _ = job
        name = " ".join([command, *flags_of(settings)])
        everything = "all.json" in job or (command == "evaluate" and not source)
        row(f"`{name}`" + ", all markers" * everything, *(timed(*each, job) for each in studies))
    row("`report`", *(f"{own.ours('report .', tries=1).seconds:.1f}" for own, _ in studies))


def genotype_studies(bench):
    stems = (bench.work / inputs.genotypes(bench, shape) for shape in shapes(GENOTYPES))
    return [study(bench, stem.with_suffix(".bed"), f"{stem}_labels.csv") for stem in stems]


def expression_studies(bench):
    stems = (bench.work / inputs.expression(bench, shape) for shape in shapes(EXPRESSION))
    return [study(bench, stem.with_suffix(".csv"), f"{stem}.csv") for stem in stems]


def growth(bench):
    time_jobs("Genotypes", GENOTYPES, genotype_studies(bench), SHARED_JOBS + GENOTYPE_JOBS)
    time_jobs("Expression", EXPRESSION, expression_studies(bench), SHARED_JOBS + EXPRESSION_JOBS)
