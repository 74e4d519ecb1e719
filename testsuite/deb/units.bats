#!/usr/bin/env bats
# The packages in a guest whose first process is systemd.
# shellcheck disable=SC2016 # for the jobs' shells
load host

JOBS_CGROUP=/sys/fs/cgroup/system.slice/muster-jobs.service

main_pid() { systemctl show --value --property=MainPID "$1"; }
own_cgroup() { echo "/sys/fs/cgroup$(cut -d: -f3 "/proc/$1/cgroup")"; }
has_replaced() { [[ $(main_pid "$1") != @(0|"$2") ]] && systemctl is-active "$1"; }

# Sets JOB and SCRIPT, its process. The job ends with 7 once there is a file `go`.
start_job() {
  rm -f go pid
  JOB=$(as_nobody sbatch --parsable --no-requeue --mem=64 --wrap 'echo $$ >pid; until [ -e go ]; do sleep 0.5; done; exit 7')
  wait_until test -s pid
  SCRIPT=$(<pid)
}
job_is_contained() {
  [[ $(own_cgroup "$SCRIPT") == "$JOBS_CGROUP"/job-*/step-batch ]]
  is "$(cat "$(own_cgroup "$SCRIPT")"/../memory.max)" 67108864
}
job_ends_by_itself() {
  touch go
  wait_job "$JOB" FAILED
  is "$(job_field "$JOB" ExitCode)" 7:0
}
new_job_is_contained() {
  is "$(srun -c1 --mem=32 sh -c 'cat /sys/fs/cgroup$(cut -d: -f3 /proc/self/cgroup)/../memory.max; nproc' | xargs)" '33554432 1'
}

@test "a start fails while there is no configuration, and otherwise returns once the daemon answers" {
  install_packages
  run -1 systemctl start musterctld
  systemctl stop musterctld
  wait_until sh -c 'journalctl --unit musterctld | grep "found no cluster"'
  configure_host ProctrackType=proctrack/cgroup
  systemctl enable --now musterctld musterd
  grep 'serves cluster example' /var/log/musterctld.log
  grep "jobs are contained beneath $JOBS_CGROUP" /var/log/musterd.log
  scontrol ping
  is "$(stat -c %U "/proc/$(main_pid musterctld)/task")" muster
}

@test "a reload takes a good configuration, and fails on a bad one" {
  before="$(main_pid musterctld) $(main_pid musterd)"
  echo 'PartitionName=added Nodes=ALL' >>/etc/muster/muster.conf
  systemctl reload musterctld musterd
  scontrol show partition added
  echo NoSuchKey=1 >>/etc/muster/muster.conf
  run -1 systemctl reload musterctld
  sed -i /NoSuchKey/d /etc/muster/muster.conf
  is "$(main_pid musterctld) $(main_pid musterd)" "$before"
}

@test "a job keeps running, and keeps its limit, while the agent is restarted, stopped and killed" {
  start_job
  job_is_contained
  systemctl restart musterd
  systemctl stop musterd
  systemctl daemon-reload
  job_is_contained
  systemctl start musterd
  agent=$(main_pid musterd)
  kill -KILL "$agent"
  wait_until has_replaced musterd "$agent"
  run ! systemctl restart muster-jobs
  job_is_contained
  new_job_is_contained
  job_ends_by_itself
}

@test "an upgrade restarts both daemons, and a job goes on through it" {
  mkdir newer
  for package in client controller agent; do
    dpkg-deb --raw-extract /check/packages/"muster-$package"_*.deb "$package"
    sed -i -E 's/^Version: .*/&+1/; s/(muster-client \(= [^)]*)/\1+1/' "$package/DEBIAN/control"
    dpkg-deb --build -Znone "$package" newer
  done
  start_job
  controller=$(main_pid musterctld) agent=$(main_pid musterd)
  install_packages newer
  has_replaced musterctld "$controller"
  has_replaced musterd "$agent"
  job_is_contained
  new_job_is_contained
  job_ends_by_itself
}

@test "a job that runs out of memory does not take a unit along" {
  agent=$(main_pid musterd)
  job=$(submit --mem=32 --wrap 'tail /dev/zero')
  wait_job "$job" OUT_OF_MEMORY
  is "$(systemctl is-active muster-jobs) $(main_pid musterd)" "active $agent"
}

@test "without cgroups too a job outlasts a restart, and the rotation of the logs" {
  configure_host
  systemctl restart musterctld musterd
  start_job
  [[ $(own_cgroup "$SCRIPT") == */musterd.service ]]
  logrotate --force /etc/logrotate.d/muster-{controller,agent}
  [[ -s /var/log/musterctld.log.1 && -s /var/log/musterd.log.1 ]]
  systemctl restart musterd
  grep 'musterd stops' /var/log/musterd.log
  job_ends_by_itself
  grep "job $JOB" /var/log/musterctld.log
}

@test "removing the packages stops their units" {
  dpkg --remove muster-agent muster-controller
  for unit in musterctld musterd muster-jobs; do wait_until sh -c '! systemctl is-active "$0"' "$unit"; done
}
