#!/usr/bin/env bats
# shellcheck disable=SC2016 # the jobs' shells expand these
load cluster

SEE='echo "${CUDA_VISIBLE_DEVICES-none}"'

# gpu_cluster GRES [LINE...]: one node with that on its line, and a gres.conf of those lines. Its agent is not started.
gpu_cluster() {
  mkdir "$HERE/dev"
  touch "$HERE"/dev/nvidia{0,1,2,3}
  printf '%s\n' "${@:2}" >"$HERE/gres.conf"
  configure GresTypes=gpu Licenses=solver:2 "NodeName=g1 CPUs=4 RealMemory=4000 Gres=$1" 'PartitionName=main Nodes=ALL Default=YES'
  start_controller
}
with_nvml() { LD_LIBRARY_PATH=$SCRATCH/lib "$@"; }

@test "jobs get different GPUs of gres.conf, and keep them across restarts of both daemons" {
  gpu_cluster gpu:t4:2 AutoDetect=off "NodeName=g1 Name=gpu Type=t4 File=$HERE/dev/nvidia[1,3]"
  start_node g1
  sbatch --gres=gpu:1 --wrap "$SEE; $UNTIL_GO"
  wait_until started 1
  restart_controller
  stop_node g1
  start_node g1
  is "$(srun --gpus=t4:1 sh -c "$SEE")" 3
  is "$(CUDA_VISIBLE_DEVICES=1 srun sh -c "$SEE")" none
  both=$(submit --gres=gpu:t4:2 -o both --wrap 'printenv CUDA_VISIBLE_DEVICES SLURM_JOB_GPUS SLURM_GPUS_ON_NODE CUDA_DEVICE_ORDER')
  is "$(squeue -h -j "$both" -o '%r %b')" 'Resources gres:gpu:t4:2'
  is "$(node_field g1 GresUsed) $(node_field g1 AllocTRES)" 'gpu:t4:1 cpu=1,mem=100M,gres/gpu=1'
  touch go
  wait_job "$both" COMPLETED
  lines_are "$(cat slurm-1.out both)" 1 1,3 1,3 2 PCI_BUS_ID
}

@test "tasks and steps that ask for GPUs get their own" {
  gpu_cluster gpu:2 AutoDetect=off "Name=gpu File=$HERE/dev/nvidia[0-1] Flags=amd_gpu_env"
  start_node g1
  lines_are "$(srun -l -n2 --gpus-per-task=1 sh -c "echo \$ROCR_VISIBLE_DEVICES \${CUDA_VISIBLE_DEVICES-none}" | sort)" '0: 0 none' '1: 1 none'
  cat >job.sh <<'END'
#!/bin/sh
#SBATCH -n2 --gpus=2
srun -n1 printenv ROCR_VISIBLE_DEVICES
srun -n1 --exact --gres=gpu:1 sh -c 'printenv ROCR_VISIBLE_DEVICES | tee first; until [ -e go ]; do sleep 0.02; done' >/dev/null &
until [ -e next ]; do sleep 0.02; done
srun -n1 --exact --gpus=1 printenv ROCR_VISIBLE_DEVICES
touch go
wait
srun -n1 --gres=gpu:3 true
END
  id=$(submit -o out job.sh)
  wait_until test -s first
  restart_controller
  touch next
  wait_job "$id" FAILED
  lines_are "$(cat first; grep '^[0-9]' out)" 0 0,1 1
  has "$(cat out)" "and --gres=gpu:3 will not fit on the nodes asked for; job $id has 2 CPUs, gpu:2 and 200M on g1"
}

@test "steps side by side inherit --gpus-per-task, and each gets a GPU of its own" {
  gpu_cluster gpu:3 AutoDetect=off "Name=gpu File=$HERE/dev/nvidia[0-1]" "Name=gpu MultipleFiles=$HERE/dev/nvidia[2-3]"
  start_node g1
  sbatch -n3 --gpus-per-task=1 --wrap "for _ in 1 2 3; do srun -n1 --exact sh -c '$SEE; $UNTIL_GO' & done; wait; srun -n1 --gres=none sh -c '$SEE'"
  wait_until started 3
  touch go
  wait_job 1 COMPLETED
  lines_are "$(sort slurm-1.out)" 0 1 3 none
}

@test "a node that lacks a GPU is drained with both numbers, and returns with it" {
  gpu_cluster gpu:2 AutoDetect=off "Name=gpu File=$HERE/dev/nvidia[3-4]"
  start_node g1
  log_has g1 "gres.conf names $HERE/dev/nvidia4, which is left out"
  is "$(sinfo -h -o '%t %G %E')" 'drain gpu:1 Low Gres (reported gpu:1, configured gpu:2)'
  stop_node g1
  restart_controller
  run -1 sbatch --gres=gpu:2 --wrap true
  has "$output" '--gres=gpu:2 needs 2 GPUs on one node; the largest in partition main has 1 (g1, reported'
  start_node g1 'CPUs=4 RealMemory=4000 Gres=gpu:t4:2'
  is "$(sinfo -h -o '%t %G')" 'idle gpu:t4:2'
}

@test "NVML's GPUs are found with no gres.conf, and numbered by PCI address" {
  has "$(with_nvml musterd -C)" ' Gres=gpu:tesla_t4:2,gpu:nvidia_a100-sxm4-40gb:1'
  gpu_cluster gpu:a100:1,gpu:t4:2
  rm "$HERE/gres.conf"
  with_nvml start_node g1
  is "$(srun --gres=gpu:a100 sh -c "$SEE") $(srun --gres=gpu:t4:2 sh -c "$SEE")" '1 0,2'
}

@test "a device file that gres.conf lists is given the number that CUDA has for it" {
  gpu_cluster gpu:1 "Name=gpu File=$HERE/dev/nvidia2"
  with_nvml start_node g1
  is "$(sinfo -h -o %G) $(srun --gpus=1 sh -c "$SEE")" 'gpu:tesla_t4:1 0'
}

@test "an agent whose NVML fails says why, and starts without GPUs" {
  gpu_cluster '' AutoDetect=nvml
  NVML_FAULT=driver with_nvml start_node g1
  log_has g1 'NVML cannot be used: Driver Not Loaded'
  stop_node g1
  NVML_FAULT=crash with_nvml start_node g1
  log_has g1 'NVML cannot be used: it crashed'
  is "$(sinfo -h -o '%t %G')" 'idle (null)'
}

@test "a fault in gres.conf stops the agent and fails the check" {
  gpu_cluster gpu:1 'Name=gpu Fiel=/dev/nvidia0'
  run -1 musterctld --check
  has "$output" "gres.conf:1: unknown key 'Fiel'"
  run -1 musterd -D -N g1
  has "$output" "gres.conf:1: unknown key 'Fiel'"
}

@test "licences stay held across a restart" {
  gpu_cluster ''
  start_node g1
  sbatch -L solver:2 --wrap "$UNTIL_GO"
  sbatch -L solver --wrap true
  restart_controller
  wait_job 2 'PENDING Licenses'
  is "$(scontrol -o show licenses solver)" 'LicenseName=solver Total=2 Used=2 Free=0 Reserved=0 Remote=no'
  touch go
  wait_job 2 COMPLETED
  has "$(scontrol show lic)" 'Used=0 Free=2'
}
