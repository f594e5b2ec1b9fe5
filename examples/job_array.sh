#!/bin/bash
# Ten GA runs as a Slurm job array, merged by ffs. From this folder, with snpselect on the PATH:
#     bash job_array.sh [flags for snpselect ga]
set -euo pipefail
export DATA=${DATA:-../sample_data/simulated_pigs.bed}
export LABELS=${LABELS:-../sample_data/simulated_pigs_labels.csv}
export OUT=${OUT:-../results/array}

snpselect rank "$DATA" --labels "$LABELS" --runs 10 -o "$OUT/rank.csv"
snpselect cutoff "$OUT/rank.csv" -o "$OUT/cut.csv"
array=$(sbatch --parsable --output="$OUT/ga_%a.log" array_task.sbatch "$@")
# ffs runs even if a task failed, and then names the run that is missing.
sbatch --dependency="afterany:${array%%;*}" --output="$OUT/ffs.log" --mem=1G --time=00:05:00 \
    --wrap='snpselect ffs "$OUT"/ga_*.csv -o "$OUT/panel.csv"'
