"""What people call the columns that are not values, the likeliest first."""

SAMPLE_NAMES = (
    "sample", "sampleid", "samplename", "samples", "iid", "indiv", "individual", "individualid",
    "animal", "animalid", "accession", "taxa", "patientid", "patient",
)  # fmt: skip
MARKER_NAMES = (
    "marker", "markerid", "markers", "snp", "snpid", "snpname", "rs", "rsid", "locus", "probe",
    "probeid", "probeset", "idref", "geneid", "gene", "genes", "genesymbol", "genename",
    "symbol", "feature",
)  # fmt: skip
LABEL_NAMES = ("label", "labels", "class")
CLASS_NAMES = (
    *LABEL_NAMES, "breed", "population", "pop", "group", "cluster", "phenotype", "diagnosis",
    "subtype", "type", "condition", "status", "target", "outcome",
)  # fmt: skip
SUMMARY_NAMES = ("total", "grand total", "sum", "mean", "average")
MARKER_FACTS = {
    "chromosome": ("chromosome", "chrom", "chr"),
    "position": ("position", "pos", "bp", "mapinfo"),
    "ref": ("ref",),
    "alt": ("alt", "counted"),
}
SAMPLE_FACTS = (
    *SAMPLE_NAMES, *CLASS_NAMES, "id", "fid", "family", "litter", "sex", "gender", "age",
    "batch", "plate", "year",
)  # fmt: skip
OTHER_MARKER_FACTS = (
    "id", "name", "description", "alleles", "cm", "start", "end", "strand", "length", "entrezid",
    "entrezgeneid",
)  # fmt: skip
# What pandas and R call row numbers, once a table has been saved with them and read again.
ROW_NUMBER_NAMES = ("unnamed0", "unnamed01", "index", "level0", "rownumber")
