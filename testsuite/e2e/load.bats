#!/usr/bin/env bats
# The load generator at a tiny size. It checks its own counts, and no figure is held to anything.

load cluster

@test "the load generator keeps its books through a busy cluster, changes of verdict and a restart" {
  NODES=20 JOBS=400 PERIOD=1 PORT=$(free_port) TMPDIR=$HERE run -0 "$BATS_TEST_DIRNAME/../bench/scale" "$SCRATCH" churn busy
  for figure in churn busy_request_p99 verdicts_by_registration verdicts_by_reconfigure busy_return; do
    grep -qE "^$figure [0-9.]+ \S+$" <<<"$output"
  done
}
