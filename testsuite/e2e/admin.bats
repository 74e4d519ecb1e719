#!/usr/bin/env bats
# Listings, scontrol, and running the daemons.
load cluster

@test "squeue has Slurm's columns, filters and sorts" {
  cluster_up
  sbatch -J a-rather-long-name -N2 -t 1-0 --wrap "$UNTIL_GO"
  sbatch -J held -H -p short --wrap true
  me=$(printf '%8.8s' "$(id -un)")
  lines_are "$(squeue | sed -E 's/0:[0-9]{2}/M:SS/')" \
    '             JOBID PARTITION     NAME     USER ST       TIME  NODES NODELIST(REASON)' \
    "                 1      main a-rather $me  R       M:SS      2 n[1-2]" \
    "                 2     short     held $me PD       M:SS      1 (JobHeldUser)"
  lines_are "$(squeue -j 1 -o '[%4j][%.6D][%.3l]%%')" '[NAME][ NODES][TIM]%' '[a-ra][     2][1-00:00:00]%'
  is "$(squeue -h -O 'JobID:.3|,Why:0' -t pd,suspended)" "  2|it is held until \`scontrol release\`"
  is "$(squeue -h -o %i -S -i | xargs) / $(squeue -h -o %i -w n1) / $(squeue -h -o %i -n held -p short --me)" '2 1 / 1 / 2'
  run -1 squeue -j 99
  has "$output" 'slurm_load_jobs error: Invalid job id specified'
  run -1 squeue -o '%!'
  has "$output" "the format has no field '%!'"
}

@test "a listing of many large rows arrives whole" {
  cluster_up
  comment=$(printf '%100000s' x)
  for _ in {1..25}; do sbatch -Q -H --comment="$comment" --wrap true; done
  is "$(squeue -h -o '%i%k' | awk '{ print $1, length($0) - length($1) }')" "$(seq -f '%g 100000' 25)"
}

@test "a job's name cannot add a row or drive the terminal" {
  cluster_up
  sbatch -H -J $'a\nb\e[2J\'; DROP TABLE jobs; %s' --wrap true
  is "$(squeue -h -o %j)" "a?b?[2J'; DROP TABLE jobs; %s"
  is "$(scontrol -o show job 1 | wc -l)" 1
}

@test "sinfo groups nodes by partition and state" {
  cluster_up 'NodeName=n3 CPUs=8 RealMemory=8000'
  sbatch -w n2 --wrap "$UNTIL_GO"
  lines_are "$(sinfo)" \
    'PARTITION AVAIL  TIMELIMIT  NODES  STATE NODELIST' \
    'main*        up   infinite      1    mix n2' \
    'main*        up   infinite      1   idle n1' \
    'main*        up   infinite      1    unk n3' \
    'short        up      10:00      1    mix n2'
  is "$(sinfo -h -o '%N %c %m %C %F')" 'n[1-3] 4+ 4000+ 1/7/8/16 1/1/1/3'
  lines_are "$(sinfo -h -N -p main -t idle,mixed -o '%N %f')" 'n1 intel' 'n2 amd'
}

@test "a drained node finishes its job and takes no more until it is resumed" {
  cluster_up
  sbatch -w n1 --wrap "$UNTIL_GO"
  run -1 scontrol update NodeName=n1 State=DRAIN
  has "$output" 'You must specify a reason when DOWNING or DRAINING a node'
  run -1 scontrol update 'NodeName=n[1-3]' State=DRAIN Reason=typo
  node_is n2 IDLE
  scontrol update nodename=n1 state=drain reason='bad fan'
  is "$(sinfo -h -n n1 -p main -o '%T %E %u')" "draining bad fan $(id -un)"
  sbatch -w n1 --wrap true
  touch go
  wait_job 1 COMPLETED
  crash controller
  start_controller
  wait_until node_is n1 IDLE+DRAIN
  is "$(job_state 2)" 'PENDING ReqNodeNotAvail'
  scontrol update NodeName=n1 State=RESUME
  wait_job 2 COMPLETED
  run -1 scontrol update NodeName=n1 State=RESUME
  has "$output" 'Invalid node state specified'
}

@test "a node that is set down stops its job, which then runs elsewhere" {
  cluster_up
  sbatch --open-mode=append --wrap "$UNTIL_GO"
  wait_until started 1
  scontrol update NodeName=n1 State=DOWN Reason=smoke
  wait_until started 2
  is_gone "$(head -n 1 starts | cut -d' ' -f2)"
  has "$(cat slurm-1.out)" 'DUE TO NODE FAILURE'
  is "$(node_field n1 State) $(job_field 1 NodeList)" 'DOWN n2'
}

@test "scontrol shows jobs, partitions, the configuration and host lists" {
  cluster_up
  sbatch -H -J shown -n2 -c2 --mem=1g -t 30 -e err --wrap true
  job=$(scontrol show job 1)
  for part in 'JobId=1 JobName=shown' $'\n   JobState=PENDING Reason=JobHeldUser Dependency=(null)\n' TimeLimit=00:30:00 \
    'NumNodes=1 NumCPUs=4 NumTasks=2 CPUs/Task=2' MinMemoryNode=1G "StdErr=$PWD/err" "StdOut=$PWD/slurm-1.out"; do
    has "$job" "$part"
  done
  has "$(scontrol -o show partition short)" 'MaxTime=00:10:00 MinNodes=0 LLN=NO MaxCPUsPerNode=UNLIMITED Nodes=n2 '
  has "$(scontrol show config)" 'FastSchedule            = 1'
  lines_are "$(scontrol -v --hide --local show config | grep ^SLURM_)" "SLURM_CONF              = $MUSTER_CONF" \
    'SLURM_VERSION           = 22.05.8'
  has "$(scontrol help)" 'update JobId=IDS'
  is "$(scontrol show hostnames 'a[08-10]' | xargs) $(scontrol show hostlistsorted b2,a,b1)" 'a08 a09 a10 a,b[1-2]'
  run -1 scontrol show node n9
  is "${lines[-1]}" 'Node n9 not found'
  for command in sbatch srun squeue sinfo scancel scontrol; do has "$($command --version)" 'slurm 22.05.8 (muster '; done
}

@test "a reconfigure is all or nothing" {
  cluster_up
  sbatch -w n1 --wrap "$UNTIL_GO"
  cp "$MUSTER_CONF" good.conf
  refused() { sed "$1" good.conf >"$MUSTER_CONF"; run -1 scontrol reconfigure; has "$output" "$2"; }
  refused 's/Nodes=n2/Nodes=n7/' "slurm.conf:16: partition short names node n7"
  refused '/NodeName=n1/d' 'node n1 cannot be removed while job 1 runs on it'
  refused 's/^StateSaveLocation=.*/&2/' 'takes a restart of the controller'
  is "$(sinfo -h -p short -o %N)" n2

  { cat good.conf; printf '%s\n' NodeName=n3 'PartitionName=new Nodes=n3'; } >"$MUSTER_CONF"
  kill -HUP "${PIDS[controller]}"
  wait_until scontrol show partition new
  start_node n3
  is "$(srun -p new printenv SLURMD_NODENAME) $(job_state 1)" 'n3 RUNNING None'
}

@test "a daemon that cannot start says why on the terminal" {
  configure 'NodeName=n1 CPUs=many'
  for daemon in musterctld 'musterctld --check' 'musterd -N n1'; do
    read -ra words <<<"$daemon"
    run -1 "${words[@]}"
    is "${lines[0]}" "${words[0]}: error: $MUSTER_CONF:13: CPUs: 'many' is not a whole number"
  done
  configure NodeName=n1
  mkdir "$HERE/state"
  echo 'this is no database, but it is long enough to be taken for one' >"$HERE/state/muster.db"
  run -1 musterctld
  has "$output" 'muster.db: file is not a database'
  run -0 musterctld --check -f "$BATS_TEST_DIRNAME/../../etc/muster.conf.example"
  has "$output" '18 nodes in 2 partitions'
}

@test "in the background, the daemons keep a pid file and a log that can be rotated" {
  port=$(free_port)
  configure "NodeName=n1 NodeAddr=127.0.0.1 Port=$port" 'PartitionName=main Nodes=n1 Default=YES' \
    SlurmctldPidFile=c.pid SlurmdPidFile=%n.pid SlurmctldLogFile=c.log SlurmdLogFile=%n.log
  musterctld
  musterd -N n1
  srun true
  is "$(node_field n1 Port)" "$port"
  for name in n1 c; do
    pid=$(cat "$HERE/$name.pid")
    rm "$HERE/$name.log"
    kill -USR2 "$pid"
    wait_until test -e "$HERE/$name.log"
    kill "$pid"
    wait_until is_gone "$pid"
    [[ ! -e $HERE/$name.pid ]]
    has "$(cat "$HERE/$name.log")" ' stop'
  done
}

@test "a resume of many nodes passes over those that are in service" {
  cluster_up
  scontrol update nodename=n2 state=drain reason=fan
  run -0 scontrol update 'nodename=n[1-2]' state=resume
  has "$output" 'node n1 is not drained or down'
  node_is n2 IDLE
  run -1 scontrol update 'nodename=n[1-2]' state=resume
}
