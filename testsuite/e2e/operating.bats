#!/usr/bin/env bats
# sdiag, and the lesser options of scancel and scontrol.
# shellcheck disable=SC2016 # the jobs' shells expand these
load cluster

@test "sdiag counts jobs, requests, passes and commits, until it is reset" {
  cluster_up
  sbatch --wait -a 1-3 --wrap true
  run -1 sbatch --wait --wrap false
  sbatch -H -a 1-5 --wrap true
  sbatch -N2 -c4 -J big -a 1-3 --wrap "$UNTIL_GO"
  scancel '5_[1-2]'
  run -0 sdiag -t
  is "$(grep '^Jobs' <<<"$output" | xargs)" \
    'Jobs submitted: 12 Jobs started: 5 Jobs completed: 3 Jobs canceled: 2 Jobs failed: 1 Jobs pending: 5 Jobs running: 1'
  has "$output" 'Last queue length: 2'
  [[ $output =~ REQUEST_SUBMIT\ +\(\ +3\)\ count:4\ +ave_time:[1-9] ]]
  grep -oP 'REQUEST.*total_time:\K\d+' <<<"$output" | sort -c -rn
  sdiag --json | jq -e '.agents == 2 and .committed_records >= 10 and
    all(.commits, .scheduling, .requests[], .users[]; .count > 0 and .total_us >= .max_us and .max_us >= .p99_us and .p99_us > 0)'
  sdiag --reset
  is "$(sdiag --json | jq -c '[.jobs.submitted, .jobs.running, [.requests[].name] - ["heartbeat"]]')" '[0,1,[]]'
}

@test "scancel chooses by account, QOS, wckey, a file of nodes and variables, and asks if told to" {
  cluster_up ClusterName=home
  left() { squeue -h -S i -o %i | xargs; }
  for option in -Aphysics -qfast --wckey=key -Jnamed -Jasked -Jasked; do sbatch -H "$option" --wrap true; done
  sbatch -w n2 --wrap "$UNTIL_GO"
  scancel -A physics
  scancel --qos=fast -M home --ctld
  is "$(left)" '3 4 5 6 7'
  scancel --wckey=key
  SCANCEL_NAME=named scancel
  run -1 scancel -A ,
  run -1 scancel -M away 5
  is "$(left)" '5 6 7'
  is "$(printf 'what\nn\ny\n' | scancel -i -n asked | grep -o 'job_id=.' | xargs)" 'job_id=5 job_id=5 job_id=6'
  scancel -i 5 </dev/null
  printf 'n2\r\n' >nodes
  scancel -w ./nodes
  wait_job 7 CANCELLED
  is "$(left)" 5
}

@test "scontrol writes scripts, waits for jobs, reads commands from its input, and says what it lacks" {
  cluster_up KillWait=600
  printf '#!/bin/sh\ntrap "" TERM; scontrol wait_job $SLURM_JOB_ID && %s\n' "$UNTIL_GO" >job
  sbatch -H job
  is "$(scontrol write batch_script 1)" 'batch script for job 1 written to slurm-1.sh'
  cmp job slurm-1.sh
  run -1 scontrol write batch_script 9
  has "$output" 'job script retrieval failed: Invalid job id specified'
  start waiter scontrol wait_job 1
  printf '%s\r\n' '# a note' '' 'update job=1 comment="two words"' 'release 1' quit 'hold 1' | scontrol
  finishes_with waiter 0
  is "$(squeue -h -o %k)" 'two words'
  wait_until started 1
  is "$(scontrol completing)" ''
  scancel 1
  [[ $(scontrol completing) == 'JobId=1 EndTime=2'*' CompletingTime=00:00:'*' Nodes(COMPLETING)=n1' ]]
  touch go
  run -1 scontrol wait_job 1
  run -1 scontrol reboot n1
  has "$output" 'Muster has no reboot: drain the node'
  is "$(scontrol version)" "$(sinfo --version)"
}
