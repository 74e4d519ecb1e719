#!/usr/bin/env bats
# muster doctor: each finding is provoked, and comes with its advice.
# shellcheck disable=SC2016 # those backquotes are in the messages
load cluster

# one_node [LINE...]: n1, on this host.
one_node() { configure 'NodeName=n1 NodeAddr=127.0.0.1 CPUs=4 RealMemory=4000' 'PartitionName=main Nodes=ALL Default=YES' "$@"; }
one_node_up() { one_node; start_controller; start_node n1; }

# finds GRADE CHECK WORDS [ADVICE]: in the output of the last run.
finds() {
  local finding
  finding=$(awk '/^[^ ]/ { printf "\n" } { printf "%s ", $0 }' <<<"$output" | tr -s ' ' | grep "^$1 $2 " | grep -F -- "$3") ||
    { echo "no $1 of $2 has: $3" >&2; return 1; }
  [[ -z ${4:-} ]] || has "${finding#* -> }" "$4"
}

# at_time OFFSET COMMAND...: becomes the command, with a wall clock that is off.
at_time() {
  LD_PRELOAD=$(faketime -f +0 printenv LD_PRELOAD) FAKETIME=$1 DONT_FAKE_MONOTONIC=1 NO_FAKE_STAT=1 \
    ASAN_OPTIONS=$ASAN_OPTIONS:verify_asan_link_order=0 exec "${@:2}"
}

# The configuration of a host that has a munged of its own.
other_host() { sed 's/munge\.sock/munge2.sock/' "$MUSTER_CONF" >"$HERE/other.conf"; }

# release DIGIT: a copy of the programs in HERE/DIGIT, in whose version every digit is that one.
release() {
  local program ours
  ours=$(muster --version | cut -d' ' -f2)
  mkdir -p "$HERE/$1"/{bin,sbin}
  for program in bin/muster sbin/musterctld sbin/musterd; do
    sed "s/\b${ours//./\\.}\b/${ours//[0-9]/$1}/g" "$SCRATCH/$program" >"$HERE/$1/$program"
    chmod +x "$HERE/$1/$program"
  done
}

@test "a sound host passes every check" {
  one_node_up
  run -0 muster doctor
  has "${lines[0]}" ': controller, node n1, login'
  is "$(grep '^ok' <<<"$output" | cut -c11-24 | xargs)" \
    'configuration munged munge key controller clock settings versions folders agent cgroups hardware'
  is "${lines[-1]}" '0 errors, 0 warnings, 0 unchecked'
}

@test "so does a personal cluster" {
  unset MUSTER_CONF
  muster up
  run muster doctor
  muster down
  is "$status ${lines[-1]}" '0 0 errors, 0 warnings, 0 unchecked'
}

@test "the commands load no library for the doctor's or the metrics' sake" {
  run -0 ldd "$SCRATCH/bin/muster"
  has "$output" libevent_core
  run ! grep -E 'hwloc|sqlite|lua|libevent_extra' <<<"$output"
}

@test "configuration: a missing file, an error, a warning, and a file that the controller has not read" {
  run -1 muster doctor
  finds error configuration "$MUSTER_CONF"
  finds unchecked configuration 'all else'
  one_node_up
  one_node 'PartitionName=other Nodes=n9'
  run -1 muster doctor
  finds error configuration n9 'correct that'
  finds ok controller 'it answers'
  one_node KillWait=7 BackupController=spare
  run -0 muster doctor
  finds warning configuration BackupController 'the cluster runs in spite of it'
  finds warning settings 'KillWait is 7' 'scontrol reconfigure'
}

@test "munged: one that is down, and a key that is open, changed or gone" {
  one_node_up
  chmod 644 "$HERE/munge.key"
  touch -d tomorrow "$HERE/munge.key"
  run -1 muster doctor
  finds error 'munge key' 'has mode 644' 'give it mode 600'
  finds warning 'munge key' 'has changed since munged read it' 'restart munged'
  rm "$HERE/munge.key"
  run -1 muster doctor
  finds error 'munge key' 'No such file' 'munged will not start again'
  stop munge
  run -1 muster doctor
  finds error munged "$HERE/munge.sock" 'systemctl start munge'
  finds unchecked controller 'without munged'
}

@test "munge key: one that is not the controller's" {
  one_node_up
  start_munge munge2
  other_host
  run -1 muster doctor -f "$HERE/other.conf"
  finds ok munged 'it answers'
  finds error 'munge key' "not the key that the controller's munged has" "to $HERE/munge2.key"
  finds unchecked controller 'refuses this host for its key'
}

@test "clock: a little ahead, far behind, and so far that MUNGE refuses" {
  one_node_up
  run -0 at_time +10s muster doctor
  finds warning clock 's ahead of the controller' NTP
  run -1 at_time -100s muster doctor
  finds error clock 's behind the controller' NTP
  cp -p "$HERE/munge.key" "$HERE/munge2.key"
  start munge2 at_time +1h munged --foreground --force --socket="$HERE/munge2.sock" --key-file="$HERE/munge2.key" \
    --pid-file="$HERE/munge2.pid" --seed-file="$HERE/munge2.seed"
  wait_until munge --no-input --socket="$HERE/munge2.sock"
  other_host
  run -1 muster doctor -f "$HERE/other.conf"
  finds error clock 'so far ahead of the controller that MUNGE refuses it' NTP
  finds unchecked controller 'refuses this host for its clock'
}

@test "controller: one that is not there, and one that is stuck" {
  one_node
  run -1 muster doctor
  finds error controller "$PORT" 'start musterctld on this host'
  [[ ! -e $HERE/state && ! -e $HERE/spool ]]
  start_controller
  kill -STOP "${PIDS[controller]}"
  run -1 muster doctor --timeout 1
  finds error controller '' "it runs as process ${PIDS[controller]}"
}

@test "versions: newer and older commands, and daemons that have not been restarted" {
  one_node_up
  release 9
  release 0
  run -1 "$HERE/9/bin/muster" doctor
  finds error versions 'muster is 9.9.9, and the controller is' 'upgrade the controller'
  finds warning versions 'the controller runs' 'restart it'
  finds warning versions 'the agent of n1 runs' 'restart it'
  run -0 "$HERE/0/bin/muster" doctor
  finds warning versions 'muster is 0.0.0, and the controller is' 'upgrade this host'
}

@test "folders: open to all, closed to users, missing, or a file" {
  one_node_up
  chmod 777 "$HERE/state"
  run -1 muster doctor
  finds error folders "StateSaveLocation: any user can write to $HERE/state" 'mode 755'
  touch "$HERE/file"
  one_node StateSaveLocation=file SlurmdLogFile=absent/%n.log
  run -1 muster doctor
  finds error folders "StateSaveLocation: $HERE/file is no folder" 'remove the file'
  finds error folders "SlurmdLogFile: there is no folder $HERE/absent" 'create it'
}

@test "folders: they are tried as the users that need them" {
  need_root
  mkdir -m 700 "$HERE/state" "$HERE/spool"
  one_node SlurmUser=nobody
  run -1 muster doctor
  finds error folders "StateSaveLocation: nobody cannot write to $HERE/state" "make it that user's"
  finds error folders "SlurmdSpoolDir: users cannot pass through $HERE/spool" 'chmod o+x'
  chown nobody "$HERE/state"
  chmod 755 "$HERE/spool"
  run -1 muster doctor
  finds ok folders 'the daemons can use theirs'
  run -1 as_nobody muster doctor
  finds unchecked folders "whether root can use the agent's"
}

@test "agent: drained, gone, and unknown to the controller" {
  one_node_up
  scontrol update NodeName=n1 State=DRAIN Reason=fan
  run -0 muster doctor
  finds warning agent 'n1 is drained: fan' State=RESUME
  stop_node n1
  run -1 muster doctor
  finds error agent 'n1: no agent runs' 'start musterd'
  run -1 muster doctor -N n7
  finds error agent 'the controller has no node n7' 'musterd -C'
}

# Plain files stand for the kernel's, so the host's tree is left alone.
@test "cgroups: asked for too late, not delegated, without a controller, in order, and gone" {
  contained() {
    stop_node n1
    start n1 musterd -D -N n1 --report 'CPUs=4 RealMemory=4000' --cgroup "$HERE/jobs"
    wait_until node_answers n1
  }
  one_node_up
  one_node ProctrackType=proctrack/cgroup
  run -1 muster doctor
  finds error cgroups 'started before the configuration asked for cgroups' 'restart it'
  contained
  run -1 muster doctor
  finds error cgroups "n1: jobs are not contained: $HERE/jobs is no cgroup" muster-jobs.service
  mkdir "$HERE/jobs"
  touch "$HERE"/jobs/cgroup.{type,procs,subtree_control}
  contained
  echo cpuset >"$HERE/jobs/cgroup.subtree_control"
  run -1 muster doctor
  finds error cgroups "$HERE/jobs is without memory" 'Delegate=yes in muster-jobs.service'
  echo cpuset memory >"$HERE/jobs/cgroup.subtree_control"
  run -0 muster doctor
  finds ok cgroups "jobs are contained beneath $HERE/jobs"
  rm -r "$HERE/jobs"
  run -1 muster doctor
  finds error cgroups 'is gone' 'restart the agent'
}

@test "hardware: less and more than the line, with an agent and without" {
  one_node
  start_controller
  start_node n1 'CPUs=8 RealMemory=2000'
  run -1 muster doctor
  finds error hardware 'is drained for that: its agent reports RealMemory=2000 for 4000' "$MUSTER_CONF:13"
  finds warning hardware 'which no job gets: its agent reports CPUs=8 for 4' 'scontrol reconfigure'
  stop n1
  stop controller
  configure 'NodeName=n1 NodeAddr=127.0.0.1 RealMemory=999999999' FastSchedule=0
  run -1 muster doctor
  finds warning hardware 'would be scheduled at the smaller size: `musterd -C` finds RealMemory=' 'repair the machine'
}
