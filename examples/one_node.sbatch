#!/bin/bash
# The pig recipe on one node. From this folder, with snpselect on the PATH:
#     sbatch one_node.sbatch [flags for snpselect run]
# It uses the CPUs granted below. If the time runs out, submit it again: it resumes.
#SBATCH --job-name=snpselect
#SBATCH --cpus-per-task=2
#SBATCH --mem=2G
#SBATCH --time=00:30:00
#SBATCH --requeue

exec snpselect run ../configs/pig_recipe.yaml "$@"
