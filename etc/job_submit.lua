-- An example of a submit hook: it caps the memory that a job may ask for on one node.
-- Copy it beside the configuration, and set JobSubmitPlugins=lua. docs/hook.md says what a hook can do.
--
-- The controller refuses by itself what no node can hold. But while some node has not reported, it must take a job of
-- any size and let it wait. The site knows better how large its nodes can be, and says so here.
local CAP_MB = 512 * 1024

local function given(value, unset)
  return value ~= unset and value or nil
end

-- The least that one of its nodes must have, or nil if it names no size. In an update, `before` is the job as it is.
local function memory_on_node(job, before)
  local per_cpu, per_node = job.min_mem_per_cpu, job.min_mem_per_node
  if not per_cpu and not per_node then per_cpu, per_node = before.min_mem_per_cpu, before.min_mem_per_node end
  local cpus = given(job.cpus_per_task, slurm.NO_VAL16) or given(before.cpus_per_task, slurm.NO_VAL16) or 1
  local tasks = given(job.ntasks_per_node, slurm.NO_VAL16) or given(before.ntasks_per_node, slurm.NO_VAL16) or 1
  return per_cpu and per_cpu * cpus * tasks or per_node
end

-- The cap, or the largest node of the job's partitions once all of those are known.
local function most_memory(names, partitions)
  local most
  for name, partition in pairs(partitions) do
    local is_named = names and ("," .. names .. ","):find("," .. name .. ",", 1, true)
    if is_named or (not names and partition.flag_default == 1) then
      most = math.max(most or 0, partition.has_unknown_nodes and CAP_MB or partition.max_node_memory)
    end
  end
  return math.min(most or CAP_MB, CAP_MB)
end

local function judge(job, before, partitions)
  local asked, most = memory_on_node(job, before), most_memory(job.partition or before.partition, partitions)
  if not asked or asked <= most then return slurm.SUCCESS end
  slurm.log_user("this job needs %d MB on a node, and the most to be had there is %d MB", asked, most)
  return slurm.ESLURM_INVALID_TASK_MEMORY
end

function slurm_job_submit(job, partitions, uid)
  return judge(job, {}, partitions)
end

function slurm_job_modify(change, job, partitions, uid)
  local changes_size = change.min_mem_per_cpu or change.min_mem_per_node
    or given(change.cpus_per_task, slurm.NO_VAL16) or given(change.ntasks_per_node, slurm.NO_VAL16)
  return changes_size and judge(change, job, partitions) or slurm.SUCCESS
end
