#!/usr/bin/env bats
# A command outlasts a stalled or restarting controller, and has one effect.
load cluster

@test "commands wait out a stall and a restart, whatever MessageTimeout is, and each makes one job" {
  cluster_up MessageTimeout=1
  sbatch -J old --wrap "$UNTIL_GO"
  wait_until started 1
  kill -STOP "${PIDS[controller]}"
  start sbatch sbatch -J sbatch --wrap 'echo sbatch >>ran'
  start srun srun -J srun sh -c 'echo srun >>ran'
  start salloc salloc -J salloc sh -c 'echo salloc >>ran'
  for name in sbatch srun salloc; do wait_until log_has $name 'waiting for the controller'; done
  kill -CONT "${PIDS[controller]}"
  for name in sbatch srun salloc; do finish $name; done

  crash controller
  start scancel scancel 1
  start again sbatch -J again --wrap 'echo again >>ran'
  wait_until log_has again 'waiting for the controller at localhost'
  start_controller
  finish scancel
  finish again
  wait_until queue_is_empty
  lines_are "$(sort ran)" again salloc sbatch srun
  lines_are "$(squeue -h -t all -o %j | sort)" again old salloc sbatch srun
}

@test "a command that gives up says whether its request may have been carried out" {
  cluster_up
  prlimit --pid "${PIDS[controller]}" --fsize=1:
  is_unsure() { MUSTER_RETRY_SECONDS=1 sbatch -J unsure -H --wrap true 2>&1 | grep 'may have been carried out; look with squeue'; }
  wait_until is_unsure
  prlimit --pid "${PIDS[controller]}" --fsize=unlimited:
  wait_until sbatch -J sure -H --wrap true

  kill -STOP "${PIDS[controller]}"
  MUSTER_RETRY_SECONDS=1 run -1 sbatch -J unsent -H --wrap true
  has "$output" 'it does not answer'
  has "$output" 'the request was not sent, so nothing was changed'
  kill -CONT "${PIDS[controller]}"
  lines_are "$(squeue -h -S i -o %j)" unsure sure
}

@test "a ping and a failed authentication are not tried again" {
  cluster_up
  start_munge munge-other
  sed 's|munge.sock|munge-other.sock|' "$MUSTER_CONF" >"$HERE/other.conf"
  MUSTER_CONF=$HERE/other.conf run -1 sbatch --wrap true
  [[ $output != *waiting* ]]
  is "$(grep -c 'refused a connection' "$HERE/log/controller")" 1
  crash controller
  run -1 scontrol ping
  [[ $output == *'is DOWN'* && $output != *waiting* ]]
}

@test "a listing that a restart cuts short has each job once, in order" {
  cluster_up
  # More than the sockets hold. The C library reads TZ at the first date, so squeue stops within its first part.
  for _ in {1..200}; do submit -H --comment="$(printf %060000d 0)" --wrap true; done
  mkfifo zone
  start lister env TZ="$PWD/zone" sh -c 'exec squeue -h -S -i -o "%i %V %.1k" >listed'
  start holder sh -c 'exec 9>zone && touch opened && exec sleep 300'
  wait_until test -e opened
  restart_controller
  crash holder
  finishes_with lister 0
  is "$(cut -d' ' -f1 listed)" "$(seq 200 -1 1)"
}
