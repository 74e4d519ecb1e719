#!/usr/bin/env bats
# Who may do what.
# shellcheck disable=SC2016 # the jobs' shells expand these
load cluster

a_user_keeps_to_their_own() {
  need_root
  cluster_up 'NodeName=n3 CPUs=4 RealMemory=4000'
  sbatch -J mine --wrap "$UNTIL_GO"
  as_nobody sbatch -J mine -H --wrap true
  run -1 as_nobody scancel 1
  has "$output" 'Kill job error on job id 1: Access/permission denied'
  run -1 as_nobody scancel -s USR1 -f 1
  run -1 as_nobody scancel -u root
  run -1 as_nobody scontrol hold 1
  run -1 as_nobody srun --jobid=1 true
  has "$output" 'job 1 belongs to uid 0'
  scontrol hold 2
  run -1 as_nobody scontrol release 2
  as_nobody scancel -n mine
  lines_are "$(squeue -h -t all -S i -o '%u %T %r')" 'root RUNNING None' 'nobody CANCELLED None'

  run -1 as_nobody scontrol update NodeName=n2 State=DRAIN Reason=mine
  has "$output" 'slurm_update error: Invalid user id'
  run -1 as_nobody scontrol reconfigure
  node_is n2 IDLE

  sed "s|spool/%n|$PWD/spool|; s|^SlurmdUser=.*|SlurmdUser=nobody|" "$MUSTER_CONF" >"$HERE/own.conf"
  run -1 as_nobody musterd -D -f "$HERE/own.conf" -N n3
  has "$output" 'only SlurmdUser (0) may act as an agent'
  node_is n3 UNKNOWN
}

@test "a user cannot cancel another's job, drain a node or register as an agent" {
  a_user_keeps_to_their_own
}

@test "the same over Unix sockets" {
  AUTH=local a_user_keeps_to_their_own
}

@test "a job has the rights of its user and no more" {
  need_root
  cluster_up
  echo precious >"$HERE/roots"
  as_nobody ln -s "$HERE/roots" link
  as_nobody sbatch --wrap 'id -un; id -G'
  as_nobody sbatch -o link --wrap 'echo overwritten'
  wait_job 2 'FAILED JobLaunchFailure'
  is "$(cat "$HERE/roots")" precious
  wait_job 1 COMPLETED
  lines_are "$(head -n 2 slurm-1.out)" nobody "$(id -G nobody)"
  is "$(stat -c %U slurm-1.out)" nobody
  is "$(as_nobody srun sh -c 'id -un >/dev/stdout')" nobody
  is "$(srun ls /proc/self/fd | xargs)" '0 1 2 3'
  run ! as_nobody cat "$HERE/state/muster.db"
}

@test "a token is one user's own" {
  need_root
  cluster_up
  is "$(probe submit aaaaaaaaaaaaaaaa) $(as_nobody probe submit aaaaaaaaaaaaaaaa)" '1 2'
}

@test "the controller gives up root for SlurmUser" {
  need_root
  configure SlurmUser=nobody NodeName=n1 'PartitionName=main Nodes=n1 Default=YES'
  # LeakSanitizer cannot inspect a process that has changed its user.
  ASAN_OPTIONS=$ASAN_OPTIONS:detect_leaks=0 start controller musterctld -D
  wait_until scontrol ping
  is "$(ps -o user= -p "${PIDS[controller]}")" nobody
  start_node n1
  is "$(srun id -u)" 0
  echo SlurmUser=root >>"$MUSTER_CONF"
  run -1 squeue
  has "$output" 'SlurmUser in this host'"'"'s configuration is not the user that runs the controller'
}

@test "a wrong MUNGE key gets a message that says so" {
  cluster_up
  stop_node n2
  start_munge munge-other
  sed 's|munge.sock|munge-other.sock|' "$MUSTER_CONF" >"$HERE/other.conf"
  message="this host's MUNGE key is not the controller's"
  MUSTER_CONF=$HERE/other.conf run -1 sbatch --wrap true
  has "$output" "$message"
  MUSTER_CONF=$HERE/other.conf run -1 scontrol ping
  has "$output" "$message"
  start n2 musterd -D -f "$HERE/other.conf" -N n2
  wait_until log_has n2 "$message"
  node_is_silent n2
  stop munge-other
  MUSTER_CONF=$HERE/other.conf run -1 squeue
  has "$output" 'is munged running?'
}

# hello CREDENTIAL: sends a Hello by hand, and prints the text in the Welcome.
hello() {
  local length=${#1} frame=$((${#1} + 5)) header
  ((length >= 128)) || return
  header=$(printf '\\x00\\x00\\x%02x\\x%02x\\x08\\x01\\x12\\x%02x\\x%02x' \
    $((frame >> 8)) $((frame & 255)) $((length & 127 | 128)) $((length >> 7)))
  exec 7<>"/dev/tcp/127.0.0.1/$PORT"
  printf '%b%s' "$header" "$1" >&7
  dd bs=4096 count=1 status=none <&7 | tr -cd ' -~'
}

@test "a credential is refused without the tag, the restriction or encryption, or the second time" {
  configure
  start_controller
  key=0123456789abcdef0123456789abcdef
  seal() { munge --socket="$HERE/munge.sock" --string="$1$key" "${@:2}"; }
  has "$(hello "$(seal some-other-tag-1 --restrict-uid=$EUID)")" 'not made for Muster'
  has "$(hello "$(seal muster-tls-key-1)")" 'not encrypted for SlurmUser alone'
  has "$(hello "$(seal muster-tls-key-1 --restrict-uid=$EUID --cipher=none)")" 'not encrypted for SlurmUser alone'
  good=$(seal muster-tls-key-1 --restrict-uid=$EUID)
  is "$(hello "$good")" ''
  has "$(hello "$good")" 'it has been used before'
}

@test "a request that is unknown, or an agent's on another link, is refused" {
  cluster_up
  run -1 probe nothing
  has "$output" 'does not know that request'
  run -1 probe run-ended
  has "$output" 'only a registered agent may send that'
  printf 'GET / HTTP/1.0\r\n\r\n' >"/dev/tcp/127.0.0.1/$PORT" || true
  scontrol ping
}
