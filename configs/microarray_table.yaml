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
  - bbo: {name: IG-BBO-KNN, from: ig_kept, classifier: knn, normalize: none, log: none, scale: none, runs: 10, subsample: 1}
  - bbo: {name: IG-BBO-ANN, from: ig_kept, classifier: ann, normalize: none, log: none, scale: standard, runs: 10, subsample: 1}
  - bbo: {name: Pearson-BBO-KNN, from: pearson_kept, classifier: knn, normalize: none, log: none, scale: none, runs: 10, subsample: 1}
  - bbo: {name: Pearson-BBO-ANN, from: pearson_kept, classifier: ann, normalize: none, log: none, scale: standard, runs: 10, subsample: 1}

  - compare:
      name: table
      from: [IG-BBO-KNN, IG-BBO-ANN, Pearson-BBO-KNN, Pearson-BBO-ANN]
      positive: tumor
