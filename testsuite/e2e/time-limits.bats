#!/usr/bin/env bats
# The shortest limit is a minute, so this file has only one test.
load cluster

@test "a batch job, an srun, a step and an salloc are stopped at their time limit, across a restart" {
  cluster_up
  sbatch -t 1 -w n1 --wrap "$UNTIL_GO"
  start srun srun -t 0:01 -w n2 sh -c "$UNTIL_GO"
  wait_until started 2
  salloc --no-shell -w n2
  start step srun --jobid=3 -t 1 sh -c "$UNTIL_GO"
  start salloc salloc -t 1 -K -w n2 sh -c "$UNTIL_GO"
  wait_until started 4
  sbatch -t 1 --wrap 'until [ -e early ]; do sleep 0.02; done'
  crash controller
  touch early
  start_controller
  finishes_with srun 143
  finishes_with step 143
  finishes_with salloc 1
  log_has salloc 'Job 4 has exceeded its time limit and its allocation has been revoked.'
  is "$(sacct -nP -j 3.0 -o state)" TIMEOUT
  scancel 3
  wait_until queue_is_empty
  lines_are "$(squeue -h -t all -S i -o '%T %r')" 'TIMEOUT TimeLimit' 'TIMEOUT TimeLimit' 'CANCELLED None' \
    'TIMEOUT TimeLimit' 'COMPLETED None'
  has "$(job_field 1 RunTime)" 00:01:0
  has "$(cat slurm-1.out)" 'DUE TO TIME LIMIT'
  log_has srun 'DUE TO TIME LIMIT'
}
