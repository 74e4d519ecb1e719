#!/usr/bin/env bats
# The options and formats of squeue, sinfo, sacct and `scontrol show`, their JSON, and what names cannot do to them.
load cluster

# Each line of standard input is "COMMAND => ITS LINES", with / between the lines.
each_prints() {
  local line
  while read -r line; do
    is "$(eval "${line%% =>*}" </dev/null 2>&1 | paste -sd/)" "$(sed -E 's/.* => ?//' <<<"$line")" ||
      { echo "from: $line"; return 1; }
  done
}

has_step() { [[ $(squeue -h -s"$1" -o %i) == "$1" ]]; }

# Job 1 has failed, 2 runs on n1 with a step, 3 runs on g1 with both GPUs, 4 is a held array, and 5 is held.
busy_cluster_up() {
  configure ClusterName=here Licenses=solver:2 GresTypes=gpu 'NodeName=n[1-2] CPUs=4 RealMemory=4000 Features=intel' \
    'NodeName=g1 CPUs=8 RealMemory=8000 Weight=5 Gres=gpu:t4:2' 'PartitionName=main Nodes=n[1-2] Default=YES' \
    'PartitionName=short Nodes=n2 MaxTime=10' 'PartitionName=gpu Nodes=g1'
  start_controller
  start_node n1
  start_node n2
  start_node g1 'CPUs=8 RealMemory=8000 Gres=gpu:t4:2'
  run -3 sbatch -W -J failed -n2 -t 20 -C intel --wrap 'srun sh -c "exit 2"; exit 3'
  printf '#!/bin/sh\nsrun -J inner sleep 300\n' >job.sh
  sbatch -J runs -w n1 -c2 --mem=1536 -L solver -t 30 job.sh a b
  sbatch -J gpus -p gpu --gres=gpu:2 --wrap 'sleep 300'
  sbatch -J array -H -a 1-3%2 --mem-per-cpu=2G --wrap true
  sbatch -J held -H -N1-2 --ntasks-per-node=2 --threads-per-core=1 -p short,main -t 5 --time-min=2 --wrap true
  scontrol update NodeName=n2 State=DRAIN Reason='bad disk'
  wait_until has_step 2.0
  wait_job 3 RUNNING
}

@test "options, fields and variables mean what they do in Slurm" {
  busy_cluster_up
  each_prints <<'END'
squeue -j 5 -O MaxNodes:,NTPerNode:\ ,SCT:\ ,MinTime:\ ,Cluster: => MAX_NODESNTASKS_PER_NODE S:C:T TIME_MIN CLUSTER/22 *:*:1 2:00 here
squeue -hj1 -t all -O exit_code:\ ,DerivedEC: => 768 512
squeue -hj2 -o '%o' | sed "s,$PWD,.," => ./job.sh a b
squeue -h -j 3,5 -o '%e %H %X %O' => NONE * N/A 0/N/A * N/A 0
squeue -o %all | awk -F'|' '{ print NF }' | uniq => 52
squeue -s -o %all | head -n 1 => TRES_PER_JOB|STEPID|NAME|TIME_LIMIT|USER|TASKS|TIME|NODELIST|PARTITION|START_TIME|UID|
squeue -h -j 2,4 -S i -o %m => 1.50G/2G
squeue -h -j 2,4 -S i -o %m --noconvert => 1536M/2048M
squeue -hP -j5 -o '%i %P' => 5 main/5 short
squeue -hP -p short -o '%i %P' => 5 short
squeue -h -u no-such-user,"$EUID" -t R -S i -o %i => squeue: error: Invalid user: no-such-user/2/3
squeue -u no-such-user -o %i && squeue -hs -u no-such-user 2>/dev/null => squeue: error: Invalid user: no-such-user/JOBID
for filter in -j -u -t -n -p -w -A -q -R -L; do squeue -o %i "$filter" ''; done | uniq => JOBID
squeue -h -L other,solver -o %i => 2
squeue -h -j -S-Pi -o %i => 5/2/4_[1-3%2]/3
squeue -h -S -Command,i -t R -o %i => 2/3
squeue -M here -j2 -o %i => CLUSTER: here/JOBID/2
SLURM_CLUSTERS=there squeue => squeue: error: --clusters=there: the only cluster is here
SQUEUE_FORMAT=%j SQUEUE_FORMAT2=JobID squeue -hj2 => runs
SQUEUE_FORMAT=%j squeue -hj2 -O JobID: => 2
SQUEUE_FORMAT=%j squeue -h --start -j5 | wc -w => 9
SQUEUE_LICENSES=solver squeue -h --local --hide --array-unique -o %i => 2
SLURM_TIME_FORMAT='in %Y' squeue -hj2 -o %V | tr 0-9 N => in NNNN
squeue -i 1 -hj2 -o %i | head -n 3 => 2//2
squeue --yaml => squeue: error: --yaml is not supported: use --json, which a reader of YAML takes too
sinfo -ho '%N %c %w %z' => g1,n[1-2] 4+ 1+ 4+:1:1
sinfo -heo '%N %w' -S w => n[1-2] 1/g1 5
sinfo -ho '%a %D' => up 3
sinfo -ho %N -t 'idle&drain' -p main => n2
sinfo -hNo %N -t alloc => g1/n1
sinfo -hRo '%E %N' => bad disk n2
sinfo -hN -p main,gpu -O GresUsed:\ ,StateComplete: => gpu:t4:2(IDX:0-1) mixed/gpu:0 mixed/gpu:0 idle+drain
sinfo -p gpu -O all | awk -F'|' '{ print NF, $20, $21 "." }' => 42 S:C:T NODES(A/I) ./42 8:1:1 1/0 .
sinfo -M all -o '%V %M %S' => CLUSTER: here/CLUSTER PREEMPT_MODE ALLOCNODES/here OFF all
SINFO_FORMAT=%R sinfo -hl => main/short/gpu
SINFO_FORMAT=%R sinfo -hs -p gpu | wc -w => 5
sacct -nXPo jobid -I 2-4 -i 1 => 1/2
sacct -nXPo jobid -k 30 => 2
sacct -nXPo jobid -k 10 -K 30 => 1/2
sacct -nXPo jobid -C intel => 1
sacct -nXPo jobid -j 1,5 --reason=JobHeldUser => 5
sacct -nPj1 -o layout,consumedenergy,reqcpufreq => |0|Unknown/Unknown|0|0/Block|0|Unknown
sacct -nPj1.0 -o tresusageintot | tr 0-9 N | tr -s N => cpu=N:N:N,mem=NK
SLURM_TIME_FORMAT=%%abc sacct -nXj1 -o state%3,priority%1,start%3 | sed 's/[0-9]\+/N/; s/$/./' => FA+ N %ab .
sacct -I 4-2 => sacct: error: expected a count or MIN-MAX, not '4-2'
sacct -F SchedMain => sacct: error: --flags is not supported: the history does not say which pass started a job
scontrol -dd show job 3 | grep -A1 JOB_GRES | xargs => JOB_GRES=gpu:t4:2 Nodes=g1 CPU_IDs=0 Mem=100 GRES=gpu:t4:2(IDX:0-1)
scontrol -do show job 2 | grep -o 'JOB_GRES.*GRES=' => JOB_GRES=(null) Nodes=n1 CPU_IDs=0-1 Mem=1536 GRES=
scontrol -d show job 1 | grep -o 'Derived.*' => DerivedExitCode=2:0
scontrol show job 2 | grep -c -e Derived -e CPU_IDs => 0
scontrol show topo => scontrol: error: Muster has no topology: the network is not known to it
scontrol -M there show part => scontrol: error: --clusters=there: the only cluster is here
END
  scancel 2 3
  sbatch -H --wrap true : -n1
  sbatch -H --sockets-per-node=3 --cores-per-socket=1 --ntasks-per-socket=2 --wrap true
  each_prints <<'END'
squeue -hj8 -O 'Sockets: ,Cores: ,SCT: ,NTPerSocket: ,NTPerCore:' => 3 1 3:1:* 2 N/A
scontrol show job 8 | grep -oE '(ReqB:S:C:T|Node|B:S:C)=[0-9][^ ]*' | head -n 3 => ReqB:S:C:T=0:0:1:*/Node=3/B:S:C=0:0:2:*
sacct -nXPo jobid -j 7 --whole-hetjob => 6+0/6+1
sacct -nXPo jobid -j 6 --whole-hetjob=no => 6+0
END
}

@test "JSON has Slurm's names, and the filters apply to it" {
  busy_cluster_up
  scontrol create reservation ReservationName=later StartTime=now+1days Duration=60 Nodes=n2 Users="$(id -un)" Flags=MAINT
  # shellcheck disable=SC2317 # for the lines below
  pick() { "${@:2}" --json | jq -c "$1"; }
  each_prints <<'END'
pick '[keys_unsorted, .errors, .meta.Slurm.release]' squeue => [["meta","errors","jobs"],[],"22.05.8"]
pick '[.jobs[] | .job_state[:1]] | add' squeue => "FRRPP"
pick .jobs squeue -n nosuch => []
pick '.jobs[] | [.name, .cpus, .memory_per_node, .memory_per_cpu, .time_limit, .end_time - .start_time]' squeue -j2 => ["runs",2,1536,null,30,1800]
pick '.jobs[] | [.time_limit, .gres_detail, .job_resources.allocated_nodes[0].nodename]' squeue -p gpu => [null,["gpu:t4:2(IDX:0-1)"],"g1"]
pick '.jobs[] | [.array_job_id, .array_task_id, .array_task_string, .start_time, .comment]' squeue -j4 => [4,null,"1-3%2",0,""]
pick '[.jobs[].array_task_id]' squeue -rj4 => [1,2,3]
pick '[.steps[] | .id, .name]' squeue -s2.0 => ["2.0","inner"]
pick '[.nodes[].name]' sinfo => ["g1","n1","n2"]
pick '.nodes[] | [.state, .state_flags, .partitions, .reason, .idle_cpus]' sinfo -t drain => ["idle",["DRAIN"],["main","short"],"bad disk",4]
pick '.jobs[] | [.state.current, .exit_code, .time.limit, [.steps[].step.id]]' sacct -j1 => ["FAILED",{"status":"ERROR","return_code":3},20,["batch",0]]
pick '.jobs[] | [.steps, (.tres.allocated[] | select(.type == "gres") | .name, .count)]' sacct -X -r gpu => [[],"gpu",2]
pick .jobs sacct -j99 => []
pick '.jobs[] | [.job_id, .state_reason]' scontrol show job 5 => [5,"JobHeldUser"]
pick '.nodes[] | [.real_memory, .alloc_memory]' scontrol show node n1 => [4000,1536]
pick '[.partitions[] | [.name, .flags, .max_time_limit]]' scontrol show part => [["main",["default"],null],["short",[],10],["gpu",[],null]]
pick '[.steps[].id]' scontrol show step 2 => ["2.batch","2.0"]
pick '.reservations[] | [.name, .flags, .end_time - .start_time]' scontrol show res => ["later",["MAINT"],3600]
pick '[.reservations[].node_list]' sinfo -T => ["n2"]
pick '.licenses[] | [.LicenseName, .Used, .Free]' scontrol show lic => ["solver",1,1]
pick .config.ClusterName scontrol show config => "here"
scontrol --json show part nosuch 2>/dev/null =>
END
  scancel 2 3
}

@test "no name adds an escape, a row or a field to any listing" {
  cluster_up
  local count bad=$'a\e[2J\n\r\x9b\xc2\x9b\xe2\x80\xa8\x1f\x7f|\xff JobState=X State=X' command bars
  mkdir "$bad"
  # shellcheck disable=SC2016 # for the job's shell
  printf '#!/bin/sh\nsrun -J "$1" sleep 300\n' >job.sh
  sbatch -J "$bad" --comment "$bad" --wckey "$bad" -A "$bad" -q "$bad" -D "$bad" -o "$bad.out" --mail-type END --mail-user "a JobState=X" \
    job.sh "$bad"
  wait_until has_step 1.0
  scontrol update NodeName=n2 State=DRAIN Reason="$bad"
  scontrol update JobId=1 AdminComment="$bad"
  # What sacctmgr, sshare and `scontrol show reservation` list is refused on the way in.
  run -1 sacctmgr -i add account "$bad"
  run -1 sacctmgr -i add account physics Description="$bad"
  run -1 scontrol create reservation ReservationName="$bad" StartTime=now Duration=1 Nodes=n2 Users=root

  # Each command, after the lines that it must print.
  while read -r count command; do
    eval "$command" >listing </dev/null
    is "$(wc -l <listing) $command" "$count $command"
    grep -aq 'a?\[2J' listing
    run -1 grep -aP '[\x00-\x09\x0b-\x1f\x7f-\x9f]' listing
    bars=$(awk -F'|' '{ print NF }' listing | uniq | wc -l)
    [[ $command == scontrol* ]] || is "$bars $command" "1 $command"
  done <<'END'
2 squeue
2 squeue -o %all
2 squeue -O 'Name:|,Comment:|,admin_comment:|,WCKey:|,WorkDir:|,StdOut:|,StdErr:|,Command:|'
3 squeue -s -o %all
2 sinfo -Ro '%E|%N'
4 sinfo -o %all
4 sacct -P -o all
4 sacct -p -o jobname,workdir
5 sacct
1 scontrol -o show job
2 scontrol -o show step
2 scontrol -o show node
END
  is "$(scontrol -o show job | grep -ao ' JobState=' | wc -l)" 1
  is "$(scontrol show step 1.0 | grep -ao ' State=' | wc -l)" 1
  is "$(scontrol show node n2 | grep -ao ' State=' | wc -l)" 1
  is "$(sacct -nXP --delimiter=' ' -o jobname,comment,workdir | wc -w)" 3

  for command in squeue 'squeue -s' sinfo sacct 'scontrol show job' 'scontrol show node' 'scontrol show step'; do
    $command --json >listing
    run -1 grep -aP '[^\n -~]' listing
    jq -e '[.. | strings | select(. == "a\u001b[2J\n\r?\u009b\u2028\u001f\u007f|? JobState=X State=X")] != []' listing
  done
  scancel 1
}

@test "a job's JSON has the sockets and cores that it asks for" {
  configure 'NodeName=n1 Sockets=2 CoresPerSocket=4 RealMemory=4000' 'PartitionName=main Nodes=n1 Default=YES'
  start_controller
  sbatch -H -B 2:4 --ntasks-per-socket=3 --ntasks-per-core=1 --wrap true
  sbatch -H --wrap true
  is "$(squeue --json | jq -c '[.jobs[] | [.sockets_per_node, .cores_per_socket, .tasks_per_socket, .tasks_per_core]]')" \
    '[[2,4,3,1],[null,null,null,null]]'
}
