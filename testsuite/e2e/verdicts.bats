#!/usr/bin/env bats
# Impossible jobs are settled, and a restart or a reconfigure forgets nothing.
load cluster

REFUSAL='sbatch: error: Batch job submission failed: Requested node configuration is not available'

kud13_up() {
  configure "FastSchedule=$1" "NodeName=kud13,other ${CPUS-CPUs=8} RealMemory=15947" \
    'PartitionName=kud13 Nodes=kud13 Default=YES' 'PartitionName=elsewhere Nodes=other' "${@:2}"
  start_controller
}

is_refused() {
  run -1 sbatch "--mem=$1" --wrap true
  has "${lines[0]}" "sbatch: error: --mem=$1 needs "
  has "${lines[0]}" "the largest in partition kud13 has $2 (kud13, "
  is "${lines[1]}" "sbatch: error: it would fit with --mem=$2"
  is "${lines[-1]}" "$REFUSAL"
}

settled_by_the_first_report() {
  kud13_up 0
  node_is kud13 UNKNOWN
  for size in 99999g 20g; do
    run -0 sbatch --mem=$size -o $size.out --wrap 'echo ran'
    has "$output" "sbatch: warning: --mem=$size needs"
    has "$output" 'sbatch: warning: the job waits for kud13 to report'
  done
  start srun srun --mem=2000000000 touch ran
  wait_until log_has srun 'job 3 queued and waiting for resources'
  lines_are "$(squeue -h -o '%i %T %r')" '1 PENDING Resources' '2 PENDING Resources' '3 PENDING Resources'

  start_node kud13 'CPUs=8 RealMemory=32000'
  is "$(job_state 1)" 'FAILED BadConstraints'
  has "$(scontrol show job 1)" 'Why=--mem=99999g needs 97.66T on one node; the largest in partition kud13 has 32000M'
  wait_job 2 COMPLETED
  is "$(cat 20g.out)" ran
  finishes_with srun 1
  log_has srun '--mem=2000000000 needs 1.86P on one node; the largest in partition kud13 has 32000M'
  [[ ! -e ran && ! -e 99999g.out ]]
  node_is other UNKNOWN
}

@test "jobs for a node that was never seen are settled when it reports" {
  settled_by_the_first_report
}

@test "the same over Unix sockets, and with a line that gives only RealMemory" {
  CPUS='' AUTH=local settled_by_the_first_report
}

@test "the first submission after kill -9 or a reconfigure is judged by the remembered size" {
  kud13_up 0
  start_node kud13 'CPUs=8 RealMemory=32000'
  stop kud13
  crash controller
  start controller musterctld -D
  run -1 sbatch --mem=99999g --wrap true
  has "$output" 'the largest in partition kud13 has 32000M'
  scontrol reconfigure
  is_refused 99999g 32000M
  run -0 sbatch --mem=20g --wrap true
  is "$output" 'Submitted batch job 1'
  is "$(node_field kud13 RealMemory) $(node_field kud13 SizeFrom)" '32000 remembered'
}

@test "large sizes never wrap around" {
  kud13_up 0
  start_node kud13 'CPUs=8 RealMemory=32000'
  for size in 9999999999 4294967297 4194305g 9223372036854775807; do is_refused $size 32000M; done
  for size in 9223372036854775808 18446744073709551617 18014398509481985g 999999999999999999999999999T; do
    run -255 sbatch --mem=$size --wrap true
    has "$output" "$size is too large"
  done
  run -1 sbatch --mem-per-cpu=4611686018427387905 -c 4 --wrap true
  is "${lines[-1]}" "$REFUSAL"
  is "$(squeue -h -t all)" ''
}

# Job 1 needs 12g, and is queued when the node comes back with half of its memory.
lose_half_the_memory() {
  kud13_up "$@"
  start_node kud13 'CPUs=8 RealMemory=15947'
  stop_node kud13
  sbatch --mem=12g -o big.out --wrap 'echo ran'
  start_node kud13 'CPUs=8 RealMemory=7973'
}

survives_until_repaired() {
  is "$(node_field kud13 RealMemory)" 7973
  has "$(scontrol show node kud13)" 'Reason=Low RealMemory (reported 7973M, configured 15947M)'
  log_has controller 'Low RealMemory (reported 7973M, configured 15947M)'
  is_refused 12g 7973M
  stop kud13
  crash controller
  start_controller
  is "$(job_state 1)" 'PENDING BadConstraints'
  start_node kud13 'CPUs=8 RealMemory=15947'
  wait_job 1 COMPLETED
  is "$(cat big.out)" ran
  wait_until node_is kud13 IDLE
  is "$(sinfo -h -R)" ''
}

@test "mode 0: a node with half its memory stays in service at that size" {
  lose_half_the_memory 0
  node_is kud13 IDLE
  srun --mem=7973 true
  survives_until_repaired
}

@test "mode 1: a node with half its memory is drained, and returns by itself" {
  lose_half_the_memory 1
  node_is kud13 IDLE+DRAIN
  small=$(submit --mem=1g --wrap true)
  is "$(job_state "$small")" 'PENDING ReqNodeNotAvail'
  survives_until_repaired
}

@test "mode 2: the report is ignored" {
  lose_half_the_memory 2
  wait_job 1 COMPLETED
  is "$(node_field kud13 State) $(node_field kud13 RealMemory) $(node_field kud13 SizeFrom)" 'IDLE 15947 configured'
  stop_node kud13
  start_node kud13 'CPUs=8 RealMemory=32000'
  is_refused 20g 15947M
}

@test "a job whose node never comes waits as BadConstraints, and then fails" {
  kud13_up 0 InfeasibleTimeout=INFINITE
  sbatch --mem=20g --wrap true
  echo RegistrationTimeout=1 >>"$MUSTER_CONF"
  scontrol reconfigure
  wait_job 1 'PENDING BadConstraints'
  has "$(scontrol show job 1)" 'kud13 did not report within RegistrationTimeout=1'
  echo InfeasibleTimeout=1 >>"$MUSTER_CONF"
  scontrol reconfigure
  wait_job 1 'FAILED BadConstraints'
}

@test "the time that has been counted survives kill -9" {
  kud13_up 0 RegistrationTimeout=3
  sbatch --mem=20g --wrap true
  wait_job 1 'PENDING BadConstraints'
  crash controller
  start_controller
  is "$(job_state 1)" 'PENDING BadConstraints'
}
