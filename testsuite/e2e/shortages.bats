#!/usr/bin/env bats
# Full disks, no descriptors, no munged: a clear error, nothing acknowledged that was not stored, and no restart.
# shellcheck disable=SC2016 # the inner shells expand these
load cluster

# on_small_disk FOLDER NAME COMMAND...: starts a daemon that alone sees 2 MB mounted there, if mounting is allowed.
on_small_disk() {
  mkdir -p "$1"
  DISK=$1 TENANT=$2
  if unshare --mount mount -t tmpfs none "$1" 2>/dev/null; then
    start holder unshare --mount sh -c 'mount -t tmpfs -o size=2m,mode=755 none "$0" && touch mounted && exec tail -f /dev/null' "$1"
    wait_until test -e mounted
    ENTER=(nsenter --mount --target "${PIDS[holder]}") CAUSE='No space left on device'
  else
    ENTER=() CAUSE='File too large'
  fi
  start "$2" "${ENTER[@]}" "${@:3}"
}
fill_disk() {
  [[ -n ${PIDS[holder]:-} ]] || { prlimit --pid "${PIDS[$TENANT]}" --fsize=1:; return; }
  run ! "${ENTER[@]}" cp /dev/zero "$DISK/ballast"
}
make_room() {
  if [[ -n ${PIDS[holder]:-} ]]; then "${ENTER[@]}" rm "$DISK/ballast"; else prlimit --pid "${PIDS[$TENANT]}" --fsize=unlimited:; fi
}
clean_up() { [[ -z ${PIDS[holder]:-} ]] || crash holder; }

# These leave a process the descriptors that it has.
starve() { prlimit --pid "$1" --nofile=3:; }
allow_one_more() {
  local first_free=0
  while [[ -L /proc/$1/fd/$first_free ]]; do first_free=$((first_free + 1)); done
  prlimit --pid "$1" --nofile=$((first_free + 1)):
}
feed() { prlimit --pid "$1" --nofile="$(ulimit -Hn):"; }

# With a node still awaited, the controller would save its clock, and that would meet a full disk first.
ONE_NODE=('NodeName=n1 CPUs=4 RealMemory=4000' 'PartitionName=main Nodes=ALL Default=YES')

@test "a full state disk takes no job that it cannot keep, and loses no end of one" {
  configure "${ONE_NODE[@]}"
  on_small_disk "$HERE/state" controller musterctld -D
  start_node n1
  sbatch --wrap "$UNTIL_GO; exit 7"
  wait_until started 1
  fill_disk
  printf '#!/bin/sh\n# %0500000d\ntouch ran\n' 0 >large
  start large sbatch large
  warns() { squeue 2>&1 | grep 'the controller cannot save its state'; }
  wait_until warns
  run -1 sbatch -J refused --wrap true
  has "$output" 'nothing was changed'
  [[ -z ${PIDS[holder]:-} ]] || has "$output" 'disk is full'
  touch go
  wait_until no_supervisors
  run ! log_has large Submitted
  [[ ! -e ran && -n $(ls "$HERE/spool/n1/runs") ]]

  make_room
  finish large
  wait_job 2 COMPLETED
  is "$(submit -H -J later --wrap true)" 3
  crash controller
  start controller "${ENTER[@]}" musterctld -D
  lines_are "$(squeue -h -t all -S i -o '%j %T %{exit_code}')" 'wrap FAILED 7:0' 'large COMPLETED 0:0' 'later PENDING 0:0'
}

@test "a node with a full spool keeps its jobs' exit codes, is drained, and comes back by itself" {
  configure "${ONE_NODE[@]}"
  start_controller
  on_small_disk "$HERE/spool/n1" n1 musterd -D -N n1 --report 'CPUs=4 RealMemory=4000'
  sbatch -w n1 --wrap "$UNTIL_GO; exit 7"
  wait_until started 1
  fill_disk
  run -1 srun -w n1 true
  has "$output" "$CAUSE"
  wait_until node_is n1 MIXED+DRAIN
  has "$(sinfo -h -n n1 -o %E)" "$CAUSE"
  touch go
  wait_job 1 FAILED
  is "$(job_field 1 ExitCode)" 7:0
  make_room
  wait_until node_is n1 IDLE
  is_empty() { [[ -z $("${ENTER[@]}" ls "$DISK/runs") ]]; }
  wait_until is_empty

  fill_disk
  job=$(submit -w n1 --wrap 'echo once >>ran')
  wait_until node_is n1 IDLE+DRAIN
  restart_controller
  make_room
  wait_job "$job" COMPLETED
  is "$(cat ran) $(job_field "$job" Restarts) $(node_field n1 State)" 'once 1 IDLE'
}

@test "output that cannot be written is an error that names the cause" {
  cluster_up
  touch file
  sbatch -o file/out --wrap 'touch ran'
  wait_job 1 FAILED
  has "$(muster why 1)" "cannot open the output file $PWD/file/out: Not a directory"
  sbatch -o /dev/full --wrap '/bin/echo lost'
  wait_job 2 FAILED
  for words in '-o /dev/full echo line' '-o /dev/full -n2 printf unfinished' '-o /dev/full yes'; do
    # shellcheck disable=SC2086 # several words
    run ! srun $words </dev/null
    has "$output" "cannot write the tasks' output: No space left on device"
  done
  ln -s /dev/full full.0
  run srun -l -o 'full.%t' -e errors.%t echo line
  has "$output" 'cannot write the output of task 0: No space left on device'
  run -1 sh -c 'sbatch --wrap true >/dev/full'
  has "$output" 'cannot write the output: No space left on device'
  wait_until queue_is_empty
  [[ ! -e ran ]]
  is "$(sinfo -h -p main -o %t)" idle
}

@test "without munged nobody new gets in, running work goes on, and all recovers when it is back" {
  configure "${ONE_NODE[@]}"
  cp "$HERE/munge.key" "$HERE/munge-far.key"
  sed 's|munge.sock|munge-far.sock|' "$MUSTER_CONF" >"$HERE/far.conf"
  run_munge munge-far
  start_controller
  start n1 musterd -D -f "$HERE/far.conf" -N n1 --report 'CPUs=4 RealMemory=4000'
  start step srun sh -c "$UNTIL_GO; echo all is well; exit 7"
  wait_until started 1

  stop munge
  MUSTER_CONF=$HERE/far.conf run -1 sbatch --wrap true
  has "$output" 'the controller cannot reach its munged'
  stop munge-far
  run -1 sbatch --wrap true
  has "$output" 'is munged running?'
  [[ $output != *waiting* && $output != *'may have been'* ]]
  crash controller
  start controller musterctld -D
  wait_until log_has n1 'is munged running?'
  run_munge munge-far
  wait_until log_has n1 'the controller cannot reach its munged'
  touch go
  finishes_with step 7
  log_has step 'all is well'

  run_munge munge
  wait_job 1 FAILED
  is "$(job_field 1 ExitCode) $(submit --wrap true)" '7:0 2'
  wait_job 2 COMPLETED
}

@test "a controller without descriptors keeps its callers waiting, and serves those that it has" {
  cluster_up
  sbatch --wrap "$UNTIL_GO"
  sbatch -d afterok:1 --wrap 'touch followed'
  wait_until started 1
  starve "${PIDS[controller]}"
  start first sbatch --parsable -H --wrap true
  wait_until log_has controller 'cannot accept a connection, and keeps trying: Too many open files'
  touch go
  wait_until test -e followed
  allow_one_more "${PIDS[controller]}" # enough to accept a caller, and not to ask munged who that is
  wait_until log_has controller 'the controller has no file descriptors left'
  feed "${PIDS[controller]}"
  finish first
  is "$(tail -n 1 "$HERE/log/first") $(squeue -h -t PD -o %i)" '3 3'
}

@test "an agent or a supervisor without descriptors loses no exit code, and can still kill" {
  configure 'NodeName=n1 CPUs=40 RealMemory=4000' 'PartitionName=main Nodes=ALL Default=YES'
  start_controller
  start_node n1 'CPUs=40 RealMemory=4000'
  sbatch -w n1 --wrap "$UNTIL_GO"
  sbatch -w n1 --wrap 'echo endless >>starts; sleep 1000'
  wait_until started 2
  for pid in "${PIDS[n1]}" $(supervisors); do starve "$pid"; done
  sbatch -w n1 --wrap 'echo once >>ran'
  wait_until node_is n1 MIXED+DRAIN
  has "$(sinfo -h -n n1 -o %E)" 'Too many open files'
  touch go
  scancel 2
  wait_until no_supervisors
  wait_until log_has n1 'job 1: its end has to wait'
  feed "${PIDS[n1]}"
  wait_until queue_is_empty
  lines_are "$(squeue -h -t all -S i -o '%T %{exit_code}')" 'COMPLETED 0:0' 'CANCELLED 0:15' 'COMPLETED 0:0'
  started 2
  is "$(cat ran) $(node_field n1 State)" 'once IDLE'

  prlimit --pid "${PIDS[n1]}" --nofile=64:
  run ! srun -w n1 -n 40 sleep 1000
  has "$output" 'cannot start a task: Too many open files'
  wait_until queue_is_empty
  is "$(srun -w n1 echo fine)" fine
}
