std = "lua54"
globals = { "slurm", "slurm_job_submit", "slurm_job_modify" }
unused_args = false
-- These two change the standard library on purpose.
files["ctld/hook/dialects.lua"] = { ignore = { "111", "122", "142" } }
files["ctld/hook/interface.lua"] = { ignore = { "121" } }
