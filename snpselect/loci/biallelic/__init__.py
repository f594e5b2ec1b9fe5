"""SNPs with two alleles, packed at two bits a call."""
