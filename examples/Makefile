# The pig recipe with true dependencies: `make -j2` redoes only what is out of date.
# On your own data: make DATA=herd LABELS=breeds.csv
DATA ?= ../sample_data/simulated_pigs
LABELS ?= ../sample_data/simulated_pigs_labels.csv
OUT ?= ../results/make
GA_FLAGS ?=

INPUTS = $(DATA).bed $(DATA).bim $(DATA).fam $(LABELS)
READ = $(DATA).bed --labels $(LABELS)

# Outputs appear whole or not at all, so a stopped make leaves nothing half done.
$(OUT)/report.html: $(OUT)/metrics.csv $(OUT)/pca.csv
	snpselect report $(OUT) -o $@

$(OUT)/rank.csv: $(INPUTS)
	snpselect rank $(READ) --method ig --runs 10 -o $@

$(OUT)/cut.csv: $(OUT)/rank.csv
	snpselect cutoff $< --method elbow -o $@

$(OUT)/ga_linear.csv $(OUT)/ga_rbf.csv: $(OUT)/ga_%.csv: $(OUT)/cut.csv $(INPUTS)
	snpselect ga $(READ) --from $< --kernel $* --start random --ties smaller $(GA_FLAGS) -o $@

$(OUT)/panel.csv: $(OUT)/ga_linear.csv $(OUT)/ga_rbf.csv
	snpselect ffs $^ --min-frequency 0.8 -o $@

$(OUT)/metrics.csv: $(OUT)/panel.csv $(INPUTS)
	snpselect evaluate $(READ) --from $< -o $@

$(OUT)/pca.csv: $(OUT)/panel.csv $(INPUTS)
	snpselect pca $(READ) --from $< -o $@
