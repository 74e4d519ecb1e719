-- fields.lua - what Slurm calls each part of a job and of a partition, and how it writes that one is not set.
--
-- A field reads and writes a view: the tables `top`, `resources`, `wishes` and `setup`, which are messages of
-- muster.proto, with the `task` that they came in. `is_change` marks the view of an update.
local native = ...
local floor, tonumber, tostring, type, pairs, error, concat =
  math.floor, tonumber, tostring, type, pairs, error, table.concat

local constants = {
  NO_VAL8 = 0xfe, NO_VAL16 = 0xfffe, NO_VAL = 0xfffffffe, NO_VAL64 = 2.0 ^ 64,
  INFINITE16 = 0xffff, INFINITE = 0xffffffff, INFINITE64 = 2.0 ^ 64,
  MEM_PER_CPU = 2.0 ^ 63, NICE_OFFSET = 0x80000000,
  JOB_SHARED_NONE = 0, JOB_SHARED_OK = 1, JOB_SHARED_USER = 2, JOB_SHARED_MCS = 3, SHARED_FORCE = 0x8000,
  MAIL_JOB_BEGIN = 1, MAIL_JOB_END = 2, MAIL_JOB_FAIL = 4, MAIL_JOB_REQUEUE = 8, MAIL_JOB_TIME100 = 16,
  MAIL_JOB_TIME90 = 32, MAIL_JOB_TIME80 = 64, MAIL_JOB_TIME50 = 128, MAIL_JOB_STAGE_OUT = 256,
  MAIL_INVALID_DEPEND = 1024,
  KILL_INV_DEP = 1, NO_KILL_INV_DEP = 2, GRES_ENFORCE_BIND = 16, SPREAD_JOB = 256, USE_MIN_NODES = 512,
  GRES_DISABLE_BIND = 0x80000, ALLOC_SID_ADMIN_HOLD = 1, ALLOC_SID_USER_HOLD = 2,
}
local NO_VAL16, NO_VAL, NO_VAL64 = constants.NO_VAL16, constants.NO_VAL, constants.NO_VAL64
local INFINITE, MEM_PER_CPU, NICE_OFFSET = constants.INFINITE, constants.MEM_PER_CPU, constants.NICE_OFFSET

-- A whole number up to `most`, or nil for nil and for `unset`.
local function whole(value, unset, most)
  local number = tonumber(value)
  if value == nil or (number and number == unset) then return nil end
  if not (number and number >= 0 and number <= (most or INFINITE)) then
    error("takes a number from 0 to " .. (most or INFINITE) .. ", not " .. tostring(value), 0)
  end
  return floor(number)
end

local function words(value)
  if value ~= nil and type(value) ~= "string" and type(value) ~= "number" then
    error("takes a string, not a " .. type(value), 0)
  end
  return value and tostring(value)
end

-- In an update, an empty string or 0 clears a setting. In a submission there is none to clear.
local function unless_blank(view, value)
  if view.is_change or (value ~= "" and value ~= 0) then return value end
  return nil
end

local function text(part, key)
  return {
    get = function(view) return view[part][key] end,
    set = function(view, value) view[part][key] = unless_blank(view, words(value)) end,
  }
end

local function needed_text(part, key)
  local field = text(part, key)
  function field.set(view, value)
    view[part][key] = words(value) or (not view.is_change and view[part][key] or nil)
  end
  return field
end

local function count(key, unset)
  return {
    get = function(view) return view.resources[key] or unset end,
    set = function(view, value)
      view.resources[key] = unless_blank(view, tonumber(value) ~= NO_VAL and whole(value, unset) or nil)
    end,
  }
end

local function moment(key)
  return {
    get = function(view) return (view.wishes[key] or 0) // 1000 end,
    set = function(view, value)
      local seconds = whole(value, NO_VAL, 1 << 40)
      view.wishes[key] = unless_blank(view, seconds and seconds * 1000)
    end,
  }
end

local function fixed(value)
  return { get = function() return value end }
end

local function copied(part, key, otherwise)
  return { get = function(view) return view[part][key] or otherwise end }
end

local function set_memory(view, key, mib)
  local resources = view.resources
  if mib or resources[key] then
    resources.memory_per_node_mib, resources.memory_per_cpu_mib, resources.memory_per_gpu_mib = nil, nil, nil
    resources.memory_as_typed, resources[key] = nil, mib
  end
end

local function memory(key)
  return {
    get = function(view) return view.resources[key] end,
    set = function(view, value) set_memory(view, key, whole(value, NO_VAL64, 1 << 62)) end,
  }
end

local either_memory = {
  get = function(view)
    local resources = view.resources
    return resources.memory_per_cpu_mib and MEM_PER_CPU + resources.memory_per_cpu_mib
      or resources.memory_per_node_mib or NO_VAL64
  end,
  set = function(view, value)
    local number = tonumber(value)
    if math.type(number) == "integer" and number < 0 then -- the flag, set with |
      set_memory(view, "memory_per_cpu_mib", number & math.maxinteger)
    elseif number and number >= MEM_PER_CPU and number < NO_VAL64 then
      set_memory(view, "memory_per_cpu_mib", floor(number - MEM_PER_CPU))
    elseif value == nil or number == NO_VAL64 then
      set_memory(view, "memory_per_cpu_mib", nil)
      set_memory(view, "memory_per_node_mib", nil)
    else
      set_memory(view, "memory_per_node_mib", whole(value, nil, 1 << 62))
    end
  end,
}

-- A quotient that Lua 5.1 prints as 2 is now 2.0.
local function counts(value)
  return value and ((words(value) .. ","):gsub("(%d)%.0,", "%1,"):sub(1, -2))
end

local licenses = text("resources", "licenses")
function licenses.set(view, value) view.resources.licenses = unless_blank(view, counts(value)) end

-- Each of Slurm's eras has another prefix, and scripts that look for GPUs all find them under none.
local function less_prefix(list, prefix)
  return list and (("," .. list):gsub(",gres[:/]", ","):gsub("," .. prefix, ","):sub(2))
end

local function as_gpus(list)
  return list and list ~= "" and "gpu:" .. list:gsub(",", ",gpu:") or list
end

local gres = {
  get = function(view)
    local plain, gpus = less_prefix(view.resources.gres, ""), as_gpus(view.resources.gpus_per_node)
    return plain and gpus and plain .. "," .. gpus or plain or gpus
  end,
  set = function(view, value)
    view.resources.gres, view.resources.gpus_per_node = unless_blank(view, less_prefix(counts(value), "")), nil
  end,
}

local function gpus(key)
  return {
    get = function(view) return as_gpus(view.resources[key]) end,
    set = function(view, value) view.resources[key] = unless_blank(view, less_prefix(counts(value), "gpu[:=]")) end,
  }
end

local function for_each_gpu(key)
  return { get = function(view) return view.resources[key] and "gpu:" .. view.resources[key] end }
end

-- An update may give the new limit as a difference or as a moment. The script sees what either comes to.
local time_limit = {
  get = function(view)
    local top, job = view.top, view.task.job
    if view.is_change and top.more_minutes then return math.max(job.resources.minutes + top.more_minutes, 1) end
    if view.is_change and top.end_ms and job.start_ms > 0 then
      return math.max((top.end_ms - job.start_ms - (job.suspended_for_ms or 0) + 59999) // 60000, 1)
    end
    return view.resources.minutes or NO_VAL
  end,
  set = function(view, value)
    local minutes = whole(value, NO_VAL)
    view.resources.minutes = minutes == 0 and INFINITE or minutes
    view.top.more_minutes, view.top.end_ms = nil, nil
  end,
}

-- Slurm's commands work these out from other options, and limits in scripts count on that.
local function derived(key, unset, derive)
  local field = count(key, unset)
  function field.get(view)
    return view.resources[key] or not view.is_change and derive(view.resources) or unset
  end
  return field
end

local function least_nodes(asked)
  return asked.min_nodes or asked.required_nodes and native.count_nodes(asked.required_nodes)
end

local function least_tasks(asked)
  return asked.tasks or asked.tasks_per_node and asked.tasks_per_node * (least_nodes(asked) or 1)
end

local function least_cpus(asked)
  return (least_tasks(asked) or least_nodes(asked) or 1) * (asked.cpus_per_task or 1)
end

local shared = {
  get = function(view) return ({ [true] = 0, [false] = 1 })[view.resources.exclusive] or NO_VAL16 end,
  set = function(view, value)
    local mode = whole(value, NO_VAL16)
    view.resources.exclusive = mode and mode ~= constants.JOB_SHARED_OK
  end,
}

local requeue = {
  get = function(view) return ({ [true] = 1, [false] = 0 })[view.top.requeue] or NO_VAL16 end,
  set = function(view, value) view.top.requeue = whole(value, NO_VAL16) and tonumber(value) ~= 0 end,
}

local priority = {
  get = function(view) return view.top.hold and 0 or view.wishes.priority or NO_VAL end,
  set = function(view, value)
    local number = whole(value, NO_VAL)
    view.wishes.priority, view.top.hold = unless_blank(view, number), number == 0 or nil
  end,
}

local nice = {
  get = function(view) return view.wishes.nice and NICE_OFFSET + view.wishes.nice or NO_VAL end,
  set = function(view, value) view.wishes.nice = whole(value, NO_VAL) and floor(value) - NICE_OFFSET end,
}

-- The two orders of the three highest bits are each other's rotations.
local mail_type = {
  get = function(view)
    local events = view.wishes.mail or 0
    return events & 0xff | (events & 0x600) >> 1 | (events & 0x100) << 2
  end,
  set = function(view, value)
    local events = whole(value, NO_VAL16) or 0
    view.wishes.mail = events & 0xff | (events & 0x300) << 1 | (events & 0x400) >> 2
  end,
}

local environment = {
  get = function(view)
    if not view.variables then
      view.variables = {}
      for name, value in (view.top.environment or ""):gmatch("([^=\0]+)=([^\0]*)") do view.variables[name] = value end
    end
    return view.variables
  end,
}

local function store_environment(view)
  local entries = {}
  for name, value in pairs(view.variables or {}) do entries[#entries + 1] = name .. "=" .. tostring(value) .. "\0" end
  if view.variables and view.top.environment then
    table.sort(entries) -- so that equal ones are still stored once
    view.top.environment = concat(entries)
  end
end

local argv = {
  get = function(view)
    local arguments = view.setup.arguments or {}
    return arguments[1] and table.move(arguments, 1, #arguments, 0, {})
  end,
}

local script = {
  get = function(view) return view.top.script end,
  set = function(view, value) view.top.script = view.top.script and (words(value) or view.top.script) end,
}

local function owner_of(view)
  return view.task.job or view.task
end

local job_fields = {
  account = text("resources", "account"),
  admin_comment = text("setup", "admin_comment"),
  alloc_node = copied("setup", "submit_host"),
  argc = { get = function(view) return #(view.setup.arguments or {}) end },
  argv = argv,
  array_inx = text("top", "array"),
  begin_time = moment("begin_ms"),
  comment = text("setup", "comment"),
  cores_per_socket = count("min_socket_cores", NO_VAL16),
  cpus_per_task = count("cpus_per_task", NO_VAL16),
  cpus_per_tres = for_each_gpu("cpus_per_gpu"),
  deadline = moment("deadline_ms"),
  dependency = text("top", "dependency"),
  environment = environment,
  exc_nodes = text("resources", "excluded_nodes"),
  features = text("resources", "constraint"),
  gres = gres,
  group_id = { get = function(view) return owner_of(view).gid end },
  job_id = { get = function(view) return view.task.job and view.task.job.id or NO_VAL end },
  licenses = licenses,
  mail_type = mail_type,
  mail_user = text("setup", "mail_user"),
  max_nodes = count("max_nodes", NO_VAL),
  mem_per_tres = for_each_gpu("memory_per_gpu_mib"),
  min_cpus = derived("min_cpus", NO_VAL, least_cpus),
  min_mem_per_cpu = memory("memory_per_cpu_mib"),
  min_mem_per_gpu = memory("memory_per_gpu_mib"),
  min_mem_per_node = memory("memory_per_node_mib"),
  min_nodes = derived("min_nodes", NO_VAL, least_nodes),
  name = needed_text("top", "name"),
  nice = nice,
  ntasks_per_core = count("tasks_per_core", NO_VAL16),
  ntasks_per_gpu = count("tasks_per_gpu", NO_VAL16),
  ntasks_per_node = count("tasks_per_node", NO_VAL16),
  ntasks_per_socket = count("tasks_per_socket", NO_VAL16),
  ntasks_per_tres = count("tasks_per_gpu", NO_VAL16),
  num_tasks = derived("tasks", NO_VAL, least_tasks),
  oversubscribe = shared,
  partition = text("resources", "partition"),
  pn_min_cpus = derived("min_node_cpus", NO_VAL16, function(asked) return asked.cpus_per_task end),
  pn_min_memory = either_memory,
  pn_min_tmp_disk = count("tmp_mib", NO_VAL),
  prefer = text("resources", "prefer"),
  priority = priority,
  qos = text("resources", "qos"),
  req_nodes = text("resources", "required_nodes"),
  requeue = requeue,
  reservation = text("resources", "reservation"),
  script = script,
  shared = shared,
  sockets_per_node = count("min_sockets", NO_VAL16),
  std_err = text("setup", "errors"),
  std_in = text("setup", "input"),
  std_out = text("setup", "output"),
  threads_per_core = count("threads_per_core", NO_VAL16),
  time_limit = time_limit,
  time_min = count("min_minutes", NO_VAL),
  tres_per_job = gpus("gpus"),
  tres_per_node = gres,
  tres_per_task = gpus("gpus_per_task"),
  user_id = { get = function(view) return owner_of(view).uid end },
  user_name = { get = function(view) return native.user_name(owner_of(view).uid) end },
  wckey = text("setup", "wckey"),
  work_dir = needed_text("setup", "folder"),
}

-- No job can ask for these, and scripts compare them with numbers all the same.
for unset, names in pairs({
  [0] = "bitflags contiguous end_time immediate ntasks_per_board",
  [NO_VAL16] = "core_spec reboot",
  [NO_VAL] = "delay_boot het_job_offset max_cpus req_switch site_factor wait4switch",
}) do
  for name in names:gmatch("%S+") do job_fields[name] = fixed(unset) end
end

local function seconds(key)
  return { get = function(view) return view.top[key] // 1000 end }
end

-- By JobState.
local state_numbers = { 0, 1, 0x8001, 3, 5, 4, 6, 7, 2, 10 }

local record_fields = setmetatable({
  array_job_id = { get = function(view) return view.top.array and view.top.array.id or 0 end },
  array_task_id = { get = function(view) return view.top.array and tonumber(view.top.array.indexes) or NO_VAL end },
  array_inx = { get = function(view) return view.top.array and view.top.array.indexes end },
  end_time = seconds("end_ms"),
  job_state = { get = function(view) return state_numbers[view.top.state] end },
  max_nodes = copied("resources", "max_nodes", 0),
  min_cpus = copied("top", "cpus"),
  min_nodes = { get = function(view) return view.resources.min_nodes or view.top.nodes end },
  nice = { get = function(view) return NICE_OFFSET + (view.wishes.nice or 0) end },
  nodes = copied("top", "node_list"),
  num_tasks = copied("top", "tasks"),
  priority = copied("top", "priority"),
  restart_cnt = copied("top", "attempt"),
  start_time = seconds("start_ms"),
  submit_time = seconds("submit_ms"),
  time_min = copied("resources", "min_minutes", 0),
  total_cpus = copied("top", "cpus"),
}, { __index = job_fields })

local function describe_partition(row)
  local function for_node(per_cpu, per_node) return not per_cpu and (per_node or 0) or nil end
  return {
    allow_accounts = row.allowed_accounts,
    allow_groups = row.allowed_groups,
    allow_qos = row.allowed_qos,
    def_mem_per_cpu = row.default_memory_per_cpu_mib,
    def_mem_per_node = for_node(row.default_memory_per_cpu_mib, row.default_memory_per_node_mib),
    default_time = row.default_minutes or NO_VAL,
    deny_accounts = row.denied_accounts,
    deny_qos = row.denied_qos,
    flag_default = row.is_default and 1 or 0,
    max_cpus_per_node = row.max_node_cpus or INFINITE,
    max_mem_per_cpu = row.max_memory_per_cpu_mib,
    max_mem_per_node = for_node(row.max_memory_per_cpu_mib, row.max_memory_per_node_mib),
    max_nodes = row.max_nodes or INFINITE,
    max_nodes_orig = row.max_nodes or INFINITE,
    max_oversubscribe = row.is_exclusive and 0 or 1,
    max_share = row.is_exclusive and 0 or 1,
    max_time = row.max_minutes,
    min_nodes = 0,
    min_nodes_orig = 0,
    name = row.name,
    nodes = row.node_list,
    priority_job_factor = row.priority_job_factor,
    priority_tier = row.priority_tier,
    qos = row.qos,
    state_up = ({ INACTIVE = 0, DOWN = 1, DRAIN = 2, UP = 3 })[row.state],
    total_cpus = row.cpus,
    total_nodes = row.nodes,

    max_node_cpus = row.most_cpus or 0,
    max_node_gpus = row.most_gpus or 0,
    max_node_memory = row.most_memory_mib or 0,
    has_unknown_nodes = row.has_unknown_nodes or false,
  }
end

return {
  constants = constants,
  job = job_fields,
  record = record_fields,
  describe_partition = describe_partition,
  store_environment = store_environment,
}
