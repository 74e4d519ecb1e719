#!/usr/bin/env bats
# shellcheck disable=SC2016 # the jobs' shells expand these
load cluster

@test "a script comes from a file, standard input or --wrap, and is copied when submitted" {
  cluster_up
  printf '%s\n' '#!/bin/sh' 'printf "<%s>" "$SLURM_JOB_NAME" "$@"' >job.sh
  is "$(sbatch -H job.sh 'two words' --time=5 '')" 'Submitted batch job 1'
  echo 'echo edited' >>job.sh
  is "$(printf '%s\n' '#!/bin/sh' 'echo "piped to $SLURM_JOB_NAME"' | sbatch --parsable)" 2
  is "$(sbatch -Q --wrap 'echo $((6 * 7)); cat')" ''
  scontrol release 1
  wait_until queue_is_empty
  is "$(cat slurm-1.out)" '<job.sh><two words><--time=5><>'
  lines_are "$(cat slurm-2.out slurm-3.out)" 'piped to sbatch' 42
}

@test "the command line overrides SBATCH_ variables, which override #SBATCH lines" {
  cluster_up
  cat >job.sh <<'END'
#!/bin/bash
#SBATCH --job-name="two words" -p short   # it's a comment

#SBATCH --cpus 2 -t5 --mem-per-cpu=7
##SBATCH -n 2
true
#SBATCH -t 9
END
  sbatch -H job.sh
  SBATCH_TIMELIMIT=7 SBATCH_PARTITION=main sbatch -H job.sh
  SBATCH_TIMELIMIT=7 sbatch -H -t 8 --mem=1g -J '' job.sh
  lines_are "$(squeue -h -S i -o '%j|%P|%l|%C|%m')" 'two words|short|5:00|2|7M' 'two words|main|7:00|2|7M' 'job.sh|short|8:00|2|1G'
}

@test "a script that cannot work is refused with the cause" {
  cluster_up
  refused() { printf '%b' "$2" >job.sh; run "-$1" sbatch job.sh; has "$output" "$3"; }
  refused 1 '' 'Batch script is empty!'
  refused 1 'echo hello\n' 'does not look like a batch script'
  refused 1 '#!/bin/sh\r\ntrue\r\n' 'DOS line breaks'
  refused 1 '\xef\xbb\xbf#!/bin/sh\n' 'byte-order mark'
  refused 255 '#!/bin/sh\n\n#SBATCH --no-such\n' "job.sh, line 3: unrecognized option '--no-such'"
  refused 255 '#!/bin/sh\n#SBATCH --mem=lots\n' "job.sh, line 2: 'lots' is not a memory size"
  refused 255 '#!/bin/sh\n#SBATCH -J my job\n' "job.sh, line 2: 'job' is not an option"
  refused 255 '#!/bin/sh\n#SBATCH\xc2\xa0-p short\n' 'job.sh, line 2: the line holds a no-break space'
  refused 1 '#!/bin/sh\n#SBATCH --mem=1 --mem-per-cpu=1\n' 'mutually exclusive'
  run -1 sbatch /dev/zero
  has "$output" 'larger than the limit of 4194304 bytes'
  is "$(squeue -h -t all)" ''
}

@test "the state and ExitCode follow the script's status or signal" {
  cluster_up
  for command in true 'exit 3' 'kill -KILL $$' 'kill -USR1 0'; do sbatch --wrap "$command"; done
  wait_until queue_is_empty
  lines_are "$(squeue -h -t all -S i -o '%T %r %{exit_code}')" 'COMPLETED None 0:0' 'FAILED NonZeroExitCode 3:0' \
    'FAILED NonZeroExitCode 0:9' 'FAILED NonZeroExitCode 0:10'
}

@test "output goes to the files that -o and -e name, in folders that are made for them" {
  cluster_up
  echo old | tee kept >replaced
  (umask 027; sbatch -J name -w n2 -o 'new/%x-%j-%N.out' -e 'new/%3j.err' --wrap 'echo out; echo err >&2')
  sbatch -o kept --open-mode=append -i kept --wrap 'wc -l'
  sbatch -o replaced --wrap 'echo out; echo err >&2'
  wait_until queue_is_empty
  lines_are "$(grep . new/* kept replaced)" new/001.err:err new/name-1-n2.out:out kept:old kept:1 replaced:out replaced:err
  is "$(stat -c %a new/001.err)" 640
}

@test "a job that cannot be launched fails, and says why" {
  cluster_up
  touch file
  sbatch -o file/out --wrap 'touch ran'
  sbatch -D typo --wrap 'touch ran'
  echo '#!/no/such/shell' | sbatch
  for id in 1 2 3; do wait_job $id 'FAILED JobLaunchFailure'; done
  has "$(scontrol show job 1)" "cannot open the output file $PWD/file/out: Not a directory"
  has "$(scontrol show job 2)" "cannot enter the folder $PWD/typo: No such file or directory"
  has "$(cat slurm-3.out)" 'the interpreter that its first line names: No such file or directory'
  [[ ! -e ran && ! -e typo ]]
}

@test "a job gets its submitter's environment and is told its allocation" {
  cluster_up
  ODD=$'a=b\nc' SLURM_STEP_ID=9 sbatch -N2 -n3 -c2 --mem=1g --wrap 'echo "$ODD"; env >env'
  wait_job 1 COMPLETED
  lines_are "$(cat slurm-1.out)" a=b c
  lines_are "$(grep -E '^SLURM_(JOB_(ID|NODELIST|CPUS_PER_NODE)|NTASKS|TASKS_PER_NODE|MEM_.*|STEP_ID)=' env | sort)" \
    SLURM_JOB_CPUS_PER_NODE=4,2 SLURM_JOB_ID=1 'SLURM_JOB_NODELIST=n[1-2]' SLURM_MEM_PER_NODE=1024 SLURM_NTASKS=3 \
    SLURM_TASKS_PER_NODE=2,1
}

@test "-p, -w, -x, -C and --exclusive choose the nodes" {
  cluster_up
  for options in '' '-p short' '-w n2' '-x n1' '-C amd' '-C amd|intel -N2' '--exclusive -n5'; do
    read -ra words <<<"$options"
    wait_job "$(submit "${words[@]}" --wrap true)" COMPLETED
  done
  lines_are "$(squeue -h -t all -S i -o '%N %C')" 'n1 1' 'n2 1' 'n2 1' 'n2 1' 'n2 1' 'n[1-2] 2' 'n[1-2] 8'
}

@test "jobs wait for CPUs and memory, and start in order" {
  cluster_up
  sbatch -w n1 --mem=3000 --wrap "$UNTIL_GO"
  sbatch -w n2 -c 4 --wrap "$UNTIL_GO"
  for name in first second; do sbatch -N2 --mem=3000 --wrap "echo $name >>order"; done
  lines_are "$(squeue -h -S i -o '%t %r')" 'R None' 'R None' 'PD Resources' 'PD Priority'
  is "$(node_field n1 State) $(node_field n1 AllocMem) $(node_field n2 State)" 'MIXED 3000 ALLOCATED'
  touch go
  wait_until queue_is_empty
  lines_are "$(cat order)" first second
}

@test "dependencies wait, also for jobs that have left memory" {
  cluster_up
  sbatch -H --wrap 'touch first; exit 1'
  sbatch -d afterany:1 --wrap 'mv first second'
  sbatch -d afterok:1 --wrap 'touch wrong'
  is "$(squeue -h -j 2 -o '%r %E')" 'Dependency afterany:1(unfulfilled)'
  scontrol release 1
  wait_job 2 COMPLETED
  is "$(job_state 3)" 'CANCELLED DependencyNeverSatisfied'

  echo MinJobAge=1 >>"$MUSTER_CONF"
  scontrol reconfigure
  all_have_left() { [[ -z $(squeue -h -t all) ]]; }
  wait_until all_have_left
  sbatch -d afterok:2 --wrap 'mv second third'
  run -0 sbatch -d afterok:3 --wrap 'touch wrong'
  has "$output" 'the first cause is that job 1 ended as FAILED'
  run -1 sbatch -d afterok:99 --wrap true
  has "$output" 'Job dependency problem'
  wait_until test -e third
  [[ ! -e wrong ]]
}

@test "what a script leaves behind may finish writing, and is then killed" {
  cluster_up
  cat >job.sh <<'END'
#!/bin/bash
setsid sh -c 'echo $$ >stray; exec sleep 1000' &
until [[ -s stray ]]; do sleep 0.02; done
seq 20000 > >(sort -rn >sorted)
END
  sbatch job.sh
  wait_job 1 COMPLETED
  is "$(wc -l <sorted)" 20000
  is_gone "$(cat stray)"
}

@test "scancel asks with SIGTERM, and insists with SIGKILL" {
  cluster_up
  sbatch -w n1 --wrap "trap 'echo got TERM; exit' TERM; $UNTIL_GO"
  sbatch --wrap "trap '' TERM; $UNTIL_GO"
  sbatch -H --wrap true
  wait_until started 2
  scancel 1 2,3 99
  wait_until queue_is_empty
  lines_are "$(squeue -h -t all -S i -o '%T %{exit_code}' | tail -n 2)" 'CANCELLED 0:9' 'CANCELLED 0:0'
  has "$(cat slurm-1.out)" '*** JOB 1 ON n1 CANCELLED AT '
  has "$(cat slurm-1.out)" 'got TERM'
  no_supervisors
}

@test "scancel picks jobs by its filters, and an empty filter picks none" {
  cluster_up
  for options in '-J a' '-J a -p short' '-J b'; do read -ra words <<<"$options"; sbatch -H "${words[@]}" --wrap true; done
  run -1 scancel
  run -1 scancel -u ''
  run -1 scancel -n , -t PENDING
  run -1 scancel -u no-such-user
  is "$output" 'scancel: error: Invalid user name: no-such-user'
  is "$(scancel -v -n a -p short 2>&1)" 'scancel: Terminating job 2'
  is "$(scancel -v 99 2>&1)" 'scancel: error: Kill job error on job id 99: Invalid job id specified'
  lines_are "$(squeue -h -o %i)" 1 3
  scancel --me
  queue_is_empty
}

@test "scancel -s signals the script, or every process once" {
  cluster_up
  cat >job.sh <<'END'
#!/bin/bash
trap 'echo script >>got' USR1
srun bash -c 'trap "echo task >>got" USR1; touch ready; until [[ -e go ]]; do sleep 0.02 & wait; done' &
until [[ -e go ]]; do sleep 0.02 & wait $!; done
wait
END
  sbatch job.sh
  wait_until test -e ready
  got() { [[ $(sort got | xargs) == "$1" ]]; }
  scancel -b -s USR1 1
  wait_until got script
  scancel -f -s SIGUSR1 1
  wait_until got 'script script task'
  touch go
  wait_job 1 COMPLETED
  got 'script script task'
}

@test "a supervisor that goes on to another script keeps nothing of the last, and does not stay" {
  cluster_up
  local tell='echo "$PPID $SLURM_JOB_ID ${ONLY-none}" >>told'
  is_reused() {
    : >told
    ONLY=first sbatch -W -w n1 --wrap "$tell; exit 3" && return 1
    sbatch -W -w n1 --wrap "$tell" && (($(cut -d' ' -f1 told | uniq | wc -l) == 1))
  }
  wait_until is_reused
  local first second
  { read -ra first; read -ra second; } <told
  is "${first[2]} ${second[2]} $((second[1] - first[1]))" 'first none 1'
  is "$(job_field "${first[1]}" ExitCode) $(job_field "${second[1]}" ExitCode)" '3:0 0:0'
  wait_until is_gone "${first[0]}"
}
