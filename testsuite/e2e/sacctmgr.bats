#!/usr/bin/env bats
# sacctmgr, sshare and sprio.
load cluster

change() { sacctmgr -iQ "$@"; }
show() { sacctmgr -nP show "$@"; }
everything() { show assoc && show user && show account && show qos; }

# refused TEXT ARGUMENT...: the command fails with that text, and nothing has changed.
refused() {
  local before
  before=$(everything)
  run -1 sacctmgr -i "${@:2}"
  has "$output" "$1"
  is "$(everything)" "$before"
}

site_up() {
  cluster_up ClusterName=lab
  change add qos fast priority=10
  change add account phys,chem description='the sciences' organization=uni fairshare=10
  change add account optics parent=phys maxjobs=3 maxwall=1:00:00 grptres=cpu=4,mem=2G
  change add user nobody account=optics,chem defaultaccount=optics
}

@test "accounts and users form a tree, which outlives the controller" {
  site_up
  restart_controller
  lines_are "$(show assoc tree format=account,user,parentname,share,maxjobs,maxwall,grptres)" \
    'root|||1|||' ' root|root||1|||' ' chem||root|10|||' '  chem|nobody||1|||' ' phys||root|10|||' \
    '  optics||phys|1|3|01:00:00|cpu=4,mem=2G' '   optics|nobody||1|3|01:00:00|'
  lines_are "$(show account)" 'chem|the sciences|uni' 'optics|optics|phys' 'phys|the sciences|uni' 'root|root|root'
  lines_are "$(show user)" 'nobody|optics|None' 'root|root|Administrator'
  is "$(show assoc where user=nobody account=optics woplimits format=maxjobs,user)" '|nobody'
  is "$(show assoc account=phys withsubaccounts format=account | xargs)" 'phys optics optics'
  is "$(show account where user=nobody format=account | xargs)" 'chem optics'
  change delete user nobody
  change add user nobody account=phys,chem
  is "$(show user nobody format=defaultaccount)" chem
}

@test "tables are laid out as Slurm's clients expect" {
  site_up
  lines_are "$(sacctmgr show account chem format=account,descr%-8,org%5)" \
    '   Account Descr      Org ' '---------- -------- ----- ' '      chem the sci+   uni '
  lines_are "$(sacctmgr -n -s list user nobody format=account%20)" '                chem ' '              optics '
  lines_are "$(show users withassoc format=account,qos where user=nobody cluster=lab)" 'chem|normal' 'optics|normal'
  is "$(show users withassoc where cluster=other)" ''
  lines_are "$(muster sacctmgr -p LIST QOS Fast F=N,Prio,MaxSubmitJobsPerAccount)" 'Name|Priority|MaxSubmitPA|' 'fast|10||'
  is "$(show user withcoord withdeleted format=user | xargs)" 'nobody root'
  is "$(show cluster format=cluster,controlport)" "lab|$PORT"
  for entity in account user assoc qos cluster; do sacctmgr -s show $entity; done
  change add cluster lab
  run -1 sacctmgr show qos format=colour
  has "$output" "Unknown field 'colour'"
}

@test "limits are set under old and new names, and lifted by -1" {
  site_up
  change modify qos fast set MaxJobsPU=1 MaxSubmitJobsPerUser=2 MaxJobsPerAccount=3 MaxCPUs=4 MaxNodes=5 GrpMem=6G \
    MaxTRESPerUser=gres/gpu=7,cpu=8 MaxWall=1-0 Flags=DenyOnLimit,OverPartQOS
  format=format=maxjobspu,maxsubmitpu,maxjobspa,maxtres,grptres,maxtrespu,maxwall,flags
  is "$(show qos fast $format)" '1|2|3|cpu=4,node=5|mem=6G|cpu=8,gres/gpu=7|1-00:00:00|OverPartQOS'
  change update qos set MaxJobs=-1 MaxTRESPerJob=cpu=-1 MaxTRESPU=-1 MaxWall=-1 GrpJobs=0 flags-=OverPartQOS where name=fast
  is "$(show qos fast $format,grpjobs)" '|2|3|node=5|mem=6G||||0'
}

@test "what would not be enforced is refused" {
  site_up
  refused 'use over time is not limited' modify account phys set GrpTRESMins=cpu=10
  refused "not 'gres/gpu:a100'" modify qos fast set MaxJobs=1 MaxTRES=gres/gpu:a100=1
  refused 'only for each job' modify account phys set GrpWall=10
  refused 'holds in all partitions' add user root account=chem partition=main
  refused 'shares of its own' modify account phys set fairshare=parent
  refused 'root and SlurmUser' modify user nobody set AdminLevel=Admin
  refused 'OverPartQOS and DenyOnLimit' modify qos fast set flags=NoDecay
  refused 'only a QOS has' modify user nobody set MaxTRESPerUser=cpu=1
  refused 'only a QOS has' modify user nobody set priority=1
  refused 'takes =' modify user nobody set maxjobs+=1
  refused 'there is no user named' add user no-such-user account=chem
  refused 'cannot be empty' delete association where account=chem user=
  refused 'expected names' delete account
  refused 'Nothing new added' add account PHYS
  refused 'Nothing modified' modify account none set fairshare=2
  refused 'control character' add account $'a\nb'
  refused 'control character' modify account phys set description=$'\e[2J'
}

@test "lists of QOS are edited, and a default must be in its list" {
  site_up
  change modify user nobody where account=chem set qos+=fast defaultqos=fast
  lines_are "$(show user nobody withassoc format=qos,defaultqos)" 'fast,normal|fast' 'normal|'
  refused 'not in its list' modify user nobody set qos=-fast
  change delete qos fast
  lines_are "$(show user nobody withassoc format=qos,defaultqos)" 'normal|' 'normal|'
}

@test "without -i, a change waits for a yes" {
  site_up
  run -1 sacctmgr delete account chem </dev/null
  has "$output" 'user nobody in account chem'
  run -1 sacctmgr delete account chem <<<n
  is "$(show account chem format=account)" chem
  sacctmgr delete account chem <<<y
  is "$(show account chem)" ''
}

@test "anyone may look, and only an administrator may change" {
  need_root
  site_up
  is "$(as_nobody sacctmgr -nP show qos fast format=priority)" 10
  run -1 as_nobody sacctmgr -i modify qos fast set priority=99
  has "$output" 'only root and SlurmUser'
}

@test "a listing of many associations arrives whole" {
  cluster_up
  change add account "$(seq -s, -f 'a%g' 2500)"
  is "$(show account format=account | sort -u | wc -l)" 2501
}

@test "sshare shows the tree, with each association's part among its siblings" {
  site_up
  change modify account phys set fairshare=29
  lines_are "$(sshare -a -P | head -n 4)" 'Account|User|RawShares|NormShares|RawUsage|EffectvUsage|FairShare' \
    'root|||0.000000|0|0.000000|' ' root|root|1|0.025000|0|0.000000|1.000000' ' chem||10|0.250000|0|0.000000|'
  lines_are "$(sshare -nP -u nobody -o account,user,normshares | tail -n 3)" ' phys||0.725000' '  optics||1.000000' \
    '   optics|nobody|1.000000'
  lines_are "$(sshare -U -u nobody --format Account%8 --noheader)" '    chem ' '  optics '
  lines_are "$(muster sshare -np -A chem -a -o account,user,levelfs)" 'chem||inf|' ' chem|nobody|inf|'
  is "$(sshare -nP -A chem -u root -o user | xargs)" ''
  has "$(sshare -l)" ' NormUsage '
}

@test "sprio takes the priorities of jobs in line apart" {
  cluster_up PriorityType=priority/multifactor PriorityWeightJobSize=1600 PriorityWeightPartition=10
  scontrol update NodeName=ALL State=DRAIN Reason=test
  sbatch --nice=5 --wrap true
  sbatch -N2 -n8 --wrap true
  sbatch -H --wrap true
  sbatch -d afterok:1 --wrap true
  sbatch --begin=now+1day --wrap true
  lines_are "$(sprio)" '          JOBID PARTITION   PRIORITY       SITE    JOBSIZE  PARTITION' \
    '              1 main             505          0        500         10' \
    '              2 main            1610          0       1600         10'
  lines_are "$(sprio -h -S -Y -o '%i %j %N')" '2 1.0000000 0' '1 0.3125000 5'
  is "$(sprio -hn -j 2 | xargs) / $(sprio -hw | xargs)" '2 main 0.00000037 1.0000000 1.0000000 / Weights 0 1600 10'
  is "$(sprio -h -p short)" ''
  has "$(muster sprio -l -u "$EUID")" ' USER   PRIORITY       SITE        AGE      ASSOC  FAIRSHARE '
  run -0 sprio -j 99
  is "$output" 'Unable to find jobs matching user/id(s) specified'
}

@test "sprio has nothing to say under priority/basic" {
  cluster_up
  run -1 sprio
  has "$output" 'You are not running a supported priority plugin'
}
