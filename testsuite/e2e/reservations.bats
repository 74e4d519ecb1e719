#!/usr/bin/env bats
# Creating, changing and showing reservations.
load cluster

reserve() { scontrol create reservation Users=root "$@"; }
field() { scontrol -o show reservation "$1" | grep -oP "(^| )$2=\K\S*"; }

@test "a reservation is created, kept across a restart, changed and deleted" {
  cluster_up
  is "$(scontrol show res)" 'No reservations in the system'
  is "$(reserve ReservationName=class StartTime=2090-01-02T08:00 Duration=120 Nodes=ALL Flags=maint)" \
    'Reservation created: class'
  restart_controller
  lines_are "$(scontrol show reservation class)" \
    'ReservationName=class StartTime=2090-01-02T08:00:00 EndTime=2090-01-02T10:00:00 Duration=02:00:00' \
    '   Nodes=n[1-2] NodeCnt=2 CoreCnt=8 Features=(null) PartitionName=(null) Flags=MAINT' '   TRES=cpu=8' \
    '   Users=root Groups=(null) Accounts=(null) Licenses=(null) State=INACTIVE'
  is "$(scontrol update ReservationName=class Users+=nobody Accounts=Phys Duration+=30 Nodes=n2 Flags-=MAINT)" \
    'Reservation updated.'
  scontrol update res class start=2090-01-03T08:00 users-=root
  has "$(scontrol -o show res class)" 'Flags= TRES=cpu=4 Users=nobody Groups=(null) Accounts=phys '
  lines_are "$(sinfo -T)" 'RESV_NAME     STATE           START_TIME             END_TIME     DURATION  NODELIST' \
    'class      INACTIVE  2090-01-03T08:00:00  2090-01-03T10:30:00     02:30:00  n2'
  scontrol delete reservation class
  restart_controller
  run -1 scontrol show res class
  is "$output" 'Reservation class not found'
}

@test "the controller picks nodes and a name" {
  cluster_up
  is "$(reserve start=now duration=UNLIMITED NodeCnt=1)" 'Reservation created: root_1'
  is "$(reserve start=now end=now+1hour PartitionName=short)" 'Reservation created: root_2'
  is "$(field root_1 Nodes) $(field root_1 PartitionName) $(field root_1 Duration)" 'n1 main 365-00:00:00'
  is "$(field root_2 Nodes) $(field root_2 State) $(field root_2 Duration)" 'n2 ACTIVE 01:00:00'
}

@test "nodes show the reservations that are active" {
  cluster_up
  reserve res=later start=now+1day duration=10 nodes=n1 flags=maint
  reserve res=present start=now duration=10 nodes=n2
  lines_are "$(sinfo -hN -p main -o '%N %t %T')" 'n1 idle idle' 'n2 resv reserved'
  scontrol update ReservationName=later StartTime=now
  is "$(sinfo -h -t maint -o '%N %t') / $(sinfo -h -t reserved -o %N)" 'n1 maint / n[1-2]'
  is "$(node_field n1 State) $(node_field n2 State)" 'IDLE+MAINTENANCE+RESERVED IDLE+RESERVED'
  scontrol delete ReservationName=later
  is "$(node_field n1 State)" IDLE
}

@test "running jobs and other reservations are in the way, unless a flag says otherwise" {
  cluster_up
  wait_job "$(submit -w n1 -t 60 --wrap "$UNTIL_GO")" RUNNING
  run -1 reserve start=now+30minutes duration=10 nodes=n1
  has "$output" 'job 1 may run on n1 until'
  has "$output" 'Error creating the reservation: Requested nodes are busy'
  reserve res=after start=now+2hours duration=10 nodes=n1
  run -1 reserve start=now+2hours duration=10 nodes=ALL
  has "$output" 'Error creating the reservation: Requested reservation overlaps with another reservation'
  reserve start=now duration=1-0 nodes=n1 flags=MAINT,IGNORE_JOBS
  is "$(sinfo -h -n n1 -p main -o %t)" 'mix$'
  touch go
}

@test "what a reservation cannot have is refused" {
  cluster_up
  local wrong words=(start=now duration=10 nodes=n1)
  for wrong in Flags=DAILY CoreCnt=2 Licenses=x Users=-root Users=no-such-user Nodes=n9 Nodes+=n2 End=now+1hour \
    Start=2001-01-01 Duration=0 NodeCnt=2 PartitionName=short $'ReservationName=a\e[2J'; do
    run -1 reserve "${words[@]}" "$wrong"
  done
  run -1 scontrol create reservation "${words[@]}"
  has "$output" 'needs Users or Accounts'
  run -1 scontrol create PartitionName=new
  run -1 scontrol delete ReservationName=none
  has "$output" 'Requested reservation is invalid'
  is "$(scontrol show reservations)" 'No reservations in the system'
}

@test "only an administrator changes reservations" {
  need_root
  cluster_up
  reserve res=class start=now duration=10 nodes=n1
  has "$(as_nobody scontrol show res)" ReservationName=class
  run -1 as_nobody scontrol update ReservationName=class Users+=nobody
  has "$output" 'only root and SlurmUser'
}

@test "a job in a reservation is listed with it, is told of it, and keeps it from being deleted" {
  cluster_up
  scontrol create res res=class start=now duration=60 nodes=n2 users="$EUID"
  sbatch -H --wrap true
  wait_job "$(submit --reservation=class -t 5 --wrap "echo \$SLURM_JOB_RESERVATION >name; $UNTIL_GO")" RUNNING
  wait_until started 1
  is "$(cat name) / $(squeue -h -R class -o '%i %v') / $(job_field 2 Reservation)" 'class / 2 class / class'
  run -1 scontrol delete ReservationName=class
  has "$output" 'Requested reservation is in use'
  touch go
  wait_job 2 COMPLETED
  scontrol delete ReservationName=class
}
