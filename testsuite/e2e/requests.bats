#!/usr/bin/env bats
# shellcheck disable=SC2016 # the jobs' shells expand these
load cluster

is_stopped() { [[ $(ps -o stat= -p "$1") == T* ]]; }
is_going() { ! is_stopped "$1"; }

@test "what a job has asked for is shown after a restart, and followed" {
  cluster_up
  sbatch -H -p short,main -N 1-2 -C '[intel|amd]' --prefer=amd --begin=2037-03-04T05:06 --deadline=2038-01-01 -t 20 \
    --time-min=5 --nice -A lab -q long --comment=note --mail-type=end,fail --mail-user=ann@example.org \
    --wrap 'echo "$SLURM_JOB_PARTITION $SLURM_JOB_NODELIST $SLURM_JOB_ACCOUNT $SLURM_JOB_QOS"'
  scontrol release 1
  restart_controller
  is "$(squeue -h -A lab -q long -p main -o '%P %r %S %y %f %k')" 'short,main BeginTime 2037-03-04T05:06:00 100 [intel|amd] note'
  is "$(squeue -h -A other)" ''
  is "$(squeue -h -o %e) $(job_field 1 NumNodes)" '2037-03-04T05:16:00 1-2'
  for pair in Deadline=2038-01-01T00:00:00 TimeMin=00:05:00 Prefer=amd 'MailUser=ann@example.org MailType=END,FAIL'; do
    has "$(scontrol show job 1)" "$pair"
  done
  wait_until node_answers n2
  scontrol update job 1 StartTime=now
  wait_job 1 COMPLETED
  is "$(cat slurm-1.out) $(job_field 1 TimeLimit)" 'short n2 lab long 00:10:00'
}

@test "a job that cannot meet its deadline ends, and sbatch --wait hears of it" {
  cluster_up
  run -1 sbatch -W -H -t 1 --deadline=now+63 --wrap true
  is "$(job_state 1)" 'DEADLINE DeadLine'
}

@test "--signal warns the script, or its steps, even if the controller was away at that moment" {
  cluster_up
  cat >job.sh <<'END'
#!/bin/sh
trap 'echo script >>"warned.$SLURM_JOB_NAME"' USR1
srun sh -c 'trap "echo step >>warned.$SLURM_JOB_NAME" USR1; echo >>starts; until [ -e go ]; do sleep 0.02; done' &
until [ -e go ]; do sleep 0.02; done
END
  sbatch -J shell -t 60 --signal=B:USR1@1800 job.sh
  sbatch -J steps -t 60 --signal=SIGUSR1@1800 job.sh
  wait_until started 2
  stop_node n1
  scontrol update job 1,2 TimeLimit=20
  restart_controller
  start_node n1
  wait_until test -s warned.shell -a -s warned.steps
  touch go
  wait_until queue_is_empty
  lines_are "$(cat warned.shell warned.steps)" script step
}

@test "mail goes through MailProg, with the job's name as mere text" {
  printf '%s\n' '#!/bin/sh' "echo \"\$1|\$2|\$3|\$SLURM_JOB_MAIL_TYPE|\${SECRET-}\" >>$PWD/mail" >mailer
  chmod +x mailer
  SECRET=leaked cluster_up "MailProg=$PWD/mailer" MailDomain=example.org
  sbatch -H -J $'$(touch x)\nBcc:' --mail-type=ALL --mail-user=ann --wrap 'exit 3'
  run -0 sbatch -W --mail-type=END --mail-user='-X/tmp/log' --wrap true
  has "$output" 'is not an address, so no mail will be sent'
  SECRET=leaked restart_controller
  scontrol release 1
  wait_until grep -q Failed mail
  lines_are "$(sed -E 's/[0-9:]{8}/T/' mail)" '-s|Slurm Job_id=1 Name=$(touch x)?Bcc: Began, Queued time T|ann@example.org|Began|' \
    '-s|Slurm Job_id=1 Name=$(touch x)?Bcc: Failed, Run time T, FAILED, ExitCode 3|ann@example.org|Failed|'
}

@test "a MailProg that hangs or is missing holds up no job" {
  printf '%s\n' '#!/bin/sh' "touch $PWD/called; exec sleep 600" >mailer
  chmod +x mailer
  cluster_up "MailProg=$PWD/mailer"
  sbatch -W --mail-type=BEGIN,END --wrap true
  wait_until test -e called
  sbatch -W --wrap true
  stop controller
  log_has controller 'did not end in time, and was killed'
  rm mailer
  start_controller
  sbatch -W --mail-type=END --wrap true
  wait_until log_has controller 'MailProg: cannot run'
}

@test "an update is refused with the numbers, or kept" {
  cluster_up
  sbatch -H -J before -t 5 --wrap 'echo "$SLURM_JOB_NAME $SLURM_NTASKS $SLURM_MEM_PER_NODE $SLURM_JOB_PARTITION"'
  run -1 scontrol update JobId=1 JobName=after MinMemoryNode=5G
  lines_are "$output" 'scontrol: error: --mem=5G needs 5G on one node; the largest in partition main has 4000M (n1, as configured)' \
    'scontrol: error: it would fit with MinMemoryNode=4000M' 'Requested node configuration is not available for job 1'
  run -1 scontrol update JobId=1 Colour=red
  has "$output" 'cannot update Colour of a job'
  run -1 scontrol update JobId=1 Dependency=afterany:1
  has "$output" 'Circular job dependency for job 1'
  scontrol update JobName=before TimeLimit+=3 part=short
  scontrol update jobid=1 name=after NumTasks=3 MinMemoryNode=64 StdOut=moved NodeList=n2 NumNodes=1
  is "$(job_field 1 ReqNodeList) $(job_field 1 NumNodes)" 'n2 1-1'
  restart_controller
  scontrol release jobname=after
  wait_job 1 COMPLETED
  is "$(cat moved) $(job_field 1 TimeLimit)" 'after 3 64 short 00:08:00'
}

@test "a job requeues itself, and one that has ended can be run again" {
  cluster_up
  sbatch -W --open-mode=append --wrap 'echo "run ${SLURM_RESTART_COUNT-0}"; [ -n "$SLURM_RESTART_COUNT" ] || scontrol requeue "$SLURM_JOB_ID"'
  scontrol requeuehold 1
  restart_controller
  is "$(job_state 1)" 'PENDING JobHeldUser'
  scontrol release 1
  wait_job 1 COMPLETED
  lines_are "$(grep ^run slurm-1.out)" 'run 0' 'run 1' 'run 2'
}

@test "suspend stops a script and its steps, and a resume reaches an agent that was away" {
  cluster_up
  sbatch -w n1 -n4 --wrap "echo \"\$SLURMD_NODENAME \$\$\" >>starts; srun -n1 sh -c '$UNTIL_GO'"
  wait_until started 2
  mapfile -t pids < <(cut -d ' ' -f 2 starts)
  scontrol suspend 1
  for pid in "${pids[@]}"; do wait_until is_stopped "$pid"; done
  srun -w n1 -n4 true
  wait_job 2 COMPLETED
  stop_node n1
  restart_controller
  is "$(squeue -h -o %t)" S
  scontrol resume 1
  is_stopped "${pids[0]}"
  start_node n1
  for pid in "${pids[@]}"; do wait_until is_going "$pid"; done
  run -1 scontrol resume 1
  has "$output" 'Job is not suspended'
  scontrol suspend 1
  scancel 1
  wait_job 1 CANCELLED
}

@test "an option's value may follow after a space, unless it may be left out" {
  cluster_up
  sbatch -H -N 1-2 -G 0 --gpus-per-node 0 --gpus-per-task 0 --signal B:USR1@5 --mail-type ALL,NONE --nice --wrap true
  is "$(squeue -h -o '%y') $(job_field 1 NumNodes)" '100 1-2'
  [[ $(scontrol show job 1) != *MailType* ]]
  run -1 scontrol update job 1 TresPerJob=gres:gpu:2
  has "$output" '--gpus=2'
  sbatch -W -N2 --exclusive -c2 -o slots --wrap 'printenv SLURM_TASKS_PER_NODE'
  is "$(cat slots)" '2(x2)'
}

@test "a suspended job is asked to stop before it is made to" {
  cluster_up
  sbatch --wrap "trap ': >asked' TSTP; sleep 600 & echo n1 \$\$ >starts; wait; wait"
  wait_until started 1
  scontrol suspend 1
  wait_until test -e asked
  wait_until is_stopped "$(cut -d ' ' -f 2 starts)"
  scancel 1
}

@test "only an administrator suspends a job or moves it up" {
  need_root
  cluster_up
  as_nobody sbatch -t 10 --wrap "$UNTIL_GO"
  wait_until started 1
  for words in 'suspend 1' 'update job 1 TimeLimit=11' 'update job 1 Nice=-1' 'update job 1 Priority=4294967295'; do
    # shellcheck disable=SC2086 # the words are to be split
    run -1 as_nobody scontrol $words
    has "$output" 'Access/permission denied for job 1'
  done
  as_nobody scontrol update job 1 TimeLimit=-2 Nice=5
  is "$(squeue -h -o '%l %y')" '8:00 5'
}

@test "--export chooses the variables, and a job that gets none starts from its user's login" {
  cluster_up
  export ONE=1 TWO='a b'
  printf 'ONE=x,y\0NEW=from\na file\0' >variables
  see='echo "${ONE-} ${TWO-} ${NEW-} ${LOGNAME-}|$SLURM_JOB_NAME"'
  exported() { LOGNAME=outer sbatch -Q -W -o out -J job "$1" --wrap "$see"; cat out; }
  is "$(exported --export=ALL,ONE=2,NEW=3)" '2 a b 3 outer|job'
  is "$(exported --export=NONE)" "   $(id -un)|job"
  is "$(exported --export=NIL)" '   |job'
  is "$(exported --export=TWO,NEW="'x,y'")" " a b 'x,y' $(id -un)|job"
  is "$(exported --export-file=variables)" $'x,y  from\na file |job'
  is "$(srun -J job --export=ONE sh -c "$see")" '1   |job'
  sbatch -H --export=ONE -o later --wrap "export NEW=3; $(command -v srun) -J job sh -c '$see'"
  restart_controller
  scontrol release 7
  wait_job 7 COMPLETED
  is "$(cat later)" '1   |wrap'
}

@test "soft resource limits and the umask are the submitter's, unless the job or the site says otherwise" {
  cluster_up
  see='echo "$(ulimit -Sn) $(ulimit -Ss) $(umask)"; env | grep -c RLIMIT || true'
  limited() { (ulimit -Sn 321; ulimit -Ss 4321; umask 027; "$@"); }
  limited sbatch -H --wrap "$see"
  restart_controller
  scontrol release 1
  wait_job 1 COMPLETED
  lines_are "$(cat slurm-1.out)" '321 4321 0027' 0
  lines_are "$(limited srun sh -c "$see")" '321 4321 0027' 0
  lines_are "$(limited srun --propagate=STACK sh -c "$see")" "$(ulimit -Sn) 4321 0027" 0
  echo PropagateResourceLimitsExcept=STACK >>"$MUSTER_CONF"
  lines_are "$(limited srun sh -c "$see")" "321 $(ulimit -Ss) 0027" 0
  run -1 srun --propagate=STAKC true
  has "$output" "'STAKC' is not ALL, NONE or one of"
}

@test "a bad value names its option, and an old abbreviation keeps its meaning" {
  cluster_up
  for option in begin=never deadline=25:00 signal=USR9 signal=USR1@x mail-type=REQUE nice=much time-min=x mem-per-gpu=x \
    kill-on-invalid-dep=maybe export==1; do
    run -255 sbatch "--$option" --wrap true
    is "${lines[-1]}" "sbatch: error: Invalid --${option%%=*} specification"
  done
  run -1 sbatch -N 1k-2K --wrap true
  has "$output" '--nodes=1024'
  run -0 sbatch -H --mail-type=END,REQUE --cpus=2 --ti 5 --q --w true
  has "$output" 'warning: --mail-type=END,REQUE holds a word that is not one of'
  is "$(squeue --a -h -o '%C %l')" '2 5:00'
}
