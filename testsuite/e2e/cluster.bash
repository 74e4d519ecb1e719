# shellcheck shell=bash
# Functions for the end-to-end tests. Each test gets a folder, a munged and daemons of its own.
bats_require_minimum_version 1.5.0

setup() {
  local variable
  unset AUTH PORT
  for variable in $(compgen -e | grep -E '^(SLURM|SLURMD|SBATCH|SQUEUE|SINFO|MUSTER|XDG)_'); do unset "$variable"; done
  umask 022
  HERE=$(mktemp -d "${SCRATCH:?run these through testsuite/run}/XXXXXX")
  chmod 755 "$HERE"
  mkdir -m 1777 "$HERE/work" "$HERE/log" "$HERE/reports"
  cd "$HERE/work" || return
  export PATH=$SCRATCH/bin:$SCRATCH/sbin:$PATH MUSTER_CONF=$HERE/slurm.conf HOME=$HERE/work TZ=UTC LC_ALL=C
  export ASAN_OPTIONS=log_path=$HERE/reports/asan UBSAN_OPTIONS=log_path=$HERE/reports/ubsan:print_stacktrace=1
  declare -gA PIDS=()
}

# processes_named PATTERN: only those that this test started, which alone have its folder as their HOME.
processes_named() {
  local pid
  grep -lzx "HOME=$HERE/work" /proc/[0-9]*/environ 2>/dev/null | cut -d/ -f3 | while read -r pid; do
    if grep -qsx "$1" "/proc/$pid/comm"; then echo "$pid"; fi
  done
}
supervisors() { processes_named muster-step; }
no_supervisors() { [[ -z $(supervisors) ]]; }

# The daemons must stop cleanly, and no sanitizer may have had anything to say.
teardown() {
  local name pid failed=0
  if declare -F clean_up >/dev/null; then clean_up || failed=1; fi
  for name in "${!PIDS[@]}"; do
    [[ $name == munge* ]] || stop "$name" || { echo "$name did not stop cleanly"; failed=1; }
  done
  for name in "${!PIDS[@]}"; do stop "$name" || true; done
  for pid in $(processes_named "muster.*"); do kill "$pid" 2>/dev/null || true; done
  wait_until no_supervisors || failed=1
  if grep -r . "$HERE/reports" || grep -r 'runtime error' "$HERE/log"; then failed=1; fi
  if [[ $failed == 1 || -z ${BATS_TEST_COMPLETED:-} ]]; then tail -n 25 "$HERE"/log/* 2>/dev/null || true; fi
  return $failed
}

# wait_until COMMAND...: polls for up to PATIENCE seconds.
wait_until() {
  local deadline=$((SECONDS + ${PATIENCE:-60}))
  until "$@" >/dev/null 2>&1; do
    ((SECONDS < deadline)) || { echo "timed out waiting for: $*" >&2; return 1; }
    sleep 0.02
  done
}

is() { [[ $1 == "$2" ]] || { printf 'expected: %s\n     got: %s\n' "$2" "$1" >&2; return 1; }; }
has() { [[ $1 == *"$2"* ]] || { printf 'expected to find: %s\n              in: %s\n' "$2" "$1" >&2; return 1; }; }
lines_are() { is "$1" "$(printf '%s\n' "${@:2}")"; }
is_gone() { [[ $(ps -o stat= -p "$1") != [!Z]* ]]; }

# start NAME COMMAND...: in the background, with its output in log/NAME.
start() {
  "${@:2}" </dev/null >>"$HERE/log/$1" 2>&1 3>&- &
  PIDS[$1]=$!
}

# finish NAME: waits for it, and returns its status.
finish() {
  local pid=${PIDS[$1]}
  unset "PIDS[$1]"
  wait "$pid" 2>/dev/null
}
finishes_with() { local status=0; finish "$1" || status=$?; is "$status" "$2"; }
stop() { kill -CONT "${PIDS[$1]}"; kill -TERM "${PIDS[$1]}"; finish "$1"; }
crash() { kill -KILL "${PIDS[$1]}"; finishes_with "$1" 137; }
log_has() { grep -qF -- "$2" "$HERE/log/$1"; }

need_root() { ((EUID == 0)) || skip 'it takes root to be two users'; }
AS_NOBODY=(setpriv --reuid=nobody --regid="$(id -g nobody)" --clear-groups)
as_nobody() { "${AS_NOBODY[@]}" "$@"; }

# start_munge NAME: each has a key of its own.
start_munge() {
  (umask 077; head -c 128 /dev/urandom >"$HERE/$1.key")
  run_munge "$1"
}
run_munge() {
  start "$1" munged --foreground --force --socket="$HERE/$1.sock" --key-file="$HERE/$1.key" \
    --pid-file="$HERE/$1.pid" --seed-file="$HERE/$1.seed"
  wait_until munge --no-input --socket="$HERE/$1.sock"
}

# Below the kernel's range for outgoing connections, and taken by no other test or program.
free_port() {
  local port
  for _ in {1..100}; do
    port=$((20000 + RANDOM % 10000))
    if ! grep -qs ":$(printf %04X "$port") " /proc/net/tcp /proc/net/tcp6 && mkdir "$SCRATCH/ports/$port" 2>/dev/null; then
      echo "$port"
      return
    fi
  done
  return 1
}

# configure LINE...: writes the configuration afresh, for the transport in AUTH.
configure() {
  PORT=${PORT:-$(free_port)} AUTH=${AUTH:-munge}
  printf '%s\n' SlurmctldHost=localhost "SlurmctldPort=$PORT" SlurmdPort=0 "SlurmUser=$EUID" "SlurmdUser=$EUID" \
    "AuthType=auth/$AUTH" "AuthInfo=socket=$HERE/munge.sock" StateSaveLocation=state SlurmdSpoolDir=spool/%n \
    ReturnToService=2 KillWait=1 DefMemPerCPU=100 "$@" >"$MUSTER_CONF"
  [[ $AUTH == local || -n ${PIDS[munge]:-} ]] || start_munge munge
}

start_controller() { start controller musterctld -D; wait_until scontrol ping; }
restart_controller() { crash controller; start_controller; }

node_field() { scontrol -o show node "$1" | grep -oP " $2=\K\S*"; }
node_is() { [[ $(node_field "$1" State) == "$2" ]]; }
node_answers() { local state; state=$(node_field "$1" State) && [[ $state != UNKNOWN* && $state != *NOT_RESPONDING ]]; }

# start_node NAME [HARDWARE]: returns once it has registered.
start_node() { start "$1" musterd -D -N "$1" --report "${2:-CPUs=4 RealMemory=4000}"; wait_until node_answers "$1"; }
node_is_silent() { [[ $(node_field "$1" State) == *NOT_RESPONDING ]]; }
stop_node() { stop "$1"; wait_until node_is_silent "$1"; }

# cluster_up [LINE...]: n1 and n2, with 4 CPUs and 4000 MB each.
cluster_up() {
  configure 'NodeName=n1 CPUs=4 RealMemory=4000 Features=intel' 'NodeName=n2 CPUs=4 RealMemory=4000 Features=amd' \
    'PartitionName=main Nodes=ALL Default=YES' 'PartitionName=short Nodes=n2 MaxTime=10' "$@"
  start_controller
  start_node n1
  start_node n2
}

submit() { sbatch --parsable "$@"; }
job_field() { scontrol -o show job "$1" | grep -oP " $2=\K\S*" | head -n 1; }
job_state() { squeue -h -t all -j "$1" -o '%T %r'; }
job_is() { [[ $(job_state "$1") == "$2"* ]]; }
wait_job() { wait_until job_is "$1" "$2" || { scontrol show job "$1"; return 1; }; }
queue_is_empty() { local rows; rows=$(squeue -h) && [[ -z $rows ]]; }

# A job's command that notes each start in `starts`, and ends once there is a file `go`.
# shellcheck disable=SC2016,SC2034 # for the jobs' shells, and for the tests
UNTIL_GO='echo "$SLURMD_NODENAME $$" >>starts; until [ -e go ]; do sleep 0.02; done'
started() { [[ $(wc -l <starts) == "$1" ]]; }
