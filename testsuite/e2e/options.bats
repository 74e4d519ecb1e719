#!/usr/bin/env bats
# shellcheck disable=SC2016 # the jobs' shells expand these
load cluster

script() { printf '%s\n' '#!/bin/sh' "$@" >job.sh; }
TELL_PLACE=(sh -c 'echo "$SLURM_PROCID $SLURMD_NODENAME"')
places() { srun "$@" "${TELL_PLACE[@]}" | sort | cut -d' ' -f2 | paste -sd' '; }

@test "each command has --help in groups, and --usage" {
  for command in sbatch srun salloc; do
    run -0 "$command" -h
    has "$output" $'\nChoice of nodes:\n  -p, --partition=NAMES '
    has "$output" $'\nNot supported:\n  --'
    has "$("$command" --usage)" '[-t|--time=LIMIT]'
  done
}

@test "sbatch warns once and first, and says where a refused option came from" {
  cluster_up ClusterName=here
  script '#SBATCH --contiguous' ' #SBATCH -n2' '#SBATCH --switches=1' true '#SBATCH -t5' 'cat <<END' '#SBATCH -t6' END
  run -0 sbatch -H --switches=2 --mail-type=END,SOON job.sh
  has "${lines[0]}" 'warning: job.sh, line 3 is ignored: a directive begins in the first column'
  is "${lines[1]}" 'sbatch: warning: job.sh, line 6: this #SBATCH line is ignored, as it comes after the first command, on line 5'
  has "${lines[2]}" 'warning: job.sh, line 2: --contiguous has no effect'
  has "${lines[3]}" 'warning: --switches has no effect'
  has "${lines[4]}" 'warning: --mail-type=END,SOON holds a word'
  is "${lines[*]:5}" 'Submitted batch job 1'

  refused() { run "-$1" "${@:3}"; has "$output" "$2"; }
  script '#SBATCH -t5' '#SBATCH --mem=9g'
  refused 1 $'--mem comes from job.sh, line 3\nsbatch: error: it would fit with' sbatch job.sh
  refused 1 '--mem comes from SBATCH_MEM_PER_NODE' env SBATCH_MEM_PER_NODE=8g sbatch --test-only job.sh
  refused 7 '--partition comes from SALLOC_PARTITION' env SLURM_EXIT_ERROR=7 SALLOC_PARTITION=none salloc true
  refused 9 'cannot start at once' env SLURM_EXIT_IMMEDIATE=9 srun -I -H true
  refused 255 'SRUN_CONTAINER: --container is not supported' env SRUN_CONTAINER=x srun true
  refused 1 '--clusters comes from SLURM_CLUSTERS' env SLURM_CLUSTERS=there sbatch --wrap true
  script '#SBATCH --nodes = 2'
  refused 255 'job.sh, line 2: --nodes takes no spaces around its =' sbatch job.sh
  script '#SBATCH --partiton=main'
  refused 255 "job.sh, line 2: unrecognized option '--partiton'; the nearest is --partition" sbatch job.sh

  is "$(sbatch -H -M here --wrap true)" "Submitted batch job 3 on cluster here"
  is "$(sbatch -H -M all --parsable --wrap true)" '4;here'
}

@test "#PBS lines count unless they are ignored, and variables count for srun" {
  cluster_up
  script '#PBS -N pbs -l nodes=2:ppn=2' '#SBATCH -J own -H'
  sbatch job.sh
  sbatch --ignore-pbs job.sh
  SBATCH_IGNORE_PBS=1 sbatch job.sh
  SBATCH_JOB_NAME=variable sbatch job.sh
  lines_are "$(squeue -h -S i -o '%j %D %C')" 'pbs 2 4' 'own 1 1' 'own 1 1' 'variable 2 4'

  is "$(SLURM_PARTITION=short SLURM_NTASKS=2 places)" 'n2 n2'
  is "$(SLURM_PARTITION=short SLURM_NTASKS=2 places -p main -n1)" n1
  is "$(A=1 SLURM_EXPORT_ENV=NONE SRUN_EXPORT_ENV=ALL SLURM_WORKING_DIR=/ srun sh -c 'echo "$A $PWD"')" '1 /'
  SLURM_UMASK=077 sbatch -W -o told -O -n9 -m plane=3 --hint=nomultithread --wrap \
    'umask; printenv SLURM_OVERCOMMIT SLURM_DIST_PLANESIZE SLURM_HINT SLURM_THREADS_PER_CORE; srun echo task | wc -l'
  lines_are "$(cat told)" 0077 1 3 nomultithread 1 9
  sbatch -W --open-mode=append --wrap 'srun -o steps echo first; srun -o steps echo second'
  lines_are "$(cat steps)" first second
}

@test "srun places tasks by a list, from a node on, or beyond the CPUs" {
  cluster_up
  printf '%s\n' '# ranks' n2 'n1 n2*2' >hosts
  is "$(SLURM_HOSTFILE=hosts places)" 'n2 n1 n2 n2'
  is "$(places -m arbitrary -w n2,n1,n1 -n2)" 'n2 n1'
  is "$(places -F hosts)" 'n1 n2'
  is "$(salloc -Q -m arbitrary -w ./hosts srun "${TELL_PLACE[@]}" | sort | paste -sd' ')" '0 n2 1 n1 2 n2 3 n2'
  run -0 srun --test-only -N2 touch ran
  has "$output" 'using 2 processors on nodes n[1-2] in partition main'
  [ ! -e ran ]
  run -1 srun -r1 true
  has "$output" '--relative is for a step inside a job'
  run -1 env SLURM_JOB_ID=99 srun true
  is "${lines[-1]}" 'srun: Check SLURM_JOB_ID environment variable. Expired or invalid job 99'

  job=$(submit -N2 --ntasks-per-node=1 --wrap "$UNTIL_GO")
  wait_until started 1
  is "$(SLURM_NTASKS=9 places --jobid="$job" -r1)" n2
  is "$(places --jobid="$job" -O -n4)" 'n1 n1 n2 n2'
  run -1 srun --jobid="$job" -r1 -N2 true
  has "$output" "the step needs 2 nodes from --relative=1 on; job $job has 2 in all"
  run -1 srun --jobid="$job" -m arbitrary -w n1,n1 true
  has "$output" 'will not fit'
  is "$(SLURM_NTASKS=2 srun --jobid="$job" -E -n1 printenv SLURM_NTASKS)" 2
  is "$(srun --jobid="$job" -n1 --prolog=echo --epilog=echo echo task | paste -sd,)" 'echo task,task,echo task'
  touch go
}

@test "tasks see the GPUs that --gpu-bind or --ntasks-per-gpu gives them" {
  touch "$HERE"/nvidia{0,1}
  printf '%s\n' AutoDetect=off "Name=gpu File=$HERE/nvidia[0-1]" >"$HERE/gres.conf"
  configure GresTypes=gpu 'NodeName=g1 CPUs=4 RealMemory=4000 Gres=gpu:2' 'PartitionName=main Nodes=ALL Default=YES'
  start_controller
  start_node g1
  sees() { "$@" -l printenv CUDA_VISIBLE_DEVICES | sort | cut -d' ' -f2 | paste -sd' '; }
  is "$(sees srun -G2 --ntasks-per-gpu=2)" '0 0 1 1'
  is "$(sees salloc -Q -G2 --ntasks-per-gpu=2 srun)" '0 0 1 1'
  is "$(sees salloc -Q -n2 --gpus-per-task=1 --gpu-bind=none srun)" '0,1 0,1'
  is "$(sees srun -n3 -G2 --tres-bind=gres/gpu:map_gpu:1,0)" '1 0 1'
  is "$(salloc -Q -G1 --gpu-bind=closest srun true 2>&1 | grep -c 'has no effect')" 1
}

@test "only root may use --uid, --gid and --priority" {
  need_root
  cluster_up
  sbatch -W --uid=nobody -o ids --wrap 'id -un; id -g'
  lines_are "$(cat ids)" nobody "$(id -g nobody)"
  is "$(srun --uid=nobody --gid=1 id -g)" 1
  run -255 as_nobody salloc --uid=root true
  has "$output" '--uid only permitted by root user'
  job=$(submit -b now+1hour --priority=77 --wrap true)
  is "$(job_field "$job" Priority)" 77
  run -0 as_nobody sbatch --parsable -b now+1hour --priority=77 --wrap true
  has "${lines[0]}" '--priority has no effect'
  [ "$(job_field "${lines[1]}" Priority)" != 77 ]
  wait_job "$(submit --priority=0 --wrap true)" 'PENDING JobHeldUser'
}

@test "srun's own prolog and epilog can be interrupted, and end at a broken pipe" {
  cluster_up
  run -0 srun -o none --prolog=env --epilog=env grep -E '^Sig(Blk|Ign)' /proc/self/status
  is "${#lines[@]}" 4
  local pipe_and_ttin=0x101000
  for at in 0 2; do
    is "$((16#${lines[at]##*[[:space:]]})) $((16#${lines[at + 1]##*[[:space:]]} & pipe_and_ttin))" '0 0'
  done
}
