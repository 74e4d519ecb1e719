#!/usr/bin/env bats
# The daemons' logs, and what they say when they cannot start.
# shellcheck disable=SC2016 # for the inner shells
load cluster

STAMP='^\[[0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9:]{8}\.[0-9]{3}\] '
FILES=(SlurmctldLogFile=log/c.log SlurmdLogFile=log/%n.log SlurmdDebug=debug)

one_node() { configure 'NodeName=n1 RealMemory=1000' 'PartitionName=main Nodes=ALL Default=YES' "$@"; }
events() { sed -E "s/$STAMP//" "$HERE/log/$1" | grep -E "$2"; }
failing_epilog() { printf '#!/bin/sh\nexit 3\n' >"$HERE/epilog"; chmod +x "$HERE/epilog"; }

@test "each event is one line that names its job or node, in the file and on standard error" {
  cluster_up "${FILES[@]}"
  run -3 sbatch --wait -w n1 --wrap 'exit 3'
  scontrol update NodeName=n2 State=DRAIN Reason=fan
  lines_are "$(events c.log '^job 1 ')" "job 1 submitted by uid $EUID to partition main" 'job 1 started on n1' \
    'job 1 ended as FAILED, ExitCode=3:0'
  has "$(events c.log '^node n1')" 'registered with CPUs=4 RealMemory=4000'
  has "$(events c.log '^node n2')" fan
  is "$(events n1.log '^debug: job 1 ' | cut -d' ' -f4 | xargs)" 'started ended'
  cmp "$HERE/log/c.log" "$HERE/log/controller"
  cmp "$HERE/log/n1.log" "$HERE/log/n1"
  run -1 grep -vE "$STAMP" "$HERE"/log/{c,n1}.log
}

@test "a message with several lines stays one" {
  printf '%s\n' '#!/bin/sh' 'printf "first\nsecond\n"' 'exit 1' >"$HERE/script"
  chmod +x "$HERE/script"
  cluster_up "HealthCheckProgram=$HERE/script" HealthCheckInterval=600
  has "$(events n1 HealthCheckProgram)" 'warning: node n1: '
  scontrol update NodeName=n2 State=DRAIN Reason=$'fan\nbelt'
  has "$(events controller fan)" belt
  run -1 grep -vE "$STAMP" "$HERE"/log/{controller,n1}
}

@test "a caller in a loop is logged once and then counted, and hides no other" {
  one_node
  start_controller
  start_munge munge-other
  sed 's|munge.sock|munge-other.sock|' "$MUSTER_CONF" >"$HERE/other.conf"
  for _ in {1..30}; do MUSTER_CONF=$HERE/other.conf run -1 squeue; done
  first=$(events controller 'refused a connection')
  is "$(wc -l <<<"$first")" 1
  stop munge
  MUSTER_CONF=$HERE/other.conf run -1 squeue
  has "$(events controller 'refused a connection' | sed -n 2p)" munge.sock
  stop controller
  is "$(events controller 'left out')" "warning: left out 29 more lines like this: ${first#warning: }"
}

@test "after either signal the daemons write to a new file, as does the supervisor of a job that was running" {
  failing_epilog
  cluster_up "${FILES[@]}" "TaskEpilog=$HERE/epilog"
  for signal in USR2 HUP; do
    rm -f go starts
    job=$(submit -w n1 --wrap "$UNTIL_GO")
    wait_until started 1
    for name in c n1; do mv "$HERE/log/$name.log" "$HERE/log/$name.$signal"; done
    kill "-$signal" "${PIDS[controller]}" "${PIDS[n1]}"
    wait_until ls "$HERE"/log/{c,n1}.log
    touch go
    wait_job "$job" COMPLETED
    for name in c n1; do
      log_has "$name.$signal" "job $job started"
      log_has "$name.log" "job $job ended"
    done
    has "$(events n1.log TaskEpilog)" "job $job: "
  done
}

@test "a log that cannot be reopened goes on where it was" {
  mkdir "$HERE/old"
  one_node SlurmctldLogFile=old/c.log
  start_controller
  mv "$HERE/old" "$HERE/moved"
  kill -USR2 "${PIDS[controller]}"
  wait_until grep 'cannot open the log file .*; the log goes on where it was' "$HERE/moved/c.log"
  submit --wrap true
  grep 'job 1 submitted' "$HERE/moved/c.log"
}

# with_syslog COMMAND...: in a mount namespace whose /dev/log is ours.
with_syslog() {
  unshare --mount sh -ec 'for name in null full; do mount --bind /dev/$name "$0/$name"; done
    mount --rbind "$0" /dev; exec "$@"' "$HERE/dev" "$@"
}

@test "in the background, what no file takes goes to syslog" {
  unshare --mount true || skip 'it takes a mount namespace'
  mkdir "$HERE/dev"
  touch "$HERE"/dev/{null,full}
  start syslog socat -u "UNIX-RECV:$HERE/dev/log" -
  wait_until test -S "$HERE/dev/log"
  clean_up() { crash syslog; }
  one_node SlurmctldPidFile=c.pid SlurmdPidFile=n1.pid SlurmdLogFile=/dev/full
  with_syslog musterctld
  with_syslog musterd -N n1
  srun true
  wait_until grep -E "<30>[^<]* musterctld\[$(<"$HERE/c.pid")\]: job 1 started on n1" "$HERE/log/syslog"
  wait_until grep -E "<30>[^<]* musterd\[$(<"$HERE/n1.pid")\]: registered as node n1" "$HERE/log/syslog"
  for name in n1 c; do
    pid=$(<"$HERE/$name.pid")
    kill "$pid"
    wait_until is_gone "$pid"
  done
}

# refuses WORDS COMMAND...: in the background, as it would be from a terminal.
refuses() {
  run -1 --separate-stderr "${@:2}"
  # shellcheck disable=SC2154 # run sets it
  has "$stderr" "$2: error: "
  has "$stderr" "$1"
}

@test "a daemon that cannot start says why to whoever started it, though it has a log" {
  one_node "${FILES[@]}" KillWait=soon
  refuses "$MUSTER_CONF:18: KillWait" musterctld
  one_node SlurmctldLogFile=absent/c.log SlurmdLogFile=absent/n.log
  refuses "cannot open the log file $HERE/absent/c.log" musterctld
  refuses "cannot open the log file $HERE/absent/n.log" musterd -N n1
  one_node "${FILES[@]}"
  refuses n9 musterd -N n9
  start_controller
  start_node n1
  refuses "$HERE/state" musterctld
  refuses "$HERE/spool/n1" musterd -N n1
  one_node "${FILES[@]}" StateSaveLocation=other SlurmdSpoolDir=other-spool "SlurmdPort=$PORT"
  refuses 'Address already in use' musterctld
  refuses 'Address already in use' musterd -N n1
  echo 'This is no database, and is long enough to show that.' >"$HERE/other/muster.db"
  rm -f "$HERE"/other/muster.db-*
  stop controller
  refuses 'file is not a database' musterctld
}

@test "so does one that is killed while it starts" {
  mkfifo "$HERE/pipe"
  one_node SlurmctldLogFile=pipe
  start starter musterctld
  wait_until pgrep -P "${PIDS[starter]}"
  kill -KILL "$(pgrep -P "${PIDS[starter]}")"
  finishes_with starter 1
  log_has starter 'musterctld: error: it was ended by signal 9 (Killed) before it was ready'
}
