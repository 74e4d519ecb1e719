#!/usr/bin/env bats
# Nodes that are started on demand, by the provider in etc/.
# shellcheck disable=SC2016 # the jobs' shells expand these
load cluster

PROVIDER=$BATS_TEST_DIRNAME/../../etc/local-cloud
THREE_ZONES=('NodeName=e[1-2] Zone=east Weight=1' 'NodeName=w[1-2] Zone=west Weight=2' 'NodeName=s[1-2] Zone=south Weight=3')

# stock 'ZONE STOCK QUOTA'...
stock() {
  mkdir -p "$HERE/cloud"
  printf '%s\n' "$@" >"$HERE/cloud/zones.new"
  mv "$HERE/cloud/zones.new" "$HERE/cloud/zones"
}

# program NAME LINE...: a script in the provider's folder.
program() {
  rm -f "$HERE/cloud/$1"
  printf '%s\n' '#!/bin/sh' "cd $HERE/work" "${@:2}" >"$HERE/cloud/$1"
  chmod +x "$HERE/cloud/$1"
}

# cloud_up LINE...: nodes have 4 CPUs and 4000 MB, and a zone is asked again after a second unless BACKOFF says otherwise.
cloud_up() {
  local action
  for action in resume suspend; do [[ -e $HERE/cloud/$action ]] || ln -s "$PROVIDER" "$HERE/cloud/$action"; done
  touch "$HERE/cloud/calls"
  configure "ResumeProgram=$HERE/cloud/resume" "SuspendProgram=$HERE/cloud/suspend" SuspendTimeout=1 \
    "ResumeBackoff=${BACKOFF:-1}" "ResumeBackoffMax=${BACKOFF:-1}" 'NodeName=DEFAULT State=CLOUD CPUs=4 RealMemory=4000' \
    "$@" 'PartitionName=main Nodes=ALL Default=YES'
  start_controller
}

# The controller goes first, so that it starts nothing more.
clean_up() {
  local nodes
  [[ -z ${PIDS[controller]:-} ]] || stop controller || return
  nodes=$(find "$HERE/cloud" -name '*.pid' -printf '%f,' | sed 's/\.pid,/,/g')
  [[ -z $nodes ]] || "$PROVIDER" suspend "${nodes%,}" || return
  find "$HERE/cloud" \( -name calls -o -name '*.log' \) -exec cp {} "$HERE/log" \;
}

calls() { cut -d' ' -f2- "$HERE/cloud/calls"; }
was_called() { (($(calls | grep -c -- "$1") >= ${2:-1})); }
why() { muster why --json "$1" | jq -r "$2"; }
cause_is() { [[ $(why "$1" .cause) == "$2" ]]; }
provisions() { why "$1" '.provisions[] | "\(.zone) \(.result)"'; }
is_off() { node_is "$1" IDLE+CLOUD+POWERED_DOWN; }
states() { sinfo -h -N -o '%N %t' "$@" | paste -sd' '; }

@test "the provider starts all that is asked for or nothing, and says why not" {
  stock '# a comment' '' $'east 1 8\r' $' West\t8 1 # a few' 'south 2 2' 'north many 1'
  cloud_up "${THREE_ZONES[@]}"
  MUSTER_ZONE=east run -75 "$PROVIDER" resume 'e[1-2]'
  is "$output" 'zone east is sold out: 1 left, requested 2'
  MUSTER_ZONE=west run -77 "$PROVIDER" resume 'w[1-2]'
  is "$output" 'quota exceeded in zone west: limit 1, in use 0, requested 2'
  MUSTER_ZONE=north run -1 "$PROVIDER" resume s1
  has "$output" 'zone north needs a stock and a quota'
  run -1 "$PROVIDER" resume s1
  has "$output" 'has no zone -'
  run -1 "$PROVIDER" restart s1
  is "$(ls "$HERE/cloud/machines")" ''
}

@test "a GPU job whose first zone is sold out runs in the next, and a zone without the GPU is never asked" {
  stock 'east 8 8' 'west 0 8' 'south 8 8'
  BACKOFF=300 cloud_up GresTypes=gpu 'NodeName=e[1-2] Zone=east Weight=1 Gres=gpu:t4:1' \
    'NodeName=w[1-2] Zone=west Weight=2 Gres=gpu:a100:1' 'NodeName=s[1-2] Zone=south Weight=3 Gres=gpu:a100:1'
  run -1 sbatch --gres=gpu:h100:1 --wrap true
  is "$(muster why --json -- --gres=gpu:h100:1 | jq -r .cause)" hardware
  sbatch --gres=gpu:a100:1 --wrap "$UNTIL_GO"
  wait_until started 1
  wait_until was_called started
  lines_are "$(calls)" 'resume west w1 capacity' 'resume south s1 started'
  has "$(muster why 1)" 'asked zone west for w1: capacity: zone west is sold out: 0 left, requested 1'
  is "$(muster demand --json | jq -c '[.zones[] | [.zone, .state, .up, .off]] | sort')" \
    '[["east","ok",0,2],["south","ok",1,1],["west","capacity",0,2]]'
  has "$(muster demand)" 'zone west is sold out'
  is "$(states)" 'e1 idle~ e2 idle~ s1 mix s2 idle~ w1 idle~ w2 idle~'
  is "$(node_field s1 Zone) $(node_field s1 State)" 'south MIXED+CLOUD'
  touch go
  wait_job 1 COMPLETED
  lines_are "$(provisions 1)" 'west capacity' 'south started'
}

@test "a waiting job tells a stock-out from a quota, and runs once there is stock" {
  stock 'east 0 8' 'west 8 0'
  cloud_up "${THREE_ZONES[@]:0:2}"
  sbatch -C east --wrap true
  sbatch -C west --wrap true
  wait_until cause_is 1 capacity
  wait_until cause_is 2 quota
  has "$(muster why 2)" 'quota exceeded in zone west'
  stock 'east 1 8' 'west 8 1'
  wait_job 1 COMPLETED
  wait_job 2 COMPLETED
}

@test "an array of 2,000 tasks drains across three zones as stock changes" {
  stock 'east 1 8' 'west 0 8' 'south 0 8'
  cloud_up "${THREE_ZONES[@]}"
  # Later tasks wait, so that the array cannot end before each zone has had its turn.
  sbatch -a 1-2000 -o /dev/null --wrap 'echo $SLURM_ARRAY_TASK_ID $SLURMD_NODENAME >>ran
    [ $SLURM_ARRAY_TASK_ID -lt 500 ] || until [ -e west ]; do sleep 0.05; done
    [ $SLURM_ARRAY_TASK_ID -lt 1000 ] || until [ -e south ]; do sleep 0.05; done'
  wait_until grep -q ' e' ran
  wait_until was_called 'south .* capacity'
  stock 'east 0 8' 'west 2 8' 'south 0 8'
  wait_until grep -q ' w' ran
  touch west
  stock 'east 0 8' 'west 0 8' 'south 2 8'
  wait_until grep -q ' s' ran
  touch south
  PATIENCE=200 wait_until queue_is_empty
  is "$(cut -d' ' -f1 ran | sort -n)" "$(seq 2000)"
  run ! was_called error
}

@test "a job on several nodes stays within one zone" {
  stock 'east 1 8' 'west 2 8' 'south 8 8'
  cloud_up "${THREE_ZONES[@]}"
  srun true
  is "$(srun -N2 printenv SLURMD_NODENAME | sort | paste -sd' ')" 'w1 w2'
  run -1 sbatch -N3 --wrap true
  run ! was_called south
}

@test "a job that meets only quotas fails with the provider's words, which cannot drive a terminal" {
  stock
  program resume 'echo first >&2' 'printf "limit of \033[2JGPUS_ALL_REGIONS is 0\n" >&2' 'exit 77'
  cloud_up InfeasibleTimeout=2 "${THREE_ZONES[@]:0:2}"
  sbatch --wrap true
  wait_job 1 FAILED
  has "$(why 1 .summary)" 'GPUS_ALL_REGIONS is 0'
  run -0 sh -c 'muster why 1; muster demand; scontrol show job 1'
  has "$output" 'asked zone west for w1: quota: limit of ?[2JGPUS_ALL_REGIONS is 0'
  [[ $output != *$'\e'* ]]
}

@test "a quota that is too small for a job does not start and stop its machines in a loop" {
  stock 'east 8 1'
  cloud_up SuspendTime=1 "${THREE_ZONES[0]}"
  srun true
  sbatch -N2 --wrap true
  wait_until was_called quota 5
  is "$(calls | grep -c started)" 1
  stock 'east 8 2'
  wait_job 2 COMPLETED
}

@test "a restart starts no machine twice, and keeps the attempts and the back-off" {
  stock 'east 0 8' 'west 8 8'
  # This provider answers at once for the west, and the test boots the machine later.
  program resume "[ \$MUSTER_ZONE = west ] || exec $PROVIDER resume \$1" 'echo $1 >>asked'
  BACKOFF=300 cloud_up "${THREE_ZONES[@]:0:2}"
  sbatch --wrap true
  sbatch -C east --wrap true
  is_booting() { [[ $(provisions 1) == *'west started' ]]; }
  wait_until is_booting
  wait_until cause_is 2 capacity
  before=$(calls; why 1 .provisions; why 2 .next_try_ms)
  restart_controller
  is "$(job_state 1) $(why 1 .cause) $(states -t powering_up)" 'PENDING PowerUpNode provisioning w1 idle#'
  is "$(node_field w1 State)" IDLE+CLOUD+POWERING_UP
  is "$(calls; why 1 .provisions; why 2 .next_try_ms)" "$before"
  has "$(muster why 2)" 'next try'
  MUSTER_ZONE=west "$PROVIDER" resume w1
  wait_job 1 COMPLETED
  is "$(cat asked) $(calls | grep -c east)" "w1 $(grep -c 'resume east' <<<"$before")"
}

@test "a node that has not come up at ResumeTimeout is given up, and the job goes to another zone" {
  stock 'east 8 8' 'west 8 8'
  program resume "[ \$MUSTER_ZONE = east ] || exec $PROVIDER resume \$1" 'echo waiting for ssh >&2' 'sleep 600'
  program fail 'echo $1 >>failed'
  BACKOFF=300 cloud_up ResumeTimeout=3 "ResumeFailProgram=$HERE/cloud/fail" "${THREE_ZONES[@]:0:2}"
  is "$(srun printenv SLURMD_NODENAME)" w1
  wait_until is_off e1
  is "$(cat failed)" e1
  was_called 'suspend .* e1 stopped'
  wait_until log_has controller 'was killed'
  has "$(muster why 1)" 'did not end in time, and was killed: waiting for ssh'
  has "$(muster why 1)" 'gave up on e1: no agent registered within ResumeTimeout=3'
}

@test "calls that are slow hold up neither another zone nor a job's scripts" {
  stock 'west 8 8'
  program resume "[ \$MUSTER_ZONE != west ] || exec $PROVIDER resume \$1" 'echo $1 >>starts' 'until [ -e go ]; do sleep 0.2; done'
  mapfile -t zones < <(seq 33 | sed 's/.*/NodeName=s& Zone=z& Weight=1/')
  cloud_up ResumeTimeout=600 PrologSlurmctld=/bin/true "${zones[@]}" 'NodeName=w1 Zone=west Weight=2'
  sbatch -a 1-33 -c4 --wrap true
  second=$(submit -C west --wrap true)
  wait_until started 33 && wait_job "$second" COMPLETED || failed=1
  touch go
  wait_until log_has controller 'node s33: ResumeProgram answers'
  is "${failed:-}" ''
}

@test "idle nodes are stopped after SuspendTime, but for SuspendExcNodes, and are started again" {
  stock '- 8 8'
  cloud_up SuspendTime=1 SuspendExcNodes=c1 'NodeName=c[1-2]'
  srun -N2 true
  read -r agent _ <"$HERE/cloud/machines/c2.pid"
  wait_until is_off c2
  wait_until is_gone "$agent"
  is "$(states -t cloud) / $(states -t powered_down)" 'c1 idle c2 idle~ / c2 idle~'
  srun -N2 true
  is "$(calls | head -n 3 | cut -d' ' -f1,3 | paste -sd' ')" 'resume c[1-2] suspend c2 resume c2'
}

@test "scontrol powers nodes up and down" {
  stock '- 8 8'
  cloud_up 'NodeName=c[1-2]'
  scontrol update nodename=c1 state=power_up
  wait_until node_is c1 IDLE+CLOUD
  sbatch --wrap "$UNTIL_GO"
  wait_until started 1
  scontrol update nodename=c1 state=power_down
  is "$(states -t power_down) $(node_field c1 State)" 'c1 mix! MIXED+CLOUD+POWER_DOWN'
  scontrol update nodename=c1 state=power_down_force
  wait_until started 2
  wait_until is_gone "$(head -n 1 starts | cut -d' ' -f2)"
  node=$(job_field 1 NodeList)
  scontrol update nodename="$node" state=power_down_asap
  touch go
  wait_job 1 COMPLETED
  wait_until is_off "$node"
}

@test "the job of a node that boots smaller than declared is placed again" {
  stock 'east 8 8 RealMemory=2000' 'west 8 8'
  cloud_up 'NodeName=e1 Zone=east Weight=1' 'NodeName=w1 Zone=west Weight=2'
  is "$(srun --mem=3000 printenv SLURMD_NODENAME)" w1
  was_called 'resume east e1 started'
}
