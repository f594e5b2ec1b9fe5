# The pig paper's recipe: information gain, elbow, the proposed GA under both kernels, then FFS.
data: ../sample_data/simulated_pigs.bed
labels: ../sample_data/simulated_pigs_labels.csv
out: ../results/pig_recipe

steps:
  - rank: {method: ig, runs: 10}
  - cutoff: {method: elbow}
  - ga: {name: ga_linear, from: cutoff, kernel: linear, mutation: biased}
  - ga: {name: ga_rbf, from: cutoff, kernel: rbf, mutation: biased}
  - ffs: {from: [ga_linear, ga_rbf], min_frequency: 0.8}
  - evaluate: {name: metrics}
  - pca:
