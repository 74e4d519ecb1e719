#!/usr/bin/env bats
# The man pages and the completion.
load cluster

slurm_commands() { find "$SCRATCH/bin" -type l -printf '%f\n'; }
own_commands() { muster --help | awk '/^  [a-z]/ { print $1 }' | grep -vxFf <(slurm_commands); }

page() { sed -E 's/\\f[BIR]|\\&//g; s/\\-/-/g' "$SCRATCH/man/$1"; }

# page_has PAGE: each word of the input, of which there must be some.
page_has() {
  local wanted
  wanted=$(sort -u)
  [[ $wanted ]]
  is "$1 lacks: $(grep -vxFf <(page "$1" | grep -oE '[-A-Za-z0-9_]+') <<<"$wanted" || true)" "$1 lacks: "
}
options_of() {
  "$@" --help | grep -oP '^  (-./)?--.*|^ +(-., )?\K--[-\w]+|(?<=also )--[-\w]+' | grep -oP -- '--[-\w]+'
}

# offers LINE REPLY...: what a tab at the end of the line offers, in any order. AS may hold a command to run under.
offers() {
  # shellcheck disable=SC2016 # for the inner shell
  is "$("${AS[@]}" bash -uc '. "$0/${1%% *}"; COMP_LINE=$1 COMP_POINT=${#1}
    _muster "${1%% *}" "${1##*[ =:\"]}"; printf "%s\n" "${COMPREPLY[@]}"' "$SCRATCH/completions" "$1" 2>&1 |
    sort | xargs -d '\n')" "$(printf '%s\n' "${@:2}" | sort | xargs -d '\n')"
}

# shellcheck disable=SC2016 # those backquotes are Markdown
@test "every option is in its command's page, and every key and field in its own" {
  for name in $(slurm_commands); do options_of "$name" | page_has "$name.1"; done
  for name in $(own_commands); do
    has "$(page muster.1)" ".SS muster $name"
    options_of muster "$name" | page_has muster.1
  done
  for name in musterctld musterd; do options_of "$name" | page_has "$name.8"; done
  musterctld --keys | grep -oP '^\| `\K\w+|` *, `\K\w+(?=`[^|]* \| \w)' | page_has muster.conf.5
  musterctld --keys | sed -n '/^Without effect/,/^$/p' | grep -oE '\w+' | page_has muster.conf.5
  sacct --helpformat | xargs -n 1 | page_has sacct.1
  grep -qE '^%P  Partition +PARTITION$' <(page squeue.1)
  grep -qE '^SBATCH_TIMELIMIT +--time$' <(page sbatch.1)
  grep -qE '^SLURM_STDOUTMODE +--output$' <(page srun.1)
  run ! grep SLURM_OUTPUT <(page srun.1)
}

@test "the pages are well-formed, and point to documents that exist" {
  command -v groff || skip 'groff is missing'
  for file in "$SCRATCH"/man/*.[158]; do
    is "$(groff -man -ww -z "$file" 2>&1)" ''
    for document in $(page "${file##*/}" | grep -oP '[-a-z]{2,}\.md\b'); do
      ls "$BATS_TEST_DIRNAME/../../docs/$document"
    done
  done
}

@test "the example of a configuration is one" {
  sed -n '/^\.EX/,/^\.EE/{/^\./!p}' <(page muster.conf.5) >example
  grep -v File= example >muster.conf
  grep File= example >gres.conf
  musterctld --check -f muster.conf
}

@test "options, subcommands, keys and fields complete without a cluster" {
  for name in $(slurm_commands) musterctld musterd; do
    offers "$name --usa" --usage
    bash -c '. "$0/$1"; complete -p "$1"' "$SCRATCH/completions" "$name"
  done
  offers 'muster sq' squeue
  offers 'muster up --n' --nodes=
  offers 'muster sbatch --mem-p' --mem-per-cpu= --mem-per-gpu=
  offers 'muster why -- --wr' --wrap=
  offers 'squeue --form' --format=
  offers 'scontrol show j' jobs
  offers 'sbatch --kill-on-invalid-dep=' yes no
  offers 'sbatch -J name job.sh --wr'
  offers 'srun -n1 hostname : --ntasks-per-n' --ntasks-per-node=
  offers 'scontrol -o req' requeue requeuehold
  offers 'scontrol update jobid=1 timel' TimeLimit=
  offers 'scontrol update NodeName=n1 State=RES' RESUME
  offers 'sacctmgr modify qos short set MaxJobsPerU' MaxJobsPerUser=
  offers 'sacct -o JobID,ExitC' JobID,ExitCode
  offers 'squeue -t pend' PENDING
}

@test "partitions, nodes and jobs complete from the cluster" {
  cluster_up
  submit -J first --wrap "srun sh -c '$UNTIL_GO'"
  submit --hold --array=1-3 --wrap true
  wait_until started 1
  export SQUEUE_STATES=FAILED SINFO_PARTITION=short
  offers 'sbatch -p ' main short
  offers 'sbatch --part=main,' main,short
  offers 'squeue -hps' -hpshort
  offers 'srun -N 1 -w n1,' n1,n2
  offers 'srun -C "intel&a' 'intel&amd'
  offers 'sbatch -d afterok:1:' 1 2
  offers 'scontrol show node ' n1 n2
  offers 'scontrol show job ' 1 2
  offers 'scontrol update PartitionName=s' short
  offers 'scontrol update JobId=' 1 2
  offers 'scontrol release ' 2
  offers 'muster why ' 1 2
  offers 'scancel 1 ' 1 2
  offers 'scancel 1.0' 1.0
  offers 'scancel --name f' first
  unset SQUEUE_STATES
  touch go
  wait_job 1 COMPLETED
  offers 'scancel ' 2
  offers 'sacct -j ' 1 2
}

@test "a user is offered anyone's job to look at, and only their own to cancel" {
  need_root
  configure 'NodeName=n1 RealMemory=1000' 'PartitionName=main Nodes=ALL Default=YES'
  start_controller
  submit --hold --wrap true
  as_nobody sbatch --hold --wrap true
  AS=(as_nobody)
  offers 'muster why ' 1 2
  offers 'scancel ' 2
}

# shellcheck disable=SC2016 # it is the name
@test "in an interactive shell, a tab completes a name as text" {
  cluster_up
  submit --hold -J 'a $(touch ran) *;b' --wrap true
  printf '%s\n' ". $SCRATCH/completions/squeue" $'squeue --partition=short,m\t--name a\t-o id=%i' exit |
    TERM=dumb timeout 20 script -qec 'bash --norc -i' /dev/null >screen
  has "$(<screen)" '--partition=short,main --name '
  has "$(<screen)" id=1
  [[ ! -e ran ]]
}

@test "completion is quick and silent when the controller is stuck or gone" {
  configure 'NodeName=n1' 'PartitionName=main Nodes=ALL'
  start_controller
  offers 'sinfo -p ' main
  SECONDS=0
  kill -STOP "${PIDS[controller]}"
  offers 'sinfo -p '
  stop controller
  offers 'scancel '
  ((SECONDS < 15))
}
