#!/usr/bin/env bats
# shellcheck disable=SC2016 # the jobs' shells expand these
load cluster

# hook: standard input is the body of slurm_job_submit. hook_file: it is the whole file.
hook_file() { cat >"$HERE/hook.new" && mv "$HERE/hook.new" "$HERE/job_submit.lua"; }
hook() { { echo 'function slurm_job_submit(job, partitions, uid)'; cat; echo 'end'; } | hook_file; }
workers() { processes_named muster-hook; }
no_workers() { [[ -z $(workers) ]]; }
said() { "$@" 2>&1 | sed -n 's/^[a-z]*: \(error: \)\?> //p'; }

@test "a hook reads a job with Slurm's names and unset values, whatever Lua it was written for" {
  hook <<'END'
  local function show(names)
    local values = {}
    for name in names:gmatch("%S+") do values[#values + 1] = tostring(job[name]) end
    slurm.log_user("> %s", table.concat(values, " "))
  end
  show(job.comment)
  if job.name == "old" then
    slurm.log_user("> %u %d %d%% %s %s", uid, 7 / 2, 50, loadstring("return 1")(), unpack({ "a" }))
    slurm.log_user("> %s %s %s", os.execute("true") == 0, os.execute("exit 3"), string.format("%d", slurm.MEM_PER_CPU))
    slurm.log_user("> %s %s %s", job.argv[0], job.argv[1], job.environment.COLOUR)
    slurm.log_user("> 100% of a slip")
  end
  return slurm.ERROR
END
  cluster_up JobSubmitPlugins=lua
  unset_values='time_limit min_nodes num_tasks cpus_per_task ntasks_per_node shared requeue nice min_mem_per_node gres partition min_cpu min_cpus req_switch'
  is "$(said sbatch --comment="$unset_values" --wrap true)" \
    '4294967294 4294967294 4294967294 65534 65534 65534 65534 4294967294 nil nil nil nil 1 4294967294'
  is "$(said sbatch --comment="$unset_values" -t 1:00:00 -N2 --ntasks-per-node=2 -c3 --exclusive --no-requeue --nice=5 --mem=1g \
    --gres=gpu:t4:1 -p short --wrap true)" '60 2 4 3 2 0 0 2147483653 1024 gpu:t4:1 short nil 12 4294967294'
  is "$(said srun --comment='script tres_per_job tres_per_task mail_type priority user_name work_dir argc' -G2 --gpus-per-task=a100:1 \
    --mail-type=END,INVALID_DEPEND -H true now)" "nil gpu:2 gpu:a100:1 1026 0 $(id -un) $PWD 2"
  is "$(said sbatch --comment='min_nodes num_tasks min_cpus pn_min_cpus' -w 'n[1-2]' --ntasks-per-node=2 -c3 --wrap true)" '2 4 12 3'
  printf '#!/bin/sh\n' >job.sh
  lines_are "$(COLOUR=red said sbatch -J old --comment=name job.sh x)" old "$EUID 3 50% 1 a" 'true 768 9223372036854775808' \
    'job.sh x red' '100% of a slip'
}

@test "what a hook writes is what is judged and run" {
  hook <<'END'
  job.partition, job.time_limit, job.num_tasks, job.cpus_per_task = "short", 15 / 2, 2, 2
  job.account, job.admin_comment, job.wckey, job.features, job.requeue = "chem", "seen", "key", "amd", 0
  job.min_mem_per_cpu, job.pn_min_memory, job.min_cpus = 50, job.pn_min_memory, job.min_cpus
  job.environment.ADDED, job.no_such_field = "by hook", 1
  if job.name == "large" then job.pn_min_memory = 9000 end
  if job.name == "held" then job.priority, job.nice = 0, slurm.NICE_OFFSET - 3 end
  if job.name == "wrong" then job.min_nodes = "many" end
END
  cluster_up JobSubmitPlugins=lua
  sbatch -W -o out --mem=99g --wrap 'echo "$ADDED $SLURM_NTASKS $SLURM_MEM_PER_CPU $SLURMD_NODENAME"'
  is "$(cat out)" 'by hook 2 50 n2'
  is "$(squeue -h -t all -O partition:6,timelimit:5,account:5,admin_comment:5,wckey:4,requeue:1)" 'short 7:00 chem seen key 0'
  log_has controller 'job_desc.no_such_field cannot be set here'
  is "$(srun hostname | wc -l)" 2
  is "$(job_state "$(submit -J held --wrap true)")" 'PENDING JobHeldUser'
  run -1 sbatch -J large --wrap true
  has "$output" '--mem=9000M needs 9000M on one node'
  run -1 sbatch -J wrong --wrap true
  has "$output" 'job_submit.lua:8: job_desc.min_nodes takes a number'
}

@test "a refusal has the hook's words and Slurm's phrase, and makes no job" {
  hook <<'END'
  slurm.log_user("first\nsecond")
  slurm.log_info("for the log: %s", job.name)
  return tonumber(job.name) or slurm["ESLURM_" .. job.name]
END
  cluster_up JobSubmitPlugins=job_submit/lua
  run -1 sbatch -J INVALID_ACCOUNT --wrap true
  lines_are "$output" 'sbatch: error: first' 'sbatch: error: second' 'sbatch: error: the submit hook, job_submit.lua, has refused the job' \
    'sbatch: error: Batch job submission failed: Invalid account or account/partition combination specified'
  for case in '2072 Invalid generic resource' '2057 Invalid wckey' 'NEVER_HEARD_OF Unspecified error' '-1 Unspecified error'; do
    run -1 sbatch --job-name="${case%% *}" --wrap true
    has "${lines[-1]}" "Batch job submission failed: ${case#* }"
  done
  log_has controller 'job_submit.lua: for the log: 2072'
  run -0 sbatch -H -J 0 --wrap true
  lines_are "$output" 'sbatch: first' 'sbatch: second' 'Submitted batch job 1'
}

@test "each job of an update goes before the hook, in whatever form the limit is given" {
  hook_file <<'END'
function slurm_job_submit() end
function slurm_job_modify(change, job, partitions, uid)
  if job.name == "locked" then slurm.log_user("job %u is locked", job.job_id); return slurm.ESLURM_ACCESS_DENIED end
  if change.time_limit ~= slurm.NO_VAL then change.time_limit = math.min(change.time_limit, 2 * job.time_limit) end
  return slurm.SUCCESS
end
END
  cluster_up JobSubmitPlugins=lua
  sbatch -H -t 5 --wrap true
  sbatch -H -t 7 -a 1-4 --wrap true
  sbatch -H -t 9 -J locked --wrap true
  run -1 scontrol update job 1,2_3,3 TimeLimit+=100
  lines_are "$output" 'scontrol: error: job 3 is locked' 'scontrol: error: the submit hook, job_submit.lua, has refused that for job 3' \
    'Access/permission denied for job 3'
  lines_are "$(squeue -h -o '%i %l' | sort)" '1 10:00' '2_3 14:00' '2_[1-2,4] 7:00' '3 9:00'
  run -1 scontrol release 3
  scontrol release 1
  scancel 3
}

@test "a hook rules on a job as it is by then, and has its say on holds and releases" {
  hook_file <<'END'
function slurm_job_submit() end
function slurm_job_modify(change, job)
  if change.comment == "slow" then
    os.execute("cd " .. job.work_dir .. "; touch reached; until [ -e go ]; do sleep 0.02; done")
    if job.partition == "short" then return slurm.ERROR end
  end
  if change.priority == 0 then change.comment = "held" end
  if change.priority == slurm.INFINITE then change.priority = slurm.NO_VAL end
end
END
  cluster_up JobSubmitPlugins=lua JobSubmitTimeout=60
  sbatch -t 5 --begin=tomorrow --wrap true
  start update scontrol update job 1 Comment=slow
  wait_until test -e reached
  scontrol update job 1 Partition=short
  touch go
  finishes_with update 1
  log_has update 'has refused that'
  scontrol uhold 1
  scontrol release 1
  is "$(squeue -h -o '%r %k')" 'JobHeldUser held'
}

@test "a hook that loops, hangs, throws, crashes or eats memory costs only that submission" {
  hook <<'END'
  io.open(job.work_dir .. "/reached-" .. job.name, "w"):close()
  if job.name == "loops" then while true do pcall(function() while true do end end) end end
  if job.name:find("hangs") then os.execute("exec sleep 600") end
  if job.name == "throws" then error("a secret") end
  if job.name == "crashes" then os.execute("kill -KILL $PPID") end
  if job.name == "exits" then os.exit(0) end
  if job.name == "eats" then hoard = {}; while true do hoard[#hoard + 1] = ("x"):rep(1 << 22) .. #hoard end end
  if job.name == "babbles" then return "yes" end
  local room = ("x"):rep(1 << 25)
END
  cluster_up JobSubmitPlugins=lua JobSubmitTimeout=60
  for i in 1 2 3 4 5 6; do start "hangs$i" sbatch -J "hangs$i" --wrap true; done
  for i in 1 2 3 4 5 6; do wait_until test -e "reached-hangs$i"; done
  for case in 'throws a secret' 'crashes it ended with signal 9' 'exits it exited with status 0' 'eats not enough memory' 'babbles which is not a code'; do
    run -1 sbatch -J "${case%% *}" --wrap true
    has "$output" 'the submit hook, job_submit.lua, has failed'
    has "$output" "${case#* }"
    sbatch -H --wrap true
  done

  echo JobSubmitTimeout=1 >>"$MUSTER_CONF"
  scontrol reconfigure
  for name in loops hangs; do
    run -1 srun -J "$name" true
    has "$output" 'job_submit.lua, has failed: it did not finish within JobSubmitTimeout=1 s'
  done
  is "$(squeue -h | wc -l)" 5

  for i in 1 2 3 4 5 6; do stop "hangs$i" || true; done
  crash controller
  wait_until no_workers
  no_sleepers() { [[ -z $(processes_named sleep) ]]; }
  wait_until no_sleepers
}

@test "an edited hook is picked up, and one that does not load leaves the last good one in force" {
  hook <<<'job.comment = "one"'
  cluster_up JobSubmitPlugins=lua JobSubmitTimeout=2
  comment() { job_field "$(submit -H --wrap true)" Comment; }
  is "$(comment)" one
  hook <<<'job.comment = "two"'
  is "$(comment)" two
  for broken in 'function (' 'error("at the top")' 'x = 1' 'while true do end' 'os.exit(3)'; do
    hook_file <<<"$broken"
    is "$(comment) $(comment)" 'two two'
  done
  is "$(grep -c 'job_submit.lua does not load' "$HERE/log/controller")" 5
  rm "$HERE/job_submit.lua"
  restart_controller
  is "$(comment)" two

  echo 'return { word = "three" }' >"$HERE/words.lua"
  printf '\xef\xbb\xbf#!/usr/bin/lua\r\nlocal words = require("words")\r\nfunction slurm_job_submit(job) job.comment = words.word end\r\nreturn slurm.SUCCESS' | hook_file
  is "$(comment)" three
  echo 'return { word = "four" }' >"$HERE/words.lua"
  scontrol reconfigure
  is "$(comment)" four
  hook_file <<<'local words = require("later"); function slurm_job_submit(job) job.comment = words.word end'
  is "$(comment)" four
  echo 'return { word = "five" }' >"$HERE/later.lua"
  is_five() { [[ $(comment) == five ]]; }
  wait_until is_five
}

@test "with no hook that has ever loaded, no job gets in" {
  cluster_up JobSubmitPlugins=lua
  run -1 sbatch --wrap true
  has "$output" 'job_submit.lua, has failed: no version of it loads'
  hook_file <<<'function ('
  run -1 musterctld --check
  has "$output" 'job_submit.lua:1:'
  hook </dev/null
  is "$(submit -H --wrap true)" 1
}

@test "a hook may call the cluster's commands, sbatch among them" {
  hook <<'END'
  if job.name == "outer" then
    job.dependency = "afterany:" .. io.popen("sbatch --parsable -H -J inner --wrap true"):read("l")
    job.comment = io.popen("squeue -h -o %j"):read("l")
  end
END
  cluster_up JobSubmitPlugins=lua
  sbatch -J outer --wrap true
  is "$(squeue -h -n outer -o '%i %E %k')" '2 afterany:1(unfulfilled) inner'
}

@test "a submission that is sent again while the hook runs makes one job" {
  hook <<'END'
  io.open(job.work_dir .. "/reached", "w"):close()
  os.execute("until [ -e " .. job.work_dir .. "/go ]; do sleep 0.02; done")
END
  cluster_up JobSubmitPlugins=lua JobSubmitTimeout=60
  start sbatch sbatch -H --wrap true
  wait_until test -e reached
  stop controller
  start_controller
  touch go
  finish sbatch
  is "$(squeue -h -o %i)" 1
}

@test "the example caps memory before any node has registered, and then goes by the largest" {
  cp "$BATS_TEST_DIRNAME/../../etc/job_submit.lua" "$HERE"
  configure JobSubmitPlugins=lua 'NodeName=n[1-2]' 'PartitionName=main Nodes=ALL Default=YES'
  start_controller
  run -1 sbatch --mem-per-cpu=300g -c2 --wrap true
  has "$output" 'this job needs 614400 MB on a node, and the most to be had there is 524288 MB'
  has "$output" 'Memory required by task is not available'
  run -1 sbatch --mem-per-cpu=100g -N1 -n8 --wrap true
  has "$output" 'needs 819200 MB'
  sbatch -H --mem=5000 --wrap true
  start_node n1 'CPUs=2 RealMemory=8000 Gres=gpu:3'
  sbatch -H --mem=9000 --wrap true
  start_node n2 'CPUs=6 RealMemory=1000'
  run -1 scontrol update job 1 MinMemoryNode=8001
  has "$output" 'the most to be had there is 8000 MB'

  echo GresTypes=gpu >>"$MUSTER_CONF"
  scontrol reconfigure
  hook <<<'local p = partitions.main; slurm.log_user("> %d %d %d %s", p.max_node_memory, p.max_node_cpus, p.max_node_gpus, p.has_unknown_nodes)'
  is "$(said sbatch -H --wrap true)" '8000 6 3 false'
}

@test "a user sees neither the hook's secrets nor partitions that are not theirs, and cannot pass for it" {
  need_root
  hook <<'END'
  if job.name == "throws" then error("a secret") end
  local names = {}
  for name in pairs(partitions) do names[#names + 1] = name end
  table.sort(names)
  slurm.log_user("> %s %s", job.user_name, table.concat(names, ","))
  job.nice, job.admin_comment = slurm.NICE_OFFSET - 3, "by the site"
END
  cluster_up JobSubmitPlugins=lua 'PartitionName=staff Nodes=ALL AllowGroups=root'
  is "$(said as_nobody sbatch -H --wrap true)" 'nobody main,short'
  is "$(squeue -h -o %y)" -3
  run -1 as_nobody sbatch --nice=-9 --wrap true
  run -1 as_nobody scontrol update job 1 AdminComment=mine
  run -1 as_nobody sbatch -J throws --wrap true
  [[ $output != *secret* ]]
  log_has controller 'a secret'
}
