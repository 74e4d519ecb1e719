#!/usr/bin/env bats
# What a job is held to without cgroups. testsuite/vm has the tests with them.
# shellcheck disable=SC2016 # for the jobs' shells
load cluster

@test "no process outlives its job, whatever it does to get away" {
  cluster_up
  cat >flee <<'END'
#!/bin/sh
(setsid sh -c '(env -i sh -c "trap \"\" TERM HUP; echo \$\$ >>fled; exec sleep 300" &)' &) >/dev/null 2>&1
END
  chmod +x flee
  : >fled
  sbatch --wrap './flee; srun ./flee; until [ $(wc -l <fled) = 2 ]; do sleep 0.02; done'
  wait_job 1 COMPLETED
  is "$(wc -l <fled)" 2
  while read -r pid; do is_gone "$pid"; done <fled
}

@test "a job over its memory ends as OUT_OF_MEMORY, with the limit and the peak" {
  cluster_up
  sbatch -w n1 --mem=50 --wrap 'unruly fill 120'
  wait_job 1 'OUT_OF_MEMORY OutOfMemory'
  restart_controller
  [[ $(muster why 1) =~ 'went over its memory limit of 50M on n1, with a peak of '([0-9]+)M ]]
  ((BASH_REMATCH[1] > 50 && BASH_REMATCH[1] < 140))
  has "$(cat slurm-1.out)" "StepId=1.batch is out of memory, and is killed: the job's limit here is 50M"
  is "$(sacct -n -P -j 1 -o state,exitcode | xargs)" 'OUT_OF_MEMORY|0:125 OUT_OF_MEMORY|0:125'
  is "$(squeue -h -t OOM -o %t)" OOM
  run -137 srun --mem=50 unruly fill 120
  has "$output" 'task 0: Out Of Memory'
  wait_job 2 OUT_OF_MEMORY
}

@test "steps share the job's limit, and one that is over a limit of its own fails alone" {
  cluster_up
  sbatch -n2 -N1 --mem=100 --wrap 'for _ in 1 2; do srun -n1 --overlap unruly fill 65 & done; wait'
  sbatch --mem=200 --wrap 'srun --mem=30 unruly fill 65; srun true'
  wait_job 2 COMPLETED
  is "$(sacct -n -P -j 2 -o state | xargs)" 'COMPLETED COMPLETED OUT_OF_MEMORY COMPLETED'
  wait_job 1 OUT_OF_MEMORY
  has "$(muster why 1)" 'limit of 100M'
}

@test "pages that processes share count once, and a site can turn the limit off" {
  cluster_up
  sbatch --mem=100 -o shared --wrap 'unruly fill 60 4'
  wait_until test -s shared
  echo MemLimitEnforce=NO >>"$MUSTER_CONF"
  scontrol reconfigure
  sbatch --mem=20 -o spared --wrap 'unruly fill 60'
  wait_until test -s spared
  sed -i /MemLimitEnforce/d "$MUSTER_CONF"
  scontrol reconfigure
  for id in 3 4; do # by when the first two have been sampled more often than it takes
    sbatch --mem=20 --wrap 'unruly fill 60'
    wait_job "$id" OUT_OF_MEMORY
  done
  is "$(squeue -h -o %T | xargs)" 'RUNNING RUNNING'
}

@test "task/affinity gives jobs and tasks CPUs of their own, also across a restart of the agent" {
  cpus=$(nproc)
  ((cpus >= 2)) || skip 'it takes two CPUs'
  configure "NodeName=n1 CPUs=$cpus RealMemory=4000" 'PartitionName=main Nodes=ALL Default=YES' TaskPlugin=task/affinity
  start_controller
  start_node n1 "CPUs=$cpus RealMemory=4000"
  mine='grep Cpus_allowed_list /proc/self/status | cut -f2'
  is "$(srun -n2 sh -c "$mine" | grep -xE '[0-9]+' | sort -u | wc -l)" 2
  is "$(srun -c2 nproc)" 2
  is "$(srun -n2 --cpu-bind=none nproc | xargs)" '2 2'
  is "$(salloc -Q -n2 sh -c "for _ in 1 2; do srun -n1 --exact sh -c '$mine >>both; until [ \$(wc -l <both) = 2 ]; do sleep 0.02; done' & done; wait; sort -u both | wc -l")" 2

  sbatch --wrap "$mine >first; $UNTIL_GO"
  wait_until started 1
  stop_node n1
  start_node n1 "CPUs=$cpus RealMemory=4000"
  second=$(srun sh -c "$mine")
  [[ $second =~ ^[0-9]+$ && $second != "$(cat first)" ]]
  is "$(srun --cpu-bind="map_cpu:$second" sh -c "$mine")" "$second"
  run -1 srun --cpu-bind="map_cpu:$(cat first)" true
  has "$output" 'CPU binding outside of job step allocation'
}

@test "a node that is said to have more CPUs than it has spreads its jobs over those that it has" {
  cpus=$(nproc)
  ((cpus <= 16)) || skip 'it would take too many jobs'
  configure 'NodeName=n1 CPUs=32 RealMemory=4000' 'PartitionName=main Nodes=ALL Default=YES' TaskPlugin=task/affinity
  start_controller
  start_node n1 'CPUs=32 RealMemory=4000'
  sbatch -a "1-$((2 * cpus))" --wrap "grep Cpus_allowed_list /proc/self/status >>bound; $UNTIL_GO"
  wait_until started $((2 * cpus))
  is "$(sort bound | uniq -c | awk '{ print $1 }' | sort -u)" 2
}

@test "an agent that shares its cgroup leaves it alone, says so, and samples instead" {
  cluster_up ProctrackType=proctrack/cgroup
  log_has n1 'cgroups are not used, so processes are tracked by descent and their memory is sampled'
  is "$(srun cat /proc/self/cgroup)" "$(cat /proc/self/cgroup)"
  run -137 srun --mem=20 unruly fill 60
}

@test "a process that outlasts SIGKILL ends its job all the same, and is named in the drained node's reason" {
  cluster_up UnkillableStepTimeout=1
  sbatch -w n1 -o pid --wrap 'exec unruly idle'
  wait_until test -s pid
  pid=$(cat pid)
  start holder unruly hold "$pid"
  wait_until test -s "$HERE/log/holder"
  scancel 1
  wait_job 1 CANCELLED
  crash holder
  has "$(sinfo -h -n n1 -o '%t %E')" "drain Kill task failed: job 1 has left process $pid (unruly), in state"
  has "$(cat pid)" 'has outlasted SIGKILL'
}
