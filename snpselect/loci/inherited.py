"""The profiles that follow from a model of inheritance."""

from snpselect.loci.biallelic.profile import GenotypeProfile
from snpselect.loci.multiallelic.profile import AlleleProfile

# Both have `snps` and `alleles`, and `split` a view between them.
InheritedProfile = GenotypeProfile | AlleleProfile
