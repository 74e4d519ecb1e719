#!/usr/bin/env bats
# shellcheck disable=SC2016 # the shells on the terminal expand these
load cluster

# on_terminal COMMAND: runs it in a real terminal, with the terminal's modes noted before and after. dash, unlike bash,
# does not mend them itself.
on_terminal() {
  rm -f keys screen modes.after status
  mkfifo keys
  exec 7<>keys
  printf '%s\n' 'set -m; stty rows 31 cols 97; tty >terminal; stty -g >modes.before' "$1" \
    'echo $? >status; until [ -e look ]; do sleep 0.02; done; stty -g >modes.after' >session
  start terminal env --default-signal SHELL=/bin/sh sh -c 'exec script -qefc "dash session" screen <keys'
}
type_keys() { printf '%b' "$1" >&7; }
shows() { wait_until grep -aq -- "$1" screen || { cat -v screen; return 1; }; }
modes_are_back() { [[ $(stty -g -F "$(<terminal)") == "$(<modes.before)" ]]; }
ends_with() {
  wait_until test -s status
  is "$(<status)" "$1"
  wait_until modes_are_back
  touch look
  finish terminal
  rm look
}
srun_pid() { scontrol -o show step | grep -oP 'SrunHost:Pid=\S*:\K\d+'; }
SHELL_ON_NODE='srun --pty bash --norc --noediting -i'
is_at_prompt() { type_keys 'echo ready $((6 * 7))\r'; shows 'ready 42'; }

@test "a shell on a node has a terminal that follows the window, and job control" {
  cluster_up
  on_terminal "$SHELL_ON_NODE"
  is_at_prompt
  type_keys 'stty size\r'
  shows '31 97'
  type_keys 'sh -c "trap \\"stty size; exit\\" WINCH; echo a\\waiting; while :; do sleep 0.02; done"\r'
  shows awaiting
  stty -F "$(<terminal)" cols 120
  shows '31 120'
  type_keys 'sh -c "echo sle\\eping; exec sleep 600"\r'
  shows sleeping
  type_keys '\032'
  shows Stopped
  type_keys 'kill %1; sh -c "echo ag\\ain; exec sleep 600"\r'
  shows again
  type_keys '\003'
  type_keys 'echo status $?; wait; exit 5\r'
  shows 'status 130'
  ends_with 5
  wait_job 1 FAILED
}

@test "the terminal is put back however srun ends, and the shell does not linger" {
  cluster_up KillWait=600
  for end in 'kill -KILL $(srun_pid):137' 'kill -TERM $(srun_pid):129' 'kill -ABRT $(srun_pid):134' 'scancel --me:129'; do
    on_terminal "ulimit -c 0; $SHELL_ON_NODE"
    is_at_prompt
    run ! modes_are_back
    ASAN_OPTIONS='' eval "${end%:*}"
    ends_with "${end#*:}"
    wait_until queue_is_empty
  done
}

@test "only task 0 gets the terminal, and without one --pty only warns" {
  cluster_up
  on_terminal "srun --pty -N2 sh -c 'tty >tty.\$SLURM_PROCID; echo from \$SLURM_PROCID; true'"
  ends_with 0
  is "$(cut -d/ -f3 tty.0) $(<tty.1) $(grep -ac '^from' screen)" 'pts not a tty 1'
  run -0 srun --pty echo ran </dev/null
  lines_are "$output" 'srun: warning: standard input is no terminal, so --pty has no effect' ran
}

@test "salloc runs a shell at the terminal, which Ctrl-C does not end" {
  cluster_up
  on_terminal 'SHELL=/bin/dash salloc -N2'
  is_at_prompt
  type_keys 'sh -c "echo sle\\eping; exec sleep 600"\r'
  shows sleeping
  type_keys '\003'
  type_keys 'srun printenv SLURMD_NODENAME | sort | xargs\r'
  shows 'n1 n2'
  is "$(squeue -h -o '%j %T')" 'interactive RUNNING'
  type_keys 'stty -echo; kill -KILL $$\r'
  ends_with 0
  wait_until queue_is_empty
}
