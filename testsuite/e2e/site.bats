#!/usr/bin/env bats
load cluster

@test "--check lists all errors at once, and then what the files amount to" {
  mkdir site
  printf '%s\r\n' 'ControlMachine = head.invalid' 'SlurmUser=no-such-user' 'StateSaveLocation=state' 'PrivateData=jbos' 'TreeWidth=9' \
    'PartitionName=main Nodes=fast,n9 MaxTme=5' 'NodeSet=fast Feature=ib' "NodeName=n[1-4] Procs=2 \\" '  Feature=ib' 'KillWait=soon' >site/slurm.conf
  echo 'Name=gpu Fiel=/dev/nvidia0 Cores=0' >site/gres.conf
  run -1 musterctld --check -f site/slurm.conf
  lines_are "${output//$PWD\/site\//}" \
    "musterctld: error: slurm.conf:6: unknown key 'MaxTme' on a partition line; the nearest is MaxTime" \
    "musterctld: error: slurm.conf:10: KillWait: 'soon' is not a whole number" \
    'musterctld: error: slurm.conf:6: partition main names node n9, which has no NodeName line' \
    "musterctld: error: gres.conf:1: unknown key 'Fiel' on a gres.conf line; the nearest is File" \
    'musterctld: warning: slurm.conf:4: PrivateData=jbos is NOT HONOURED: it names nothing that can be hidden' \
    'slurm.conf: 4 nodes in 1 partition' \
    'NodeName=n[1-4] CPUs=2 CoresPerSocket=1 Features=ib Sockets=2 ThreadsPerCore=1' \
    'PartitionName=main TotalNodes=4 Nodes=n[1-4]' \
    'no effect: Cores, PrivateData=jbos, TreeWidth'
  sed -i 's/,n9 MaxTme/ MaxTime/; s/soon/5/' site/slurm.conf
  rm site/gres.conf
  run -0 musterctld --check -f site/slurm.conf
  is "$(ls -A site)" slurm.conf
}

@test "the manual's page on keys is what the tables say" {
  diff "$BATS_TEST_DIRNAME/../../docs/keys.md" <(musterctld --keys)
}

@test "a broken file changes nothing, says why, and stops no command or agent" {
  cluster_up
  cp "$MUSTER_CONF" good
  printf '%s\n' KillWait=9 'PartitionName=new Nodes=n7' 'MailProg="open' 'Include absent' >>"$MUSTER_CONF"
  run -1 scontrol reconfigure
  for cause in 'nothing was changed' 'names node n7' 'a quote is not closed' 'absent: No such file'; do has "$output" "$cause"; done
  kill -HUP "${PIDS[controller]}"
  refused_twice() { [[ $(grep -c 'nothing was changed.*n7' "$HERE/log/controller") == 2 ]]; }
  wait_until refused_twice
  has "$(scontrol show config | grep ^KillWait)" '1 sec'
  stop_node n1
  start_node n1
  srun -w n1 true

  cp good "$MUSTER_CONF"
  echo 'Name=gpu Count=some' >"$HERE/gres.conf"
  run -1 scontrol reconfigure
  has "$output" 'gres.conf:1: Count'
}

@test "--dry-run shows what a reconfigure then does" {
  cluster_up
  sbatch -w n1 --wrap "$UNTIL_GO"
  sbatch -H -C amd --wrap true
  is "$(scontrol reconfigure --dry-run)" 'nothing would change'
  sed -i 's/Features=amd/Features=epyc/; /PartitionName=short/d' "$MUSTER_CONF"
  echo 'NodeName=n3 CPUs=1 RealMemory=100' >>"$MUSTER_CONF"
  loss='job 2 becomes impossible: --constraint=amd cannot be met: no node has the feature amd; the nearest name is epyc'
  lines_are "$(scontrol reconfigure --dry-run)" 'node n2: Features: amd -> epyc' 'node n3: added' 'partition short: removed' \
    'partition main: Nodes: n[1-2] -> n[1-3]' "$loss"
  is "$(sinfo -h -o %R | sort -u | xargs)" 'main short'
  is "$(scontrol reconfigure 2>&1)" "scontrol: warning: $loss"
  start_node n3
  srun -w n3 true

  sed -i 's/Features=epyc/Features=amd/' "$MUSTER_CONF"
  has "$(scontrol --dry-run reconfigure)" 'job 2 becomes possible'
  sed -i '/NodeName=n1/d' "$MUSTER_CONF"
  run -1 scontrol reconfigure --dry-run
  has "$output" 'would be refused: node n1 cannot be removed while job 1 runs on it'
  run -1 scontrol --dry-run update NodeName=n2 State=DRAIN Reason=trial
  node_is n2 IDLE
  touch go
  wait_job 1 COMPLETED
}

@test "agents follow a reconfigure, and their jobs run on" {
  configure GresTypes=gpu NodeName=n1 'PartitionName=main Nodes=ALL Default=YES'
  echo AutoDetect=off >"$HERE/gres.conf"
  start_controller
  start_node n1
  is "$(node_field n1 TmpDisk)" "$(($(stat -f -c '%b * %S' /tmp) >> 20))"
  sbatch --wrap "$UNTIL_GO"
  wait_until started 1
  echo 'Name=gpu Type=t4 Count=2' >>"$HERE/gres.conf"
  printf '%s\n' SlurmdDebug=debug TmpFS=/proc SlurmdPidFile=pid >>"$MUSTER_CONF"
  has "$(scontrol reconfigure --dry-run)" 'gres.conf: edited'
  is "$(scontrol reconfigure 2>&1)" 'scontrol: warning: the new SlurmdPidFile takes effect when an agent is next started'
  has_gpus() { [[ $(node_field n1 Gres) == gpu:t4:2 ]]; }
  wait_until has_gpus
  is "$(node_field n1 TmpDisk)" 0
  log_has n1 'the controller has given its settings'
  srun --gres=gpu:2 true
  touch go
  wait_job 1 COMPLETED
  started 1
}

@test "updates of partitions and nodes outlast a crash and a reconfigure" {
  cluster_up
  scontrol update PartitionName=short MaxTime=20 State=DOWN Nodes=ALL OverSubscribe=EXCLUSIVE
  scontrol update NodeName=n1 AvailableFeatures=fast Weight=7 Comment='new fan' State=DRAIN Reason=test
  restart_controller
  run -0 scontrol reconfigure
  has "$output" 'overrules the file for partition short: MaxTime: 00:10:00 -> 00:20:00;'
  has "$output" 'overrules the file for node n1'
  run -1 scontrol update NodeName=n1 ActiveFeatures=other
  is "$(sinfo -h -p short -o '%a %l %D %h')" 'down 20:00 2 EXCLUSIVE'
  is "$(sinfo -h -n n1 -p main -o '%f %w %E')" 'fast 7 test'
  has "$(scontrol show node n1)" 'Comment=new fan'
  sed -i 's/MaxTime=10/MaxTime=15/' "$MUSTER_CONF"
  scontrol reconfigure
  is "$(sinfo -h -p short -o '%a %l')" 'down 15:00'
  run -1 scontrol update PartitionName=shrot State=UP
  has "${lines[-1]}" 'Invalid partition name specified'
  run -0 scontrol update partition short Hidden=YES
  has "$output" 'Hidden is NOT HONOURED'
}

@test "AllowGroups goes by the user's groups, at submission and while the job waits" {
  need_root
  own=$(id -gn nobody)
  cluster_up "PartitionName=theirs Nodes=n1 AllowGroups=root,$own State=DOWN" 'PartitionName=staff Nodes=n1 AllowGroups=root,no-such-group' \
    'PartitionName=roots Nodes=n1 RootOnly=YES' 'PartitionName=users Nodes=n1 DisableRootJobs=YES'
  log_has controller 'AllowGroups names no-such-group, and there is no such group'
  run -1 as_nobody sbatch -p staff --wrap true
  has "${lines[-1]}" "User's group not permitted to use this partition"
  run -1 as_nobody srun -p roots true
  has "${lines[-1]}" 'Access/permission denied'
  run -1 srun -p users true
  has "${lines[-1]}" 'Invalid user id'
  srun -p staff true
  run -1 as_nobody scontrol update PartitionName=staff AllowGroups=ALL
  run -1 as_nobody scontrol reconfigure --dry-run

  id=$(as_nobody sbatch --parsable -p theirs -o /dev/null --wrap true)
  restart_controller
  job_is "$id" 'PENDING PartitionDown'
  run -1 as_nobody scontrol update job "$id" Partition=staff
  scontrol update PartitionName=theirs AllowGroups=root State=UP
  job_is "$id" 'PENDING BadConstraints'
  has "$(scontrol show partition theirs)" 'AllowGroups=root AllowAccounts=ALL'
  scontrol update PartitionName=theirs "AllowGroups=$(id -g nobody)"
  wait_job "$id" COMPLETED
}

@test "whole cores are given out, less those reserved, and a step is not held to a partition's rules" {
  configure SelectTypeParameters=CR_Core_Memory JobFileAppend=1 'PartitionName=main Nodes=ALL Default=YES MaxMemPerCPU=100' \
    'NodeName=n1 Sockets=1 CoresPerSocket=4 ThreadsPerCore=2 RealMemory=4000 CoreSpecCount=1 MemSpecLimit=500' 'PartitionName=wide Nodes=ALL'
  start_controller
  start_node n1 'CPUs=8 RealMemory=4000 TmpDisk=100'
  is "$(node_field n1 CPUTot) $(node_field n1 CPUEfctv) $(node_field n1 RealMemory) $(node_field n1 MemSpecLimit)" '8 6 4000 500'
  sbatch -W -o out -n3 --tmp=100 --wrap 'printenv SLURM_CPUS_ON_NODE'
  sbatch -W -o out -p wide --mem=3000 --wrap 'srun --mem=3000 printenv SLURM_CPUS_ON_NODE'
  lines_are "$(cat out)" 4 2
  is "$(srun -o out --open-mode=truncate --mincpus=5 printenv SLURM_CPUS_ON_NODE && cat out)" 6
  run -1 sbatch --tmp=1g --wrap true
  has "$output" 'it would fit with --tmp=100M'
}
