# IG-BBO-KNN on the real colon set (Alon et al. 1999), with the microarray paper's settings.
data: ../sample_data/colon.csv.gz
out: ../results/colon_bbo

steps:
  - rank: {method: ig, normalize: none}
  - cutoff: {method: nonzero}
  - bbo: {runs: 10, subsample: 1,
          classifier: knn, neighbors: 1, folds: 2, ties: smaller,
          normalize: none, log: none, scale: none,
          start: random, population: 50, generations: 50, patience: 0, elite: 2,
          migration: 1, mutation_rate: 0.005}
  - evaluate: {name: metrics, positive: tumor}
  - pca:
