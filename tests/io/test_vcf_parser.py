"""The VCF parser beside bcftools, and its shortcuts beside the whole of it, on damaged text too."""

import re
import subprocess

import numpy as np
import pytest
from helpers import matrix, said, tool

import snpselect
from snpselect.core.genotypes import alleles_of
from snpselect.core.markers import allele_lists
from snpselect.io.tables import text_file
from snpselect.kernels import vcf_calls, vcf_shortcuts

HEADER = "##fileformat=VCFv4.2\n#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT\t"
FIELDS = ["0", "00", ".", "", "0,0", "0,0,0", "0.5", "0.0,0.2", "-1", "x", "0" * 60, "9" * 70]
GENOTYPES = ["0/0", "0|1", "1/0", "1/1", "./.", "0/.", "1", "./1", "0/1/1"]
KEYS = ["GT", "GT:DP", "GT:AD:DP:GQ:PL", "GT:XX:GL:MIN_DP", "GT:FT:DP", "DP:GT"]
JUNK = [
    b"",
    b"\t",
    b"\n",
    b"\n\n",
    b"\r",
    b"\0",
    b":",
    b"/",
    b"2",
    b".",
    b" ",
    b"\xc3\xa9",
    b"\xff",
]


@pytest.fixture
def read(monkeypatch):
    """As a large file is read: compiled, with shortcuts, in blocks. Or else as a small one is."""

    def read(path, as_large, **options):
        monkeypatch.setattr(vcf_calls, "_FEWEST_BYTES_TO_COMPILE", 0 if as_large else 2**40)
        monkeypatch.setattr(text_file, "BLOCK_CHARACTERS", 100 if as_large else 2**21)
        return snpselect.read(path, **options)

    return read


def random_vcf(random, records, samples=24):
    def call(keys, alt, odd):
        genotype = random.choice(GENOTYPES if random.random() < odd else GENOTYPES[:5])
        fields = {key: random.choice(["7", "10", "0,3", "0,30,9"]) for key in keys}
        if random.random() < odd:
            fields[random.choice(keys)] = random.choice(FIELDS)
        fields["GT"] = genotype.replace("1", random.choice(["1", "2"]) if "," in alt else "1")
        return ":".join(list(fields.values())[: len(keys) - (random.random() < odd / 4)]) or "."

    lines = [HEADER + "\t".join(f"s{at}" for at in range(samples))]
    for at in range(records):
        keys = random.choice(KEYS, p=[0.3, 0.15, 0.3, 0.15, 0.05, 0.05])
        alt = random.choice(["G", ".", "G,T", "<*>,G"], p=[0.7, 0.1, 0.1, 0.1])
        verdict, info = random.choice(["PASS .", "q10 .", ". DP=0"], p=[0.9, 0.05, 0.05]).split()
        odd = random.choice([0, 0.1, 0.5])
        calls = (call(keys.split(":"), alt, odd) for _ in range(samples))
        lines.append(
            "\t".join(["1", str(at + 1), f"m{at}", "A", alt, ".", verdict, info, keys, *calls])
        )
    return "".join(line + "\n" for line in lines).encode()


def outcome(data):
    return data.markers, data.genotypes(slice(None)).tolist(), said(data)


@pytest.mark.parametrize("options", [{}, {"min_depth": 0}, {"min_depth": 8}, {"min_gq": 9}])
def test_the_shortcuts_give_what_the_whole_parser_does(options, read, tmp_path):
    path = tmp_path / "d.vcf"
    path.write_bytes(random_vcf(np.random.default_rng(0), 300))
    large, small = (read(path, as_large, **options) for as_large in (True, False))
    assert outcome(large) == outcome(small)
    assert 0.2 < (large.genotypes(slice(None)) < 0).mean() < 0.8


@pytest.mark.parametrize("ending", [b"\n\n", b"\n\t \t\n", b"\r\n", b"  \n"])
def test_blank_lines_and_other_endings_change_nothing(ending, read, tmp_path):
    path = tmp_path / "d.vcf"
    text = random_vcf(np.random.default_rng(2), 40)
    path.write_bytes(text)
    clean = outcome(read(path, True))
    path.write_bytes(text.replace(b"\n", ending))
    assert outcome(read(path, True)) == clean


def test_the_shortcuts_leave_few_calls_to_be_parsed(read, tmp_path, monkeypatch):
    left = []
    shortcut = vcf_shortcuts.read_usual_calls

    def counting(*arguments):
        count = shortcut(*arguments)
        left.extend(np.diff(arguments[-1][:count, 1:3]).ravel())
        return count

    monkeypatch.setattr(vcf_shortcuts, "read_usual_calls", counting)
    samples = "\t".join(f"s{at}" for at in range(200))
    with_reads = "\t0/1:3,4:7:0:9,0,9\t./.:0,0:0:.:." * 99 + "\t0/0:0,0:0:0:0,0,0" * 2
    records = [f"GT:AD:DP:GQ:PL{with_reads}", "GT" + "\t0|1\t./." * 100] * 5
    lines = (f"1\t{at}\t.\tA\tG\t.\t.\t.\t{each}\n" for at, each in enumerate(records, 1))
    (tmp_path / "d.vcf").write_text(f"{HEADER}{samples}\n{''.join(lines)}")
    assert "10 calls of 2,000 missing for no reads" in said(read(tmp_path / "d.vcf", True))
    assert 10 <= sum(left) <= 40


def test_damage_has_one_outcome_however_the_file_is_read(read, tmp_path):
    random = np.random.default_rng(1)
    path = tmp_path / "d.vcf"
    sound = random_vcf(random, 16)
    refused = 0
    for _ in range(120):
        at = random.integers(sound.index(b"\n1\t"), len(sound))
        rest = sound[at + random.choice([0, 1, 1, 5, len(sound)]) :]
        junk = JUNK[random.integers(len(JUNK))]
        path.write_bytes(sound[:at] + junk + rest)
        found = []
        for as_large in (True, False):
            try:
                found.append(outcome(read(path, as_large)))
            except snpselect.SnpselectError as error:
                # A line that is cut in two is two bad lines, and either may be named.
                place = "line" if junk in (b"\n", b"\n\n", b"\r") else r"line \d+"
                found.append(re.findall(f"{place}|zero bytes", str(error)))
        assert found[0] == found[1]
        refused += isinstance(found[0], list)
    assert 30 < refused < 110


def calls_by_bcftools(path):
    """Records × samples: each call's alleles, as they are spelled."""
    query = ["bcftools", "query", "-f", r"[%TGT\t]\n", path]
    done = subprocess.run(query, capture_output=True, text=True)
    rows = (line.split("\t")[:-1] for line in done.stdout.splitlines())
    return None if done.returncode else [[re.split("[/|]", call) for call in row] for row in rows]


@pytest.mark.parametrize("as_large", [True, False])
def test_the_conformance_files_have_the_calls_that_bcftools_reads(as_large, read, shared):
    tool("bcftools", "--version")
    compared = 0
    for path in sorted((shared / "formats" / "vcf_spec" / "passed").glob("*.vcf")):
        try:
            data = read(path, as_large, min_depth=0, keep_filtered=True)
        except snpselect.SnpselectError:
            continue  # The test of public data has the reasons.
        if not (theirs := calls_by_bcftools(path)):
            continue
        ours = np.stack(alleles_of(data.genotypes(slice(None))), axis=2)
        for alleles, own, row in zip(allele_lists(data.markers), ours, theirs, strict=True):
            for pair, call in zip(own, row, strict=True):
                if len(call) > 2 or "." in call:
                    assert pair[0] < 0
                elif all(map(str.isalpha, call)):
                    both = [call[0].upper(), call[-1].upper()]
                    assert pair[0] >= 0 and sorted(alleles[at] for at in pair) == sorted(both)
                    compared += 1
    assert compared > 500


@pytest.mark.parametrize("as_large", [True, False])
def test_a_depth_counts_after_forty_other_fields(as_large, read, tmp_path):
    keys = ":".join(["GT", *(f"X{at}" for at in range(40)), "DP"])
    calls = "\t".join(f"0/1{':5' * 40}:{depth}" for depth in (0, 9))
    (tmp_path / "d.vcf").write_text(f"{HEADER}a\tb\n1\t1\tm\tA\tG\t.\t.\t.\t{keys}\t{calls}\n")
    np.testing.assert_array_equal(matrix(read(tmp_path / "d.vcf", as_large)).ravel(), [np.nan, 1])
