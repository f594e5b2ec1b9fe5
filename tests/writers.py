"""A plain writer for each text format, to read back what was written."""

import gzip
from dataclasses import dataclass

import numpy as np
from helpers import write_csv

import snpselect


@dataclass
class Calls:
    """Random genotypes: `letters` is markers × samples, with "" for missing."""

    samples: list
    labels: list
    markers: list
    alleles: list
    dosages: np.ndarray

    @classmethod
    def draw(cls, seed):
        random = np.random.default_rng(seed)
        samples, markers = random.integers(5, 40), random.integers(6, 45)
        dosages = random.choice([-1, 0, 1, 2], (markers, samples), p=[0.1, 0.3, 0.3, 0.3])
        dosages[:, -1] = 1
        ids = ["007", "07", "7", "1E5", "Angus_farm_01", *(f"s{at}" for at in range(samples))][
            :samples
        ]
        alleles = [tuple(random.permutation(list("ACGT"))[:2].tolist()) for _ in range(markers)]
        return cls(
            ids,
            sorted(random.choice(["Duroc", "Mérinos"], samples)),
            [f"rs{at}" for at in range(markers)],
            alleles,
            dosages,
        )

    @property
    def letters(self):
        return [
            ["" if d < 0 else "".join(sorted(alt * d + ref * (2 - d))) for d in row]
            for (ref, alt), row in zip(self.alleles, self.dosages.tolist(), strict=True)
        ]

    def by_sample(self, missing, spell=lambda call: call):
        return [
            [spell(call) if call else missing for call in row]
            for row in zip(*self.letters, strict=True)
        ]

    def by_marker(self, missing):
        return [[call or missing for call in row] for row in self.letters]


def lines(path, *rows):
    path.write_text("".join(row + "\n" for row in rows), encoding="utf-8")
    return path


def ped(calls, folder):
    lines(
        folder / "d.map",
        *(f"scaffold_147\t{name}\t0\t{at + 1}" for at, name in enumerate(calls.markers)),
    )
    return lines(
        folder / "d.ped",
        *(
            f"F {sample} 0 0 0 -9 " + " ".join(row)
            for sample, row in zip(calls.samples, calls.by_sample("0 0", " ".join), strict=True)
        ),
    )


def raw(calls, folder):
    header = " ".join(
        f"{name}_{alt}(/{ref})"
        for name, (ref, alt) in zip(calls.markers, calls.alleles, strict=True)
    )
    rows = (" ".join(str(d).replace("-1", "NA") for d in row) for row in calls.dosages.T)
    return lines(
        folder / "d.raw",
        f"FID IID PAT MAT SEX PHENOTYPE {header}",
        *(f"F {sample} 0 0 0 -9 {row}" for sample, row in zip(calls.samples, rows, strict=True)),
    )


def vcf(calls, folder):
    rows = (
        f"chr37\t{at + 1}\t{name}\t{ref}\t{alt}\t.\t.\t.\tGT\t"
        + "\t".join(["0/0", "1|0", "1/1", "./."][d] for d in row)
        for at, (name, (ref, alt), row) in enumerate(
            zip(calls.markers, calls.alleles, calls.dosages, strict=True)
        )
    )
    return lines(
        folder / "d.vcf",
        "##fileformat=VCFv4.2",
        "#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT\t" + "\t".join(calls.samples),
        *rows,
    )


def bcf(calls, folder):
    data = snpselect.read(vcf(calls, folder))
    snpselect.export(data, snpselect.marker_list(calls.markers), folder / "d.bcf", format="vcf")
    return folder / "d.bcf"


def hapmap(calls, folder):
    header = [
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
    iupac = {"AG": "R", "CT": "Y", "CG": "S", "AT": "W", "GT": "K", "AC": "M"}
    rows = (
        [
            name,
            "/".join(alleles),
            23,
            5,
            "+",
            *["NA"] * 6,
            *(iupac.get(call, call[0]) for call in row),
        ]
        for name, alleles, row in zip(
            calls.markers, calls.alleles, calls.by_marker("N"), strict=True
        )
    )
    return write_csv(folder / "d.hmp.txt", [header + calls.samples, *rows], "\t")


def final_report_long(calls, folder):
    rows = (
        f"{name}\t{sample}\t{call[0]}\t{call[1]}\t0.9"
        for sample, row in zip(calls.samples, calls.by_sample("--"), strict=True)
        for name, call in zip(calls.markers, row, strict=True)
    )
    return lines(
        folder / "d.txt",
        "[Header]",
        f"Num SNPs\t{len(calls.markers)}",
        "[Data]",
        "SNP Name\tSample ID\tAllele1 - Top\tAllele2 - Top\tGC Score",
        *rows,
    )


def final_report_matrix(calls, folder):
    rows = (
        ",".join([name, *(f"{call}|0.91" for call in row)])
        for name, row in zip(calls.markers, calls.by_marker("--"), strict=True)
    )
    return lines(folder / "d.csv", "[Header]", "[Data]", ",".join(["", *calls.samples]), *rows)


def letters_in_rows(calls, folder):
    rows = zip(calls.samples, calls.by_sample("00", "/".join), calls.labels, strict=True)
    return write_csv(
        folder / "d.csv",
        [
            ["Sample ID", *calls.markers, "breed"],
            *([sample, *row, label] for sample, row, label in rows),
        ],
    )


def letters_in_columns(calls, folder):
    return write_csv(
        folder / "d.tsv",
        [
            ["SNP", *calls.samples],
            *([name, *row] for name, row in zip(calls.markers, calls.by_marker("--"), strict=True)),
        ],
        "\t",
    )


def two_columns(calls, folder):
    header = [name + half for name in calls.markers for half in ("", ".1")]
    return write_csv(
        folder / "d.csv",
        [
            ["site", "indiv", *header],
            *(
                ["river", sample, *"".join(row)]
                for sample, row in zip(calls.samples, calls.by_sample("00"), strict=True)
            ),
        ],
    )


def genepop(calls, folder, digits=2, loci_in_a_line=False, pop="Pop", gap=" "):
    def spell(call):
        return "".join(str("ACGT".index(letter) + 1).zfill(digits) for letter in call)

    rows = []
    for at, row in enumerate(calls.by_sample("0" * 2 * digits, spell)):
        rows += [pop] * (at == 0 or calls.labels[at] != calls.labels[at - 1]) + [
            f"{calls.samples[at]} ,{gap}{gap.join(row)}"
        ]
    return lines(
        folder / "d.txt",
        "A title, with a comma",
        *([", ".join(calls.markers)] if loci_in_a_line else calls.markers),
        *rows,
    )


GENOTYPE_WRITERS = [
    ped,
    raw,
    vcf,
    hapmap,
    final_report_long,
    final_report_matrix,
    letters_in_rows,
    letters_in_columns,
    two_columns,
]


@dataclass
class Values:
    """Random expression values, genes × samples."""

    samples: list
    genes: list
    values: np.ndarray

    @classmethod
    def draw(cls, seed):
        random = np.random.default_rng(seed)
        values = random.normal(0, 100, (random.integers(6, 45), random.integers(5, 40)))
        values[random.random(values.shape) < 0.1] = np.nan
        values[0, :2] = -9, -1
        return cls(
            [str(at + 1) for at in range(values.shape[1])],
            [f"g{at}" for at in range(len(values))],
            values,
        )

    def rows(self, missing=""):
        return [
            [missing if np.isnan(value) else value for value in row] for row in self.values.tolist()
        ]

    def named_rows(self, missing="", *facts):
        return [
            [gene, *facts, *row] for gene, row in zip(self.genes, self.rows(missing), strict=True)
        ]


def genes_in_rows(data, folder):
    return write_csv(
        folder / "d.csv", [["Gene", "Description", *data.samples], *data.named_rows("NA", "a, b")]
    )


def samples_in_rows(data, folder):
    plain = write_csv(
        folder / "d.csv", [["sample", *data.genes], *zip(data.samples, *data.rows(), strict=True)]
    )
    (folder / "d.csv.gz").write_bytes(gzip.compress(plain.read_bytes()))
    return folder / "d.csv.gz"


def r_table(data, folder):
    return lines(
        folder / "d.txt",
        " ".join(f'"{sample}"' for sample in data.samples),
        *(" ".join([f'"{gene}"', *map(str, row)]) for gene, *row in data.named_rows("NA")),
    )


def gct(data, folder):
    return write_csv(
        folder / "d.gct",
        [
            ["#1.2"],
            data.values.shape,
            ["Name", "Description", *data.samples],
            *data.named_rows("", "na"),
        ],
        "\t",
    )


def geo(data, folder):
    preamble = [
        ["!Series_title", "x"],
        ["!Sample_characteristics_ch1", *["tissue: gut"] * len(data.samples)],
        ["!series_matrix_table_begin"],
    ]
    return write_csv(
        folder / "d.txt",
        [
            *preamble,
            ["ID_REF", *data.samples],
            *data.named_rows("null"),
            ["!series_matrix_table_end"],
        ],
        "\t",
    )


def feature_counts(data, folder):
    header = [
        "Geneid",
        "Chr",
        "RunInput",
        "End",
        "Strand",
        "Length",
        *(f"/runs/{sample}.bam" for sample in data.samples),
    ]
    return write_csv(
        folder / "d.txt",
        [
            ["# Program:featureCounts v2"],
            header,
            *data.named_rows("NA", "1;1", "5;9", "7;12", "+;+", 7),
        ],
        "\t",
    )


def arff(data, folder, sparse=False):
    rows = [[*map(str, row), "'a b'"] for row in zip(*data.rows("?"), strict=True)]
    body = (
        "{" + ",".join(f"{at} {cell}" for at, cell in enumerate(row)) + "}"
        if sparse
        else ",".join(row)
        for row in rows
    )
    return lines(
        folder / "d.arff",
        "% note",
        "@RELATION r",
        *(f"@attribute '{gene}' REAL" for gene in data.genes),
        "@attribute class {c, 'a b'}",
        "@data",
        *body,
    )


def sparse_arff(data, folder):
    return arff(data, folder, sparse=True)


def workbook(data, folder):
    from openpyxl import Workbook

    book = Workbook()
    book.active.append(["Notes on the study"])
    sheet = book.create_sheet("values")
    for row in [["Table 1"], [], ["gene", *map(int, data.samples)], *data.named_rows(None)]:
        sheet.append(row)
    book.save(folder / "d.xlsx")
    return folder / "d.xlsx"


def own_parquet(data, folder):
    import pandas as pd

    pd.DataFrame(data.values.T, data.samples, data.genes).to_parquet(folder / "d.parquet")
    return folder / "d.parquet"


def h5ad(data, folder):
    import anndata
    import pandas as pd

    anndata.AnnData(pd.DataFrame(data.values.T, data.samples, data.genes)).write_h5ad(
        folder / "d.h5ad"
    )
    return folder / "d.h5ad"


EXPRESSION_WRITERS = [
    genes_in_rows,
    samples_in_rows,
    r_table,
    gct,
    geo,
    feature_counts,
    arff,
    sparse_arff,
    workbook,
    own_parquet,
    h5ad,
]
