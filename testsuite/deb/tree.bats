#!/usr/bin/env bats
# The packages in a clean tree, where no service manager runs.
load host

@test "each package refuses to stand beside Slurm's that has its commands or its port" {
  for pair in client:slurm-client controller:slurmctld agent:slurmd; do
    dpkg-deb --field /check/packages/"muster-${pair%:*}"_*.deb Conflicts | tr -d , | xargs -n 1 | grep -x "${pair#*:}"
  done
}

@test "they install with the service user and its state folder, and enable nothing" {
  install_packages
  is "$(id -u muster) $(stat -c '%U %a' /var/spool/musterctld)" '60817 muster 755'
  is "$(systemctl is-enabled musterctld musterd | xargs)" 'disabled disabled'
  run -0 systemd-analyze verify --man=no musterctld.service musterd.service muster-jobs.service
  is "$output" ''
  logrotate --debug /etc/logrotate.d/muster-{controller,agent}
}

@test "an unprivileged user brings up a cluster of their own" {
  install -d -o nobody /tmp/home
  HOME=/tmp/home run -0 as_nobody sh -c 'muster up >/dev/null && srun hostname && muster down >/dev/null'
  is "$output" head
}

@test "with the example configuration, the daemons run a user's job" {
  configure_host
  install -d -o munge -g munge /run/munge
  setpriv --reuid=munge --regid=munge --clear-groups munged 3>&-
  musterctld
  musterd
  is "$(as_nobody srun id -un)" nobody
  wait_job 1 COMPLETED
}

@test "purging removes the programs and the logs, and says that it keeps the history" {
  run -0 dpkg --purge muster-agent muster-controller muster-client
  has "$output" '/var/spool/musterctld has the jobs, their history and the accounts, and is kept'
  [[ -s /var/spool/musterctld/muster.db && -s /etc/muster/muster.conf ]]
  [[ ! -e /usr/bin/srun && ! -e /usr/sbin/musterd && ! -e /var/log/musterctld.log && ! -e /var/log/musterd.log ]]
}
