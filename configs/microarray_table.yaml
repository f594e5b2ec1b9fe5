# The microarray paper's four hybrids: a filter, then BBO with k-NN or a network.
# Each is ten restarts on all samples. The table has the paper's kind of figure (fitness)
# beside the nested accuracy.
# On other data: --set data=FILE --set compare.positive=CLASS
data: ../sample_data/colon.csv.gz
out: ../results/microarray_table

steps:
  - rank: {name: ig, method: ig, normalize: none}
  - cutoff: {name: ig_kept, method: nonzero}
  # The paper gives neither the threshold nor how many genes the Pearson filter keeps.
  - rank: {name: pearson, from: all, method: pearson, threshold: 0.5, normalize: none, log: none}
  - cutoff: {name: pearson_kept, method: top, size: 500}

  # k-NN sees the values as they are. A network can't learn from those, so it gets them scaled.
  - bbo: {name: IG-BBO-KNN, from: ig_kept, runs: 10, subsample: 1,
          classifier: knn, neighbors: 1, folds: 2, ties: smaller,
          normalize: none, log: none, scale: none,
          start: random, population: 50, generations: 50, patience: 0, elite: 2,
          migration: 1, mutation_rate: 0.005}
  - bbo: {name: IG-BBO-ANN, from: ig_kept, runs: 10, subsample: 1,
          classifier: ann, hidden: 16, epochs: 100, learning_rate: 0.01, folds: 2, ties: smaller,
          normalize: none, log: none, scale: standard,
          start: random, population: 50, generations: 50, patience: 0, elite: 2,
          migration: 1, mutation_rate: 0.005}
  - bbo: {name: Pearson-BBO-KNN, from: pearson_kept, runs: 10, subsample: 1,
          classifier: knn, neighbors: 1, folds: 2, ties: smaller,
          normalize: none, log: none, scale: none,
          start: random, population: 50, generations: 50, patience: 0, elite: 2,
          migration: 1, mutation_rate: 0.005}
  - bbo: {name: Pearson-BBO-ANN, from: pearson_kept, runs: 10, subsample: 1,
          classifier: ann, hidden: 16, epochs: 100, learning_rate: 0.01, folds: 2, ties: smaller,
          normalize: none, log: none, scale: standard,
          start: random, population: 50, generations: 50, patience: 0, elite: 2,
          migration: 1, mutation_rate: 0.005}

  - compare:
      name: table
      from: [IG-BBO-KNN, IG-BBO-ANN, Pearson-BBO-KNN, Pearson-BBO-ANN]
      positive: tumor
