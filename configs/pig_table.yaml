# The pig paper's whole table: nine methods under two kernels, by the paper's holdout protocol.
# For figures free of selection bias, at five times the cost: --set compare.protocol=nested
# On other data: --set data=FILE --set labels=FILE
data: ../sample_data/simulated_pigs.bed
labels: ../sample_data/simulated_pigs_labels.csv
out: ../results/pig_table

steps:
  - rank: {method: ig, runs: 10}
  - cutoff: {name: IG, method: elbow}
  - ffs: {name: IG+FFS, from: IG}

  # On all SNPs, with the same ten splits. The paper's sizes imply a Pm near 0.07 here.
  - ga: {name: GA_linear, from: all, runs: 10, kernel: linear, mutation: flip}
  - ga: {name: ProposedGA_linear, from: all, runs: 10, kernel: linear, mutation: biased, pm: 0.07}
  - ga: {name: GA_rbf, from: all, runs: 10, kernel: rbf, mutation: flip}
  - ga: {name: ProposedGA_rbf, from: all, runs: 10, kernel: rbf, mutation: biased, pm: 0.07}

  # After the elbow.
  - ga: {name: IG+GA_linear, from: IG, kernel: linear, mutation: flip}
  - ga: {name: IG+ProposedGA_linear, from: IG, kernel: linear, mutation: biased, pm: 0.7}
  - ga: {name: IG+GA_rbf, from: IG, kernel: rbf, mutation: flip}
  - ga: {name: IG+ProposedGA_rbf, from: IG, kernel: rbf, mutation: biased, pm: 0.7}

  # FFS for each kernel, and their union.
  - ffs: {name: IG+GA+FFS_linear, from: IG+GA_linear}
  - ffs: {name: IG+GA+FFS_rbf, from: IG+GA_rbf}
  - ffs: {name: IG+GA+FFS, from: [IG+GA_linear, IG+GA_rbf]}
  - ffs: {name: IG+ProposedGA+FFS_linear, from: IG+ProposedGA_linear}
  - ffs: {name: IG+ProposedGA+FFS_rbf, from: IG+ProposedGA_rbf}
  - ffs: {name: IG+ProposedGA+FFS, from: [IG+ProposedGA_linear, IG+ProposedGA_rbf]}

  - compare:
      name: table_linear
      classifier: svm-linear
      protocol: holdout
      from:
        - IG
        - GA_linear
        - ProposedGA_linear
        - IG+GA_linear
        - IG+ProposedGA_linear
        - IG+FFS
        - IG+GA+FFS
        - IG+ProposedGA+FFS
        - IG+GA+FFS_linear
        - IG+ProposedGA+FFS_linear

  - compare:
      name: table_rbf
      classifier: svm-rbf
      protocol: holdout
      from:
        - IG
        - GA_rbf
        - ProposedGA_rbf
        - IG+GA_rbf
        - IG+ProposedGA_rbf
        - IG+FFS
        - IG+GA+FFS
        - IG+ProposedGA+FFS
        - IG+GA+FFS_rbf
        - IG+ProposedGA+FFS_rbf

  - pca: {from: IG+ProposedGA+FFS}
