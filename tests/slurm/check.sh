#!/bin/bash
# Runs the sbatch examples and the dask-jobqueue path on a real one-node Slurm, which it starts
# and stops. Needs root, and Debian's slurm-wlm, munge and iproute2. Slurm lives in namespaces of
# its own, where loopback is the only network and no process outlives this script.
set -euo pipefail
if [[ $$ != 1 ]]; then
    exec unshare --net --uts --pid --fork --kill-child --mount-proc bash "$0"
fi
ip link set lo up
ip address add 127.0.0.2/8 dev lo  # With 127.0.0.1 alone, glibc tells Slurm that there is no IPv4.
hostname localhost
PATH=$(cd "$(dirname "$0")/../.." && pwd)/.venv/bin:$PATH
work=$(mktemp -d)
chmod 755 "$work"
cd "$work"

finish() {
    status=$?
    [[ $status == 0 ]] || tail -n 20 "$work"/*.log "$work"/study/examples/*.out
    cat "$work"/*.pid | xargs kill -KILL || true
    rm -rf "$work" || true
    exit $status
}
trap finish EXIT

export SLURM_CONF=$work/slurm.conf
mkdir state spool
cat > slurm.conf <<CONF
ClusterName=check
SlurmctldHost=localhost(127.0.0.1)
SlurmUser=root
AuthInfo=socket=$work/munge.socket
StateSaveLocation=$work/state
SlurmdSpoolDir=$work/spool
SlurmctldPidFile=$work/slurmctld.pid
SlurmdPidFile=$work/slurmd.pid
SlurmctldLogFile=$work/slurmctld.log
SlurmdLogFile=$work/slurmd.log
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0,sched_interval=1
NodeName=localhost NodeAddr=127.0.0.1 CPUs=4 RealMemory=16000
PartitionName=main Nodes=localhost Default=YES State=UP
PartitionName=short Nodes=localhost MaxTime=1 State=UP
PartitionName=closed Nodes=localhost State=DOWN
CONF
mungekey --create --keyfile=munge.key
munged --force --key-file="$work/munge.key" --socket="$work/munge.socket" \
    --pid-file="$work/munge.pid" --log-file="$work/munge.log" --seed-file="$work/munge.seed"
slurmctld
slurmd

wait_until() {
    for ((deadline = SECONDS + 300; SECONDS < deadline; )); do
        if eval "$1"; then return; fi
        sleep 1
    done
    echo "gave up waiting until: $1"
    return 1
}
wait_until '[[ $(sinfo -h -o %t) == idle ]]'

snpselect init study --quiet
cd study/examples
quick=(--set ga.population=8 --set ga.generations=3)
snpselect run ../configs/pig_recipe.yaml "${quick[@]}" --out ../plain --quiet
pigs=(../sample_data/simulated_pigs.bed --labels ../sample_data/simulated_pigs_labels.csv)
snpselect rank "${pigs[@]}" --runs 10 -o ../chain/rank.csv --quiet
snpselect cutoff ../chain/rank.csv -o ../chain/cut.csv --quiet
snpselect ga "${pigs[@]}" --from ../chain/cut.csv --population 8 --generations 3 -o ../chain/ga.csv --quiet
snpselect ffs ../chain/ga.csv -o ../chain/panel.csv --quiet

sbatch --wait one_node.sbatch "${quick[@]}" --out ../one_node
bash job_array.sh --population 8 --generations 3
wait_until '[[ -z $(squeue -h) ]]'
sbatch --wait dask.sbatch "${quick[@]}" --out ../dask --workers 2 --scheduler-host 127.0.0.1
wait_until '[[ -z $(squeue -h) ]]'

cmp ../chain/panel.csv ../results/array/panel.csv
for table in ../plain/{ga_linear,ga_rbf,ffs,metrics,metrics.calls}.csv; do
    cmp "$table" "../one_node/${table##*/}"
    cmp "$table" "../dask/${table##*/}"
done
[[ $(scontrol show job | grep -c 'JobName=snpselect$') -ge 3 ]]  # One node's job, and two workers.
echo "Slurm: one node, a job array and Dask workers all gave the tables of a plain run."

search=(snpselect ga "${pigs[@]}"
    --from ../plain/ffs.csv --population 8 --generations 3 -o ../search.csv
    --scheduler slurm --workers 1 --scheduler-host 127.0.0.1)
refused() {
    local status=0
    timeout 300 "${search[@]}" "${@:2}" 2> "$work/search.log" || status=$?
    [[ $status == 2 ]]
    grep -q "$1" "$work/search.log"
    wait_until '[[ -z $(squeue -h) ]]'
}
refused 'invalid partition specified: nope' --partition nope
refused 'Its reason: PartitionTimeLimit' --partition short
DASK_JOBQUEUE__SLURM__WORKER_COMMAND=no_such_worker refused 'No module named no_such_worker'

# A job that is merely queued is waited for.
"${search[@]}" --partition closed --worker-memory 4000 2> "$work/search.log" &
wait_until 'grep -q "Its reason: PartitionDown" "$work/search.log"'
[[ $(squeue -h -o %m) == 4000M ]]
scontrol update PartitionName=closed State=UP
wait $!
grep -q 'Using .* thread' "$work/search.log"
[[ -z $(find . -name '.snpselect-dask-*') ]]
echo "Slurm: refused, hopeless and failed jobs gave their reasons, and a queued one was waited for."
