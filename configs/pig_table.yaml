# The pig paper's whole table: nine methods under two kernels, by the paper's holdout protocol.
# For figures free of selection bias, at five times the cost: --set compare.protocol=nested
# On other data: --set data=FILE --set labels=FILE
data: ../sample_data/simulated_pigs.bed
labels: ../sample_data/simulated_pigs_labels.csv
out: ../results/pig_table

steps:
  - rank: {method: ig, runs: 10, subsample: 0.8}
  - cutoff: {name: IG, method: elbow, window: 2000}
  - ffs: {name: IG+FFS, from: IG, min_frequency: 0.8, combine: union}

  # On all SNPs, with the same ten splits. The paper's sizes imply a Pm near 0.07 here.
  - ga: {name: GA_linear, from: all, runs: 10, subsample: 0.8,
         classifier: svm, kernel: linear, c: [0.01, 0.1, 1], folds: 5, ties: smaller,
         start: random, population: 40, generations: 30, patience: 10, elite: 2,
         crossover: 0.8, mutation: flip, mutation_rate: 0.01}
  - ga: {name: ProposedGA_linear, from: all, runs: 10, subsample: 0.8,
         classifier: svm, kernel: linear, c: [0.01, 0.1, 1], folds: 5, ties: smaller,
         start: random, population: 40, generations: 30, patience: 10, elite: 2,
         crossover: 0.8, mutation: biased, pm: 0.07, mutation_rate: 0.01}
  - ga: {name: GA_rbf, from: all, runs: 10, subsample: 0.8,
         classifier: svm, kernel: rbf, c: [1, 10], folds: 5, ties: smaller,
         start: random, population: 40, generations: 30, patience: 10, elite: 2,
         crossover: 0.8, mutation: flip, mutation_rate: 0.01}
  - ga: {name: ProposedGA_rbf, from: all, runs: 10, subsample: 0.8,
         classifier: svm, kernel: rbf, c: [1, 10], folds: 5, ties: smaller,
         start: random, population: 40, generations: 30, patience: 10, elite: 2,
         crossover: 0.8, mutation: biased, pm: 0.07, mutation_rate: 0.01}

  # After the elbow.
  - ga: {name: IG+GA_linear, from: IG,
         classifier: svm, kernel: linear, c: [0.01, 0.1, 1], folds: 5, ties: smaller,
         start: random, population: 40, generations: 30, patience: 10, elite: 2,
         crossover: 0.8, mutation: flip, mutation_rate: 0.01}
  - ga: {name: IG+ProposedGA_linear, from: IG,
         classifier: svm, kernel: linear, c: [0.01, 0.1, 1], folds: 5, ties: smaller,
         start: random, population: 40, generations: 30, patience: 10, elite: 2,
         crossover: 0.8, mutation: biased, pm: 0.7, mutation_rate: 0.01}
  - ga: {name: IG+GA_rbf, from: IG,
         classifier: svm, kernel: rbf, c: [1, 10], folds: 5, ties: smaller,
         start: random, population: 40, generations: 30, patience: 10, elite: 2,
         crossover: 0.8, mutation: flip, mutation_rate: 0.01}
  - ga: {name: IG+ProposedGA_rbf, from: IG,
         classifier: svm, kernel: rbf, c: [1, 10], folds: 5, ties: smaller,
         start: random, population: 40, generations: 30, patience: 10, elite: 2,
         crossover: 0.8, mutation: biased, pm: 0.7, mutation_rate: 0.01}

  # FFS for each kernel, and their union.
  - ffs: {name: IG+GA+FFS_linear, from: IG+GA_linear, min_frequency: 0.8, combine: union}
  - ffs: {name: IG+GA+FFS_rbf, from: IG+GA_rbf, min_frequency: 0.8, combine: union}
  - ffs: {name: IG+GA+FFS, from: [IG+GA_linear, IG+GA_rbf], min_frequency: 0.8, combine: union}
  - ffs: {name: IG+ProposedGA+FFS_linear, from: IG+ProposedGA_linear, min_frequency: 0.8, combine: union}
  - ffs: {name: IG+ProposedGA+FFS_rbf, from: IG+ProposedGA_rbf, min_frequency: 0.8, combine: union}
  - ffs: {name: IG+ProposedGA+FFS, from: [IG+ProposedGA_linear, IG+ProposedGA_rbf], min_frequency: 0.8, combine: union}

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
