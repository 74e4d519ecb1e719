#!/usr/bin/env bats
# shellcheck disable=SC2016 # the tasks' shells expand these
load cluster

steps_are() { [[ $(squeue -hs -o '%i:%j' | xargs) == "$1" ]]; }
# hold NAME OPTION...: a step of job 1 that runs until there is a file go.NAME.
hold() { start "$1" srun --jobid=1 -J "$1" "${@:2}" sh -c "touch up.$1; until [ -e go.$1 ]; do sleep 0.02; done"; }

@test "steps in turn never say that they wait" {
  cluster_up
  salloc -Q -N2 -n8 bash -c 'for i in {1..40}; do srun true; done' 2>err
  is "$(<err)" ''
  is "$(sacct -nP -j 1.39 -o state,ncpus)" 'COMPLETED|8'
}

@test "a step that must wait says so at once, names the step in its way, and outlasts the controller" {
  cluster_up
  salloc --no-shell -w n1 -n4
  hold first
  wait_until test -e up.first
  hold second --exact -n1
  wait_until log_has second 'step 1.0 (first) holds 4 CPUs and 400M on n1'
  log_has second --overlap
  is "$(srun --jobid=1 --overlap -n1 printenv SLURM_CPUS_ON_NODE)" 4
  run -1 srun --jobid=1 --immediate true
  has "$output" 'Unable to create step for job 1: Requested nodes are busy'
  run -1 srun --jobid=1 --immediate=1 true
  restart_controller
  steps_are 1.0:first
  touch go.first go.second
  finish first
  finish second
  log_has second 'Step created for job 1'
  is "$(sacct -nP -j 1.2 -o jobname,ncpus)" 'second|1'
}

@test "many exact steps share a job out, and never have more than it" {
  cluster_up
  mkdir running
  salloc -Q -w n1 -n3 bash -c 'for i in {1..40}; do
    srun -Q --exact -n1 sh -c "touch running/$i; ls running | wc -l >>counts; rm running/$i" &
  done; wait'
  is "$(wc -l <counts)" 40
  (($(sort -n counts | tail -n 1) <= 3))
}

@test "a step fails at once if it is too large, is inside the step in its way, or its job is over" {
  cluster_up
  run -1 srun -w n1 srun true
  has "$output" 'step 1.0 (srun) holds 1 CPU and 100M on n1'
  has "$output" 'would wait for ever; add --overlap'
  is "$(srun -w n1 srun --overlap printenv SLURM_STEP_ID)" 1
  salloc --no-shell -n2
  run -1 srun --jobid=3 -n3 true
  has "$output" 'More processors requested than permitted'
  run -1 srun --jobid=3 --mem=3G true
  has "$output" 'Memory required by task is not available'
  start running srun --jobid=3 sh -c "$UNTIL_GO"
  wait_until started 2
  start waiting srun --jobid=3 true
  wait_until log_has waiting 'step 3.0'
  scancel 3
  finishes_with waiting 1
  finishes_with running 143
  log_has waiting 'it was cancelled by uid'
  run -1 srun --jobid=3 true
  has "$output" 'Job/step already completing or completed'
}

@test "steps are listed, signalled and cancelled one by one" {
  cluster_up
  sbatch -N2 -n4 --ntasks-per-node=2 --wrap "$UNTIL_GO"
  wait_until started 1
  hold one -w n1 -t5 -m cyclic
  wait_until test -e up.one
  start two srun --jobid=1 -J two -w n2 -n1 sh -c 'trap "echo got it; exit 3" USR1; touch up.two; while :; do sleep 0.02; done'
  wait_until test -e up.two
  lines_are "$(squeue -hs -o '%i %j %N %A %l')" '1.0 one n1 2 5:00' '1.1 two n2 1 UNLIMITED' '1.batch batch n1 1 UNLIMITED'
  is "$(squeue -h -s1.1 -o %j)" two
  has "$(scontrol -o show step 1.0)" 'State=RUNNING Partition=main NodeList=n1 Nodes=1 CPUs=2 Tasks=2 Name=one'
  has "$(scontrol -o show step 1.0)" ":${PIDS[one]}"
  run -1 scontrol show step 1.7
  is "$output" 'Job step 1.7 not found'
  run -1 scancel 1.0 1.7
  has "$output" 'job id 1.7: Invalid job id specified'
  finishes_with one 137
  log_has one '*** STEP 1.0 ON n1 CANCELLED AT '
  scancel -s USR1 1.1
  finishes_with two 3
  steps_are 1.batch:batch
  is "$(job_state 1)" 'RUNNING None'
}

@test "the step of an srun that is killed, or whose node fails, does not stay" {
  cluster_up
  salloc --no-shell -N2
  hold killed
  wait_until test -e up.killed
  crash killed
  wait_until steps_are ''
  kill -STOP "${PIDS[n2]}"
  hold stranded
  wait_until test -e up.stranded
  crash n2
  wait_until node_is_silent n2
  scontrol update nodename=n2 state=down reason=test
  finishes_with stranded 1
  wait_job 1 NODE_FAIL
}

@test "any number of jobs may name a node while its CPUs last" {
  cluster_up
  for _ in {1..4}; do salloc --no-shell -w n1; done
  run -1 salloc --immediate -w n1 true
  has "$output" 'hold the CPUs that it needs'
  scancel 2
  salloc -w n1 true
}

@test "an allocation ends with its salloc, however that dies" {
  cluster_up
  local job=0 signal
  for signal in KILL TERM HUP; do
    start salloc salloc sh -c "exec srun sh -c '$UNTIL_GO'"
    wait_until started $((++job))
    kill -$signal "${PIDS[salloc]}"
    finish salloc || true
    wait_until queue_is_empty
  done
  is "$(job_state 1) $(muster why --json 1 | jq -r .summary)" 'CANCELLED None its salloc has gone'
  no_supervisors
  salloc --no-shell -N2 --exclusive
  start waiting salloc true
  wait_until log_has waiting 'Pending job allocation 5'
  crash waiting
  wait_job 5 CANCELLED
  is "$(job_state 4)" 'RUNNING None'
}

@test "a waiting salloc and a running one outlast the controller" {
  cluster_up
  start running salloc -N2 --exclusive sh -c "$UNTIL_GO; srun echo step; exit 6"
  wait_until started 1
  start waiting salloc echo ran
  wait_until log_has waiting queued
  restart_controller
  touch go
  finishes_with running 6
  finish waiting
  is "$(grep -c '^step$' "$HERE/log/running") $(job_field 1 ExitCode) $(job_state 2)" '2 6:0 COMPLETED None'
}

@test "salloc says when its job has ended, and ends its command only with -K" {
  cluster_up
  start kept salloc sh -c "$UNTIL_GO; exit 4"
  start killed salloc -KUSR1 sh -c "trap 'exit 5' USR1; $UNTIL_GO"
  wait_until started 2
  scancel 1 2
  finishes_with killed 5
  wait_until log_has kept 'has been revoked'
  touch go
  finishes_with kept 4
}

@test "the components of a job start together, and a step may span them" {
  cluster_up
  where='echo "$SLURM_PROCID/$SLURM_NTASKS $SLURMD_NODENAME $SLURM_JOB_ID $SLURM_STEP_NODELIST $0"'
  lines_are "$(srun -C amd sh -c "$where" a : -n2 sh -c "$where" b | sort)" '0/3 n2 1 n2,n1 a' '1/3 n1 1 n2,n1 b' '2/3 n1 1 n2,n1 b'
  run -3 srun sh -c 'exit 0' : sh -c 'until [ "$(squeue -h -t all -j 3+0 -o %T)" = COMPLETED ]; do sleep 0.02; done; exit 3'
  wait_job 3+1 FAILED
  lines_are "$(salloc -Q -n1 : -n2 sh -c 'echo "$SLURM_HET_SIZE $SLURM_NTASKS_HET_GROUP_1"; srun --het-group=1 printenv SLURMD_NODENAME')" '2 2' n2 n2
  lines_are "$(sacct -nP -j 5 -o jobid,jobidraw,state)" '5+0|5|COMPLETED' '5+1|6|COMPLETED' '5+1.0|6.0|COMPLETED'
  is "$(sacct -nPX -j 5+1 -o jobid) $(sacct -nPX -j 6 -o jobid)" '5+1 5+1'
  run -1 salloc -Q : srun --het-group=2 true
  has "$output" 'exceeds highest hetjob index (2 > 1)'
}

@test "a heterogeneous batch job is judged as a whole, shown by component, and seen so by the hook" {
  echo 'function slurm_job_submit(job) job.comment = "tasks " .. job.num_tasks; return 0 end
    function slurm_job_modify() return 0 end' >"$HERE/job_submit.lua"
  cluster_up JobSubmitPlugins=lua
  run -1 sbatch -n5 : -n1 --wrap true
  has "$output" 'not enough nodes for all at once'
  has "$output" 'Batch job submission failed: Requested node configuration is not available'
  run -1 sbatch -t60 : -p short --wrap true
  has "$output" 'a component takes the --time of the one before it'
  printf '%s\n' '#!/bin/sh' '#SBATCH -J pair -n1 -H' '#SBATCH hetjob' '#SBATCH -n2' 'srun : echo ran' >job.sh
  is "$(submit -t9 : -c2 job.sh)" 1
  lines_are "$(squeue -h -j 1 -o '%i %j %l %C %k %r')" '1+0 pair 9:00 1 tasks 1 JobHeldUser' '1+1 pair 9:00 4 tasks 2 JobHeldUser'
  has "$(scontrol -o show job 1+1)" 'JobId=2 HetJobId=1 HetJobOffset=1 JobName=pair HetJobIdSet=1-2 '
  is "$(muster why --json 1+1 | jq -r '.job + " " + .cause')" '1+1 held'
  restart_controller
  scontrol release 1
  wait_job 1+1 COMPLETED
  lines_are "$(cat slurm-1.out)" ran ran ran
  salloc -Q -n1 : -n1 true
}

@test "a job runs on 64 nodes" {
  configure 'NodeName=n[01-64] CPUs=2 RealMemory=1000' 'PartitionName=main Nodes=ALL Default=YES'
  start_controller
  for node in n{01..64}; do start "$node" musterd -D -N "$node" --report 'CPUs=2 RealMemory=1000'; done
  all_are_idle() { [[ $(sinfo -h -t idle -o %D) == 64 ]]; }
  wait_until all_are_idle
  salloc -Q -N64 -n128 srun -l -m cyclic sh -c 'echo "$SLURMD_NODENAME $(cat)"' <<<input >out
  is "$(sort -n out)" "$(for rank in {0..127}; do printf '%3d: n%02d input\n' "$rank" $((rank % 64 + 1)); done)"
  run -143 srun -K -N64 sh -c '[ "$SLURM_PROCID" != 63 ] || exit 1; exec sleep 600'
  wait_job 2 FAILED
  wait_until all_are_idle
}

@test "-c fills a job that has no count of tasks" {
  cluster_up
  is "$(salloc -Q -c4 srun -c2 echo | wc -l)" 2
  is "$(salloc -Q -c4 srun echo | wc -l)" 1
  is "$(salloc -Q -n1 -c4 srun -c2 echo | wc -l)" 1
}
