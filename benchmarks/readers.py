"""Each reader's time and peak memory at the usual size and ten times it."""

import gzip

import numpy as np
import pandas as pd

import snpselect
from benchmarks import inputs
from benchmarks.harness import beside_peer, row, table
from snpselect.loci.biallelic.packing import dosages_of

HAPMAP_COLUMNS = [
    "rs#",
    "alleles",
    "chrom",
    "pos",
    "strand",
    "assembly#",
    "center",
    "protLSID",
    "assayLSID",
    "panel",
    "QCcode",
]


def write_lines(path, head, rows):
    with path.open("w") as stream:
        stream.write(head + "\n")
        stream.writelines(line + "\n" for line in rows)


def genotype_files(bench, stem):
    """File name -> the flags with which plink2 reads it, if it does."""
    base, data = bench.work / stem, snpselect.read(bench.work / stem, label_column="family")
    files = {f"{stem}.bed": f"--bfile {stem}"}
    exports = {
        "pgen": ("--make-pgen", f"--pfile {stem}"),
        "ped": ("--export ped", f"--pedmap {stem}"),
        "raw": ("--export A", None),
        "vcf": ("--export vcf", f"--vcf {stem}.vcf"),
        "vcf.gz": ("--export vcf bgz", f"--vcf {stem}.vcf.gz"),
        "bcf": ("--export bcf", f"--bcf {stem}.bcf"),
    }
    for suffix, (flags, reading) in exports.items():
        if (bench.work / f"{stem}.{suffix}").exists() or bench.time(
            f"plink2 --bfile {stem} {flags} --out {stem}"
        ):
            files[f"{stem}.{suffix}"] = reading
    own = [
        f"{stem}{suffix}" for suffix in (".parquet", ".csv", ".gen", ".hmp.txt", "_FinalReport.txt")
    ]
    if not (bench.work / own[-1]).exists():
        names, everything = (
            data.markers["marker"].to_pylist(),
            snpselect.marker_list(data.markers["marker"].to_pylist()),
        )
        snpselect.save(data, f"{base}.parquet")
        snpselect.export(data, everything, f"{base}.csv", format="csv")
        snpselect.export(data, everything, f"{base}.gen", format="genepop")
        dosages, calls, halves = (
            dosages_of(data, slice(None)),
            np.array(["AA", "AG", "GG", "NN"], object),
            np.array(["A\tA", "A\tG", "G\tG", "-\t-"], object),
        )
        rows = (
            "\t".join([name, "A/G", "1", "1", "+", *["NA"] * 6, *calls[each]])
            for name, each in zip(names, dosages, strict=True)
        )
        write_lines(bench.work / own[3], "\t".join([*HAPMAP_COLUMNS, *data.samples]), rows)
        rows = (
            "\n".join(np.array(names, object) + f"\t{sample}\t" + halves[each])
            for sample, each in zip(data.samples, dosages.T, strict=True)
        )
        write_lines(
            bench.work / own[4],
            "[Header]\n[Data]\nSNP Name\tSample ID\tAllele1 - Top\tAllele2 - Top",
            rows,
        )
    return files | dict.fromkeys(own)


def expression_files(bench, stem):
    base, suffixes = (
        bench.work / stem,
        [
            ".csv",
            ".csv.gz",
            ".arff",
            ".gct",
            "_geo.txt",
            "_counts.txt",
            ".h5ad",
            ".xlsx",
            "_own.parquet",
        ],
    )
    if not (bench.work / f"{stem}{suffixes[-1]}").exists():
        import anndata

        frame = pd.read_csv(f"{base}.csv", index_col=0).drop(columns="label")
        genes = frame.T.rename_axis("gene")
        (bench.work / f"{stem}.csv.gz").write_bytes(
            gzip.compress((bench.work / f"{stem}.csv").read_bytes(), 3)
        )
        for suffix, head, facts, tail in (
            (".gct", f"#1.2\n{len(genes)}\t{len(frame)}", ["Description"], ""),
            ("_geo.txt", "!Series_title\tx", [], "!series_matrix_table_end"),
            (
                "_counts.txt",
                "# Program:featureCounts",
                ["Chr", "Start", "End", "Strand", "Length"],
                "",
            ),
        ):
            body = pd.concat([pd.DataFrame(1, genes.index, facts), genes], axis=1).to_csv(sep="\t")
            write_lines(bench.work / f"{stem}{suffix}", head, [body + tail])
        anndata.AnnData(frame).write_h5ad(f"{base}.h5ad")
        genes.to_excel(f"{base}.xlsx")
        genes.reset_index().to_parquet(f"{base}_own.parquet")
    return dict.fromkeys(f"{stem}{suffix}" for suffix in suffixes)


def time_reader(bench, file, stem, peers):
    size = f"{(bench.work / file).stat().st_size / 2**20:,.0f} MB"
    ours = bench.ours(f"info {file}")
    row(
        f"`{file.removeprefix(stem)}`",
        size,
        *beside_peer(
            ours, bench.api(f"ss.read('{file}')", warm=ours.seconds < 2), *bench.fastest_peer(peers)
        ),
    )


def readers(bench):
    header = ("File", "Size", "`info`", "API", "Fastest peer", "Ratio")
    for shape in ((356, 16_579, 21), (356, 165_790, 21)):
        stem = inputs.genotypes(bench, shape)
        table(f"Reading genotypes, {inputs.label(shape)}", *header)
        for file, flags in genotype_files(bench, stem).items():
            time_reader(bench, file, stem, {"plink2": f"plink2 {flags} --freq"} if flags else {})
    for shape in ((60, 2000, 2), (60, 20_000, 2), (500, 50_000, 4)):
        stem = inputs.expression(bench, shape)
        table(f"Reading expression, {inputs.label(shape)}", *header)
        for file in expression_files(bench, stem) if shape[0] < 500 else [f"{stem}.csv"]:
            time_reader(
                bench,
                file,
                stem,
                {
                    name: f"read_{name} {file}"
                    for name in ("pandas", "polars", "loadtxt")
                    if file.endswith(".csv")
                },
            )
