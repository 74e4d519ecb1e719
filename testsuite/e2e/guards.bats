#!/usr/bin/env bats
# What one user can learn of others, and can take from them.
# shellcheck disable=SC2016 # the jobs' shells expand these
load cluster

as_stranger() { setpriv --reuid=4242 --regid=4242 --clear-groups "$@"; }
# Sanitizers reserve terabytes of addresses, so for them the cap is on what is really used.
start_capped_controller() {
  if grep -qa __asan_init "$(command -v musterctld)"; then
    ASAN_OPTIONS=$ASAN_OPTIONS:hard_rss_limit_mb=1000 start controller musterctld -D
  else
    start controller prlimit --data=$((600 << 20)) musterctld -D
  fi
  wait_until scontrol ping
}

@test "each request is tried by a stranger, by the job's owner and by an administrator" {
  need_root
  cluster_up
  as_nobody sbatch --wrap true
  wait_job 1 COMPLETED
  declare -A rights
  for kind in ping list_{jobs,nodes,partitions,settings,licenses,waiting,rules,reservations,history} submit watch \
    explain_{job,request} read_statistics; do rights[$kind]='yes yes yes'; done
  for kind in control_jobs read_script; do rights[$kind]='no yes yes'; done
  for kind in await{,_step} create_step relinquish; do rights[$kind]='no yes no'; done
  for kind in {update,create,delete}_nodes update_partition {,preview_}reconfigure change_{rules,reservation} \
    reset_statistics back_up enlist; do rights[$kind]='no no yes'; done
  for kind in run_ended heartbeat; do rights[$kind]='no no no'; done
  is "$(probe kinds | sort)" "$(printf '%s\n' "${!rights[@]}" | sort)"
  for kind in "${!rights[@]}"; do
    is "$kind $(as_stranger probe try "$kind" 1) $(as_nobody probe try "$kind" 1) $(probe try "$kind" 1)" "$kind ${rights[$kind]}"
  done
}

@test "a script and an environment are shown to no stranger" {
  need_root
  cluster_up
  printf '#!/bin/sh\n# the SECRET recipe\n' >job
  KEY=SECRET as_nobody sbatch -H -a 1-2 job
  is "$(as_nobody scontrol write batch_script 1_2 -) $(scontrol write batch_script 1 -)" "$(cat job) $(cat job)"
  run -1 as_stranger scontrol write batch_script 1 -
  has "$output" 'Access/permission denied'
  scontrol release 1
  wait_until queue_is_empty
  rm job
  run as_stranger sh -c "scontrol -dd show job; squeue -t all -o %all; sacct -a -o ALL -P; muster why 1; grep -rs . $HERE/state $HERE/spool $HERE/log"
  has "$output" JobName=job
  [[ $output != *SECRET* ]]
}

@test "PrivateData hides others' jobs, usage, accounts and reservations, and nodes and partitions" {
  need_root
  cluster_up PrivateData=jobs,usage,accounts,reservations
  sacctmgr -i add account mine,theirs
  sacctmgr -i add user nobody account=mine
  sacctmgr -i add user daemon account=mine,theirs
  scontrol create reservation reservationname=theirs users=daemon nodes=n2 start=now+1days duration=10
  scontrol create reservation reservationname=mine accounts=mine nodes=n2 start=now+2days duration=10
  sbatch -J hidden --wrap true
  sbatch -J hidden -w n1 -c4 --wrap "$UNTIL_GO"
  sbatch -J hidden -H -c3 -a 1-3 --wrap true
  wait_until started 1
  wait_job 1 COMPLETED
  as_nobody sbatch -J own -w n1 --wrap true
  listings='squeue -t all; squeue -u root; squeue -s; scontrol show job; scontrol show job 2; sacct -a; sacct -j 1 -u root
    for job in 1 2 3 3_2 4; do muster why $job; done; muster demand; sprio; sshare -a; sacctmgr show assoc
    scontrol show reservation; scancel -u root; scancel 2'
  run as_nobody sh -c "$listings"
  has "$output" 'job 2 holds the CPUs'
  has "$output" ReservationName=mine
  has "$output" 'job 2 belongs to another user'
  for secret in hidden theirs daemon '(root)' cpus-per-task=3; do [[ $output != *"$secret"* ]] || is "$output" "no $secret"; done
  is "$(as_nobody squeue -h -t all -o %i) $(as_nobody sacct -anXP -o jobid)" '4 4'
  is "$(as_nobody sdiag --json | jq -c '[.users[].id]')" "[$(id -u nobody)]"
  is "$(as_nobody probe try watch 1) $(squeue -h -t R -o %j)" 'yes hidden'
  as_nobody sinfo
  echo PrivateData=nodes,partitions >>"$MUSTER_CONF"
  scontrol reconfigure
  is "$(as_nobody probe try list_nodes 1) $(as_nobody probe try list_partitions 1) $(probe try list_nodes 1)" 'no no yes'
  has "$(as_nobody squeue)" hidden
}

@test "a user past the limit on connections or on requests is refused, and others are not" {
  need_root
  cluster_up MaxUserConnections=2
  for name in one two; do start $name "${AS_NOBODY[@]}" sbatch --wait --wrap "$UNTIL_GO"; done
  wait_until started 2
  run -1 as_nobody squeue
  has "$output" 'has 2 connections to the controller, which is MaxUserConnections'
  as_stranger squeue
  touch go
  finishes_with one 0
  finishes_with two 0
  echo MaxUserRequestRate=1 >>"$MUSTER_CONF"
  scontrol reconfigure
  wait_until eval '! as_nobody scontrol ping'
  has "$(for _ in 1 2 3; do as_nobody probe submit aaaaaaaaaaaaaaaa || true; done)" 'more than MaxUserRequestRate=1 requests'
  as_stranger scontrol ping
  # A command waits its turn, and still has one effect.
  as_nobody sbatch -H -J patient --wrap true
  is "$(squeue -h -n patient | wc -l)" 1
}

@test "one user's 50 squeue loops do not keep another's sbatch from being answered" {
  need_root
  cluster_up
  sbatch -H -a 1-6000 --wrap true
  scontrol update job "1_[1-6000:2]" nice=1
  for i in {1..50}; do
    start "loop$i" "${AS_NOBODY[@]}" sh -c 'for i in $(seq 10000); do [ ! -e go ] || break; squeue -r >/dev/null || exit; echo >>rounds; done'
  done
  wait_until eval '(($(wc -l <rounds) >= 50))'
  for _ in {1..5}; do MUSTER_RETRY_SECONDS=10 as_stranger sbatch -H --wrap true; done
  touch go
  for i in {1..50}; do finishes_with "loop$i" 0; done
}

# frame: its input, behind its length.
frame() { cat >body; local n; n=$(stat -c %s body); printf '%b' "$(printf '\\x%02x' $((n >> 24)) $((n >> 16 & 255)) $((n >> 8 & 255)) $((n & 255)))"; cat body; }

@test "input past each limit is refused quickly, under a cap on memory" {
  AUTH=local configure 'NodeName=n1 CPUs=4 RealMemory=4000' 'PartitionName=main Nodes=ALL Default=YES'
  AUTH=local start_capped_controller
  printf '\x7f\xff\xff\xff' | probe bytes
  log_has controller 'past the limit of 33554432'
  # Fifteen million fields that no release knows.
  yes $'\xf8\x07' | head -c 30000000 | frame | probe bytes
  log_has controller 'would take more than 128 MiB to decode'
  refused() { run "${@:2}"; ((status != 0)) && has "$output" "$1"; }
  { echo '#!/bin/sh'; head -c 5000000 /dev/zero | tr '\0' '#'; } >large
  refused 4194304 sbatch large
  { printf A=; head -c 9000000 /dev/zero | tr '\0' x; } >variables
  refused 8388608 sbatch --export-file=variables --wrap true
  refused 'more than' sbatch -w 'n[1-99999][1-99999]' --wrap true
  refused 'more than' scontrol create 'NodeName=d[1-999999999]'
  refused 'Invalid job array' sbatch -a 1-4000000000 --wrap true
  refused deep sbatch -C "$(printf '(%.0s' {1..1000})a$(printf ')%.0s' {1..1000})" --wrap true
  echo "Include $PWD/loop.conf" | tee loop.conf >>"$MUSTER_CONF"
  refused Include musterctld --check
  sed -i '$d' "$MUSTER_CONF"
  sbatch -H --wrap true
}

@test "a user's unfinished requests take only so much memory, and others' are still taken" {
  need_root
  AUTH=local configure
  AUTH=local start_controller
  # Each announces 30 MiB and sends none, so that one of any nine is past 256 MiB.
  printf '\x01\xe0\0\0' >header
  for i in {1..9}; do start "large$i" "${AS_NOBODY[@]}" sh -c 'exec probe bytes <header'; done
  wait_until log_has controller 'would take more than 256 MiB at once'
  as_stranger scontrol ping
  stop controller
  for i in {1..9}; do finishes_with "large$i" 0; done
}

@test "silent and slow connections are dropped, and a crowd of them keeps no one out" {
  AUTH=local configure
  AUTH=local start_controller
  start slow sh -c '{ printf "\0\0\1\0"; for i in $(seq 200); do sleep 0.5; printf x || break; done; } | probe bytes'
  export MUSTER_CONF=$HERE/other.conf
  AUTH=munge configure StateSaveLocation=other
  start second prlimit --nofile=120 musterctld -D
  wait_until scontrol ping
  for _ in {1..200}; do exec {silent}<>"/dev/tcp/127.0.0.1/$PORT"; done
  scontrol ping
  timeout 60 cat <&"$silent"
  finishes_with slow 0
}

@test "users' text reaches no shell, query or root script as anything but text" {
  need_root
  printf '%s\n' '#!/bin/sh' "env -0 >$HERE/work/\$SLURM_SCRIPT_CONTEXT" >"$HERE/script"
  printf '%s\n' '#!/bin/sh' "printf '%s\n' \"\$@\" >$HERE/work/mail" >"$HERE/mailer"
  chmod +x "$HERE/script" "$HERE/mailer"
  cluster_up "Prolog=$HERE/script" "PrologSlurmctld=$HERE/script" "MailProg=$HERE/mailer"
  text="'; DROP TABLE jobs; --\"\$(touch $PWD/owned)\`touch $PWD/owned\`"$'\nLD_PRELOAD=evil'
  BASH_ENV=/evil as_nobody sbatch --wait -J "$text" --comment="$text" --wckey="$text" --mail-type=END --wrap true
  wait_until grep -q 'DROP TABLE' mail
  for context in prolog_slurmd prolog_slurmctld; do run -1 grep -qzE '^(LD_PRELOAD|BASH_ENV)=' $context; done
  grep -qzF "SLURM_JOB_NAME=${text%%$'\n'*}" prolog_slurmctld
  is "$(sacct -anXP --name="$text" -o jobid)" 1
  run ! grep -q '^LD_PRELOAD' "$HERE/log/controller"
  [[ ! -e owned ]]
}
