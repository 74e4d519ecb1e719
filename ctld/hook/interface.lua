-- interface.lua - gives job_submit.lua its `slurm` table, runs its top level, and returns the function that rules.
local native, dialects, make_fields, script, source, first_task = ...
dialects(source)
local fields = make_fields(native)
local error, format, ipairs, pairs, pcall, select, setmetatable, tostring, type =
  error, string.format, ipairs, pairs, pcall, select, setmetatable, tostring, type
local tointeger, tonumber, concat = math.tointeger, tonumber, table.concat

local MAX_LOG_LINES, MAX_LINE_BYTES, MAX_NOTICE_BYTES = 1000, 4096, 65536 -- in one call
local notices, notice_bytes, log_lines = {}, 0, 0

local function log(level, text)
  for line in text:gmatch("[^\n]+") do
    log_lines = log_lines + 1
    if log_lines > MAX_LOG_LINES then return end
    native.log(level, line:sub(1, MAX_LINE_BYTES))
  end
end

local function notify(text)
  text = text:sub(1, MAX_NOTICE_BYTES - notice_bytes):gsub("\t", "    ")
  if notice_bytes < MAX_NOTICE_BYTES then notices[#notices + 1] = text end
  notice_bytes = math.min(notice_bytes + #text + 1, MAX_NOTICE_BYTES)
end

-- A slip in a message is not worth a job: a lone % stays as it is, and so does a template that its values do not suit.
local function compose(template, ...)
  local is_formatted, text = pcall(format, template, ...)
  if is_formatted then return text end
  local parts = { tostring(template) }
  for i = 1, select("#", ...) do parts[i + 1] = tostring((select(i, ...))) end
  return concat(parts, " ")
end

local function logger(level)
  return function(...) log(level, compose(...)) end
end

local function refuse_jobs()
  error("slurm.jobs is not provided; run squeue through io.popen", 2)
end

slurm = setmetatable({
  SUCCESS = 0,
  ERROR = -1,
  FAILURE = -1,
  CLUSTER_NAME = first_task.cluster,
  error = function(text) log("error", tostring(text)) end,
  log = function(level, text) log(level <= 0 and "info" or "debug", tostring(text)) end,
  log_error = logger("error"),
  log_info = logger("info"),
  log_verbose = logger("debug"),
  log_debug = logger("debug"),
  log_debug2 = logger("debug"),
  log_debug3 = logger("debug"),
  log_debug4 = logger("debug"),
  log_user = function(...) notify(compose(...)) end,
  user_msg = function(text) notify(tostring(text)) end,
  time_str2mins = function(text) return native.minutes(tostring(text)) or fields.constants.NO_VAL end,
  jobs = setmetatable({}, { __index = refuse_jobs, __pairs = refuse_jobs }),
  reservations = {},
}, {
  -- Were a code that is not listed nil, returning it would admit the job.
  __index = function(_, name)
    local code = tostring(name):match("^ESLURM_(.*)")
    return code and (native.codes[code] or -1)
  end,
})
for name, value in pairs(fields.constants) do slurm[name] = value end
for name, number in pairs(native.codes) do slurm["ESLURM_" .. name] = number end

function print(...)
  local parts = {}
  for i = 1, select("#", ...) do parts[i] = tostring((select(i, ...))) end
  log("info", concat(parts, " "))
end

local function view_of(task, top, setup)
  top.resources, top.wishes = top.resources or {}, top.wishes or {}
  return { task = task, top = top, resources = top.resources, wishes = top.wishes, setup = setup }
end

-- A field that does not exist reads as nil. Writing back what was read changes nothing, even if it was derived.
local function proxy(title, table_of_fields, view, is_writable)
  return setmetatable({}, {
    __index = function(_, name)
      local field = table_of_fields[name]
      return field and field.get(view)
    end,
    __newindex = function(_, name, value)
      local field = table_of_fields[name]
      if value == (field and field.get(view)) then return end
      if not (is_writable and field and field.set) then
        return log("warning", format("%s.%s cannot be set here, and stays as it is", title, tostring(name)))
      end
      local is_set, trouble = pcall(field.set, view, value)
      if not is_set then error(format("%s.%s %s", title, name, trouble), 2) end
    end,
  })
end

local function call_script(task)
  local partitions = {}
  for _, row in ipairs(task.partitions) do partitions[row.name] = fields.describe_partition(row) end
  if task.submit then
    local view = view_of(task, task.submit, task.submit.setup)
    local code = slurm_job_submit(proxy("job_desc", fields.job, view, true), partitions, task.uid)
    fields.store_environment(view)
    return code
  end
  local change = view_of(task, task.update, task.update)
  local record = proxy("job_rec", fields.record, view_of(task, task.job, task.setup), false)
  change.is_change = true
  if not slurm_job_modify then return 0 end
  return slurm_job_modify(proxy("job_desc", fields.job, change, true), record, partitions, task.uid)
end

-- Returns why the script failed or else nil, its code, its notices and the request.
local function rule(task)
  notices, notice_bytes, log_lines = {}, 0, 0
  local has_returned, result = pcall(call_script, task)
  local code = (result == nil or result == true) and 0 or tointeger(tonumber(result))
  if not has_returned then return tostring(result):gsub("%s+", " "), 0, notices, nil end
  if not code then return "it returned " .. tostring(result) .. ", which is not a code", 0, notices, nil end
  return nil, code, notices, task.submit or task.update
end

local folder = first_task.script:match("^(.*)/")
package.path = folder .. "/?.lua;" .. package.path
package.cpath = folder .. "/?.so;" .. package.cpath
local verdict = script()
if type(verdict) == "number" and verdict ~= 0 then error("its top level returned " .. verdict, 0) end
if type(slurm_job_submit) ~= "function" then error("it defines no function slurm_job_submit", 0) end
return rule
