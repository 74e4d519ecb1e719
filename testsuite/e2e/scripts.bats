#!/usr/bin/env bats
# The site's prologs, epilogs and health checks.
# shellcheck disable=SC2016 # for the scripts' and the jobs' shells
load cluster

# script NAME LINE...: it runs in the test's folder.
script() {
  printf '%s\n' '#!/bin/bash' "cd $PWD" "${@:2}" >"$HERE/$1"
  chmod 755 "$HERE/$1"
}
reason_of() { sinfo -h -n "$1" -o %E; }
lines_in() { [[ $(wc -l <"$1") -ge $2 ]]; }

@test "the four scripts run in order, once each, and get nothing of the user's environment or the daemons'" {
  script note 'echo "$SLURM_SCRIPT_CONTEXT ${SLURMD_NODENAME--} $SLURM_JOB_USER ${SLURM_JOB_EXIT_CODE2--} $SECRET$HOME" >>events'
  cluster_up {Prolog,Epilog,PrologSlurmctld,EpilogSlurmctld}=note
  SECRET=x sbatch --comment="$(printf %0131060d 0)" -w n2 --wrap 'srun echo step >>events; srun echo step >>events; exit 3'
  wait_job 1 FAILED
  user=$(id -un)
  lines_are "$(cat events)" "prolog_slurmctld - $user - " "prolog_slurmd n2 $user - " step step \
    "epilog_slurmd n2 $user 3:0 " "epilog_slurmctld - $user 3:0 "
  is "$(sacct -n -P -j 1 -o jobid | xargs)" '1 1.batch 1.0 1.1'
}

@test "a job waits for the prologs of all its nodes and components, says so, and survives restarts meanwhile" {
  script prolog 'echo "$SLURMD_NODENAME" >>starts' 'until [ "$SLURMD_NODENAME" = n1 ] || [ -e go ]; do sleep 0.02; done'
  cluster_up Prolog=prolog
  sbatch -w n1 : -w n2 --wrap 'touch ran'
  wait_until started 2
  is "$(squeue -h -j 1+0 -o '%T %r')" 'RUNNING Prolog'
  has "$(muster why 2)" 'Prolog is running on n2'
  is "$(squeue -h -s)" ''
  run -1 srun --jobid=1 true
  has "$output" 'job 1+0 is waiting for its prolog'
  crash n2
  restart_controller
  start_node n2
  [[ ! -e ran ]]
  touch go
  wait_until test -e ran
  started 2
}

@test "a failed prolog drains its node with the script's last line, and the job goes elsewhere" {
  script prolog '[ "$SLURMD_NODENAME" = n1 ] || exit 0' 'echo checking; printf "/scratch is \e[1mfull\n\n" >&2; exit 7'
  cluster_up Prolog=prolog
  sbatch --no-requeue --wrap 'printenv SLURMD_NODENAME'
  wait_job 1 COMPLETED
  is "$(cat slurm-1.out)" n2
  is "$(reason_of n1)" "Prolog error: /scratch is ?[1mfull: $HERE/prolog ended with status 7"
  has "$(muster why 1)" 'node n1: Prolog error: /scratch is'

  scontrol update nodename=n1 state=resume
  run -0 --separate-stderr srun printenv SLURMD_NODENAME
  is "$output" n2
  # shellcheck disable=SC2154 # from run
  has "$stderr" 'job 2 is placed again: node n1: Prolog error'

  start pinned salloc -w n1 true
  wait_until log_has pinned 'queued and waiting'
  scontrol update nodename=n1 state=resume
  wait_until log_has pinned 'job 3 is placed again'
  script prolog
  scontrol update nodename=n1 state=resume
  finish pinned
}

@test "a job whose prolog keeps failing ends after MaxBatchRequeue" {
  script prolog 'echo try >>starts; echo no quota; exit 1'
  cluster_up PrologSlurmctld=prolog MaxBatchRequeue=1
  run -1 srun touch ran
  has "$output" "no quota: $HERE/prolog ended with status 1; MaxBatchRequeue=1 allows no further attempt"
  started 2
  sbatch -n1 : -n1 --wrap 'touch ran'
  wait_job 2 'FAILED Prolog'
  wait_until queue_is_empty
  [[ ! -e ran ]]
  is "$(sinfo -h -p main -o %t)" idle
}

@test "an srun that goes while its failed attempt is being tidied up takes its job along" {
  script prolog '[ "$SLURMD_NODENAME" != n1 ]'
  script epilog "$UNTIL_GO"
  cluster_up Prolog=prolog Epilog=epilog
  start gone srun true
  wait_until started 1
  crash gone
  is_doomed() { muster why 1 | grep -q 'its srun has gone'; }
  wait_until is_doomed
  touch go
  wait_job 1 CANCELLED
}

@test "a script that hangs is killed at its deadline with all that it has started" {
  script hang '[ "$SLURMD_NODENAME" = n1 ] && [ $SLURM_SCRIPT_CONTEXT = prolog_slurmd ] && exit' 'sleep 300 & echo $! >>pids; wait'
  cluster_up Prolog=hang Epilog=hang EpilogSlurmctld=hang PrologEpilogTimeout=1 MaxBatchRequeue=0
  sbatch -w n1 --wrap true
  sbatch -w n2 --wrap true
  wait_job 1 COMPLETED
  wait_job 2 FAILED
  is "$(reason_of n1)" "Epilog error: $HERE/hang did not end in time, and was killed"
  is "$(reason_of n2)" "Prolog error: $HERE/hang did not end in time, and was killed"
  log_has controller "job 1: EpilogSlurmctld error: $HERE/hang did not end in time"
  while read -r pid; do wait_until is_gone "$pid"; done <pids
}

@test "a node is held until its epilog ends, and a cancel lets a prolog finish" {
  script prolog 'echo prolog >>starts; until [ -e go ]; do sleep 0.02; done; echo whole >>starts'
  script epilog 'echo epilog >>starts; until [ -e leave ]; do sleep 0.02; done'
  cluster_up Prolog=prolog Epilog=epilog
  sbatch -w n1 --exclusive --wrap 'touch ran'
  wait_until started 1
  scancel 1
  touch go
  wait_until started 3
  lines_are "$(cat starts)" prolog whole epilog
  sbatch -w n1 --wrap true
  job_is 1 COMPLETING
  job_is 2 'PENDING Resources'
  touch leave
  wait_job 2 COMPLETED
  job_is 1 CANCELLED
  [[ ! -e ran ]]
}

@test "a pattern names several scripts, a missing one is a failure, and the controller's run again after a restart" {
  script 10.part 'echo 10 >>events'
  script 20.part 'echo 20 >>events'
  script wait 'echo $$ >>starts; until [ -e go ]; do sleep 0.02; done'
  cluster_up 'Prolog=*.part' Epilog=absent PrologSlurmctld=wait
  sbatch -w n1 --wrap true
  wait_until started 1
  stop controller
  is_gone "$(cat starts)"
  start_controller
  wait_until started 2
  touch go
  wait_job 1 COMPLETED
  lines_are "$(cat events)" 20 10
  is "$(reason_of n1)" "Epilog error: cannot run $HERE/absent: No such file or directory"
}

@test "task prologs shape each task, and task epilogs run after each, also a killed one" {
  script before 'printf "export  RANK = rank $SLURM_PROCID\r\nunset GONE\nprint hello\nnoise\n"' '[ -z "$REFUSE" ]'
  script own 'echo "export OWN=$RANK!"'
  script after 'echo "$SLURM_PROCID $SLURM_TASK_PID" >>ended'
  cluster_up TaskProlog=before TaskEpilog=after
  GONE=x run -0 srun -l -N2 --task-prolog="$HERE/own" sh -c 'echo "$OWN${GONE-}"; echo "$SLURM_PROCID $$" >>pids'
  lines_are "$(sort -s -n <<<"$output")" '0: hello' '0: rank 0!' '1: hello' '1: rank 1!'
  is "$(sort ended)" "$(sort pids)"

  REFUSE=1 run -1 srun touch ran
  has "$output" "TaskProlog failed: $HERE/before ended with status 1"
  [[ ! -e ran ]]

  rm ended
  sbatch --wrap "trap '' TERM; $UNTIL_GO"
  wait_until started 1
  scancel 3
  wait_job 3 CANCELLED
  is "$(cat ended)" "0 $(cut -d' ' -f2 starts)"
}

@test "a task's scripts run as its user, under the deadline" {
  need_root
  script slow 'id -un >>users; [ $SLURM_SCRIPT_CONTEXT = "$HANGS" ] && exec sleep 300; exit 0'
  cluster_up TaskProlog=slow TaskEpilog=slow PrologEpilogTimeout=1
  HANGS=epilog_task as_nobody srun true
  HANGS=prolog_task run -1 as_nobody srun true
  has "$output" 'did not end in time'
  lines_are "$(cat users)" nobody nobody nobody nobody
}

@test "the health check runs before a node joins, then at its interval, and may drain it" {
  script check 'echo >>"checks.$SLURMD_NODENAME"' '[ -e "hang.$SLURMD_NODENAME" ] && exec sleep 300' \
    "[ ! -e \"sick.\$SLURMD_NODENAME\" ] || $SCRATCH/bin/scontrol update nodename=\$SLURMD_NODENAME state=drain reason=sick"
  touch sick.n1
  cluster_up HealthCheckProgram=check HealthCheckInterval=1 HealthCheckTimeout=2 HealthCheckNodeState=NONDRAINED_IDLE,CYCLE
  is "$(reason_of n1)" sick
  wait_until lines_in checks.n2 3
  is "$(wc -l <checks.n1)" 1
  touch hang.n2
  wait_until log_has n2 "HealthCheckProgram error: $HERE/check did not end in time"
  rm hang.n2
  node_is n2 IDLE
}
