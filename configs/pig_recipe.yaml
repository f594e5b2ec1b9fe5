# The pig paper's recipe: information gain, elbow, the proposed GA under both kernels, then FFS.
# Every setting is named, since the defaults are those of chain.yaml, which gives better panels.
data: ../sample_data/simulated_pigs.bed
labels: ../sample_data/simulated_pigs_labels.csv
out: ../results/pig_recipe

steps:
  - rank: {method: ig, runs: 10, subsample: 0.8}
  - cutoff: {method: elbow, window: 2000}
  - ga: {name: ga_linear, from: cutoff,
         classifier: svm, kernel: linear, c: [0.01, 0.1, 1], folds: 5, ties: smaller,
         start: random, population: 40, generations: 30, patience: 10, elite: 2,
         crossover: 0.8, mutation: biased, pm: 0.7, mutation_rate: 0.01}
  - ga: {name: ga_rbf, from: cutoff,
         classifier: svm, kernel: rbf, c: [1, 10], folds: 5, ties: smaller,
         start: random, population: 40, generations: 30, patience: 10, elite: 2,
         crossover: 0.8, mutation: biased, pm: 0.7, mutation_rate: 0.01}
  - ffs: {from: [ga_linear, ga_rbf], min_frequency: 0.8, combine: union}
  - evaluate: {name: metrics}
  - pca:
