-- dialects.lua - lets scripts that were written for Lua 5.1 to 5.3 run on 5.4. It is given the script's text.
local source = ...
local format, execute, floor = string.format, os.execute, math.floor

loadstring, unpack = load, table.unpack
string.gfind, math.mod = string.gmatch, math.fmod
function math.pow(base, exponent) return base ^ exponent end
function math.log10(number) return math.log(number, 10) end
function table.getn(list) return #list end
function table.maxn(list)
  local most = 0
  for key in pairs(list) do
    if type(key) == "number" and key > most then most = key end
  end
  return most
end

-- 5.1 has %u, and drops the fraction for %d. Numbers such as NO_VAL64 are past the range of an integer.
function string.format(template, ...)
  local values, index = table.pack(...), 0
  template = tostring(template):gsub("%%([-+ #%d.]*)l*(.)", function(flags, letter)
    if letter == "%" then return nil end
    index = index + 1
    local number = letter:find("[diuxXoc]") and tonumber(values[index])
    if not number then return nil end
    values[index] = number < 0 and -floor(-number) or floor(number)
    if math.type(values[index]) == "float" then return "%" .. flags:gsub("%..*", "") .. ".0f" end
    return "%" .. flags .. (letter == "u" and "d" or letter)
  end)
  local is_formatted, text = pcall(format, template, table.unpack(values, 1, values.n))
  return is_formatted and text or error(text, 2)
end

-- Whether the script compares what os.execute returns, at once or through a variable, with something like `operand`.
local function compares_result_with(operand)
  local comparison = "%s*[=~<>]=?%s*" .. operand
  for before, name in source:gmatch("([^%s%w_]?)[ \t]*%f[%w_]([%w_]+)%s*=%s*os%.execute") do
    if before ~= "," and source:find("%f[%w_]" .. name .. comparison) then return true end
  end
  return source:find("os%.execute%s*%b()" .. comparison) ~= nil
end

-- 5.1 returns the status as a number, and later versions true or nil. Where the script does not show which it
-- expects, success is 0 and failure nil, which suits both `if result` and `if result == 0`.
if source:find("os.execute", 1, true) and not compares_result_with("true") then
  local expects_number = compares_result_with("%-?%d")
  function os.execute(...)
    local has_worked, how, code = execute(...)
    if has_worked then return 0, how, code end
    return expects_number and (how == "exit" and code * 256 or code) or nil, how, code
  end
end
