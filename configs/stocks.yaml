# Stock identification: a panel of 48 loci for the reporting groups, and the make-up of two catches.
# On your own data: snpselect run stocks.yaml --set data=baseline.csv --set stocks.data=catch.csv
data: ../sample_data/simulated_salmon.csv.gz
min_class_size: 5
out: ../results/stocks

steps:
  - evaluate: {name: all_loci, protocol: loo, baselines: none}
  - panel: {size: 48, aim: parent}
  - evaluate: {name: metrics, challenges: true}
  - fit: {name: model}
  - mixture: {name: stocks, data: ../sample_data/simulated_salmon_catch.csv.gz}
  - export: {name: assay, format: assay}
