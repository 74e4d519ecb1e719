/* commands.h - one program under many names. Each command returns its exit status. */
#pragma once

/* Launchers parse this to decide what they may ask for. */
#define SLURM_RELEASE "22.05.8"
#define SLURM_VERSION_LINE "slurm " SLURM_RELEASE " (muster " PACKAGE_VERSION ")"

typedef int command_fn(int argc, char **argv);

command_fn sbatch_main, srun_main, salloc_main, squeue_main, sinfo_main, scancel_main, scontrol_main;
command_fn up_main, down_main, why_main, demand_main, doctor_main;
command_fn sacct_main, sacctmgr_main, sshare_main, sprio_main, sdiag_main;
