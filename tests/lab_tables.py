"""One set of values in each layout that labs send, as rows that a test can tamper with."""

from dataclasses import dataclass, field, replace

import numpy as np
from helpers import write_csv

SAMPLES, MARKERS = 130, 110


@dataclass(frozen=True)
class Truth:
    samples: list
    markers: list
    # Markers × samples.
    dosages: np.ndarray
    alleles: list
    counts: np.ndarray
    cts: np.ndarray

    @classmethod
    def draw(cls, seed, samples=SAMPLES, markers=MARKERS):
        random = np.random.default_rng(seed)
        dosages = random.choice([-1, 0, 1, 2], (markers, samples), p=[0.04, 0.32, 0.32, 0.32])
        dosages[:, -2:] = 1
        cts = random.uniform(18, 35, dosages.shape).round(3)
        return cls(
            [f"fish{at:03}" for at in range(samples)],
            [f"rs{at + 100}" for at in range(markers)],
            dosages,
            [random.permutation(list("ACGT"))[:2].tolist() for _ in range(markers)],
            random.negative_binomial(3, 0.01, dosages.shape),
            np.where(dosages < 0, 40, cts),
        )

    def calls(self, spell, missing):
        """Markers × samples, of `spell(first, second)`."""
        return [
            [missing if d < 0 else spell(pair[d > 1], pair[d > 0]) for d in row]
            for pair, row in zip(self.alleles, self.dosages.tolist(), strict=True)
        ]

    def halves(self, spell, missing):
        """Samples × (2 × markers)."""
        calls = self.calls(lambda *pair: list(map(spell, pair)), [missing] * 2)
        return [[half for call in row for half in call] for row in zip(*calls, strict=True)]

    def coded(self, codes):
        """By dosage, the last being for no call."""
        return np.array(codes, object)[self.dosages].tolist()

    def populations(self):
        return [1 + 2 * at // len(self.samples) for at in range(len(self.samples))]

    def ct_cells(self, undetected="Undetermined"):
        return np.where(self.dosages < 0, undetected, self.cts.astype(str)).tolist()


@dataclass(frozen=True)
class Table:
    file: str
    form: str
    # How to compare it with the truth: letters, numbers, dosages, counts or cts.
    holds: str
    header: list
    body: list
    separator: str = ","
    # Rows above the header: those that are as wide, and those that stand free.
    top: list = field(default_factory=list)
    preamble: list = field(default_factory=list)
    ending: list = field(default_factory=list)
    # Its first columns, which say what a row is.
    lead: int = 1
    siblings: dict = field(default_factory=dict)

    def write(self, folder):
        for name, rows in self.siblings.items():
            write_csv(folder / name, rows, "\t")
        rows = [*self.preamble, *self.top, *filter(None, [self.header]), *self.body, *self.ending]
        return write_csv(folder / self.file, rows, self.separator)

    def with_column(self, at, name, cells):
        def added(row, cell):
            return [*row[:at], cell, *row[at:]]

        return replace(
            self,
            top=[added(row, "") for row in self.top],
            header=self.header and added(self.header, name),
            body=[added(row, cell) for row, cell in zip(self.body, cells, strict=True)],
        )

    def with_cells(self, rows, at, cell):
        body = [list(row) for row in self.body]
        for row in rows:
            body[row][at] = cell
        return replace(self, body=body)


def by_marker(truth, cells, *facts):
    return [[name, *facts, *row] for name, row in zip(truth.markers, cells, strict=True)]


def by_sample(truth, cells):
    rows = zip(*cells, strict=True)
    return [[name, *row] for name, row in zip(truth.samples, rows, strict=True)]


def by_line(truth, cells):
    return [
        (sample, marker, cells[m][s])
        for s, sample in enumerate(truth.samples)
        for m, marker in enumerate(truth.markers)
    ]


def number(letter):
    return "ACGT".index(letter) + 1


def joined(gap):
    return lambda first, second: f"{first}{gap}{second}"


def paired_names(truth, second):
    return [name for marker in truth.markers for name in (marker, second(marker))]


def letters_in_rows(truth):
    body = by_sample(truth, truth.calls(joined(""), "--"))
    return Table("d.csv", "table", "letters", ["sample", *truth.markers], body)


def letters_in_columns(truth):
    body = by_marker(truth, truth.calls(joined("/"), "NA"))
    return Table("d.tsv", "table", "letters", ["SNP", *truth.samples], body, "\t")


def dosages_in_rows(truth):
    body = by_sample(truth, truth.coded([0, 1, 2, "NA"]))
    return Table("d.csv", "table", "dosages", ["sample", *truth.markers], body)


def dosages_in_columns(truth):
    body = by_marker(truth, truth.coded([0, 1, 2, -9]))
    return Table("d.csv", "table", "dosages", ["marker", *truth.samples], body)


def pairs(truth):
    header = ["sample", *paired_names(truth, "{}.1".format)]
    body = [[name, *row] for name, row in zip(truth.samples, truth.halves(number, 0), strict=True)]
    return Table("d.csv", "table", "numbers", header, body)


def genes_in_rows(truth):
    body = by_marker(truth, truth.counts.tolist())
    return Table("d.tsv", "table", "counts", ["gene", *truth.samples], body, "\t")


def genes_in_columns(truth):
    body = by_sample(truth, truth.cts.tolist())
    return Table("d.tsv", "table", "cts", ["sample", *truth.markers], body, "\t")


def rubias(truth):
    header = ["sample_type", "repunit", "collection", "indiv", *paired_names(truth, "{}_1".format)]
    rows = zip(truth.samples, truth.halves(str, "NA"), strict=True)
    body = [["mixture", "NA", "haul", name, *row] for name, row in rows]
    return Table("d.csv", "rubias", "letters", header, body, lead=4)


def genalex(truth):
    populations = truth.populations()
    sizes = [len(truth.markers), len(populations), 2, populations.count(1), populations.count(2)]
    rows = zip(truth.samples, populations, truth.halves(number, 0), strict=True)
    body = [[name, f"pop{at}", *row] for name, at, row in rows]
    header = ["Ind", "Pop", *paired_names(truth, lambda _: "")]
    preamble = [sizes, ["Creeks", "", "", "pop1", "pop2"]]
    return Table("d.csv", "genalex", "numbers", header, body, preamble=preamble, lead=2)


def structure_one_row(truth):
    rows = zip(truth.samples, truth.populations(), truth.halves(number, -9), strict=True)
    body = [[name, at, *row] for name, at, row in rows]
    return Table("d.str", "structure", "numbers", [], body, " ", preamble=[truth.markers], lead=2)


def structure_two_rows(truth):
    one = structure_one_row(truth)
    body = [[*row[:2], *row[2 + half :: 2]] for row in one.body for half in (0, 1)]
    return replace(one, file="d.txt", body=body, separator="\t")


def dart_one_row(truth, two_rows=False):
    body = []
    codes = [truth.coded(each) for each in ([0, 2, 1, "-"], [1, 1, 0, "-"], [0, 1, 1, "-"])]
    for at, (ref, alt) in enumerate(truth.alleles):
        snp = f"12:{ref}>{alt}"
        if two_rows:
            body.append([f"{at + 100}|F|0--{snp}", "", 0.98, *codes[1][at]])
        body.append([f"{at + 100}|F|0-{snp}-{snp}", snp, 0.98, *codes[2 * two_rows][at]])
    header = ["AlleleID", "SNP", "RepAvg", *truth.samples]
    top = [["*"] * 3 + ["plate1"] * len(truth.samples)]
    return Table("d.csv", "dart", "letters", header, body, top=top, lead=3)


def dart_two_rows(truth):
    return dart_one_row(truth, two_rows=True)


def gtseq(truth):
    header = ["Sample", "Raw Reads", "On-Target Reads", "%On-Target", "%GT", "IFI", *truth.markers]
    rows = by_sample(truth, truth.calls(joined(""), "00"))
    body = [[name, 5321, 4012, 75.4, 98.2, 1, *row, "XY", ""] for name, *row in rows]
    return Table("d.csv", "gtseq", "letters", [*header, "Ots_SEXY3-1"], body, lead=6)


def axiom(truth):
    header = ["probeset_id", *(f"{name}.CEL" for name in truth.samples)]
    body = by_marker(truth, truth.coded([0, 1, 2, -1]))
    preamble = [["#Calls: -1=NN, 0=AA, 1=AB, 2=BB"]]
    return Table("d.txt", "axiom", "dosages", header, body, "\t", preamble=preamble)


def axiom_suite(truth):
    header = ["probeset_id", *(f"{name}.CEL_call_code" for name in truth.samples), "dbSNP_RS_ID"]
    body = [[*row, "rs1"] for row in by_marker(truth, truth.calls(joined("/"), "---"))]
    return Table("d.txt", "axiom", "letters", header, body, "\t", preamble=[["##snp-count=9"]])


def kasp(truth):
    lines = by_line(truth, truth.calls(joined(":"), "?"))
    body = [[sample, marker, "A01", call] for sample, marker, call in lines]
    body += [["_d1", marker, "H12", "NTC"] for marker in truth.markers * 2]
    preamble = [["KBiosciences genotyping report"], [], ["SNPs"], ["SNPID", "AlleleY"], ["Data"]]
    header = ["SubjectID", "SNPID", "MasterWell", "Call"]
    return Table("d.csv", "kasp", "letters", header, body, preamble=preamble, lead=3)


def kasp_grid(truth):
    body = by_sample(truth, truth.calls(joined(":"), "Uncallable"))
    header = ["DNA \\ Assay", *truth.markers]
    return Table("d.csv", "kasp", "letters", header, body, preamble=[["KBiosciences grid report"]])


def taqman(truth):
    lines = by_line(truth, truth.calls(joined("/"), "UND"))
    body = [[marker, "C_1", sample, call] for sample, marker, call in lines]
    ending = [[], ["Assay ID", "Assay Name", "Population", "Allele 1 Freq"], ["C_1", "x", "All", 1]]
    header = ["Assay Name", "Assay ID", "Sample ID", "Call"]
    preamble = [["# Study Name : herd"], []]
    return Table("d.txt", "taqman", "letters", header, body, "\t", [], preamble, ending, 3)


def quantstudio(truth):
    calls = truth.calls(
        lambda a, b: f"{'Homo' if a == b else 'Hetero'}zygous {a}/{b}", "Undetermined"
    )
    body = [[sample, marker, "UNKNOWN", call] for sample, marker, call in by_line(truth, calls)]
    body.append(["water 1", truth.markers[0], "NTC", "Negative Control (NC)"])
    preamble = [
        ["* Experiment Type = Genotyping"],
        ["[Sample Setup]"],
        ["Well", "Allele1 Name"],
        ["[Results]"],
    ]
    header = ["Sample Name", "SNP Assay Name", "Task", "Call"]
    return Table("d.txt", "taqman", "letters", header, body, "\t", preamble=preamble, lead=3)


def fluidigm(truth):
    lines = by_line(truth, truth.calls(joined(":"), "No Call"))
    body = [[marker, "A", sample, "Unknown", "XX", call] for sample, marker, call in lines]
    body.append(["", "", "[ Empty ]", "NTC", "NTC", "NTC"])
    header = ["Assay", "Allele X", "Name", "Type", "Final", "Converted"]
    preamble = [["Chip Run Info", "run.bml"], ["Export Type", "Detailed Table Results"]]
    return Table("d.csv", "fluidigm", "letters", header, body, preamble=preamble, lead=5)


def call_map(truth):
    rows = by_sample(truth, truth.calls(joined(":"), "No Call"))
    body = [[at + 1, *row] for at, row in enumerate(rows)]
    top = [["", "", *range(1, len(truth.markers) + 1)]]
    preamble = [["Export Type", "Call Map Results"], [], ["SNP Converted Calls"]]
    header = ["", "", *truth.markers]
    return Table("d.csv", "fluidigm", "letters", header, body, ",", top, preamble, lead=2)


def long_table(truth):
    body = [list(line) for line in by_line(truth, truth.calls(joined(""), "NA"))]
    return Table("d.csv", "long", "letters", ["animal", "marker", "genotype"], body, lead=2)


def final_report(truth):
    lines = by_line(truth, truth.calls(joined(""), "--"))
    body = [[marker, sample, *call] for sample, marker, call in lines]
    header = ["SNP Name", "Sample ID", "Allele1 - Top", "Allele2 - Top"]
    preamble = [["[Header]"], ["[Data]"]]
    return Table("d.txt", "final-report", "letters", header, body, "\t", preamble=preamble, lead=2)


def final_report_matrix(truth):
    body = by_marker(truth, truth.calls("{}{}|0.9".format, "--|NaN"))
    preamble = [["[Header]"], ["[Data]"]]
    return Table("d.txt", "final-report", "letters", ["", *truth.samples], body, "\t", [], preamble)


def personal(truth):
    calls = truth.calls(lambda *pair: list(pair), [0, 0])
    body = [[name, 1, at + 5000, *calls[at][0]] for at, name in enumerate(truth.markers)]
    header = ["rsid", "chromosome", "position", "allele1", "allele2"]
    preamble = [["#AncestryDNA raw data download"]]
    return Table("fish000.txt", "personal", "letters", header, body, "\t", [], preamble, lead=3)


def hapmap(truth):
    header = ["rs#", "alleles", "chrom", "pos", "strand", "assembly#", "center", "protLSID"]
    header += ["assayLSID", "panelLSID", "QCcode", *truth.samples]
    body = by_marker(truth, truth.calls(joined(""), "NN"), "N/N", 1, 5, "+", *["NA"] * 6)
    return Table("d.hmp.txt", "hapmap", "letters", header, body, "\t", lead=11)


def ped(truth):
    rows = zip(truth.samples, truth.halves(str, 0), strict=True)
    body = [["F", name, 0, 0, 0, -9, *row] for name, row in rows]
    places = [[1, name, 0, at + 1] for at, name in enumerate(truth.markers)]
    return Table("d.ped", "ped", "letters", [], body, " ", lead=6, siblings={"d.map": places})


def raw(truth):
    counted = zip(truth.markers, truth.alleles, strict=True)
    header = ["FID", "IID", "PAT", "MAT", "SEX", "PHENOTYPE"]
    header += [f"{name}_{alt}(/{ref})" for name, (ref, alt) in counted]
    rows = by_sample(truth, truth.coded([0, 1, 2, "NA"]))
    body = [["F", name, 0, 0, 0, -9, *row] for name, *row in rows]
    return Table("d.raw", "raw", "letters", header, body, " ", lead=6)


def genepop(truth):
    rows = by_sample(truth, truth.calls(lambda a, b: f"0{number(a)}0{number(b)}", "0000"))
    body = [[f"{name},", *row] for name, *row in rows]
    preamble = [["Creeks"], *([name] for name in truth.markers), ["Pop"]]
    return Table("d.gen", "genepop", "numbers", [], body, " ", preamble=preamble)


def vcf(truth):
    header = ["#CHROM", "POS", "ID", "REF", "ALT", "QUAL", "FILTER", "INFO", "FORMAT"]
    calls = truth.coded(["0/0", "0/1", "1/1", "./."])
    body = [
        [1, at + 1, name, *truth.alleles[at], ".", "PASS", ".", "GT", *calls[at]]
        for at, name in enumerate(truth.markers)
    ]
    preamble = [["##fileformat=VCFv4.3"]]
    return Table(
        "d.vcf", "vcf", "letters", header + truth.samples, body, "\t", [], preamble, lead=9
    )


def star(truth):
    counters = ["N_unmapped", "N_multimapping", "N_noFeature", "N_ambiguous"]
    body = [[name, 9000, 9000, 9000] for name in counters]
    body += [
        [name, count, 1, 2] for name, count in zip(truth.markers, truth.counts[:, 0], strict=True)
    ]
    return Table("fish000_ReadsPerGene.out.tab", "star", "counts", [], body, "\t")


def gdc_star(truth):
    one = star(truth)
    header = ["gene_id", "gene_name", "unstranded", "stranded_first", "stranded_second"]
    body = [[name, "", *row] for name, *row in one.body]
    return replace(
        one, file="fish000.tsv", header=header, body=body, preamble=[["# gene-model: v36"]]
    )


def htseq(truth):
    body = [*zip(truth.markers, truth.counts[:, 0], strict=True), ("__no_feature", 9000)]
    return Table("fish000.htseq.counts", "htseq", "counts", [], list(map(list, body)), "\t")


def salmon(truth):
    counts = zip(truth.markers, truth.counts[:, 0], strict=True)
    body = [[name, 900, 750.5, 3.25, count] for name, count in counts]
    header = ["Name", "Length", "EffectiveLength", "TPM", "NumReads"]
    return Table("fish000.sf", "salmon", "counts", header, body, "\t", lead=4)


def long_vcf_calls(truth):
    body = [list(line) for line in by_line(truth, truth.coded(["0/0", "1/0", "1/1", "./."]))]
    return Table("d.csv", "long", "dosages", ["sample", "snp", "genotype"], body, lead=2)


def feature_counts(truth):
    header = ["Geneid", "Chr", "Start", "End", "Strand", "Length"]
    header += [f"runs/{name}.bam" for name in truth.samples]
    body = by_marker(truth, truth.counts.tolist(), 1, 5, 9, "+", 4)
    return Table("d.txt", "featurecounts", "counts", header, body, "\t", lead=6)


def rcc(truth):
    counts = zip(truth.markers, truth.counts[:, 0], strict=True)
    body = [["Endogenous", name, "NM_1", count] for name, count in counts]
    body += [["Positive", "POS_A(128)", "ERCC_1", 30000], ["Negative", "NEG_A(0)", "ERCC_2", 7]]
    preamble = [["<Sample_Attributes>"], ["ID", ""], ["</Sample_Attributes>"], ["<Code_Summary>"]]
    header = ["CodeClass", "Name", "Accession", "Count"]
    ending = [["</Code_Summary>"], ["<Messages>"], ["</Messages>"]]
    return Table("fish000.RCC", "nanostring", "counts", header, body, ",", [], preamble, ending, 3)


def nanostring(truth):
    body = [["Endogenous", *row] for row in by_marker(truth, truth.counts.tolist(), "NM_1")]
    body.append(["Positive", "POS_A(128)", "ERCC_1", *[30000] * len(truth.samples)])
    header = ["Code Class", "Name", "Accession", *truth.samples]
    return Table("d.csv", "nanostring", "counts", header, body, lead=3)


def ct_table(truth):
    return Table(
        "d.csv", "qpcr", "cts", ["Sample", *truth.markers], by_sample(truth, truth.ct_cells())
    )


def ct_wells(truth):
    body = [[*line[:2], "UNKNOWN", line[2]] for line in by_line(truth, truth.ct_cells())]
    body.append(["", truth.markers[0], "NTC", 36.1])
    preamble = [["* Experiment Type = Comparative Ct"], [], ["[Results]"]]
    header = ["Sample Name", "Target Name", "Task", "CT"]
    ending = [[], ["Analysis Type", "Singleplex"]]
    return Table("d.txt", "qpcr", "cts", header, body, "\t", [], preamble, ending, 3)


def gct(truth):
    preamble = [["#1.2"], list(truth.counts.shape)]
    body = by_marker(truth, truth.counts.tolist(), "na")
    header = ["Name", "Description", *truth.samples]
    return Table("d.gct", "gct", "counts", header, body, "\t", preamble=preamble, lead=2)


def geo(truth):
    preamble = [["!Series_title", "x"], ["!series_matrix_table_begin"]]
    body = by_marker(truth, truth.cts.tolist())
    ending = [["!series_matrix_table_end"]]
    return Table(
        "d.txt", "geo", "cts", ["ID_REF", *truth.samples], body, "\t", [], preamble, ending
    )


def arff(truth):
    preamble = [["@relation r"], ["@attribute sample string"]]
    preamble += [*([f"@attribute {name} real"] for name in truth.markers), ["@data"]]
    return Table(
        "d.arff", "arff", "cts", [], by_sample(truth, truth.cts.tolist()), preamble=preamble
    )


LAYOUTS = [
    letters_in_rows, letters_in_columns, dosages_in_rows, dosages_in_columns, pairs, genes_in_rows,
    genes_in_columns, rubias, genalex, structure_one_row, structure_two_rows, dart_one_row,
    dart_two_rows, gtseq, axiom, axiom_suite, kasp, kasp_grid, taqman, quantstudio, fluidigm,
    call_map, long_table, final_report, final_report_matrix, personal, hapmap, ped, raw, genepop,
    vcf, star, gdc_star, htseq, feature_counts, rcc, nanostring, ct_table, ct_wells, gct, geo, arff,
    salmon, long_vcf_calls,
]  # fmt: skip
