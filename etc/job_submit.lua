-- An example of a submit hook: it caps the memory that a job may ask for on one node.
-- Copy it beside the configuration, and set JobSubmitPlugins=lua. docs/hook.md says what a hook can do.
--
-- The controller refuses by itself what no node can hold. But while some node has not reported, it must take a job of
-- any size and let it wait. The site knows better how large its nodes can be, and says so here.
local CAP_MB = 512 * 1024

-- A count as the job would have it, or 1. In an update, `before` is the job as it is.
local function count(job, before, name)
  for _, source in ipairs({ job, before }) do
    local value = source[name]
    if value and value ~= 0 and value ~= slurm.NO_VAL and value ~= slurm.NO_VAL16 then return value, true end
  end
  return 1, false
end

-- The least that one of its nodes must have, or nil if it names no size for nodes or CPUs. --mem=0 gives 0.
local function memory_on_node(job, before)
  local sized = (job.min_mem_per_cpu or job.min_mem_per_node) and job or before
  local nodes, is_bounded = count(job, before, "max_nodes")
  local tasks = is_bounded and math.ceil(count(job, before, "num_tasks") / nodes) or 1
  local cpus = math.max(tasks, (count(job, before, "ntasks_per_node"))) * count(job, before, "cpus_per_task")
  cpus = math.max(cpus, (count(job, before, "pn_min_cpus")))
  return sized.min_mem_per_cpu and sized.min_mem_per_cpu * cpus or sized.min_mem_per_node
end

-- The largest node of the job's partitions, or the cap while some of those are unknown.
local function largest_node(names, partitions)
  local most
  for name, partition in pairs(partitions) do
    local is_named = names and ("," .. names .. ","):find("," .. name .. ",", 1, true)
    if is_named or (not names and partition.flag_default == 1) then
      most = math.max(most or 0, partition.has_unknown_nodes and CAP_MB or partition.max_node_memory)
    end
  end
  return most or CAP_MB
end

local function judge(job, before, partitions)
  local asked, largest = memory_on_node(job, before), largest_node(job.partition or before.partition, partitions)
  local most = math.min(largest, CAP_MB)
  if asked == 0 and job.min_mem_per_node then asked = largest end
  if not asked or asked <= most then return slurm.SUCCESS end
  slurm.log_user("this job needs %d MB on a node, and the most to be had there is %d MB", asked, most)
  return slurm.ESLURM_INVALID_TASK_MEMORY
end

function slurm_job_submit(job, partitions, uid)
  return judge(job, {}, partitions)
end

function slurm_job_modify(change, job, partitions, uid)
  local changes_size = change.partition or memory_on_node(change, job) ~= memory_on_node({}, job)
  return changes_size and judge(change, job, partitions) or slurm.SUCCESS
end
