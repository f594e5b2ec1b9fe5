"""Loci with any number of alleles, and haploid ones, among any number of SNPs."""
