#!/usr/bin/env bats
# shellcheck disable=SC2016 # the tasks' shells expand these
# shellcheck disable=SC2030,SC2031 # each function reads the output of its own `run`
load cluster

setup_file() {
  local kind
  for kind in mpich openmpi; do
    if command -v "mpicc.$kind" >/dev/null; then "mpicc.$kind" -o "$SCRATCH/bin/ranks-$kind" "$BATS_TEST_DIRNAME/ranks.c"; fi
  done
  chmod -R a+rX "$SCRATCH/bin"
}

# MPICH then talks through shared memory and Open MPI over loopback, and neither asks DNS.
three_nodes() {
  [[ -x $SCRATCH/bin/ranks-mpich && -x $SCRATCH/bin/ranks-openmpi ]] || skip 'it takes MPICH and Open MPI'
  export RES_OPTIONS=attempts:0 TMPDIR=$HERE/work UCX_TLS=self,sm UCX_LOG_FILE=stderr \
    OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader,tcp \
    OMPI_MCA_btl_tcp_if_include=127.0.0.1/32 OMPI_MCA_oob_tcp_if_include=lo OMPI_MCA_mpi_yield_when_idle=1 \
    OMPI_MCA_hwloc_base_binding_policy=none
  cluster_up 'NodeName=n3 CPUs=4 RealMemory=4000'
  start_node n3
}

need_pmix() { srun --mpi=list | grep -q pmix || skip 'this build has no PMIx'; }

# with KIND: sets what the tests below run.
with() {
  MPI=--mpi=$1 RANKS=ranks-mpich
  [[ $1 == pmi2 ]] || { need_pmix; RANKS=ranks-openmpi; }
}

# world_is OUTPUT NEIGHBOURS...: those of each rank, in one application.
world_is() {
  local rank=0 size=$(($# - 1)) near expected=()
  for near in "${@:2}"; do expected+=("$((rank++))/$size app=0 near=$near sum=$((size * (size - 1) / 2))"); done
  lines_are "$(sort <<<"$1")" "${expected[@]}"
}

all_up() { [[ $(find . -name 'up-*' | wc -l) == "$1" ]]; }

forms_one_world() {
  with "$1"
  three_nodes
  world_is "$(srun "$MPI" -N3 -n4 "$RANKS")" 01 01 2 3
  world_is "$(srun "$MPI" -N3 -n5 -m cyclic "$RANKS")" 034 1 2 034 034
  world_is "$(srun "$MPI" -N2 --ntasks-per-node=2 -m cyclic "$RANKS")" 02 13 02 13
  wait_job 3 COMPLETED
}

@test "pmi2: ranks on three nodes form one world, and know who shares their node" { forms_one_world pmi2; }
@test "pmix: ranks on three nodes form one world, and know who shares their node" { forms_one_world pmix; }

joins_components() {
  with "$1"
  three_nodes
  lines_are "$(srun "$MPI" -n1 "$RANKS" : -N2 -n3 "$RANKS" | sort)" \
    '0/4 app=0 near=0 sum=6' '1/4 app=1 near=12 sum=6' '2/4 app=1 near=12 sum=6' '3/4 app=1 near=3 sum=6'
  lines_are "$(srun "$MPI" -w n2 : -w n2 "$RANKS" | sort)" '0/2 app=0 near=0 sum=1' '1/2 app=1 near=1 sum=1'
}

@test "pmi2: the components of a heterogeneous step are applications of one world" { joins_components pmi2; }
@test "pmix: the components of a heterogeneous step are applications of one world" { joins_components pmix; }

aborts() {
  with "$1"
  three_nodes
  run -7 srun "$MPI" -N3 "$RANKS" abort 2 7
  has "$output" 'srun: error: n3: rank 2 has called MPI_Abort with code 7'
  wait_job 1 FAILED
  run -1 srun "$MPI" -n2 "$RANKS" abort 0 0
  wait_job 2 FAILED
}

@test "pmi2: MPI_Abort ends the step everywhere, with its code" { aborts pmi2; }
@test "pmix: MPI_Abort ends the step everywhere, with its code" { aborts pmix; }

loses_ranks() {
  local truant='[ "$SLURM_PROCID" = "$1" ] || exec "$0"'
  with "$1"
  three_nodes
  run -137 srun "$MPI" -N3 "$RANKS" crash 1 9
  has "$output" 'srun: error: n2: rank 1 has ended without calling MPI_Finalize'
  run -1 srun "$MPI" -N2 "$RANKS" exit 0 0
  has "$output" 'srun: error: n1: rank 0 has ended without calling MPI_Finalize'
  run -1 srun "$MPI" -N3 sh -c "$truant" "$RANKS" 2
  has "$output" 'srun: error: n3: rank 2 has ended without entering the barrier'
  run -1 srun "$MPI" -N1 -n2 sh -c "$truant" "$RANKS" 1
  has "$output" 'srun: error: n1: rank 1 has ended without entering the barrier'
  wait_until queue_is_empty
  is "$(squeue -h -t all -o %T | uniq)" FAILED
}

@test "pmi2: a rank that dies, or never joins, ends the step and is named" { loses_ranks pmi2; }
@test "pmix: a rank that dies, or never joins, ends the step and is named" { loses_ranks pmix; }

@test "mpirun and mpiexec start their ranks on the job's nodes" {
  three_nodes
  # Its daemons would share the names of their files, as they share the host.
  OMPI_MCA_btl=self,tcp salloc -Q -N3 --ntasks-per-node=1 mpirun.openmpi ranks-openmpi >out
  world_is "$(cat out)" 0 1 2
  salloc -Q -N3 -n4 mpiexec.mpich -localhost 127.0.0.1 ranks-mpich >out
  world_is "$(cat out)" 01 01 2 3
  is "$(sacct -nP -o JobName,NNodes -j 1.0,2.0 | grep -cE '^(orted|hydra_pmi_proxy)\|3$')" 2
}

@test "another user's ranks have a PMIx server of that user's, whose files go with the step" {
  local folder
  need_root
  with pmix
  three_nodes
  world_is "$(as_nobody srun --mpi=pmi2 -N3 ranks-mpich)" 0 1 2
  world_is "$(as_nobody srun --mpi=pmix -N3 -n4 ranks-openmpi)" 01 01 2 3
  start srun "${AS_NOBODY[@]}" srun --mpi=pmix -N2 -n3 sh -c 'echo "$PMIX_SERVER_TMPDIR" >>folders; exec ranks-openmpi stay'
  wait_until all_up 3
  is "$(processes_named muster-pmix | xargs ps -o user= | xargs)" 'nobody nobody'
  is "$(sort -u folders | xargs stat -c '%U %a' | xargs)" 'nobody 700 nobody 700'
  scancel 3.0
  finishes_with srun 137
  wait_until no_supervisors
  while read -r folder; do [[ ! -e $folder ]]; done <folders
}

@test "the PMIx server outlasts signals to the step, and a cancel blames no rank" {
  with pmix
  three_nodes
  start srun srun --mpi=pmix -N2 sh -c 'trap "exec ranks-openmpi" USR1; touch "up-$SLURM_PROCID"; sleep 600 & wait'
  wait_until all_up 2
  kill -USR1 "${PIDS[srun]}"
  finishes_with srun 0
  world_is "$(cat "$HERE/log/srun")" 0 1
  rm up-*
  start cancelled srun --mpi=pmix ranks-openmpi stay
  wait_until all_up 1
  scancel 2
  finishes_with cancelled 143
  run -1 log_has cancelled MPI_Finalize
}

@test "the loss of a PMIx server ends the step" {
  with pmix
  three_nodes
  start srun srun --mpi=pmix -N2 ranks-openmpi stay
  wait_until all_up 2
  kill -KILL "$(processes_named muster-pmix | head -n 1)"
  finishes_with srun 1
  log_has srun 'the PMIx server, muster-pmix, has ended before the tasks'
}

@test "MpiDefault and SLURM_MPI_TYPE choose the kind, and programs without MPI do not notice" {
  local show='echo "$SLURM_MPI_TYPE ${PMI_RANK-}${PMIX_RANK-}"'
  need_pmix
  cluster_up MpiDefault=pmix
  lines_are "$(srun -N2 sh -c "$show" 2>&1 | sort)" 'pmix 0' 'pmix 1'
  is "$(SLURM_MPI_TYPE=pmi2 srun sh -c "$show")" 'pmi2 0'
  is "$(SLURM_MPI_TYPE=pmi2 srun --mpi=pmix_v4 sh -c "$show")" 'pmix 0'
  is "$(srun --mpi=none sh -c "$show")" ' '
  [[ ! -e $(srun printenv PMIX_SERVER_TMPDIR) ]]
}

# speak OPTION... SCRIPT: the tasks run the script, in which `ask LINE` prints the answer to a line of PMI.
speak() {
  srun --mpi=pmi2 "${@:1:$#-1}" bash -c 'ask() { echo "$1" >&"$PMI_FD"; read -r -u "$PMI_FD"; echo "$REPLY"; }; '"${*: -1}"
}

@test "PMI: values reach other nodes at a barrier, however many there are" {
  cluster_up
  lines_are "$(speak -N2 -o 0 'ask "cmd=put key=k$PMI_RANK value=from rank $PMI_RANK"; ask "cmd=get key=k1"
    for i in {1..1200}; do printf "cmd=put key=%s value=%01000d\n" "$PMI_RANK.$i" "$i" >&"$PMI_FD"; read -r -u "$PMI_FD"; done
    ask cmd=barrier_in; ask "cmd=get key=k1"; ask "cmd=get key=1.1200" | tr -s 0; ask "cmd=lookup_name service=x"')" \
    'cmd=put_result rc=0 msg=success' 'cmd=get_result rc=-1 msg=no_such_key value=unknown' 'cmd=barrier_out rc=0' \
    'cmd=get_result rc=0 msg=success value=from rank 1' 'cmd=get_result rc=0 msg=success value=0120' \
    'cmd=lookup_result rc=1 msg=not_supported'
  has "$(speak -N2 -n5 -o 0 'ask "cmd=get key=PMI_process_mapping"')" 'value=(vector,(0,1,4),(1,1,1))'
  has "$(speak -N2 -n8 -m cyclic -o 0 'ask "cmd=get key=PMI_process_mapping"')" 'value=(vector,(0,2,1))'
}

refuses() {
  run -1 speak "$1; exec sleep 600"
  has "$output" "srun: error: n1: cannot serve PMI to rank 0: $2"
}

@test "PMI: what a task gets wrong ends its step, with the reason" {
  cluster_up
  refuses 'ask cmd=dance' "'cmd=dance' is no known command"
  refuses 'ask "cmd=put key=k"' "'cmd=put key=k' lacks value="
  refuses 'ask "cmd=init pmi_version=3"' 'it asks for version 3'
  refuses 'ask mcmd=spawn' 'MPI_Comm_spawn needs mpiexec'
  refuses 'ask "$(printf %5000s)"' 'a line is longer than 4096 bytes'
  refuses 'ask "cmd=put key=k value=$(printf %01024d 0)"' 'a key may have 63 bytes and a value 1023'
  refuses 'yes cmd=get_maxes >&"$PMI_FD"' 'it does not read the answers'
}

@test "srun checks --mpi and --cpu-bind, and takes the options that launchers pass" {
  local words
  cluster_up
  has "$(srun --mpi=list)" $'\tpmi2'
  has "$(srun --cpu-bind=help)" mask_cpu
  run -1 srun --mpi=pmi3 true
  has "$output" "srun: error: Invalid MPI type 'pmi3', --mpi=list for acceptable types"
  run -1 env SLURM_MPI_TYPE=cray_shasta srun true
  has "$output" 'SLURM_MPI_TYPE: srun starts no Cray MPI'
  for words in boards cores:1 map_cpu map_cpu:x map_cpu:8192 'map_cpu:0*0' 'map_cpu:0*8192,1' mask_cpu:0x0 mask_cpu:1,q,2; do
    run -1 srun --cpu-bind="$words" true
    has "$output" 'srun: error: --cpu-bind: '
  done
  SLURM_CPU_BIND='quiet,mask_cpu:0xf*2,c' srun --cpu_bind=no --no-kill --external-launcher --input none --task-epilog=/bin/true true
}
