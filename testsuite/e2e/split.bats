#!/usr/bin/env bats
# A split network: the controller and n2 are near, n1 is far, and each side is a network namespace of the test's own.
# shellcheck disable=SC2016 # the jobs' shells expand these
load cluster

has_own_network() { [[ $(readlink "/proc/${PIDS[$1]}/ns/net") != "$(readlink /proc/self/ns/net)" ]]; }
near() { "${NEAR[@]}" "$@"; }
far() { "${FAR[@]}" "$@"; }
clean_up() { [[ -z ${PIDS[far]:-} ]] || { crash near && crash far; }; }

# Packets vanish, as behind a dead switch: neither end gets an error.
send_frames_to() {
  near ip neighbour replace 192.0.2.2 lladdr "02:00:00:00:00:$1" dev wire
  far ip neighbour replace 192.0.2.1 lladdr "02:00:00:00:00:$2" dev wire
}
split() { send_frames_to 99 99; }
heal() { send_frames_to 02 01; }

# The helpers' commands run on the near side.
scontrol() { near scontrol "$@"; }
squeue() { near squeue "$@"; }

two_sides_up() {
  unshare --net ip link add wire type veth peer name other 2>/dev/null || skip 'network namespaces with veth cannot be made here'
  start near unshare --net tail -f /dev/null
  start far unshare --net tail -f /dev/null
  wait_until has_own_network near
  wait_until has_own_network far
  NEAR=(nsenter --net --target "${PIDS[near]}") FAR=(nsenter --net --target "${PIDS[far]}")
  near ip link add wire address 02:00:00:00:00:01 type veth peer name wire address 02:00:00:00:00:02 netns "${PIDS[far]}"
  printf '%s\n' 'address add 192.0.2.1/24 dev wire' 'link set '{lo,wire}' up' | near ip -batch -
  printf '%s\n' 'address add 192.0.2.2/24 dev wire' 'link set '{lo,wire}' up' | far ip -batch -
  configure 'NodeName=n[1-2] CPUs=8 RealMemory=4000' 'PartitionName=main Nodes=ALL Default=YES' "$@"
  sed -i 's/^SlurmctldHost=.*/SlurmctldHost=localhost(192.0.2.1)/' "$MUSTER_CONF"
  start controller "${NEAR[@]}" musterctld -D
  start n1 "${FAR[@]}" musterd -D -N n1 --report 'CPUs=8 RealMemory=4000'
  start n2 "${NEAR[@]}" musterd -D -N n2 --report 'CPUs=8 RealMemory=4000'
  wait_until node_answers n1
  wait_until node_answers n2
}

@test "a node that returns from a long split has its stale attempts killed" {
  two_sides_up SlurmdTimeout=4
  near sbatch --open-mode=append --wrap "echo attempt \${SLURM_RESTART_COUNT:-0}; trap '' TERM; $UNTIL_GO"
  near sbatch --wrap "echo ends >>starts; until [ -e cut ]; do sleep 0.02; done; exit \$((7 + SLURM_RESTART_COUNT))"
  start near-srun "${NEAR[@]}" srun -w n1 sh -c "$UNTIL_GO"
  start far-srun "${FAR[@]}" srun -w n1 sh -c "$UNTIL_GO"
  start far-salloc "${FAR[@]}" salloc -K -w n1 sh -c "SLURMD_NODENAME=n1; $UNTIL_GO"
  wait_until started 5
  stale=$(awk '$1 == "n1" { print $2 }' starts)
  split
  touch cut
  wait_until node_is n1 DOWN+NOT_RESPONDING
  finishes_with near-srun 1
  log_has near-srun 'node n1 stopped responding'
  wait_until started 7
  wait_job 2 FAILED
  for pid in $stale; do kill -0 "$pid"; done

  heal
  for pid in $stale; do wait_until is_gone "$pid"; done
  for name in far-srun far-salloc; do
    wait_until is_gone "${PIDS[$name]}"
    if finish $name; then false; fi
    log_has $name 'node n1 stopped responding' || log_has $name 'THE CONTROLLER HAS GIVEN IT UP'
  done
  wait_until node_is n1 IDLE
  touch go
  wait_until queue_is_empty
  lines_are "$(squeue -h -t all -S i -o %T)" COMPLETED FAILED NODE_FAIL NODE_FAIL NODE_FAIL
  is "$(job_field 2 ExitCode)" 8:0
  lines_are "$(cat slurm-1.out)" 'attempt 0' 'attempt 1'
  wait_until no_supervisors
}

@test "a short split loses nothing, on either side" {
  two_sides_up
  talk='echo talks >>starts; seq 50000; until [ -e cut ]; do sleep 0.02; done; seq 50001 100000; exit 5'
  near sbatch -w n1 --wrap 'echo ends >>starts; until [ -e cut ]; do sleep 0.02; done; touch ended; exit 7'
  near sbatch -w n1 --wrap "$UNTIL_GO"
  start near-srun "${NEAR[@]}" srun -w n1 -o near.out sh -c "$talk"
  start far-srun "${FAR[@]}" srun -w n2 -o far.out sh -c "$talk"
  start far-salloc "${FAR[@]}" salloc -w n2 sh -c "$talk"
  wait_until started 5
  split
  touch cut
  near scancel 2
  near sbatch -w n1 --wrap 'echo near >>ran'
  start far-sbatch "${FAR[@]}" sbatch --wrap 'echo far >>ran'
  wait_until log_has far-sbatch 'waiting for the controller'
  is "$(job_state 1), $(job_state 2)" 'RUNNING None, COMPLETING None'
  [[ -e ended && ! -e ran ]]

  heal
  finish far-sbatch
  for name in near-srun far-srun far-salloc; do finishes_with $name 5; done
  for side in near far; do seq 100000 | cmp - $side.out; done
  wait_until queue_is_empty
  lines_are "$(squeue -h -t all -S i -o '%T %{exit_code} %{restartcnt}')" 'FAILED 7:0 0' 'CANCELLED 0:15 0' \
    'FAILED 5:0 0'{,,} 'COMPLETED 0:0 0'{,}
  lines_are "$(sort ran)" far near
  started 5
}
