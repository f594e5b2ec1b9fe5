# A 96-SNP panel, its honest accuracy at each size, what it can rule out, a model and an assay order.
# On your own data: snpselect run panel.yaml --set data=herd.bed --set labels=breeds.csv
data: ../sample_data/simulated_pigs.bed
labels: ../sample_data/simulated_pigs_labels.csv
out: ../results/panel

steps:
  - qc:
  - panel: {size: 96}
  - evaluate: {name: metrics, challenges: true}
  - pca:
  - fit: {name: model}
  - export: {name: assay, format: assay}
