#!/usr/bin/env bats
# The history, as sacct lists it.
# shellcheck disable=SC2016 # for the jobs' shells
load cluster

recorded() { [[ $(sacct -nP -j "$1" -o state | paste -sd ' ') == "$2" ]]; }
has_left_memory() { [[ $(sqlite3 "$HERE/state/muster.db" 'SELECT count(*) FROM jobs WHERE in_memory') == 0 ]]; }
between() { (($2 <= $1 && $1 <= $3)) || { echo "$1 is not between $2 and $3" >&2; return 1; }; }

@test "a job and its steps are listed as a table, also after they have left memory" {
  cluster_up MinJobAge=1
  submit -J a-rather-long-name -A physics -N2 -n2 --wrap 'srun -J first true; srun -n1 -w n2 sh -c "exit 3"'
  wait_until recorded 1 'FAILED FAILED COMPLETED FAILED'
  wait_until has_left_memory
  restart_controller
  lines_are "$(sacct -S now-1hour)" \
    'JobID           JobName  Partition    Account  AllocCPUS      State ExitCode ' \
    '------------ ---------- ---------- ---------- ---------- ---------- -------- ' \
    '1            a-rather-+       main    physics          2     FAILED      3:0 ' \
    '1.batch           batch               physics          1     FAILED      3:0 ' \
    '1.0               first               physics          2  COMPLETED      0:0 ' \
    '1.1                  sh               physics          1     FAILED      3:0 '
  lines_are "$(muster sacct -j 1 -N n2 -np --delimiter=, -o jobid -o nodel)" '1,n[1-2],' '1.0,n[1-2],' '1.1,n2,'
  is "$(SACCT_FORMAT=jobid%3,state%-8,ncpus%2 sacct -nX -j 1)" '  1 FAILED    2 '
  is "$(sacct -nPb -j 1.batch)" '1.batch|FAILED|3:0'
  is "$(sacct -P -j 1 -o all | awk -F'|' '{ print NF }' | sort -u)" "$(sacct -e | wc -w)"
  has "$(sacct -l -j 1)" MaxRSSNode
  run -1 sacct -o jobid,nosuch
  is "$output" 'sacct: error: Invalid field requested: "nosuch"'
}

@test "CPU time and peak memory are measured for each step" {
  cluster_up
  # It ends once it has had a second. `ulimit -t` would go by sampled ticks, which drift on a busy machine.
  echo 'while read -ra stat </proc/$$/stat && ((stat[13] + stat[14] < 100)); do :; done' >spin
  submit -n2 -N2 --mem=1000 --wrap 'srun -n1 bash spin
    srun sh -c "dd if=/dev/zero of=/dev/null count=1 bs=\$((100 + 200 * SLURM_PROCID))M"'
  wait_until recorded 1 'COMPLETED COMPLETED COMPLETED COMPLETED'
  is "$(sacct -nP -j 1.0 -o totalcpu | cut -d. -f1)" 00:01
  [[ $(sacct -nPX -j 1 -o totalcpu) > $(sacct -nP -j 1.0 -o totalcpu) ]]
  IFS='|' read -r peak mean where < <(sacct -nP -j 1.1 --units=M -o maxrss,averss,maxrssnode,maxrsstask)
  between "${peak%%[.M]*}" 300 330
  between "${mean%%[.M]*}" 200 230
  is "$where" 'n2|1'
}

@test "the processes of a task count together toward its peak" {
  cluster_up
  # Each dd keeps its buffer while nobody reads the pipe.
  submit --mem=1000 --wrap "for i in 1 2 3; do dd if=/dev/zero bs=100M count=1 | (head -c 1 >>full; exec tail -f /dev/null) & done
    until [ -e go ]; do sleep 0.02; done; kill 0"
  wait_until grep -qaP '\x00{3}' full
  # The supervisor now reads only to take samples, with some 40 calls for each.
  reads() { awk '$1 == "syscr:" { print $2 }' "/proc/$(supervisors)/io"; }
  has_read_since() { (($(reads) > $1 + 100)); }
  wait_until has_read_since "$(reads)"
  touch go
  wait_until recorded 1 'FAILED CANCELLED'
  peak=$(sacct -nP -j 1.batch --units=M -o maxrss)
  between "${peak%%[.M]*}" 300 400
}

@test "arrays, cancels and requeues read as launchers expect" {
  cluster_up
  submit -a 0-3%1 --wrap "$UNTIL_GO"
  submit -H -a 0-2%3 --wrap true
  scancel 3
  wait_until started 1
  lines_are "$(sacct -o JobID,State,NodeList --parsable2 -j 3 -j 1)" 'JobID|State|NodeList' '1_0|RUNNING|n1' \
    '1_0.batch|RUNNING|n1' '1_[1-3%1]|PENDING|None assigned' "3_[0-2%3]|CANCELLED by $EUID|None assigned"
  scontrol requeuehold 1_0
  wait_until recorded 1_0 PENDING
  lines_are "$(sacct -nPD -j 1_0 -o jobidraw,state,exitcode)" '2|REQUEUED|0:0' '2.batch|CANCELLED|0:15' '2|PENDING|0:0'
  touch go
}

@test "a name cannot forge a row or a column, or drive the terminal" {
  cluster_up
  submit -J $'a\n9|COMPLETED\e[2J' --wrap 'srun -J "$(printf "é\rééé")" true'
  wait_until recorded 1 'COMPLETED COMPLETED COMPLETED'
  lines_are "$(sacct -nP -j 1 -o jobname,state)" 'a?9?COMPLETED?[2J|COMPLETED' 'batch|COMPLETED' 'é?ééé|COMPLETED'
  lines_are "$(sacct -n -j 1 -o jobname%4)" 'a?9+ ' 'bat+ ' 'é?é+ '
}

@test "users see their own jobs unless they ask for more" {
  need_root
  cluster_up
  submit --wrap true
  as_nobody sbatch --wrap true
  listed() { "$@" -nXP -S now-1hour -o jobid,user,account,qos | paste -sd ' '; }
  is "$(listed sacct)" '1|root|root|normal 2|nobody||normal'
  is "$(listed as_nobody sacct)" '2|nobody||normal'
  is "$(listed as_nobody sacct -a)" "$(listed sacct)"
  is "$(listed as_nobody sacct -j 1)" '1|root|root|normal'
  is "$(listed sacct -u nobody -g "$(id -g nobody)")" '2|nobody||normal'
}

@test "a listing that is read slowly holds nothing up, and goes on across a restart" {
  cluster_up
  for _ in {1..60}; do submit -H --comment="$(printf %010000d 0)" --wrap true; done
  mkfifo pipe
  start lister sh -c 'exec sacct -nP -j "$(seq -s, 60)" -o jobid,comment >pipe'
  exec 9<pipe
  read -r first <&9
  is "${first%|*}" 1
  srun true
  restart_controller
  is "$(cut -d'|' -f1 <&9)" "$(seq 2 60)"
  finishes_with lister 0
}

@test "old jobs are purged, and whoever asks about one is told so" {
  cluster_up MinJobAge=1
  sbatch --wait --wrap true
  sbatch --wait --wrap true
  wait_until has_left_memory
  sqlite3 -cmd '.timeout 5000' "$HERE/state/muster.db" \
    'UPDATE jobs SET end_ms = end_ms - (CASE id WHEN 1 THEN 61 ELSE 50 END) * 60000'
  echo PurgeJobAfter=1hours >>"$MUSTER_CONF"
  scontrol reconfigure
  PATIENCE=30 wait_until recorded 1,2 'COMPLETED COMPLETED'
  is "$(sqlite3 "$HERE/state/muster.db" 'SELECT job FROM steps')" 2
  run ! muster why 1
  has "$output" 'job 1 ended long ago, and PurgeJobAfter has removed the record of how'
  run -1 sbatch -d afterok:1 --wrap true
  has "$output" PurgeJobAfter
  submit -d afterok:2 --wrap true
}

@test "a damaged record is named, and hides no other" {
  cluster_up MinJobAge=1
  sbatch --wait --wrap true
  sbatch --wait --wrap true
  wait_until has_left_memory
  sqlite3 -cmd '.timeout 5000' "$HERE/state/muster.db" "UPDATE jobs SET record = x'ff' WHERE id = 1"
  run --separate-stderr -0 sacct -nXP -S now-1hour -o jobid
  is "$output" 2
  # shellcheck disable=SC2154 # from run
  is "$stderr" 'sacct: warning: a record of job 1 is damaged'
}

@test "jobs that earlier formats have stored are listed" {
  configure GresTypes=gpu Licenses=solver:2 'NodeName=n[1-3] CPUs=4 RealMemory=4000 Gres=gpu:t4:2' \
    'PartitionName=main Nodes=ALL Default=YES' 'PartitionName=short Nodes=ALL'
  listed_from() {
    rm -rf "$HERE/state" && mkdir "$HERE/state"
    sqlite3 "$HERE/state/muster.db" <"$BATS_TEST_DIRNAME/state-$1.sql"
    start_controller
    sacct -anXP -o jobid,state,exitcode,ncpus,nodelist "${@:2}" >rows
    stop controller
  }
  listed_from 1 -j 1,2,3
  lines_are "$(<rows)" '1|FAILED|3:0|1|n1' '2|RUNNING|0:0|1|n2' '3|PENDING|0:0|1|None assigned'
  listed_from 2 -j 1_1,1_4
  lines_are "$(<rows)" '1_1|FAILED|1:0|1|n1' '1_4|PENDING|0:0|1|None assigned'
  listed_from 4 -S 2000-01-01 -E 2100-01-01 -s F
  is "$(<rows)" '2_2|FAILED|7:0|1|n1'
}
