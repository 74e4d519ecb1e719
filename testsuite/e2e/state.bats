#!/usr/bin/env bats
# The database: backups, and files that must not be trusted.
load cluster

@test "a backup that is taken under load has all that was acknowledged before, and starts nothing twice when restored" {
  cluster_up
  sbatch --wrap "$UNTIL_GO"
  wait_until started 1
  # More than one piece.
  for _ in 1 2 3; do { echo '#!/bin/sh'; head -c 700000 /dev/urandom | base64 | sed 's/^/#/'; } | sbatch -b now+1hour; done
  start load bash -c 'for _ in {1..2000}; do [ ! -e enough ] || break; sbatch --parsable -H --wrap true >>ids || exit; done'
  wait_until test -s ids
  acknowledged=$(cat ids)
  scontrol backup copy.db
  touch enough
  finishes_with load 0
  is "$(stat -c %a copy.db) $(sqlite3 copy.db 'PRAGMA integrity_check') $(echo copy* "$HERE"/state/backup*)" "600 ok copy.db $HERE/state/backup*"
  script=$(scontrol write batch_script 3 - | md5sum)

  stop controller
  rm -r "$HERE/state"
  install -D -m 600 copy.db "$HERE/state/muster.db"
  start_controller
  log_has controller 'this state is a backup'
  wait_job 1 'PENDING JobHeldAdmin'
  wait_until is_gone "$(cut -d' ' -f2 starts)"
  for id in 2 $acknowledged; do job_is "$id" 'PENDING JobHeldAdmin'; done
  is "$(scontrol write batch_script 3 - | md5sum)" "$script"
  started 1
  scontrol release 1
  wait_until started 2
  restart_controller
  touch go
  wait_job 1 COMPLETED
  started 2
}

@test "a backup that fails leaves the earlier one, and never replaces the database" {
  cluster_up
  echo earlier >copy.db
  run -1 bash -c "trap '' XFSZ; ulimit -f 8; scontrol backup copy.db"
  has "$output" 'cannot write copy.db: File too large'
  is "$(cat copy.db) $(ls)" 'earlier copy.db'
  run -1 scontrol backup "$HERE/state/muster.db"
  run -1 scontrol backup .
  run -1 scontrol backup missing/copy.db
  scontrol backup copy.db
}

@test "a damaged or newer database is refused with the cause, and left as it is" {
  configure 'NodeName=n1 CPUs=4 RealMemory=4000' 'PartitionName=main Nodes=ALL Default=YES'
  start_controller
  for _ in {1..5}; do sbatch -H --wrap true; done
  cp -a "$HERE/state" crashed
  stop controller
  cp -a "$HERE/state" stopped
  db=$HERE/state/muster.db
  page_of() { sqlite3 "$db" "SELECT rootpage - 1 FROM sqlite_master WHERE name = '$1'"; }
  overwrite() { yes | dd of="$db" bs=4096 seek="$1" count=1 conv=notrunc iflag=fullblock status=none; }
  contents() { (cd "$HERE/state" && find . -name 'muster.db*' ! -name '*-shm' -exec md5sum {} + | sort); }
  while IFS='|' read -r from cause harm; do
    rm -r "$HERE/state"
    cp -a "$from" "$HERE/state"
    eval "$harm"
    before=$(contents)
    run -1 timeout 60 musterctld -D
    has "$output" muster.db
    has "$output" "$cause"
    is "$(contents)" "$before"
  done <<'END'
stopped|is empty|: >"$db"
stopped|not a database|overwrite 0
stopped|malformed|truncate -s 20000 "$db"
stopped|damaged|overwrite "$(page_of steps)"
stopped|no record of the cluster|sqlite3 "$db" 'DELETE FROM cluster'
stopped|from a newer Muster|sqlite3 "$db" 'PRAGMA user_version = 99'
crashed|from a newer Muster|sqlite3 "$db" '.dbconfig no_ckpt_on_close on' 'PRAGMA user_version = 99'
crashed|record is damaged|sqlite3 "$db" '.dbconfig no_ckpt_on_close on' "UPDATE jobs SET record = x'ff'"
END
}
