#!/usr/bin/env bats
# shellcheck disable=SC2016 # the jobs' shells expand these
load cluster

field() { muster why --json "${@:2}" | jq -r "$1"; }
# on_terminal COMMAND: in one of 80 columns.
on_terminal() { script -qec "stty cols 80; $1" /dev/null </dev/null | tr -d '\r'; }

# follow_each OPTION...: submits the request once with each of its suggestions, and prints those.
follow_each() {
  local suggestion options
  field '.suggestions[].options | join(" ")' -- "$@" | while read -r suggestion; do
    read -ra options <<<"$suggestion"
    sbatch --quiet --hold "$@" "${options[@]}" --wrap true </dev/null && echo "$suggestion"
  done
}

@test "a request is explained without being submitted, and each suggestion is accepted" {
  cluster_up
  is "$(field '[.verdict, .cause, .accepted] | join(" ")' -- -c2)" 'fits none true'
  is "$(field '[.verdict, .cause, .accepted] | join(" ")' -- --mem=5g)" 'never hardware false'
  printf '#!/bin/sh\n#SBATCH -p short -t 0\n' >job.sh
  lines_are "$(muster why -- job.sh)" 'this request would be refused (policy):' \
    '  --time=UNLIMITED (which is what -t 0 means) is over the limit of partition short, MaxTime=00:10:00' \
    '  it would fit with --partition=main' '  or with --time=00:10:00' 
  is "$(submit --wrap true)" 1
  lines_are "$(follow_each -N1 -n6 -C intl)" '--ntasks=4 --constraint=intel' '--constraint= --nodes=2'
  lines_are "$(follow_each --mem-per-cpu=3g -c2)" --mem-per-cpu=2000M --cpus-per-task=1
}

@test "a suggestion comes in the words that the command at hand takes" {
  cluster_up 'PartitionName=cloud Nodes=n1 AdmitInfeasible=YES'
  sbatch -H -p cloud --mem-per-cpu=5g -C 'amd|arm' -a 1-3 --wrap true
  command=$(muster why 1 | sed -n 's/^  to make the first change: //p')
  is "$command" "scontrol update JobId='1_[1-3]' Partition=main MinMemoryCPU=4000M"
  eval "$command"
  is "$(field .verdict 1)" fits
  run -1 scontrol update JobId=1 NumNodes=2
  is "${lines[1]}" 'scontrol: error: it would fit with NumNodes=1'
  run -1 srun -c5 true --cpus-per-task=4
  has "$output" '--cpus-per-task=4 comes after true, and so is one of its arguments; put it before'
}

@test "a waiting job has the same summary in muster why, scontrol and srun" {
  cluster_up
  scontrol update node=n2 state=drain reason='new disks'
  sbatch -c4 -t30 --wrap "$UNTIL_GO"
  start srun srun -J second true
  wait_until log_has srun 'next in line'
  summary='it is next in line, and job 1 holds the CPUs that it needs'
  is "$(field .summary 2)" "$summary"
  has "$(scontrol show job 2)" "Why=$summary"
  run -0 muster why 2
  has "${lines[0]}" 'job 2 (second) has been waiting since'
  has "$output" "job 1 ($(id -un)) has 4 CPUs, 400M on n1, at most until"
  has "$output" '): new disks'
  is "$(field '.start_ms - .holders[0].until_ms' 2)" 0
  is "$(job_state "$(submit --wrap true)")" 'PENDING Priority'
  is "$(field '[.groups[] | .cause + " " + .jobs[0]] | join(", ")')" 'busy 2, priority 3'
  touch go
  finish srun
  is "$(grep -c 'next in line' "$HERE/log/srun")" 1
  wait_until queue_is_empty
  is "$(muster why)" 'none of your jobs is waiting'
}

@test "an output file that could not be opened is named, also after the job has left memory" {
  cluster_up MinJobAge=1
  touch file
  sbatch -o file/batch.out --wrap true
  run -1 srun -o file/tasks.out true
  wait_until sh -c '! scontrol show job 1 && ! scontrol show job 2'
  has "$(muster why 1)" 'file/batch.out: Not a directory'
  has "$(muster why 2)" 'file/tasks.out: Not a directory'
  run -1 muster why 3
  is "$output" 'muster why: error: there is no job 3'
}

@test "demand lists what cannot run, and loses the request of an srun that is killed" {
  cluster_up 'PartitionName=cloud Nodes=n1 AdmitInfeasible=YES'
  sbatch -p cloud -a 1-30 --mem=64g --wrap true
  start srun srun -p cloud -c 16 true
  wait_job 2 'PENDING BadConstraints'
  is "$(grep -c 'needs 16 CPUs' "$HERE/log/srun")" 1
  is "$(muster demand --json | jq -c '[.shapes[] | [.count, .verdict, .cause, .needs.cpus, .needs.memory_mib]]')" \
    '[[30,"never","hardware",1,65536],[1,"never","hardware",16,1600]]'
  has "$(muster demand)" 'needs 1 node with 1 CPU, 64G of memory'
  crash srun
  wait_job 2 CANCELLED
  is "$(field .summary 2)" 'its srun has gone'
  is "$(muster demand --json | jq '.shapes | length')" 1
}

@test "the submit hook has its say on a request and on each suggestion" {
  cat >"$HERE/job_submit.lua" <<'END'
function slurm_job_submit(job)
  if job.partition == "main" then slurm.log_user("main is closed today") return slurm.ERROR end
  if job.name == "greedy" then job.pn_min_memory = 9000 end
end
END
  cluster_up JobSubmitPlugins=lua
  is "$(field '[.verdict, .cause, .summary] | join(" ")' -- -p main)" \
    'never policy the submit hook, job_submit.lua, refuses it; main is closed today'
  is "$(follow_each -p short -t 20)" --time=00:10:00
  run -1 sbatch -J greedy --wrap true
  is "${lines[1]}" 'sbatch: error: the submit hook, job_submit.lua, has set --mem=9000M'
  is "${#lines[@]}" 3
}

@test "on a terminal no line is too long, and a job's name can neither add one nor break the JSON" {
  cluster_up
  sbatch -H -J $'a\nb\e[2J\xff' -C intel --mem=1g --wrap true
  is "$(field .name 1)" $'a; b\e[2J?'
  has "$(muster why 1)" $'job 1 (a?b?[2J'
  output=$(on_terminal 'muster why; muster demand; muster why -- -C intel --mem=6g -N2 -t0 -p short; sbatch -c9 --wrap true' || true)
  has "$output" 'needs 9 CPUs'
  is "$(grep -v 'Batch job submission failed' <<<"$output" | awk 'length > 80')" ''
}

@test "a user's list has only that user's jobs" {
  need_root
  cluster_up
  sbatch -H --wrap true
  as_nobody sbatch -b now+1hour --wrap true
  is "$(as_nobody muster why --json | jq -c '[.groups[].cause]')" '["begin_time"]'
  is "$(as_nobody muster demand --json | jq -c '[.shapes[].cause]')" '["held","begin_time"]'
}
