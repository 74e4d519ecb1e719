#!/usr/bin/env bats
# What the daemons tell a service manager.
load cluster

# listen SOCAT-ADDRESS: what arrives is in log/manager.
listen() {
  command -v socat >/dev/null || skip 'socat is missing'
  start manager socat -u "$1" -
  wait_until grep -F "$HERE/notify" /proc/net/unix
}
clean_up() { [[ -z ${PIDS[manager]:-} ]] || crash manager; }

@test "the controller says that it is ready once it answers, and not if it cannot start" {
  listen "UNIX-RECV:$HERE/notify"
  AUTH=local configure NodeName=n1 StateSaveLocation=/dev/null/state
  NOTIFY_SOCKET=$HERE/notify run -1 musterctld -D
  AUTH=local configure NodeName=n1
  NOTIFY_SOCKET=$HERE/notify start controller musterctld -D
  wait_until log_has manager READY=1
  scontrol ping
  is "$(cat "$HERE/log/manager")" READY=1
}

@test "the agent says so without a controller, and to an abstract socket" {
  listen "ABSTRACT-RECV:$HERE/notify"
  AUTH=local configure NodeName=n1
  NOTIFY_SOCKET=@$HERE/notify start n1 musterd -D -N n1
  wait_until log_has manager READY=1
  [[ -S $HERE/spool/n1/musterd.sock ]]
}

@test "a manager that is not there costs a warning" {
  AUTH=local configure NodeName=n1
  for name in "$HERE/absent" "/$(printf %0200d 0)"; do
    NOTIFY_SOCKET=$name start_controller
    log_has controller "cannot tell the service manager at $name"
    stop controller
  done
}
