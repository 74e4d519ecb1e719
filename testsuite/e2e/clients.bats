#!/usr/bin/env bats
# The listings that third-party tools ask for, word for word, and what they take from the answers.
load cluster

US=$'\x1f'
ME=$(id -un)

# Job 1, named "done", has completed. Job 2 runs on n1, and 3 is a held array.
jobs_up() {
  configure ClusterName=here GresTypes=gpu 'NodeName=n1 CPUs=4 RealMemory=4000 Features=intel Gres=gpu:t4:2' \
    'PartitionName=main Nodes=n1 Default=YES' 'PartitionName=short Nodes=n1 MaxTime=10'
  start_controller
  start_node n1 'CPUs=4 RealMemory=4000 Gres=gpu:t4:2'
  sbatch -W -J 'done' -A physics --wrap 'srun true'
  sbatch -J runs --mem=2G --gres=gpu:1 --wrap "$UNTIL_GO"
  sbatch -J array -H -a 0-3%2 --wrap true
  wait_until started 1
}

clean_up() { touch go; }

@test "submitit reads states from sacct" {
  jobs_up
  lines_are "$(sacct -o JobID,State,NodeList --parsable2 -j 3 -j 1)" 'JobID|State|NodeList' '1|COMPLETED|n1' \
    '1.batch|COMPLETED|n1' '1.0|COMPLETED|n1' '3_[0-3%2]|PENDING|None assigned'
  scancel 3
  is "$(sacct -o JobID,State,NodeList --parsable2 -j 3 | tail -n 1)" "3_[0-3%2]|CANCELLED by $EUID|None assigned"
}

@test "Snakemake and its executor plugin find the account, the partition and the states" {
  jobs_up
  sacctmgr -i add account physics
  sacctmgr -i add user "$ME" account=physics
  is "$(sacct -nu "$ME" -o Account%20 | head -n 1)" "$(printf '%20s ' physics)"
  has "$(sacctmgr -n -s list user "$ME" format=account%20)" "$(printf '%20s ' physics)"
  lines_are "$(sinfo -o %P)" PARTITION 'main*' short
  lines_are "$(sacct -P -n --format=JobIdRaw,State -j 2)" '2|RUNNING' '2.batch|RUNNING'
  is "$(scontrol show jobid -dd 2 | grep -oP 'JobState=\w+')" JobState=RUNNING

  is "$(sacct -X --parsable2 --clusters all --noheader --format=JobIdRaw,State \
    --starttime "$(date -d '2 days ago' +%Y-%m-%dT%H:00)" --endtime now --name 'done')" '1|COMPLETED'
  is "$(squeue --format='%i|%T' --states=all --noheader --name 'done')" '1|COMPLETED'
  scontrol show config | grep -E '^MinJobAge += 300 sec$'
  scontrol show config | grep -E '^MaxArraySize += [0-9]+$'
  is "$(scontrol show partition | grep -oP '(PartitionName|MaxTime)=\S+' | xargs)" \
    'PartitionName=main MaxTime=UNLIMITED PartitionName=short MaxTime=00:10:00'
  has "$(sacctmgr -n -s list user "$ME" format=account%256)" "$(printf '%256s ' physics)"
  has "$(sshare -U --format Account%256 --noheader)" "$(printf '%256s ' physics)"
  is "$(sacct -j 2 -n -X -o nodelist%-256)" "$(printf '%-256s ' n1)"
  is "$(sacct -j 1.0 --format=Reason --noheader)" "$(printf '%22s ' '')"
}

@test "Nextflow polls squeue for jobs in any state" {
  jobs_up
  lines_are "$(squeue --noheader -o '%i %t' -t all -p main -u "$ME")" '1 CD' '3_[0-3%2] PD' '2 R'
  lines_are "$(squeue --noheader -o '%i %t' -t all --only-job-state 2>&1)" '1 CD' '3_[0-3%2] PD' '2 R'
}

@test "JupyterHub's batchspawner tells a job that is gone from an outage" {
  jobs_up
  is "$(squeue -h -j 2 -o '%T %B')" 'RUNNING n1'
  is "$(squeue -h -j 1 -o '%T %B' 2>&1)" ''
  stop controller
  # For longer than it takes other commands to say that they are waiting.
  MUSTER_RETRY_SECONDS=3 run -1 squeue -h -j 2 -o '%T %B'
  [[ $output == 'slurm_load_jobs error: Unable to contact slurm controller'* ]]
}

@test "Open OnDemand reads jobs, nodes, partitions, accounts and the history" {
  jobs_up
  local fields=(Account JobID BatchHost MinCpus NumCPUs MinTmpDisk NumNodes EndTime Dependency Feature ArrayJobID
    GroupName GroupID OverSubscribe Sockets JobArrayID Cores Name Threads Comment ArrayTaskID TimeLimit TimeLeft
    MinMemory TimeUsed ReqNodes NodeList Command Contiguous QOS Partition PriorityLong Reason StartTime StateCompact
    State UserName UserID Reservation SubmitTime WCKey Licenses ExcNodes CoreSpec Nice SchedNodes SCT WorkDir
    tres-alloc tres-per-node)
  local format
  format=$(printf "%s:$US," "${fields[@]}")
  run -0 squeue -M here --all --states=all --noconvert -O "${format%,}" -u "$ME" -j 2
  is "${#lines[@]} ${lines[0]}" '3 CLUSTER: here'
  [[ ${lines[1]} == "ACCOUNT${US}JOBID$US"*"TRES_PER_NODE$US" ]]
  is "$(awk -F "$US" '{ print NF, $1, $3, $16, $24, $35, $44, $47, $50 }' <<<"${lines[2]}")" \
    '51 (null) n1 2 2048M R N/A *:*:* gres:gpu:1'
  run -1 squeue -M here --all --states=all --noconvert -O "${format%,}" -j 99
  has "$output" 'Invalid job id specified'

  is "$(sinfo -M here '-aho %F/%C')" ' 1/0/0/1/1/3/0/4'
  is "$(sinfo -M here -ahNO nodehost:100,gres:512,gresused:512,statelong | uniq)" \
    "$(printf '%-100s%-512s%-512s%-20s' n1 gpu:t4:2 'gpu:t4:1(IDX:0)' mixed)"
  is "$(sinfo -M here -ho '%c %n %f')" '4 n1 intel'
  is "$(scontrol show part -o -M here | wc -l)" 2
  is "$(scontrol show part -o -M here | tr ' ' '\n' | grep -cvE '^\w+=.')" 0

  sacctmgr -i add account physics qos=normal
  sacctmgr -i add user "$ME" account=physics
  has "$(sacctmgr -nP show users withassoc format=account,qos where user="$ME" cluster=here)" 'physics|normal'
  is "$(sacct -M here -P --delimiter "$US" -n --units G --allocations -o JobId,JobName,ReqMem,State,ReqTRES \
    --state R -j 2 -S now-1hours -E now | tr "$US" ' ')" '2 runs 2G RUNNING billing=1,cpu=1,gres/gpu=1,mem=2G,node=1'
}

@test "the recipes of Ray and torchrun expand a job's nodes" {
  lines_are "$(scontrol show hostnames 'gpu[08-10],login')" gpu08 gpu09 gpu10 login
}
