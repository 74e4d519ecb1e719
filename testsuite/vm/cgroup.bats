#!/usr/bin/env bats
# Jobs in cgroups. These change the cgroup tree, and so run only in the guest: make check-vm.
# shellcheck disable=SC2016 # for the jobs' shells
load ../e2e/cluster

NODE='CPUs=4 RealMemory=1500'

start_agent() {
  start n1 sh -c 'echo $$ >"$0/cgroup.procs" && exec musterd -D -N n1 --report "$1"' "$1" "$NODE"
  wait_until node_answers n1
}

# node_up [LINE...]: n1, whose agent is alone in $TREE.
node_up() {
  grep -qw 9p /proc/mounts || { echo 'this is not the guest' >&2; return 1; }
  TREE=/sys/fs/cgroup/test$BATS_TEST_NUMBER
  mkdir -p "$TREE"
  AUTH=local configure "NodeName=n1 $NODE" 'PartitionName=main Nodes=ALL Default=YES' ProctrackType=proctrack/cgroup "$@"
  start_controller
  start_agent "$TREE"
}
no_job_cgroups() { [[ -z $(find "$TREE" -name 'job-*') ]]; }

@test "tasks are in cgroups beneath the agent's, with the job's limits, and these go with the job" {
  node_up
  log_has n1 "jobs are contained beneath $TREE"
  run -0 srun --mem=64 -c2 sh -c 'own=/sys/fs/cgroup$(cut -d: -f3 /proc/self/cgroup); echo $own; cat $own/../memory.max; nproc'
  [[ ${lines[0]} == "$TREE"/job-*-1.0/step-0 ]]
  is "${lines[*]:1}" '67108864 2'
  wait_until no_job_cgroups
  is "$(find /sys/fs/cgroup -mindepth 1 -maxdepth 1 -type d ! -name 'test*')" ''
}

@test "the kernel ends a job at its memory limit, and a step at its own" {
  node_up
  sbatch --mem=64 --wrap 'unruly fill 200; touch went-on'
  wait_job 1 OUT_OF_MEMORY
  has "$(muster why 1 | xargs)" 'went over its memory limit of 64M on n1, with a peak of 64M when the kernel refused it more'
  [[ ! -e went-on ]]
  sbatch --mem=300 --wrap 'srun --mem=32 unruly fill 100; srun true'
  wait_job 2 COMPLETED
  is "$(sacct -n -P -j 2 -o state | xargs)" 'COMPLETED COMPLETED OUT_OF_MEMORY COMPLETED'
  sbatch -n2 --mem=100 --wrap 'for _ in 1 2; do srun -n1 --overlap unruly fill 65 & done; wait'
  wait_job 3 OUT_OF_MEMORY
  wait_until no_job_cgroups
}

@test "a job cannot bind itself to another's CPUs, also after the agent has been restarted" {
  node_up TaskPlugin=task/cgroup,task/affinity
  widest='taskset f sh -c "grep Cpus_allowed_list /proc/self/status | cut -f2"'
  sbatch -c2 --wrap "$widest >first; $UNTIL_GO"
  wait_until started 1
  stop_node n1
  start_agent "$TREE/agent"
  is "$(cat first) $(srun -c2 sh -c "$widest")" '0-1 2-3'
  is "$(srun -n2 sh -c 'grep Cpus_allowed_list /proc/self/status | cut -f2' | sort | xargs)" '2 3'
  touch go
  wait_job 1 COMPLETED
  wait_until no_job_cgroups
}

@test "a process that has shed every mark dies with its job, even if the supervisor has been killed" {
  node_up
  sbatch --no-requeue --wrap "(setsid env -i $SCRATCH/bin/unruly idle >fled &); $UNTIL_GO"
  wait_until test -s fled
  kill -KILL "$(supervisors)"
  wait_job 1 NODE_FAIL
  wait_until is_gone "$(cat fled)"
}

@test "without the memory controller, memory is sampled" {
  mkdir -p /sys/fs/cgroup/test-bare/inner
  BATS_TEST_NUMBER=-bare/inner node_up
  log_has n1 'the memory controller is not delegated'
  run -137 srun --mem=20 unruly fill 60
  wait_job 1 OUT_OF_MEMORY
}
