"""Commands as jobs on files: configs, reruns, checkpoints, threads and clusters."""
