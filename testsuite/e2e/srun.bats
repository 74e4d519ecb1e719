#!/usr/bin/env bats
# shellcheck disable=SC2016 # the tasks' shells expand these
load cluster

spreads_tasks() {
  cluster_up
  srun -l -N2 -n3 sh -c 'echo "$SLURMD_NODENAME $SLURM_LOCALID/$SLURM_NTASKS $(cat)"; echo trouble >&2' <<<input >out 2>err
  lines_are "$(sort out)" '0: n1 0/3 input' '1: n1 1/3 input' '2: n2 0/3 input'
  lines_are "$(sort err)" '0: trouble' '1: trouble' '2: trouble'
  wait_job 1 COMPLETED
}

@test "tasks run on several nodes, with input, output and errors" {
  spreads_tasks
}

@test "the same over Unix sockets" {
  AUTH=local spreads_tasks
}

@test "srun exits with the highest status of its tasks" {
  cluster_up
  run -42 srun -N2 sh -c 'exit $((3 + 39 * SLURM_PROCID))'
  has "$output" 'srun: error: n2: task 1: Exited with exit code 42'
  run -143 srun sh -c 'kill -TERM $$'
  run -2 srun no-such-program
  has "$output" 'no-such-program: No such file or directory'
  wait_until queue_is_empty
  lines_are "$(squeue -h -t all -S i -o '%T %{exit_code}')" 'FAILED 42:0' 'FAILED 0:15' 'FAILED 2:0'
}

@test "large and binary streams pass unchanged, and lines are never mixed" {
  cluster_up
  head -c 5000000 /dev/urandom >random
  srun cat <random >copy
  cmp random copy
  srun -n4 seq 20000 </dev/null | sort -n | uniq -c | awk '$1 != 4 || $2 != NR { exit 1 } END { exit NR != 20000 }'
}

@test "a reader or a task that has had enough does not hang srun" {
  cluster_up
  is "$(srun yes </dev/null | head -n 1)" y
  is "$(yes | srun head -n 1)" y
  mkfifo stuck
  exec 7<>stuck
  start srun sh -c 'exec srun sh -c "head -c 70000 /dev/zero; touch filled; exec yes" >&7'
  wait_until test -e filled
  kill -TERM "${PIDS[srun]}"
  finishes_with srun 143
  wait_until queue_is_empty

  # Ctrl-C, also where srun's own words have to go to that reader.
  for errors in 2 7; do
    start srun sh -c "exec srun sh -c 'touch ready.$errors; exec yes' >&7 2>&$errors"
    wait_until test -e ready.$errors
    is_interrupted() { kill -INT "${PIDS[srun]}" || true; is_gone "${PIDS[srun]}"; }
    wait_until is_interrupted || { crash srun; false; }
    if finish srun; then false; fi
    wait_until queue_is_empty
  done
  log_has srun 'interrupt (one more within 1 sec to abort)'

  # SIGTERM, where the output comes only after the signal.
  start srun sh -c 'exec srun sh -c "trap \"exec yes\" TERM; touch ready; sleep 600 & wait" >&7'
  wait_until test -e ready
  kill -TERM "${PIDS[srun]}"
  wait_until is_gone "${PIDS[srun]}"
  finishes_with srun 137
}

@test "-o names one file for all tasks, or one for each task or node" {
  cluster_up
  printf '%s\n' '#!/bin/sh' 'echo "out $SLURM_PROCID"; echo "err $SLURM_PROCID" >&2' >speak
  chmod +x speak
  is "$(srun -N2 -o all.out speak 2>&1)" ''
  is "$(sort all.out | xargs)" 'err 0 err 1 out 0 out 1'
  is "$(srun -o one.out -e all speak 2>&1)" 'err 0'
  srun -N2 -o 'task-%t' -e /dev/null speak
  is "$(cat task-0 task-1 | xargs)" 'out 0 out 1'
  srun -n8 -o 'node-%N' speak
  is "$(cat node-n1 node-n2 | wc -l)" 16
}

@test "-i and -o can name one task, and -l labels the tasks' own files too" {
  cluster_up
  lines_are "$(srun -l -N2 -n3 -i 2 wc -c <<<input | sort)" '0: 0' '1: 0' '2: 6'
  is "$(srun -N2 -o 1 sh -c 'echo "out $SLURM_PROCID"; echo "err $SLURM_PROCID" >&2' 2>&1 | sort | xargs)" 'err 1 out 1'
  run -1 srun -n2 -o 2 true
  has "$output" '--output=2 names no task, as the step has 2; for a file, write ./2'
  mkdir sub
  srun -D sub -o here pwd
  is "$(<here)" "$PWD/sub"
  is "$(SLURM_LABELIO=0 srun echo bare) $(SLURM_LABELIO=1 srun echo labelled)" 'bare 0: labelled'
  has "$(srun sh -c 'sleep 600 &' 2>&1)" 'left behind still had their output open, and are killed'
  srun -l -N2 -o 'task-%t' sh -c 'echo one; printf two >&2'
  lines_are "$(cat task-0 task-1)" '0: one' '0: two' '1: one' '1: two'
}

@test "with -u, what a program prints arrives while it runs, and unchanged" {
  cluster_up
  start srun srun -u sh -c "(echo early; $UNTIL_GO) | grep early"
  wait_until log_has srun early
  touch go
  finish srun
  head -c 1000000 /dev/urandom >noise
  srun -u cat noise | cmp - noise
}

@test "a reader that takes nothing stops the task instead of filling memory" {
  cluster_up
  mkfifo pipe
  exec 7<>pipe
  start srun sh -c 'exec srun sh -c "echo \$\$ >task; exec head -c 500000000 /dev/zero" >pipe 7>&-'
  written() { awk '/^wchar/ { print $2 }' "/proc/$(<task)/io"; }
  is_stuck() { local before; before=$(written) && ((before > 65536)) && sleep 0.2 && (($(written) == before)); }
  wait_until is_stuck
  (($(written) < 50000000))
  is "$(head -c 500000000 <&7 | wc -c)" 500000000
  finish srun
}

@test "--multi-prog reads its file as people type it, and names the line of a fault" {
  cluster_up
  printf '\xef\xbb\xbf# ranks\r\n 2,0\techo "%%t is %%o" \\\r\n  too\r\n\r\n*  echo '\''%%t'\''' >programs
  lines_are "$(srun -l -n3 --multi-prog programs more | sort)" '0: 0 is 1 too more' '1: %t more' '2: 2 is 0 too more'
  printf '0 echo a\n1-2 echo b\n' >programs
  is "$(srun --multi-prog programs | sort | xargs)" 'a b b'
  refused() { printf '%b' "$1" >programs; run -1 srun -n2 --multi-prog programs; has "$output" "$2"; }
  refused '0 true\n' 'names no program for task 1'
  refused '0-1 true\n\n1 true\n' 'programs, line 3: task 1 has a program already, from line 1'
  refused '0-2 true\n' 'line 1: there is no task 2'
  refused '0, 1 true\n' "line 1: '0,' is no list of ranks"
  refused '* echo "open\n' 'line 1: a " is not closed'
  wait_until queue_is_empty
}

@test "-K and --wait end the other tasks, and the job has failed" {
  cluster_up KillOnBadExit=1
  first_ends='if [ "$SLURM_PROCID" = 0 ]; then until [ -e "up$1" ]; do sleep 0.02; done; exit "$1"; fi; touch "up$1"; exec sleep 600'
  run -143 srun -N2 sh -c "$first_ends" task 3
  has "$output" 'n1: task 0: Exited with exit code 3'
  run -137 srun -K0 -W1 -N2 sh -c "$first_ends" task 4
  has "$output" 'First task exited 1s ago'
  wait_job 1 FAILED
  wait_job 2 FAILED
}

@test "srun waits for its turn, and gives up its place when it dies" {
  cluster_up
  sbatch -N2 --exclusive --wrap "$UNTIL_GO"
  for name in killed cancelled patient; do
    start $name srun -J $name echo ran
    wait_until log_has $name 'queued and waiting for resources'
  done
  crash killed
  wait_job 2 CANCELLED
  scancel -n cancelled
  finishes_with cancelled 1
  touch go
  finish patient
  lines_are "$(cat "$HERE/log/patient")" 'srun: job 4 queued and waiting for resources' \
    'srun: job 2 is ahead in line, and the nodes that both could use are kept for that job' 'srun: job 4 has been allocated resources' ran
}

@test "signals reach the tasks, and SIGTERM ends them" {
  cluster_up
  start srun srun -N2 sh -c "trap 'echo USR1 >>got' USR1; trap 'echo tidied up; exit 7' TERM; $UNTIL_GO"
  wait_until started 2
  kill -USR1 "${PIDS[srun]}"
  both_got_it() { [[ $(xargs <got) == 'USR1 USR1' ]]; }
  wait_until both_got_it
  kill -INT "${PIDS[srun]}"
  wait_until log_has srun 'interrupt (one more within 1 sec to abort)'
  is "$(job_state 1)" 'RUNNING None'
  kill -TERM "${PIDS[srun]}"
  finishes_with srun 7
  is "$(grep -c 'tidied up' "$HERE/log/srun")" 2
  wait_job 1 CANCELLED
}

@test "the tasks and the job end with an srun that is killed, and srun with a job that is cancelled" {
  cluster_up
  start srun srun -N2 sh -c "$UNTIL_GO"
  wait_until started 2
  crash srun
  wait_job 1 CANCELLED
  no_supervisors
  start srun srun -w n1 sh -c "$UNTIL_GO"
  wait_until started 3
  scancel 2
  finishes_with srun 143
  log_has srun '*** STEP 2.0 ON n1 CANCELLED AT '
}

@test "inside a job, each srun is a step of that job" {
  cluster_up
  mkdir elsewhere
  cat >job.sh <<'END'
#!/bin/bash
#SBATCH -N2 --ntasks-per-node=2
cd elsewhere
srun sh -c 'echo $SLURM_JOB_ID.$SLURM_STEP_ID $SLURMD_NODENAME' | sort
srun -n1 -w n2 sh -c 'echo $SLURM_JOB_ID.$SLURM_STEP_ID $SLURMD_NODENAME ${SLURM_SUBMIT_DIR##*/} ${PWD##*/}'
srun -n5 true 2>&1 | tail -n 1
END
  sbatch job.sh
  wait_job 1 COMPLETED
  lines_are "$(cat slurm-1.out)" '1.0 n1' '1.0 n1' '1.0 n2' '1.0 n2' '1.1 n2 work elsewhere' \
    'srun: error: Unable to create step for job 1: More processors requested than permitted'
}

@test "a waiting srun and a running one both outlast the daemons" {
  cluster_up
  start running srun -N2 --exclusive sh -c "$UNTIL_GO; echo last words; exit 5"
  wait_until started 2
  start waiting srun echo ran
  wait_until log_has waiting queued
  crash controller
  crash n1
  touch go
  finishes_with running 5
  is "$(grep -c 'last words' "$HERE/log/running")" 2
  start_controller
  start_node n1
  finish waiting
  is "$(job_field 1 ExitCode)" 5:0
}

@test "srun ends when its node fails" {
  cluster_up
  start srun srun -w n2 sh -c "$UNTIL_GO"
  wait_until started 1
  crash n2
  scontrol update NodeName=n2 State=DOWN Reason=smoke
  finishes_with srun 1
  log_has srun 'job 1 has ended: node n2 was set down'
  wait_job 1 NODE_FAIL
}

@test "an srun that is stopped while a node does not answer gives its allocation up" {
  cluster_up
  kill -STOP "${PIDS[n2]}"
  start srun srun -N2 sh -c "$UNTIL_GO"
  wait_until started 1
  kill -TERM "${PIDS[srun]}"
  finishes_with srun 143
  wait_job 1 COMPLETING
  kill -CONT "${PIDS[n2]}"
  wait_job 1 CANCELLED
  started 1
}

@test "an srun that is killed before it reaches its node does not keep the node" {
  cluster_up
  kill -STOP "${PIDS[n2]}"
  start srun srun -N2 sh -c "$UNTIL_GO"
  wait_until started 1
  crash srun
  kill -CONT "${PIDS[n2]}"
  # Well before a supervisor would tire of waiting for its srun.
  PATIENCE=40 wait_job 1 CANCELLED
  started 1
}

@test "a task that is sent to /tmp for lack of its folder does not look for its program there" {
  cluster_up
  planted=$(mktemp /tmp/muster-planted.XXXXXX)
  echo "touch '$PWD/ran'" >"$planted"
  chmod +x "$planted"
  run srun -D missing "${planted##*/}"
  rm "$planted"
  has "$output" 'going to /tmp instead'
  is "$status" 2
  [[ ! -e ran ]]
}
