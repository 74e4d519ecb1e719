#!/usr/bin/env bats
# kill -9 at random under load, and then an audit. CHAOS_SEED repeats the choices of a run, though not its timing.
# CHAOS_KILLS changes their number, and CHAOS_PATIENT=1 waits for the controller to notice each dead srun by itself.
# shellcheck disable=SC2016 # the jobs' shells expand these
load cluster

# Every script and task notes that it has started, under a name that only one may ever have.
write_programs() {
  cat >task <<'END'
#!/bin/sh
echo "$SLURM_JOB_ID ${SLURM_RESTART_COUNT:-0} ${SLURM_STEP_ID:-batch} $SLURM_PROCID" >>starts
sleep "$1"
[ -z "$3" ] || srun -N2 ./task "$1" 0 || echo "$SLURM_JOB_ID $?" >>failed_steps
exit "$2"
END
  cat >counter <<'END'
#!/bin/bash
for ((i = 1; ; i++)); do
  echo "$i"
  ((i % 100)) || { [[ ! -e calm ]] || break; sleep 0.1; }
done
echo "$i" >"counted.$SLURM_PROCID"
END
  chmod +x task counter
}

# try NAME COMMAND...: notes "NAME STATUS OUTPUT". Most commands are too brief to be picked as victims, so some are doomed.
try() {
  local status=0 doom=()
  ((RANDOM % 8)) || doom=(timeout --foreground --preserve-status -s KILL "0.0$((RANDOM % 2))$((RANDOM % 9 + 1))")
  ID=$("${doom[@]}" "${@:2}" 2>>"$HERE/commands") || status=$?
  echo "$1 $status $ID" >>tried
}

# keep_submitting NUMBER KIND...: a job's name is its kind, a serial number and the code that it exits with.
keep_submitting() {
  local kinds=("${@:2}") serial=0 kind code name nap last=1 batch
  trap - DEBUG
  RANDOM=$((SEED + $1))
  until [[ -e calm ]]; do
    kind=${kinds[RANDOM % ${#kinds[@]}]} code=$((RANDOM % 2 * (RANDOM % 100))) nap=0.$((RANDOM % 4))
    name=$kind-$1.$((serial++))-$code batch=(sbatch --parsable -o /dev/null -J "$name")
    case $kind in
      plain) try "$name" "${batch[@]}" task $nap $code && last=${ID:-$last} ;;
      array) try "$name" "${batch[@]}" -a 1-3 task $nap $code ;;
      steps) try "$name" "${batch[@]}" -N2 task $nap $code step ;;
      after) try "$name" "${batch[@]}" -d "afterany:$last" task $nap $code ;;
      endless) try "$name" "${batch[@]}" task 1000 $code && try "cancel-$name" scancel -n "$name" ;;
      srun) try "$name" srun -N2 -J "$name" ./task $nap $code ;;
      salloc) try "$name" salloc -N2 -J "$name" ./task $nap $code step ;;
    esac
    sleep 0.1
  done
}

# Sets VICTIM to one of this test's processes. It starts none itself, as a victim may be gone in a moment.
pick() {
  local folder name variables found=()
  for folder in /proc/[0-9]*; do
    if read -r name <"$folder/comm" && [[ $name =~ ^($1)$ ]] && mapfile -d '' variables <"$folder/environ" &&
      [[ " ${variables[*]} " == *" HOME=$HERE/work "* ]]; then found+=("${folder#/proc/}"); fi
  done 2>/dev/null
  ((${#found[@]})) && VICTIM=${found[RANDOM % ${#found[@]}]}
}

start_daemon() {
  if [[ $1 == controller ]]; then start "$1" musterctld -D; else start "$1" musterd -D -N "$1" --report 'CPUs=16 RealMemory=4000'; fi
}
kill_daemon() { [[ -n ${PIDS[$1]:-} ]] && { crash "$1" || exit; }; }
kill_command() { pick 'sbatch|srun|salloc|scancel' && [[ $VICTIM != "${PIDS[counter]}" ]] && kill -KILL "$VICTIM" 2>/dev/null; }

# It has its run's status file open, which tells the job. It is stopped first, as it might go on to another.
kill_supervisor() {
  pick muster-step && kill -STOP "$VICTIM" 2>/dev/null || return
  while grep -qs '^State:.[RSD]' "/proc/$VICTIM/status"; do :; done
  if [[ $(readlink "/proc/$VICTIM"/fd/*) =~ /runs/[0-9a-f]+-([0-9]+)\. ]] && ((BASH_REMATCH[1] != 1)); then
    echo "${BASH_REMATCH[1]}" >>hit && kill -KILL "$VICTIM" 2>/dev/null
  else
    kill -CONT "$VICTIM" 2>/dev/null && false
  fi
}

# A dead daemon mostly comes back at once, and else stays dead through some other deaths.
storm() {
  local blows=('kill_daemon controller' 'kill_daemon n'{1,2} kill_{supervisor,command}{,}) kills=0 name
  while ((kills < ${CHAOS_KILLS:-200})); do
    sleep "0.0$((RANDOM % 6))$((RANDOM % 10))"
    if ${blows[RANDOM % ${#blows[@]}]}; then kills=$((kills + 1)); fi
    for name in controller n1 n2; do
      [[ -n ${PIDS[$name]:-} ]] || ((RANDOM % 3 == 0)) || start_daemon $name
    done
  done
  for name in controller n1 n2; do [[ -n ${PIDS[$name]:-} ]] || start_daemon $name; done
}

# What a killed scancel has left, and the jobs of commands that died unseen, for which the controller waits a minute.
cancel_leftovers() {
  local names
  names=$(awk -v patient="${CHAOS_PATIENT:-}" '$2 != 137 { next }
    sub(/^cancel-/, "", $1) || /^endless/ || (/^(srun|salloc)/ && !patient) { printf "%s,", $1 }' tried)
  scancel -n "${names}none"
}
has_ended() { cancel_leftovers && is_gone "${PIDS[$1]}"; }
has_settled() { cancel_leftovers && queue_is_empty; }

# Prints whatever breaks a promise.
audit() {
  sort starts | uniq -d | sed 's/^/started twice: /'
  sacct -nXP -o jobidraw,jobid,jobname,state,exitcode | tr ' |' '_ ' >history
  awk '
    FILENAME == "hit" { hit[$1] = 1 }
    FILENAME == "starts" { started[$1] = 1; if ($2 && !hit[$1]) print "run again for no reason: " $0 }
    FILENAME == "failed_steps" && $2 != 137 { has_failed_step[$1] = 1 }
    FILENAME == "tried" { status[$1] = $2; told[$1] = $3; if ($3 && given[$3]++) print "id given twice: " $3 }
    FILENAME == "history" && $3 != "counter" {
      split($3, part, "-"); kind = part[1]; code = part[3]; id = $2; sub(/_.*/, "", id)
      is_attended = kind ~ /^(srun|salloc)/
      if ($3 in job && job[$3] != id) print "made twice: " $0
      job[$3] = id; rows[$3]++; excused[$3] = is_attended && hit[$1]
      if ($4 !~ /^(COMPLETED|FAILED|CANCELLED|NODE_FAIL)/) print "has not ended: " $0
      if (kind == "endless" && $4 !~ /^CANCELLED/) print "not cancelled: " $0
      if (kind == "endless" || excused[$3] || (is_attended && status[$3] == 137)) next
      if ($4 != (code ? "FAILED" : "COMPLETED") || $5 != code ":0") print "wrong outcome: " $0
      if (has_failed_step[$1] && !hit[$1]) print "a step failed for no reason: " $0
      if (!is_attended && !started[$1]) print "never ran: " $0
    }
    END {
      for (name in status) {
        split(name, part, "-")
        if (status[name] != 137 && !excused[name] && status[name] != (name ~ /^(srun|salloc)/ ? part[3] : 0))
          print "wrong status: " name " " status[name]
        if ((told[name] && job[name] != told[name]) || (status[name] != 137 && name !~ /^cancel/ && !job[name]))
          print "lost: " name " " told[name]
        if (name ~ /^array/ && job[name] && rows[name] != 3) print "elements lost: " name
      }
    }' hit starts failed_steps tried history
}

spools_are_empty() { [[ -z $(find "$HERE"/spool/*/runs -mindepth 1) ]]; }
nothing_runs() { [[ -z $(processes_named 'muster-step\|task\|sleep\|srun') ]]; }
clean_up() { touch calm; }

@test "whatever is killed and whenever, nothing is lost and nothing starts twice" {
  SEED=${CHAOS_SEED:-$SRANDOM}
  echo "# CHAOS_SEED=$SEED" >&3
  configure 'NodeName=n[1-2] CPUs=16 RealMemory=4000' 'PartitionName=main Nodes=ALL Default=YES' MaxBatchRequeue=1000
  for name in controller n1 n2; do start_daemon $name; done
  write_programs
  touch hit failed_steps
  start counter sh -c 'exec srun -J counter -N2 -l ./counter >count'
  wait_until grep -q '^1: ' count
  start first keep_submitting 1 plain array steps after endless
  start second keep_submitting 2 plain steps after
  start third keep_submitting 3 srun salloc
  tracing=$(trap -p DEBUG) # that of bats would take more time than all else
  trap - DEBUG
  RANDOM=$SEED
  storm
  eval "$tracing"

  touch calm
  [[ -z ${CHAOS_PATIENT:-} ]] || export PATIENCE=150
  for name in first second third counter; do
    wait_until has_ended $name
    finish $name
  done
  wait_until has_settled || { squeue -o '%i %j %T %r %N'; false; }
  is "$(audit)" ''
  for task in 0 1; do sed -n "s/^$task: //p" count | cmp - <(seq "$(<counted.$task)"); done
  is "$(sinfo -h -o '%t %C')" 'idle 0/32/0/32'
  wait_until nothing_runs
  wait_until spools_are_empty
  echo "# $(wc -l <history) jobs, $(wc -l <starts) starts, $(wc -l <hit) supervisors and $(grep -c ' 137' tried) commands killed" >&3
}
