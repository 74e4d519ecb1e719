#!/usr/bin/env bats
# Nothing that was acknowledged is lost, and no attempt is started twice.
# shellcheck disable=SC2016 # the jobs' shells expand these
load cluster

@test "a job that ends while both daemons are dead keeps its exit code" {
  cluster_up
  sbatch -w n1 --wrap "$UNTIL_GO; exit 42"
  wait_until started 1
  crash controller
  crash n1
  touch go
  wait_until no_supervisors
  start_controller
  is "$(job_state 1)" 'RUNNING None'
  start_node n1
  wait_job 1 FAILED
  is "$(job_field 1 ExitCode)" 42:0
  started 1
  spool_is_empty() { [[ -z $(ls "$HERE/spool/n1/runs") ]]; }
  wait_until spool_is_empty
}

@test "a new agent takes over the running jobs of the old one" {
  cluster_up
  sbatch -w n1 --wrap "$UNTIL_GO"
  wait_until started 1
  stop_node n1
  scancel 1
  is "$(job_state 1)" 'COMPLETING None'
  start_node n1
  wait_job 1 CANCELLED
  is_gone "$(cut -d' ' -f2 starts)"
}

@test "every submission runs once, however often the controller is killed" {
  cluster_up
  start stream sh -c 'seq 120 | xargs -P3 -I{} sbatch --parsable -o /dev/null --wrap "echo {} >>ran" >ids'
  has_acknowledged() { (($(wc -l <ids) >= $1)); }
  for count in 10 30 50 70 90; do
    wait_until has_acknowledged $count
    crash controller
    start controller musterctld -D
  done
  finish stream
  wait_until queue_is_empty
  is "$(sort -n ids)" "$(seq 120)"
  is "$(sort -n ran)" "$(seq 120)"
}

@test "a request that is sent twice has one effect, also across a restart" {
  cluster_up
  is "$(probe submit aaaaaaaaaaaaaaaa) $(probe submit aaaaaaaaaaaaaaaa)" '1 1'
  crash controller
  start_controller
  is "$(probe submit aaaaaaaaaaaaaaaa) $(probe submit bbbbbbbbbbbbbbbb)" '1 2'
}

@test "an order that is lost with an agent is given again" {
  cluster_up
  kill -STOP "${PIDS[n1]}"
  sbatch -w n1 --wrap 'echo once >>ran'
  crash n1
  start_node n1
  wait_job 1 COMPLETED
  is "$(cat ran) $(job_field 1 Restarts)" 'once 0'
}

@test "a run that an agent had recorded and not begun is no node failure" {
  cluster_up
  sbatch -w n1 --wrap "$UNTIL_GO"
  wait_until started 1
  kill -STOP "${PIDS[n1]}"
  sbatch -w n1 --no-requeue --wrap true
  crash n1
  # What the agent leaves if it dies just before the fork.
  runs=("$HERE"/spool/n1/runs/*) && folder=${runs[0]%-*}-2.${runs[0]##*-1.}
  mkdir "$folder" "$HERE/spool/n1/runs/draft"
  { printf '\377\377\377\377'; head -c 2044 /dev/zero; } >"$folder/status"
  start_node n1
  wait_job 2 COMPLETED
  wait_until test ! -e "$folder"
}

@test "a step that is granted while its agent is dead starts under the next agent" {
  cluster_up
  kill -STOP "${PIDS[n1]}"
  start step srun -w n1 echo ran
  has_step() { [[ -n $(squeue -hs) ]]; }
  wait_until has_step
  crash n1
  start_node n1
  finish step
  log_has step ran
}

@test "an agent stops when it is told to, even with its folders and the controller gone" {
  cluster_up
  sbatch -w n1 --wrap "$UNTIL_GO"
  wait_until started 1
  crash controller
  rm -r "$HERE/spool" "$HERE/munge.sock"
  wait_until log_has n1 'keeps trying'
  stop n1
}

@test "a daemon whose log nobody reads goes on working" {
  configure 'NodeName=n1' 'PartitionName=main Nodes=n1 Default=YES'
  start_controller
  mkfifo stuck
  exec 7<>stuck
  run ! dd if=/dev/zero of=stuck bs=4096 oflag=nonblock
  start n1 sh -c 'exec musterd -D -N n1 2>&7'
  wait_until node_answers n1 || { crash n1; false; }
  is "$(srun echo ran)" ran
  run ! dd if=stuck of=/dev/null bs=4096 iflag=nonblock
  stop n1
  read -r line <&7
  has "$line" 'lines of the log could not be written'
}

@test "while the disk refuses, nothing is acknowledged or started, and reads say so" {
  cluster_up
  prlimit --pid "${PIDS[controller]}" --fsize=1:
  start first sbatch --wrap 'touch ran'
  warns() { squeue 2>&1 | grep 'warning: the controller cannot save its state'; }
  wait_until warns
  run -1 sbatch --wrap true
  has "$output" 'nothing was changed'
  wait_until log_has first 'waiting for the controller'
  run ! log_has first Submitted
  [[ ! -e ran ]]
  prlimit --pid "${PIDS[controller]}" --fsize=unlimited:
  finish first
  wait_job 1 COMPLETED
  is "$(submit --wrap true)" 2
}

@test "the job of a silent node is requeued, and its old attempt is killed when the node returns" {
  cluster_up SlurmdTimeout=4
  sbatch --open-mode=append --wrap "echo attempt \${SLURM_RESTART_COUNT:-0}; $UNTIL_GO"
  sbatch --no-requeue --wrap "$UNTIL_GO"
  wait_until started 2
  old=$(cut -d' ' -f2 starts)
  kill -STOP "${PIDS[n1]}"
  wait_until node_is n1 DOWN+NOT_RESPONDING
  is "$(sinfo -h -n n1 -p main -o '%t %E')" 'down* Not responding'
  is "$(job_state 2)" 'NODE_FAIL NodeDown'
  wait_until started 3
  is "$(job_field 1 NodeList) $(job_field 1 Restarts)" 'n2 1'
  kill -CONT "${PIDS[n1]}"
  for pid in $old; do wait_until is_gone "$pid"; done
  wait_until node_is n1 IDLE
  touch go
  wait_job 1 COMPLETED
  lines_are "$(cat slurm-1.out)" 'attempt 0' 'attempt 1'
}

@test "a job whose supervisor is killed runs again, and nothing of the first attempt stays" {
  cluster_up
  sbatch --wrap "env -i sleep 1000 & echo \$! >>strays; setsid sleep 1000 & echo \$! >>strays; $UNTIL_GO"
  wait_until started 1
  first=$(cat strays)
  kill -KILL "$(supervisors)"
  wait_until started 2
  for pid in $first; do wait_until is_gone "$pid"; done
  is "$(job_field 1 Restarts)" 1
}

@test "a wiped spool is a node failure, and a wiped database disowns the old runs" {
  cluster_up
  sbatch -w n1 --wrap "$UNTIL_GO"
  wait_until started 1
  stop_node n1
  kill -KILL "$(supervisors)"
  rm -r "$HERE/spool/n1"
  start_node n1
  wait_until started 2
  is "$(job_field 1 Restarts)" 1

  crash controller
  rm -r "$HERE/state"
  start_controller
  is "$(submit -w n1 --wrap 'touch new')" 1
  wait_until no_supervisors
  wait_job 1 COMPLETED
  [[ -e new ]]
}

@test "a node that cannot record a job is drained, and the job runs elsewhere" {
  cluster_up
  rmdir "$HERE/spool/n1/runs"
  sbatch --wrap true
  wait_job 1 COMPLETED
  is "$(job_field 1 NodeList) $(node_field n1 State)" 'n2 IDLE+DRAIN'
  has "$(sinfo -h -n n1 -o %E)" "cannot create $HERE/spool/n1/runs/"
}

@test "a node that a restart has removed kills the jobs that are no longer its own" {
  cluster_up
  sbatch --wrap "$UNTIL_GO"
  wait_until started 1
  stop controller
  sed -i /NodeName=n1/d "$MUSTER_CONF"
  start_controller
  wait_until started 2
  wait_until is_gone "$(head -n 1 starts | cut -d' ' -f2)"
  log_has n1 "the controller's configuration has no node n1"
}

@test "of two agents with one name the second is refused, unless the first is silent" {
  cluster_up
  sed 's|spool/%n|spool/twin|' "$MUSTER_CONF" >"$HERE/twin.conf"
  start twin musterd -D -f "$HERE/twin.conf" -N n1 --report 'CPUs=4 RealMemory=5000'
  wait_until log_has twin 'is alive under the name n1'
  is "$(node_field n1 Reported)" cpu=4,mem=4000M
  kill -STOP "${PIDS[n1]}"
  wait_until log_has twin 'registered as node n1'
  is "$(node_field n1 Reported)" cpu=4,mem=5000M
}

@test "a second daemon on the same folder is refused" {
  cluster_up
  run -1 musterctld -D
  has "$output" "$HERE/state is in use by another daemon (process ${PIDS[controller]})"
  run -1 musterd -N n1
  has "$output" "$HERE/spool/n1 is in use by another daemon"
}

@test "an agent and a command that come before the controller wait for it" {
  configure 'NodeName=n1' 'PartitionName=main Nodes=n1 Default=YES'
  start n1 musterd -D -N n1
  run -1 scontrol ping
  has "$output" 'is DOWN'
  MUSTER_RETRY_SECONDS=1 run -1 squeue
  has "$output" "cannot reach the controller at localhost:$PORT: Connection refused"
  start early srun echo ran
  wait_until log_has early 'waiting for the controller'
  start_controller
  finish early
  is "$(tail -n 1 "$HERE/log/early")" ran
  has "$(musterd -C)" "CPUs=$(node_field n1 CPUTot) "
  has "$(musterd -C)" "RealMemory=$(node_field n1 RealMemory)"
}

@test "a state of format 1 opens whole" {
  configure FastSchedule=0 'NodeName=n[1-3] CPUs=4 RealMemory=4000' 'PartitionName=main Nodes=ALL Default=YES'
  mkdir "$HERE/state"
  sqlite3 "$HERE/state/muster.db" <"$BATS_TEST_DIRNAME/state-1.sql"
  start_controller
  lines_are "$(squeue -h -t all -S i -o '%j %T %r %{exit_code} %N.')" 'failed FAILED NonZeroExitCode 3:0 n1.' \
    'running RUNNING None 0:0 n2.' 'held PENDING JobHeldUser 0:0 .' 'dependent PENDING Dependency 0:0 .' \
    'undecided PENDING Resources 0:0 .'
  lines_are "$(sinfo -h -N -o '%N %m %t %E')" 'n1 8000 idle* none' 'n2 8000 drng* bad fan' 'n3 4000 unk none'
  is "$(submit -H --wrap true)" 6

  # Its jobs are root's. The held one checks its stored environment.
  ((EUID == 0)) || return 0
  start_node n1
  scontrol release 3
  wait_job 4 COMPLETED
  is "$(job_field 3 ExitCode)" 9:0
}

@test "a state of format 6 opens whole" {
  configure 'NodeName=n[1-2] CPUs=4 RealMemory=4000' 'PartitionName=main Nodes=ALL Default=YES'
  mkdir "$HERE/state"
  sqlite3 "$HERE/state/muster.db" <"$BATS_TEST_DIRNAME/state-6.sql"
  start_controller
  lines_are "$(squeue -h -S i -o '%i %T %N %C')" '1+0 RUNNING n1 2' '1+1 RUNNING n2 1' '3+0 PENDING  1' '3+1 PENDING  3'
  lines_are "$(squeue -hs -o '%i %j %l')" '1+0.0 both 5:00' '1+1.0 both 5:00'
  run -1 srun --jobid=1 --immediate true
  has "$output" 'step 1+0.0 (both) holds 1 CPU and 100M on n1'
}

@test "a state of format 5 opens whole" {
  configure 'NodeName=n1 CPUs=4 RealMemory=4000' 'PartitionName=main Nodes=ALL Default=YES'
  mkdir "$HERE/state"
  sqlite3 "$HERE/state/muster.db" <"$BATS_TEST_DIRNAME/state-5.sql"
  start_controller
  lines_are "$(sacctmgr -nP show assoc account=team format=user,share,grptres,qos)" '|7|cpu=3|normal' 'root|1||narrow'
  is "$(sacctmgr -nP show qos narrow format=maxjobspu)" 1
  has "$(scontrol -o show reservation late)" 'Duration=01:00:00 Nodes=n1'
  lines_are "$(sacct -anP -j 1 -o jobid,account,state,exitcode)" '1|team|FAILED|7:0' '1.batch|team|FAILED|7:0'
}

@test "a state of format 4 opens whole" {
  configure 'NodeName=n1 CPUs=4 RealMemory=4000' 'PartitionName=main Nodes=ALL Default=YES'
  mkdir "$HERE/state"
  sqlite3 "$HERE/state/muster.db" <"$BATS_TEST_DIRNAME/state-4.sql"
  start_controller
  is "$(muster why --json 1 | jq -c '[.cause, (.attempts[] | .state, .nodes)]')" '["held","REQUEUED","n1"]'
  is "$(muster why --json 2_2 | jq -r .summary)" 'its script failed with exit code 7'
}

@test "a state of format 3 opens whole" {
  configure 'NodeName=n1 CPUs=4 RealMemory=4000' 'PartitionName=main Nodes=ALL Default=YES MaxTime=10'
  mkdir "$HERE/state"
  sqlite3 "$HERE/state/muster.db" <"$BATS_TEST_DIRNAME/state-3.sql"
  start_controller
  is "$(sinfo -h -o '%a %l %g %f %w %d')" 'down 20:00 0 fast 7 500'
  is "$(squeue -h -o '%j %r %d %c %w')" 'waiting PartitionDown 100M 2 key'
}

@test "a state of format 2 opens whole" {
  configure GresTypes=gpu Licenses=solver:2 'NodeName=n1 CPUs=4 RealMemory=4000 Gres=gpu:t4:2' \
    'PartitionName=main Nodes=ALL Default=YES' 'PartitionName=short Nodes=ALL MaxTime=10'
  mkdir "$HERE/state"
  sqlite3 "$HERE/state/muster.db" <"$BATS_TEST_DIRNAME/state-2.sql"
  start_controller
  lines_are "$(squeue -h -t all -o '%j %i %T %r %E %P %y' | sort)" \
    'later 4 PENDING Dependency afterany:1_9(unfulfilled)?afterok:3(unfulfilled) main 7' \
    'pairs 2_1 PENDING DependencyNeverSatisfied aftercorr:1_*(failed) main 0' \
    'pairs 2_[2-1000] PENDING Dependency aftercorr:1_*(unfulfilled) main 0' \
    'suspended 3 SUSPENDED None (null) main 0' 'sweep 1_1 FAILED NonZeroExitCode (null) main 0' \
    'sweep 1_9 PENDING JobHeldUser (null) main 0' 'sweep 1_[2-8,10-1000%1] PENDING JobHeldUser (null) main 0'
  has "$(scontrol show licenses)" Used=1
  is "$(node_field n1 GresUsed)" gpu:t4:1
  has "$(sbatch -d afterok:1 --wrap true 2>&1)" 'job 1_1 ended as FAILED'
}
