#!/usr/bin/env bats
# muster up and muster down, as someone who is not root.
load cluster

user() {
  if ((EUID == 0)); then as_nobody env -u MUSTER_CONF "$@"; else env -u MUSTER_CONF "$@"; fi
}
no_daemons() { [[ -z $(processes_named "muster.*") ]]; }
clean_up() { user muster down; }

@test "a personal cluster comes up idle, runs jobs, and leaves nothing running" {
  run -0 user muster up --nodes 3
  has "$output" 'Your cluster is up, with 3 nodes'
  is "$(user sinfo -h -o '%N %T')" 'n[1-3] idle'
  is "$(user srun -N3 printenv SLURMD_NODENAME | sort | xargs)" 'n1 n2 n3'
  user sbatch --wrap "$UNTIL_GO"
  wait_until started 1
  has "$(user muster up)" 'already up, with 3 nodes'
  run -1 user muster up --nodes 2

  lines_are "$(user muster down)" 'Cancelled 1 job.' 'Your cluster is down.'
  wait_until no_daemons
  is_gone "$(cut -d' ' -f2 starts)"
  is "$(user muster down)" 'You have no cluster up on this machine.'
  user muster up
  is "$(user sinfo -h -o %N) $(user sbatch --parsable --wrap true)" 'n1 3'
}

@test "muster up warns when SLURM_CONF would send the commands elsewhere" {
  run -0 user SLURM_CONF=/elsewhere/slurm.conf muster up
  has "$output" "warning: \$SLURM_CONF sends the commands to /elsewhere/slurm.conf"
  run -0 user SLURM_CONF=/elsewhere/slurm.conf muster down
  wait_until no_daemons
}

@test "muster down ends the jobs of a cluster whose daemons have died" {
  user muster up
  user sbatch --wrap "$UNTIL_GO"
  wait_until started 1
  for pid in $(processes_named musterctld) $(processes_named musterd); do kill -KILL "$pid"; wait_until is_gone "$pid"; done
  user muster down
  is_gone "$(cut -d' ' -f2 starts)"
  wait_until no_daemons
}

@test "two at once make one cluster, and a drained node is mentioned" {
  start one user muster up
  start two user muster up
  finish one
  finish two
  user scontrol update NodeName=n1 State=DRAIN Reason=forgotten
  user muster down
  run -0 user muster up
  has "$output" 'warning: n1 takes no jobs (forgotten)'
}

@test "a home with a long and awkward name will do" {
  home="$PWD/a #long name$(printf '%0150d' 0)"
  user mkdir "$home"
  user XDG_STATE_HOME="$home" muster up
  run user XDG_STATE_HOME="$home" srun echo ran
  user XDG_STATE_HOME="$home" muster down
  is "$output" ran
}

@test "muster up names the package of a daemon that is not installed" {
  mkdir -p lone/bin lone/sbin
  cp "$SCRATCH/bin/muster" lone/bin
  cp "$SCRATCH/sbin/musterctld" lone/sbin
  run user lone/bin/muster up
  if ((status == 0)); then skip 'musterd is installed on this host'; fi
  has "$output" 'musterd is not installed'
  has "$output" 'install the package muster-agent'
  wait_until no_daemons
}
