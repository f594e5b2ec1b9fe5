#!/bin/bash
# A small job that starts more Slurm jobs as Dask workers, and spreads folds, runs and kernels
# over them. From this folder, with snpselect on the PATH:
#     sbatch dask.sbatch [flags for snpselect run, such as --workers 20 --partition long]
#SBATCH --job-name=snpselect-driver
#SBATCH --cpus-per-task=1
#SBATCH --mem=2G
#SBATCH --time=04:00:00

exec snpselect run ../configs/pig_recipe.yaml --scheduler slurm --workers 4 --worker-memory 2GB "$@"
