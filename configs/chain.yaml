# The recommended chain for genotypes: rank each SNP given those above it, cut at the elbow, search,
# and keep what most of ten runs chose. For one panel in a second or two, see panel.yaml.
# On your own data: snpselect run chain.yaml --set data=herd.bed --set labels=breeds.csv
data: ../sample_data/simulated_pigs.bed
labels: ../sample_data/simulated_pigs_labels.csv
out: ../results/chain

steps:
  - qc:
  - rank: {method: conditional, runs: 10, subsample: 0.9}
  - cutoff: {method: elbow}
  - ga: {classifier: bayes}
  - ffs: {size: 96}
  - evaluate: {name: metrics}
  - pca:
  - fit: {name: model}
  - export: {name: assay, format: assay}
