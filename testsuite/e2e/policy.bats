#!/usr/bin/env bats
# shellcheck disable=SC2016 # the jobs' shells expand these
load cluster

field() { muster why --json "${@:2}" | jq -r "$1"; }

@test "a short job passes one that waits, and the commands agree on when that one starts" {
  cluster_up
  sbatch -c4 -t60 --wrap "$UNTIL_GO"
  sbatch -N2 -c4 -t30 --wrap true
  sbatch -t90 --wrap true
  end=$(job_field 1 EndTime)
  lines_are "$(squeue --start -h -o '%i %Y %r')" '2 n[1-2] Resources' '3 n1 Priority'
  is "$(squeue -h -j 2 -o %S)" "$end"
  is "$(sbatch --test-only -N2 -c4 --nice=-9 --wrap true 2>&1)" "sbatch: Job 4 to start at $end using 8 processors on nodes n[1-2] in partition main"
  has "$(muster why 3)" 'it would start now with --time=00:59:00'
  scontrol update JobId=3 TimeLimit=50
  wait_job 3 COMPLETED
  is "$(job_state 2)" 'PENDING Resources'
  touch go
  wait_job 2 COMPLETED
  run -1 sbatch --test-only -c5 --wrap true
  is "${lines[-1]}" 'allocation failure: Requested node configuration is not available'
}

@test "a quota is told from a shortage, and outlasts a restart" {
  cluster_up AccountingStorageEnforce=limits
  sacctmgr -i add account team GrpTRES=cpu=3
  sacctmgr -i add user "$(id -un)" Account=team
  sbatch -A team -c2 --wrap "$UNTIL_GO"
  sbatch -A team -c2 --wrap true
  restart_controller
  wait_until node_answers n1
  wait_until node_answers n2
  is "$(job_state 2)" 'PENDING AssocGrpCpuLimit'
  has "$(field '.cause + ": " + .summary' 2)" 'quota: it waits for the quota of account team, GrpTRES=cpu=3: 2 CPUs used, 2 asked, 3 allowed'
  run -1 sbatch -A team -c4 --wrap true
  has "$output" 'it would fit with --cpus-per-task=3'
  has "${lines[-1]}" 'Job violates accounting/QOS policy'
  sacctmgr -i modify account team set GrpTRES=cpu=4
  wait_job 2 COMPLETED
  touch go
}

@test "a job waits out a maintenance window, and starts by itself at its end" {
  cluster_up
  scontrol create reservation ReservationName=disks StartTime=now+1hour Duration=60 Nodes=ALL Users="$(id -un)" Flags=MAINT
  sbatch -t61 --wrap true
  is "$(field '[.cause, .suggestions[0].options[0]] | join(" ")' 1)" 'reservation --time=00:59:00'
  srun -t30 true
  wait_job 2 COMPLETED
  scontrol update ReservationName=disks StartTime=now EndTime=now+2
  wait_job 1 COMPLETED
  is "$(scontrol show reservation)" 'No reservations in the system'
}
