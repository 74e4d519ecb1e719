#!/usr/bin/env bats
# Nodes that join without a line in the configuration, and leave without a word.
# shellcheck disable=SC2016 # the jobs' shells expand these
load cluster

open_cluster() { configure 'PartitionName=main Nodes=ALL Default=YES' "$@"; start_controller; }

# launch PROCESS NODE [OPTION...]
launch() { start "$1" musterd -D -Z -N "$2" --report 'CPUs=4 RealMemory=4000' "${@:3}"; }
enlist() { launch "$1" "$@"; wait_until log_has "$1" 'registered as node'; }
nodes() { sinfo -h -o %N "$@"; }
has_left() { local listed; listed=$(sinfo -h -N -o %N) && ! grep -qx "$1" <<<"$listed"; }

# machine NAME ADDRESS: writes NAME.conf, for an agent with a spool of its own that comes from that loopback address.
machine() {
  [[ $2 != ::1 ]] || grep -qs ' lo$' /proc/net/if_inet6 || skip 'there is no IPv6 loopback address'
  { sed "s|^SlurmdSpoolDir=.*|SlurmdSpoolDir=spool/$1|" "$MUSTER_CONF"; echo "ControlAddr=$2"; } >"$HERE/$1.conf"
}

# The machine vanishes with all that runs on it.
reclaim() {
  local pid
  crash "$1"
  for pid in $(supervisors); do kill "$pid"; done
  wait_until no_supervisors
}

@test "an agent joins through Nodes=ALL or a NodeSet, up to MaxNodeCount" {
  open_cluster MaxNodeCount=2 'NodeSet=cheap Feature=spot' 'PartitionName=spot Nodes=cheap'
  enlist d1
  start d2 musterd -D -Z --conf 'NodeName=d2 Features=spot Comment="by the hour" Weight=5' --report 'CPUs=2 RealMemory=900'
  wait_until node_answers d2
  is "$(nodes -p main) $(nodes -p spot)" 'd[1-2] d2'
  is "$(sinfo -h -n d2 -o '%c %m %w %{StateComplete} %{Comment}')" '2 900 5 IDLE+DYNAMIC_NORM by the hour'
  is "$(srun -p spot printenv SLURMD_NODENAME)" d2
  launch d3 d3
  wait_until log_has d3 MaxNodeCount
  scontrol reconfigure
  is "$(nodes)" 'd[1-2]'
}

@test "an agent checks its line before it starts" {
  configure
  run -1 musterd -D --conf CPUs=2
  has "$output" '--conf goes only with -Z'
  for line in CPUs=many 'Comment="open' Port=70000 Colour=red; do
    run -1 musterd -D -Z -N d1 --conf "$line"
    has "$output" 'error: --conf: '
  done
  run -1 musterd -D -Z --conf NodeName=../d1
  has "$output" 'cannot name a node'
}

@test "scontrol creates and deletes nodes, and the agent of a deleted one stays out until it is restarted" {
  open_cluster 'NodeName=n1 CPUs=1 RealMemory=100'
  scontrol create 'NodeName=d[1-2]' CPUs=4 RealMemory=4000 Features=big Comment='made by hand'
  is "$(sinfo -h -n 'd[1-2]' -o '%N %f %{Comment}')" 'd[1-2] big made by hand'
  run -1 scontrol create NodeName=d1
  run -1 scontrol create NodeName=d3 CPUs=many
  run -1 scontrol create PartitionName=other
  has "$output" 'expected NodeName=NODES'
  sbatch -C big --wrap "$UNTIL_GO"
  enlist d1
  wait_until started 1
  run -1 scontrol delete NodeName=d1
  run -1 scontrol delete NodeName=n1
  run -1 scontrol delete NodeName=d2 State=IDLE
  touch go
  wait_job 1 COMPLETED
  scontrol delete 'NodeName=d[1-2]'
  wait_until log_has d1 'node d1 was deleted'
  wait_until log_has d1 'cannot register'
  is "$(nodes)" n1
  stop d1
  launch d1 d1
  wait_until node_answers d1
}

@test "an agent lives on when the deletion of its node has to wait for the disk" {
  open_cluster SlurmdTimeout=2
  enlist d1
  prlimit --pid "${PIDS[controller]}" --fsize=1:
  start deletion scontrol delete NodeName=d1
  wait_until log_has d1 'the controller'
  prlimit --pid "${PIDS[controller]}" --fsize=unlimited:
  finish deletion
  run ! log_has d1 'refused this agent'
  kill -0 "${PIDS[d1]}"
}

@test "a node that has left is remembered across a restart, and a job pinned to it is told when it left" {
  open_cluster SlurmdTimeout=2 InfeasibleTimeout=3
  enlist d1
  address=$(node_field d1 NodeAddr)
  run -1 sbatch -w "$address" --wrap true
  has "$output" d1
  stop d1
  sbatch --wrap true
  sbatch -w d1 --wrap true
  wait_until has_left d1
  restart_controller
  has_left d1
  [[ $(muster why --json 2 | jq -r .summary) =~ d1.*left.*[0-9]{2}:[0-9]{2} ]]
  run -1 sbatch -w "$address" --wrap true
  has "$output" d1
  run -1 sbatch --mem=5000 --wrap true
  wait_job 2 'FAILED BadConstraints'
  is "$(muster why --json 1 | jq -r '.verdict + " " + .cause')" 'fits unavailable'
  enlist d2
  wait_job 1 COMPLETED
}

@test "the job of a reclaimed spot machine resumes on its replacement, which has another address" {
  open_cluster
  machine old 127.0.0.1
  machine new ::1
  launch old spot1 -f "$HERE/old.conf"
  wait_until node_answers spot1
  sbatch --wrap "$UNTIL_GO; srun true"
  wait_until started 1
  reclaim old
  launch new spot1 -f "$HERE/new.conf"
  wait_until started 2
  is "$(node_field spot1 NodeAddr) $(job_field 1 Restarts) $(job_field 1 ReqNodeList)" '::1 1 (null)'
  run -1 sbatch -w 127.0.0.1 --wrap true
  has "$output" spot1
  touch go
  wait_job 1 COMPLETED
}

@test "an agent that returns from another address keeps its jobs, and a second one is refused" {
  open_cluster
  machine own 127.0.0.1
  launch own d1 -f "$HERE/own.conf"
  wait_until node_answers d1
  sbatch --wrap "$UNTIL_GO"
  wait_until started 1
  stop own
  machine own ::1
  launch own d1 -f "$HERE/own.conf"
  has_moved() { [[ $(node_field d1 NodeAddr) == ::1 ]]; }
  wait_until has_moved
  machine rival 127.0.0.1
  launch rival d1 -f "$HERE/rival.conf" --conf Features=rival
  wait_until log_has rival 'is alive under the name d1'
  grep 'refused a second agent.*127\.0\.0\.1.*::1' "$HERE/log/controller"
  is "$(node_field d1 AvailableFeatures)" '(null)'
  touch go
  wait_job 1 COMPLETED
  started 1
}

@test "a drain and a requeue act on a spot notice, and the drain does not outlive the machine" {
  open_cluster
  enlist d1
  sbatch --wrap "$UNTIL_GO"
  wait_until started 1
  enlist d2
  scontrol update node=d1 state=drain reason='spot notice'
  squeue -h -w d1 -o %A | xargs -r scontrol requeue
  wait_until started 2
  is "$(cut -d' ' -f1 starts | paste -sd' ')" 'd1 d2'
  stop d1
  rm -r "$HERE/spool/d1"
  launch d1 d1
  wait_until node_is d1 IDLE+DYNAMIC_NORM
}
