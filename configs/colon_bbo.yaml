# IG-BBO-KNN on the real colon set (Alon et al. 1999), with the microarray paper's settings.
data: ../sample_data/colon.csv.gz
out: ../results/colon_bbo

steps:
  - rank: {method: ig, normalize: none}
  - cutoff: {method: nonzero}
  - bbo: {classifier: knn, log: none, scale: none, runs: 10, subsample: 1}
  - evaluate: {name: metrics, positive: tumor}
  - pca:
