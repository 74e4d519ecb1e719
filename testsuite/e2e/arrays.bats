#!/usr/bin/env bats
# shellcheck disable=SC2016 # the jobs' shells expand these
load cluster

rows() { squeue -h -S i "$@" | paste -sd ' '; }
rows_are() { [[ $(rows "${@:2}") == "$1" ]]; }
OWN_GO='until [ -e "go$SLURM_ARRAY_TASK_ID" ] || [ -e go ]; do sleep 0.02; done'

@test "each element has its own variables and files, also in a step" {
  cluster_up
  sbatch -W -a 1-7:3 --wrap 'printenv SLURM_ARRAY_JOB_ID SLURM_ARRAY_TASK_ID SLURM_ARRAY_TASK_COUNT SLURM_ARRAY_TASK_MIN \
    SLURM_ARRAY_TASK_MAX SLURM_ARRAY_TASK_STEP | paste -sd " "; srun -o "step-%A-%2a" printenv SLURM_JOB_ID'
  lines_are "$(cat slurm-1_{1,4,7}.out)" '1 1 3 1 7 3' '1 4 3 1 7 3' '1 7 3 1 7 3'
  lines_are "$(cat step-1-0{1,4,7})" 2 3 1
  is "$(job_field 1_4 StdOut)" "$PWD/slurm-1_4.out"
  is "$(SLURM_ARRAY_TASK_ID=9 srun sh -c 'echo "${SLURM_ARRAY_TASK_ID-none}"')" none
}

@test "elements and ranges are cancelled, held and updated by themselves, and listed folded" {
  cluster_up
  sbatch -H -a 0-999999%5 --wrap true
  scancel 1_3 '1_[6-8,100-999998]'
  scontrol hold 1_10
  scontrol hold 1_11,1_12
  scontrol update JobId='1_[20-99]' TimeLimit=7
  restart_controller
  is "$(rows -o '%i|%r|%l')" '1_[0-2,4-5,9,13-19,999999%5]|JobHeldUser|UNLIMITED 1_[10-12%5]|JobHeldAdmin|UNLIMITED 1_[20-99%5]|JobHeldUser|7:00'
  is "$(rows -t CA -o %K)" '3,6-8,100-999998%5'
  is "$(rows -r -j '1_[2-5]' -o %i)" '1_2 1_4 1_5'
  is "$(squeue -h -r | wc -l)" 97
  has "$(scontrol show job 1_50)" 'ArrayJobId=1 ArrayTaskId=50 ArrayTaskThrottle=5 JobName=wrap'
  run -1 scontrol hold 1_3
  has "$output" 'job 1_3 has ended as CANCELLED'
  run -1 scontrol update job 1_50 MinMemoryNode=9G
  run -1 scontrol release 1_1000000
  has "$output" 'Invalid job id specified for job 1_1000000'
  is "$(squeue -h -t all | wc -l)" 4
  scontrol release 1_4
  wait_until rows_are 1_4 -t CD -o %i
  scancel '1_[0-2,4-5,9,13-19,999999%5]'
  is "$(rows -o %i)" '1_[10-12%5] 1_[20-99%5]'
}

@test "an ordinary user can neither touch nor split another's array" {
  need_root
  cluster_up
  sbatch -H -a 1-9 --wrap true
  run -1 as_nobody scancel 1_3
  run -1 as_nobody scontrol update job 1_4 Comment=mine
  is "$(rows -t all -o '%i %k')" '1_[1-9] (null)'
}

@test "each element runs once under a throttle while the controller keeps being killed" {
  cluster_up
  start waiter sbatch -W -a 1-60%3 -o /dev/null --wrap 'touch "on.$$"; ls on.* | wc -l >>widths; echo "$SLURM_ARRAY_TASK_ID" >>starts; rm "on.$$"; exit $((SLURM_ARRAY_TASK_ID == 17 ? 4 : 0))'
  at_least() { (($(wc -l <starts) >= $1)); }
  for count in 5 20 35; do
    wait_until at_least $count
    restart_controller
  done
  finishes_with waiter 4
  is "$(sort -n starts)" "$(seq 60)"
  (($(sort -n widths | tail -n 1) <= 3))
}

@test "dependencies on arrays and their elements hold across a restart" {
  cluster_up
  first=$(submit -a 1-3 --wrap "$OWN_GO; [ \$SLURM_ARRAY_TASK_ID != 3 ]")
  paired=$(submit -a 1-3 -d "aftercorr:$first" --wrap true)
  one=$(submit -d "afterok:${first}_1" --wrap true)
  all=$(submit -d "afterok:$first" --wrap true)
  either=$(submit -d "afterok:$all?afternotok:$first" --wrap true)
  is "$(rows -j "$one,$either" -o %E)" "afterok:1_1(unfulfilled) afterok:$all(unfulfilled)?afternotok:1_*(unfulfilled)"
  restart_controller
  touch go2
  wait_until rows_are "${paired}_[1,3] ${paired}_2" -j "$paired" -t PD,CD -o %i
  is "$(job_state "$one")" 'PENDING Dependency'
  touch go
  wait_until queue_is_empty
  is "$(rows -t all -j "$paired,$one,$all,$either" -o %t)" 'CD CD CA CD CA CD'
  has "$(scontrol show job "$all")" 'the first cause is that job 1_3 ended as FAILED'
}

@test "a job can depend on, and sbatch can wait for, an array that has left memory" {
  cluster_up MinJobAge=1
  start waiter sbatch -W -a 1-2 --wrap "$OWN_GO; exit \$((SLURM_ARRAY_TASK_ID - 1))"
  wait_until rows_are '1_1 1_2' -t R -o %i
  kill -STOP "${PIDS[waiter]}"
  restart_controller
  touch go
  wait_until rows_are '' -t all
  kill -CONT "${PIDS[waiter]}"
  finishes_with waiter 1
  sbatch -W -d afterok:1_1 --wrap true
  run -0 sbatch -d afterok:1 --wrap true
  has "$output" 'the first cause is that job 1_2 ended as FAILED'
  held=$(submit -H --wrap true)
  run -0 scontrol update job "$held" Dependency=afterok:1_2
  has "$output" 'job 1_2 did not succeed'
}

@test "a bad array is refused with the cause" {
  cluster_up MaxArraySize=100
  run -1 sbatch -a 1-100 --wrap true
  lines_are "$output" 'sbatch: error: --array=1-100: index 100 is not below MaxArraySize=100' \
    'sbatch: error: Batch job submission failed: Invalid job array specification'
  run -1 sbatch -a 1-9%many --wrap true
  run -1 scancel 1_x
  has "$output" 'Invalid job id 1_x'
}
