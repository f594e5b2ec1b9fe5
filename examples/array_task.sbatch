#!/bin/bash
# One run of the search. job_array.sh submits this.
#SBATCH --job-name=snpselect-ga
#SBATCH --array=1-10
#SBATCH --cpus-per-task=1
#SBATCH --mem=1G
#SBATCH --time=00:30:00
#SBATCH --requeue

exec snpselect ga "$DATA" --labels "$LABELS" --from "$OUT/cut.csv" \
    --run "$SLURM_ARRAY_TASK_ID" -o "$OUT/ga_$SLURM_ARRAY_TASK_ID.csv" "$@"
