#!/usr/bin/env bats
# The metrics for Prometheus.
load cluster

scrape() { curl --silent --show-error --fail --noproxy '*' --max-time 20 "http://${1:-127.0.0.1:$METRICS}/metrics"; }
value() { scrape | awk -v name="muster_$1" '$1 == name { print $2 }'; }
# The samples of a family that are not 0, as LABEL,LABEL=VALUE.
samples() { scrape | grep -P "^muster_$1\{.* [1-9]" | sed -E 's/^[^{]*\{|[a-z]+=|"//g; s/\} /=/' | sort | xargs; }
samples_are() { is "$(samples "$1")" "$2"; }
settles_at() { PATIENCE=20 wait_until samples_are "$@" || samples_are "$@"; }
listens_on() { ss -Hltnp | awk -v pid="pid=${PIDS[controller]}," 'index($0, pid) { print $4 }' | grep -v ":$PORT$" || true; }

promtool_accepts() {
  command -v promtool >/dev/null || skip 'promtool is missing'
  scrape >page
  grep -q '^muster_info{' page
  run -0 promtool check metrics <page
  is "$output" ''
}

@test "there are none until a port is set, and then only on loopback until an address is" {
  METRICS=$(free_port)
  configure NodeName=n1
  start_controller
  is "$(listens_on)" ''
  configure NodeName=n1 "MetricsPort=$METRICS"
  scontrol reconfigure
  is "$(listens_on)" "127.0.0.1:$METRICS"
  has "$(scrape)" "version=\"$(muster --version | cut -d' ' -f2)\"} 1"
  is "$(curl -s --noproxy '*' -o /dev/null -w '%{http_code}' "http://127.0.0.1:$METRICS/other")" 404
  configure NodeName=n1 "MetricsPort=$METRICS" MetricsAddress=127.0.0.2
  scontrol reconfigure
  is "$(listens_on)" "127.0.0.2:$METRICS"
  has "$(scrape "127.0.0.2:$METRICS")" muster_info
  configure NodeName=n1
  scontrol reconfigure
  is "$(listens_on)" ''
}

@test "a port that is taken, or an address that is none, is refused and changes nothing" {
  METRICS=$(free_port)
  configure NodeName=n1 "MetricsPort=$METRICS"
  start_controller
  configure NodeName=n1 NodeName=n2 "MetricsPort=$PORT"
  run -1 scontrol reconfigure
  has "$output" "MetricsPort=$PORT: Address already in use"
  samples_are nodes unknown=1
  stop controller
  run -1 musterctld
  has "$output" "MetricsPort=$PORT: Address already in use"
  configure NodeName=n1 "MetricsPort=$METRICS" MetricsAddress=localhost
  run -1 musterctld --check
  has "$output" "'localhost' is no address in numbers"
}

@test "jobs are counted by state, verdict and cause, also after a restart" {
  METRICS=$(free_port)
  cluster_up "MetricsPort=$METRICS" NodeName=late 'PartitionName=open Nodes=n1 AdmitInfeasible=YES'
  srun true
  run -1 srun false
  submit -N2 -w 'n[1-2]' --exclusive --wrap "$UNTIL_GO"
  submit -w n1 --array=1-5 --wrap true
  submit --hold --array=1-1000000 --wrap true
  submit -w n1 --dependency=afterok:3 --wrap true
  submit --begin=now+1day --wrap true
  submit -p open --mem=1T --wrap true
  submit --mem=1T --wrap true
  scancel 5_1-10
  others='fits,held=999990 never,hardware=1 undecided,unregistered=1'
  for _ in before after; do
    settles_at jobs 'cancelled=10 completed=1 failed=1 pending=999999 running=1'
    settles_at pending_jobs "fits,begin_time=1 fits,busy=5 fits,dependency=1 $others"
    [[ $_ == after ]] || restart_controller
  done
  touch go
  settles_at jobs 'cancelled=10 completed=8 failed=1 pending=999993'
  samples_are pending_jobs "fits,begin_time=1 $others"
  promtool_accepts
}

@test "nodes are counted by state, and those below their configured size" {
  METRICS=$(free_port)
  cluster_up "MetricsPort=$METRICS" 'NodeName=n[3-5] CPUs=4 RealMemory=4000'
  settles_at nodes 'idle=2 unknown=3'
  is "$(value undersized_nodes)" 0
  start_node n3 'CPUs=4 RealMemory=2000'
  scontrol update NodeName=n4 State=DOWN Reason=fan
  submit -w n1 -n4 --wrap "$UNTIL_GO"
  submit -w n2 --wrap "$UNTIL_GO"
  settles_at nodes 'allocated=1 down=1 drained=1 mixed=1 unknown=1'
  is "$(value undersized_nodes)" 1
  scontrol update NodeName=n1 State=DRAIN Reason=fan
  stop_node n3
  start_node n3
  settles_at nodes 'down=1 draining=1 idle=1 mixed=1 unknown=1'
  is "$(value undersized_nodes)" 0
  touch go
  wait_until queue_is_empty
  stop_node n2
  settles_at nodes 'down=1 drained=1 idle=1 not_responding=1 unknown=1'
}

@test "a node that stays in service at a smaller size is counted too" {
  METRICS=$(free_port)
  configure "MetricsPort=$METRICS" FastSchedule=0 'NodeName=n1 CPUs=8'
  start_controller
  start_node n1
  settles_at nodes idle=1
  is "$(value undersized_nodes)" 1
}

@test "commits, passes and requests are timed" {
  METRICS=$(free_port)
  cluster_up "MetricsPort=$METRICS"
  for _ in 1 2 3; do sbatch --wait --wrap true; done
  has "$(samples request_duration_seconds_count)" ' submit=3'
  is "$(value 'request_duration_seconds_bucket{request="submit",le="16.777216"}')" 3
  for name in commit scheduling; do
    scrape | grep "^muster_${name}_duration_seconds" >series
    grep _bucket series | cut -d' ' -f2 | sort -nc
    awk '/\+Inf/ { all = $2 } /_sum/ { sum = $2 } /_count/ { count = $2 }
      END { exit !(count >= 3 && all == count && sum > 0 && sum < 60) }' series
  done
  is "$(value storage_failing)" 0
}

@test "provisioning attempts are counted by zone and result" {
  METRICS=$(free_port)
  # shellcheck disable=SC2016 # for the script
  printf '%s\n' '#!/bin/sh' 'case $MUSTER_ZONE in east) exit 75 ;; west) exit 77 ;; esac' >"$HERE/resume"
  chmod +x "$HERE/resume"
  configure "MetricsPort=$METRICS" "ResumeProgram=$HERE/resume" SuspendProgram=/bin/true ResumeBackoff=600 ResumeTimeout=1 \
    'NodeName=DEFAULT State=CLOUD CPUs=4 RealMemory=4000' 'NodeName=e1 Zone=east Weight=1' \
    'NodeName=w1 Zone=west Weight=2' 'NodeName=s1 Zone=south Weight=3' 'PartitionName=main Nodes=ALL Default=YES'
  start_controller
  samples_are nodes powered_down=3
  is "$(value 'provisioning_attempts_total{zone="east",result="capacity"}')" 0
  submit --wrap true
  settles_at provisioning_failed_nodes_total south=1
  samples_are provisioning_attempts_total 'east,capacity=1 south,started=1 west,quota=1'
  promtool_accepts
}

@test "callers that say nothing keep neither a scrape nor a command waiting" {
  METRICS=$(free_port)
  configure NodeName=n1 "MetricsPort=$METRICS"
  start_controller
  # shellcheck disable=SC2034 # they are only held
  for _ in {1..150}; do exec {idle}<>"/dev/tcp/127.0.0.1/$METRICS"; done
  samples_are nodes unknown=1
  scontrol ping
  (($(find "/proc/${PIDS[controller]}/fd" -lname 'socket:*' | wc -l) < 100))
}
