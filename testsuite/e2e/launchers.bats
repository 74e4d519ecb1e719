#!/usr/bin/env bats
# What other tools pass to sbatch and srun, and what they read in return.
# shellcheck disable=SC2016 # the jobs' shells expand these
load cluster

directives() { echo '#!/bin/bash'; printf '#SBATCH %s\n' "$@"; }

gpu_cluster() {
  touch "$HERE"/nvidia{0,1}
  printf '%s\n' AutoDetect=off "Name=gpu File=$HERE/nvidia[0-1]" >"$HERE/gres.conf"
  configure ClusterName=here GresTypes=gpu 'NodeName=n[1-2] CPUs=4 RealMemory=4096 Gres=gpu:2' \
    'PartitionName=main Nodes=ALL Default=YES'
  start_controller
  start_node n1 'CPUs=4 RealMemory=4096'
  start_node n2 'CPUs=4 RealMemory=4096'
}

@test "submitit's srun appends to its logs, as its sbatch was told to" {
  cluster_up
  echo old | tee kept >replaced
  sbatch -W --open-mode=append --wrap 'srun -o kept echo new'
  sbatch -W --wrap 'srun -o replaced echo new'
  lines_are "$(cat kept replaced)" old new new
}

@test "Nextflow pipes in an array, with spaces in its directives" {
  cluster_up
  run -0 sbatch < <(
    directives '-J nf-task' "-o $PWD/log.%a" --no-requeue '--signal B:USR2@30' '-c 2' '-t 00:10:00' '--mem 100M' \
      '-p main' '-A lab' '--array 0-1'
    echo 'echo "$SLURM_ARRAY_TASK_ID $SLURM_CPUS_PER_TASK $SLURM_MEM_PER_NODE"'
  )
  is "$output" 'Submitted batch job 1'
  wait_until queue_is_empty
  lines_are "$(cat log.0 log.1)" '0 2 100' '1 2 100'
}

@test "Snakemake's executor plugin submits with --parsable, and runs a step" {
  gpu_cluster
  usual=(--parsable --job-name 0f8e-uuid --output "$PWD/logs/%j.log" --export=ALL --comment rule_a -A lab -p main -t 5
    --mem 500 --cpus-per-task=1 -D "$PWD" --qos normal --requeue --exclude n1)
  run -0 sbatch "${usual[@]}" --gpus=2 --ntasks-per-gpu=1 --clusters here \
    --wrap='srun -n1 --cpu-bind=q --cpus-per-task=1 printenv SLURM_GPUS SLURMD_NODENAME'
  is "$output" '1;here'
  run -0 sbatch "${usual[@]}" --ntasks=1 --array=3-3 /dev/stdin <<<$'#!/bin/sh\nprintenv SLURM_ARRAY_TASK_ID SLURM_ARRAY_TASK_MIN'
  is "$output" 2
  wait_until queue_is_empty
  lines_are "$(cat logs/1.log logs/2.log)" 2 n2 3 3
}

@test "batchspawner and Open OnDemand pipe a script in, and choose its variables" {
  gpu_cluster
  run -0 env KEPT=1 LOST=1 sbatch --parsable < <(
    directives "--output=$PWD/hub_%j.log" --job-name=spawner-jupyterhub "--chdir=$PWD" --export=KEPT,PATH \
      --get-user-env=L --partition=main --time=5 --mem=100M --gres=gpu:1 --cpus-per-task=1
    echo "$(command -v srun)"' sh -c "echo \${KEPT-no} \${LOST-no}"'
  )
  is "$output" 1
  echo input >given
  run -0 sbatch --parsable --export NONE -M here -H -D "$PWD" -J sys/dashboard -i given -o out -e errors -p main -A lab \
    -t 00:05:00 -a 1 -n 1 -d afterany:1 --no-requeue --mail-user a@example.org --mail-type NONE --priority 5 \
    --begin 2020-01-01T00:00:00 --qos normal --gpus-per-node 1 <<<$'#!/bin/sh\ncat; echo oops >&2'
  is "${lines[-1]}" '2;here'
  scontrol release 2
  wait_until queue_is_empty
  lines_are "$(cat hub_1.log out errors)" '1 no' input oops
}

@test "Lightning, torchrun and Ray find their ranks and nodes" {
  gpu_cluster
  directives --nodes=2 --tasks-per-node=2 --gpus-per-task=1 --cpus-per-task=2 --mem-per-cpu=1GB >job.sh
  cat >>job.sh <<'END'
echo "$SLURM_JOB_NUM_NODES $SLURM_NTASKS $SLURM_NTASKS_PER_NODE $SLURM_CPUS_PER_TASK $SLURM_GPUS_PER_TASK $SLURM_NODELIST"
srun --nodes=1 --ntasks=1 -w n2 printenv SLURMD_NODENAME
srun sh -c 'echo "$SLURM_PROCID $SLURM_LOCALID $SLURM_NODEID $CUDA_VISIBLE_DEVICES"' | sort
for node in $(scontrol show hostnames "$SLURM_JOB_NODELIST"); do
  srun --nodes=1 --ntasks=1 -w "$node" sh -c "touch up.$node; until [ -e up.n1 -a -e up.n2 ]; do sleep 0.02; done" &
done
wait
END
  sbatch -W -o out job.sh
  lines_are "$(cat out)" '2 4 2 2 1 n[1-2]' n2 '0 0 0 0' '1 1 0 1' '2 0 1 0' '3 1 1 1'
  is "$(SHELL=/bin/sh salloc -Q <<<'echo "$SLURM_JOB_NAME"')" interactive
}

@test "PRRTE reads the version, and starts a daemon on each node without a word" {
  [[ $(srun --version) =~ ^slurm\ 22\.05\. ]]
  cluster_up
  run -0 salloc -Q -N2 -n8 srun --external-launcher --ntasks-per-node=1 --no-kill --kill-on-bad-exit=0 --mpi=none \
    --cpu-bind=none --nodes=2 --nodelist=n1,n2 --ntasks=2 printenv SLURMD_NODENAME
  lines_are "$(sort <<<"$output")" n1 n2
}
