# One non-recursive build. The programs land in bin/ and sbin/, as they do when installed.

AM_CPPFLAGS = -D_GNU_SOURCE -I$(top_srcdir) -DSYSCONFDIR='"$(sysconfdir)"' -DSBINDIR='"$(sbindir)"' \
	$(WIRE_CFLAGS) $(HTTP_CFLAGS) $(SQLITE_CFLAGS) $(HWLOC_CFLAGS) $(JANSSON_CFLAGS) $(LUA_CFLAGS) $(CHECK_CFLAGS)
# Callbacks ignore some of their parameters, and table rows leave out the fields that do not apply.
AM_CFLAGS = -std=gnu11 -pthread -fstack-protector-strong -Wall -Wextra -Wshadow -Wformat=2 -Wundef -Wvla \
	-Wstrict-prototypes -Wmissing-prototypes -Wno-unused-parameter -Wno-missing-field-initializers
ARFLAGS = cr
AM_LDFLAGS = -Wl,--as-needed

bin_PROGRAMS = bin/muster
sbin_PROGRAMS = sbin/musterctld sbin/musterd
noinst_LIBRARIES = libcommands.a libcommon.a libcore.a libserver.a
SLURM_COMMANDS = sbatch srun salloc squeue sinfo scancel scontrol sacct sacctmgr sshare sprio sdiag

libcommon_a_SOURCES = \
	common/base/alloc.c common/base/alloc.h \
	common/base/arena.c common/base/arena.h \
	common/base/clock.c common/base/clock.h \
	common/base/daemon.c common/base/daemon.h \
	common/base/dates.c common/base/dates.h \
	common/base/error.c common/base/error.h \
	common/base/files.c common/base/files.h \
	common/base/gpu_binding.c common/base/gpu_binding.h \
	common/base/hashset.c common/base/hashset.h \
	common/base/heap.c common/base/heap.h \
	common/base/help.c common/base/help.h \
	common/base/hostlist.c common/base/hostlist.h \
	common/base/indexes.c common/base/indexes.h \
	common/base/lines.c common/base/lines.h \
	common/base/log.c common/base/log.h \
	common/base/minima.c common/base/minima.h \
	common/base/loop.h \
	common/base/nearest.c common/base/nearest.h \
	common/base/options.c common/base/options.h \
	common/base/pattern.c common/base/pattern.h \
	common/base/pool.c common/base/pool.h \
	common/base/program.c common/base/program.h \
	common/base/rlimits.c common/base/rlimits.h \
	common/base/signals.c common/base/signals.h \
	common/base/text.c common/base/text.h \
	common/base/units.c common/base/units.h \
	common/base/users.c common/base/users.h \
	common/base/variant.c common/base/variant.h \
	common/config/config.c common/config/config.h \
	common/config/devices.c common/config/devices.h \
	common/config/gres.c common/config/gres.h \
	common/config/idle.c \
	common/config/inventory.c common/config/inventory.h \
	common/config/keys.c common/config/keys.h \
	common/config/lines.c common/config/lines.h \
	common/config/locate.c common/config/locate.h \
	common/config/parameters.c common/config/parameters.h \
	common/config/partitions.c common/config/partitions.h \
	common/config/remarks.c common/config/remarks.h \
	common/config/topology.c common/config/topology.h \
	common/config/values.c \
	common/config/vocabulary.c common/config/vocabulary.h \
	common/wire/algorithms.c common/wire/algorithms.h \
	common/wire/channel.c common/wire/channel.h \
	common/wire/credential.c common/wire/credential.h \
	common/wire/dial.c common/wire/dial.h \
	common/wire/frame.c common/wire/frame.h \
	common/wire/greeting.c common/wire/greeting.h \
	common/wire/message.c common/wire/message.h \
	common/wire/phrase.c common/wire/phrase.h \
	common/wire/sockets.c common/wire/sockets.h \
	common/wire/tls.c common/wire/tls.h \
	common/wire/weigh.c common/wire/weigh.h
nodist_libcommon_a_SOURCES = common/wire/muster.pb-c.c common/wire/muster.pb-c.h

libcore_a_SOURCES = \
	ctld/model/access.c ctld/model/access.h \
	ctld/model/allocation.c ctld/model/allocation.h \
	ctld/model/allocation_record.c ctld/model/allocation_record.h \
	ctld/model/annals.c ctld/model/annals.h \
	ctld/model/array.c ctld/model/array.h \
	ctld/model/attempts.c ctld/model/attempts.h \
	ctld/model/census.c ctld/model/census.h \
	ctld/model/class.c ctld/model/class.h \
	ctld/model/cluster.c ctld/model/cluster.h \
	ctld/model/cycle.c ctld/model/cycle.h \
	ctld/model/demand.c ctld/model/demand.h \
	ctld/model/depend.c ctld/model/depend.h \
	ctld/model/dependency.c ctld/model/dependency.h \
	ctld/model/entry.c ctld/model/entry.h \
	ctld/model/equipment.c ctld/model/equipment.h \
	ctld/model/fairshare.c ctld/model/fairshare.h \
	ctld/model/fate.c ctld/model/fate.h \
	ctld/model/features.c ctld/model/features.h \
	ctld/model/geometry.c ctld/model/geometry.h \
	ctld/model/harvest.c ctld/model/harvest.h \
	ctld/model/headcount.c ctld/model/headcount.h \
	ctld/model/het.c ctld/model/het.h \
	ctld/model/inquiry.c ctld/model/inquiry.h \
	ctld/model/job.c ctld/model/job.h \
	ctld/model/lifecycle.c ctld/model/lifecycle.h \
	ctld/model/load.c ctld/model/load.h \
	ctld/model/needs.c ctld/model/needs.h \
	ctld/model/node.c ctld/model/node.h \
	ctld/model/notice.c ctld/model/notice.h \
	ctld/model/override.c ctld/model/override.h \
	ctld/model/partition.c ctld/model/partition.h \
	ctld/model/past.c ctld/model/past.h \
	ctld/model/plan.c ctld/model/plan.h \
	ctld/model/policy.c ctld/model/policy.h \
	ctld/model/power.c ctld/model/power.h \
	ctld/model/priority.c ctld/model/priority.h \
	ctld/model/quota.c ctld/model/quota.h \
	ctld/model/reconcile.c ctld/model/reconcile.h \
	ctld/model/record.c ctld/model/record.h \
	ctld/model/roster.c ctld/model/roster.h \
	ctld/model/rules.c ctld/model/rules.h \
	ctld/model/scripts.c ctld/model/scripts.h \
	ctld/model/shape.c ctld/model/shape.h \
	ctld/model/signalling.c ctld/model/signalling.h \
	ctld/model/size.c ctld/model/size.h \
	ctld/model/step.c ctld/model/step.h \
	ctld/model/stock.c ctld/model/stock.h \
	ctld/model/terms.c ctld/model/terms.h \
	ctld/model/timing.c ctld/model/timing.h \
	ctld/model/vacancies.c ctld/model/vacancies.h \
	ctld/sched/absence.c ctld/sched/absence.h \
	ctld/sched/admit.c ctld/sched/admit.h \
	ctld/sched/ahead.c ctld/sched/ahead.h \
	ctld/sched/alarm.c ctld/sched/alarm.h \
	ctld/sched/allowance.c ctld/sched/allowance.h \
	ctld/sched/amend.c ctld/sched/amend.h \
	ctld/sched/appetite.c ctld/sched/appetite.h \
	ctld/sched/backfill.c ctld/sched/backfill.h \
	ctld/sched/backlog.c ctld/sched/backlog.h \
	ctld/sched/band.c ctld/sched/band.h \
	ctld/sched/conflict.c ctld/sched/conflict.h \
	ctld/sched/control.c ctld/sched/control.h \
	ctld/sched/cover.c ctld/sched/cover.h \
	ctld/sched/decree.c ctld/sched/decree.h \
	ctld/sched/decree_reservation.c \
	ctld/sched/decree_rules.c \
	ctld/sched/draft.c ctld/sched/draft.h \
	ctld/sched/draft_associations.c ctld/sched/draft_associations.h \
	ctld/sched/draft_qos.c ctld/sched/draft_qos.h \
	ctld/sched/draft_values.c ctld/sched/draft_values.h \
	ctld/sched/earmark.c ctld/sched/earmark.h \
	ctld/sched/ease.c ctld/sched/ease.h \
	ctld/sched/explain.c ctld/sched/explain.h \
	ctld/sched/filter.c ctld/sched/filter.h \
	ctld/sched/fit.c ctld/sched/fit.h \
	ctld/sched/footprint.c ctld/sched/footprint.h \
	ctld/sched/forecast.c ctld/sched/forecast.h \
	ctld/sched/funnel.c ctld/sched/funnel.h \
	ctld/sched/gaps.c ctld/sched/gaps.h \
	ctld/sched/grant.c ctld/sched/grant.h \
	ctld/sched/holders.c ctld/sched/holders.h \
	ctld/sched/joint.c ctld/sched/joint.h \
	ctld/sched/knob.c ctld/sched/knob.h \
	ctld/sched/layout.c ctld/sched/layout.h \
	ctld/sched/line.c ctld/sched/line.h \
	ctld/sched/names.c ctld/sched/names.h \
	ctld/sched/outcome.c ctld/sched/outcome.h \
	ctld/sched/pack.c ctld/sched/pack.h \
	ctld/sched/pass.c ctld/sched/pass.h \
	ctld/sched/place.c ctld/sched/place.h \
	ctld/sched/preview.c ctld/sched/preview.h \
	ctld/sched/prospect.c ctld/sched/prospect.h \
	ctld/sched/reason.c ctld/sched/reason.h \
	ctld/sched/resolve.c ctld/sched/resolve.h \
	ctld/sched/review.c ctld/sched/review.h \
	ctld/sched/sched.c ctld/sched/sched.h \
	ctld/sched/sentence.c ctld/sched/sentence.h \
	ctld/sched/shortfall.c ctld/sched/shortfall.h \
	ctld/sched/spread.c ctld/sched/spread.h \
	ctld/sched/story.c ctld/sched/story.h \
	ctld/sched/suggest.c ctld/sched/suggest.h \
	ctld/sched/supply.c ctld/sched/supply.h \
	ctld/sched/timeline.c ctld/sched/timeline.h \
	ctld/sched/together.c ctld/sched/together.h \
	ctld/sched/trial.c ctld/sched/trial.h \
	ctld/sched/verdict.c ctld/sched/verdict.h \
	ctld/sched/vet.c ctld/sched/vet.h \
	ctld/sched/why.c ctld/sched/why.h \
	ctld/sched/zones.c ctld/sched/zones.h \
	ctld/store/archive.c ctld/store/archive.h \
	ctld/store/backup.c ctld/store/backup.h \
	ctld/store/database.c ctld/store/database.h \
	ctld/store/keys.c ctld/store/keys.h \
	ctld/store/schema.c ctld/store/schema.h \
	ctld/store/store.c ctld/store/store.h

libserver_a_SOURCES = \
	ctld/check.c ctld/check.h \
	ctld/hook/codes.c ctld/hook/codes.h \
	ctld/hook/script.c ctld/hook/script.h \
	ctld/hook/tables.c ctld/hook/tables.h \
	ctld/hook/worker.c ctld/hook/worker.h \
	ctld/reference.c ctld/reference.h \
	ctld/server/admin.c ctld/server/admin.h \
	ctld/server/agents.c ctld/server/agents.h \
	ctld/server/answers.c ctld/server/answers.h \
	ctld/server/backups.c ctld/server/backups.h \
	ctld/server/call.c ctld/server/call.h \
	ctld/server/complaints.c ctld/server/complaints.h \
	ctld/server/directory.c ctld/server/directory.h \
	ctld/server/exporter.c ctld/server/exporter.h \
	ctld/server/health.c ctld/server/health.h \
	ctld/server/history.c ctld/server/history.h \
	ctld/server/holdings.c ctld/server/holdings.h \
	ctld/server/hooks.c ctld/server/hooks.h \
	ctld/server/journal.c ctld/server/journal.h \
	ctld/server/launch.c ctld/server/launch.h \
	ctld/server/link.c ctld/server/link.h \
	ctld/server/listener.c ctld/server/listener.h \
	ctld/server/listings.c ctld/server/listings.h \
	ctld/server/mail.c ctld/server/mail.h \
	ctld/server/metrics.c ctld/server/metrics.h \
	ctld/server/orders.c ctld/server/orders.h \
	ctld/server/patron.c ctld/server/patron.h \
	ctld/server/privacy.c ctld/server/privacy.h \
	ctld/server/purge.c ctld/server/purge.h \
	ctld/server/reader.c ctld/server/reader.h \
	ctld/server/receipts.c ctld/server/receipts.h \
	ctld/server/reload.c ctld/server/reload.h \
	ctld/server/routes.c ctld/server/routes.h \
	ctld/server/rows.c ctld/server/rows.h \
	ctld/server/rule_rows.c ctld/server/rule_rows.h \
	ctld/server/screen.c ctld/server/screen.h \
	ctld/server/server.c ctld/server/server.h \
	ctld/server/sessions.c ctld/server/sessions.h \
	ctld/server/site.c ctld/server/site.h \
	ctld/server/statistics.c ctld/server/statistics.h \
	ctld/server/steps.c ctld/server/steps.h \
	ctld/server/submit.c ctld/server/submit.h \
	ctld/server/variables.c ctld/server/variables.h \
	ctld/server/watch.c ctld/server/watch.h \
	ctld/server/workers.c ctld/server/workers.h

sbin_musterctld_SOURCES = ctld/main.c
sbin_musterctld_LDADD = libserver.a libcore.a libcommon.a $(SQLITE_LIBS) $(LUA_LIBS) $(HTTP_LIBS) $(WIRE_LIBS) -lm

sbin_musterd_SOURCES = \
	noded/agent.h \
	noded/cgroups.c noded/cgroups.h \
	noded/child.c noded/child.h \
	noded/cpus.c noded/cpus.h \
	noded/crew.c noded/crew.h \
	noded/discover.c noded/discover.h \
	noded/door.c noded/door.h \
	noded/hardware.c noded/hardware.h \
	noded/health.c noded/health.h \
	noded/main.c \
	noded/nvml.c noded/nvml.h \
	noded/runs.c noded/runs.h \
	noded/shortage.c noded/shortage.h \
	noded/spool.c noded/spool.h \
	noded/survey.c noded/survey.h \
	noded/uplink.c noded/uplink.h \
	noded/step/binding.c noded/step/binding.h \
	noded/step/environment.c noded/step/environment.h \
	noded/step/epilogs.c noded/step/epilogs.h \
	noded/step/label.c noded/step/label.h \
	noded/step/meter.c noded/step/meter.h \
	noded/step/mpi/board.c noded/step/mpi/board.h \
	noded/step/mpi/mpi.c noded/step/mpi/mpi.h \
	noded/step/mpi/parley.h \
	noded/step/mpi/pmi.c \
	noded/step/mpi/pmix.c \
	noded/step/mpi/roll.c noded/step/mpi/roll.h \
	noded/step/mpi/scratch.c noded/step/mpi/scratch.h \
	noded/step/mpi/service.h \
	noded/step/mpi/world.c noded/step/mpi/world.h \
	noded/step/pty.c noded/step/pty.h \
	noded/step/relay.c noded/step/relay.h \
	noded/step/script.c noded/step/script.h \
	noded/step/supervisor.c noded/step/supervisor.h \
	noded/step/task.c noded/step/task.h \
	noded/step/task_scripts.c noded/step/task_scripts.h \
	noded/step/tree.c noded/step/tree.h \
	noded/step/warden.c noded/step/warden.h
# Or else each supervisor and each task would look up the same symbols anew.
sbin_musterd_LDFLAGS = $(AM_LDFLAGS) -Wl,-z,now
sbin_musterd_LDADD = libcommon.a $(HWLOC_LIBS) $(WIRE_LIBS)

if HAVE_PMIX
sbin_PROGRAMS += sbin/muster-pmix
endif
sbin_muster_pmix_SOURCES = \
	noded/step/mpi/scratch.c noded/step/mpi/world.c \
	noded/step/mpi/server/facts.c noded/step/mpi/server/facts.h \
	noded/step/mpi/server/main.c
sbin_muster_pmix_CPPFLAGS = $(AM_CPPFLAGS) $(PMIX_CFLAGS)
sbin_muster_pmix_LDADD = libcommon.a $(PMIX_LIBS) $(WIRE_LIBS)

libcommands_a_SOURCES = \
	cli/allocate.c cli/allocate.h \
	cli/choice.c cli/choice.h \
	cli/client.c cli/client.h \
	cli/commands.h \
	cli/export.c cli/export.h \
	cli/given.c cli/given.h \
	cli/hosts.c cli/hosts.h \
	cli/imply.c cli/imply.h \
	cli/job_state.c cli/job_state.h \
	cli/json.c cli/json.h \
	cli/personal.c \
	cli/request.c cli/request.h \
	cli/sbin.c cli/sbin.h \
	cli/scancel.c \
	cli/sdiag.c \
	cli/sinfo.c \
	cli/sprio.c \
	cli/squeue.c \
	cli/sshare.c \
	cli/submission.c cli/submission.h \
	cli/unheeded.c cli/unheeded.h \
	cli/wishes.c cli/wishes.h \
	cli/words.c cli/words.h \
	cli/doctor/agent.c \
	cli/doctor/cgroups.c \
	cli/doctor/chart.c cli/doctor/chart.h \
	cli/doctor/checks.h \
	cli/doctor/configuration.c \
	cli/doctor/controller.c \
	cli/doctor/doctor.c \
	cli/doctor/folders.c \
	cli/doctor/hardware.c \
	cli/doctor/munged.c \
	cli/doctor/patient.c cli/doctor/patient.h \
	cli/doctor/versions.c \
	cli/listing/cells.c \
	cli/listing/columns.c cli/listing/columns.h \
	cli/listing/document.c cli/listing/document.h \
	cli/listing/format.c cli/listing/format.h \
	cli/listing/job_setup.c cli/listing/job_setup.h \
	cli/listing/jobs.c cli/listing/jobs.h \
	cli/listing/lines.c cli/listing/lines.h \
	cli/listing/manner.c cli/listing/manner.h \
	cli/listing/nodes.c cli/listing/nodes.h \
	cli/listing/reservations.c cli/listing/reservations.h \
	cli/listing/rules.c cli/listing/rules.h \
	cli/listing/schemas.h cli/listing/job_schemas.c cli/listing/node_schemas.c \
	cli/listing/sort.c cli/listing/sort.h \
	cli/listing/steps.c cli/listing/steps.h \
	cli/listing/style.c cli/listing/style.h \
	cli/listing/table.c cli/listing/table.h \
	cli/sacctmgr/change.c \
	cli/sacctmgr/limits.c cli/sacctmgr/limits.h \
	cli/sacctmgr/sacctmgr.c cli/sacctmgr/sacctmgr.h \
	cli/sacctmgr/select.c \
	cli/sacctmgr/settings.c \
	cli/sacctmgr/show.c \
	cli/sacct/fields.c cli/sacct/fields.h \
	cli/sacct/query.c cli/sacct/query.h \
	cli/sacct/sacct.c \
	cli/sacct/schemas.c cli/sacct/schemas.h \
	cli/sacct/sieve.c cli/sacct/sieve.h \
	cli/salloc/salloc.c \
	cli/salloc/session.c cli/salloc/session.h \
	cli/sbatch/compose.c cli/sbatch/compose.h \
	cli/sbatch/foreign.c cli/sbatch/foreign.h \
	cli/sbatch/sbatch.c \
	cli/sbatch/script.c cli/sbatch/script.h \
	cli/scontrol/change.c \
	cli/scontrol/jobs.c \
	cli/scontrol/save.c \
	cli/scontrol/records.c cli/scontrol/records.h \
	cli/scontrol/reserve.c \
	cli/scontrol/scontrol.c cli/scontrol/scontrol.h \
	cli/scontrol/show.c \
	cli/scontrol/update_jobs.c \
	cli/srun/barriers.c cli/srun/barriers.h \
	cli/srun/binding.c cli/srun/binding.h \
	cli/srun/exits.c cli/srun/exits.h \
	cli/srun/mpi.c cli/srun/mpi.h \
	cli/srun/programs.c cli/srun/programs.h \
	cli/srun/settings.c cli/srun/settings.h \
	cli/srun/srun.c \
	cli/srun/step.c cli/srun/step.h \
	cli/srun/streams.c cli/srun/streams.h \
	cli/srun/terminal.c cli/srun/terminal.h \
	cli/why/demand.c \
	cli/why/page.c cli/why/page.h \
	cli/why/why.c

bin_muster_SOURCES = cli/main.c
bin_muster_LDADD = libcommands.a libcommon.a $(WIRE_LIBS) $(JANSSON_LIBS)

HOOK_LUA = ctld/hook/dialects.lua ctld/hook/fields.lua ctld/hook/interface.lua
BUILT_SOURCES = $(nodist_libcommon_a_SOURCES) $(HOOK_LUA:.lua=.inc)
CLEANFILES = $(BUILT_SOURCES) $(SLURM_COMMANDS:%=bin/%)

common/wire/%.pb-c.c common/wire/%.pb-c.h: common/wire/%.proto
	$(AM_V_GEN)$(PROTOC_C) --proto_path=$(top_srcdir) --c_out=. $<

# As the bytes of an array.
ctld/hook/%.inc: ctld/hook/%.lua
	$(AM_V_GEN)$(MKDIR_P) $(@D) && od -An -v -tu1 $< | sed 's/[0-9][0-9]*/&,/g' >$@

all-local: bin/muster
	@for name in $(SLURM_COMMANDS); do test -L bin/$$name || $(LN_S) muster bin/$$name || exit; done

install-exec-hook:
	cd '$(DESTDIR)$(bindir)' && for name in $(SLURM_COMMANDS); do rm -f $$name && $(LN_S) muster $$name || exit; done

uninstall-hook:
	cd '$(DESTDIR)$(bindir)' && rm -f $(SLURM_COMMANDS)

dist_doc_DATA = README.md NEWS docs/architecture.md docs/commands.md docs/configuration.md docs/hook.md \
	docs/jobs.md docs/keys.md docs/performance.md docs/verdicts.md docs/why.md docs/policy.md \
	docs/reliability.md docs/security.md docs/slurm-compatibility.md \
	docs/accounts.md docs/listings.md docs/options.md docs/reservations.md \
	docs/history.md docs/steps.md docs/cloud.md docs/containment.md docs/mpi.md docs/scripts.md \
	docs/operating.md \
	etc/job_submit.lua etc/muster.conf.example
dist_pkgdata_SCRIPTS = etc/local-cloud
# A folder is named whole only if nothing is built in it.
EXTRA_DIST = $(HOOK_LUA) bootstrap common/wire/muster.proto etc/demo testsuite/run testsuite/e2e \
	testsuite/fuzz testsuite/sim/mutate testsuite/vm $(addprefix testsuite/bench/,array clog commands history scale)

BENCH_TOOLS = testsuite/bench/load/load testsuite/bench/slow_sync.so

if HAVE_CHECK
check_PROGRAMS = testsuite/unit/unit testsuite/sim/week testsuite/probe/probe testsuite/nvml/libnvidia-ml.so.1 \
	testsuite/unruly/unruly testsuite/sim/faults $(BENCH_TOOLS)
endif

testsuite_unit_unit_SOURCES = \
	testsuite/unit/main.c testsuite/unit/suites.h \
	testsuite/unit/invent.c testsuite/unit/invent.h \
	testsuite/unit/oracle.c testsuite/unit/oracle.h \
	testsuite/unit/oracle_features.c testsuite/unit/oracle_features.h \
	testsuite/unit/oracle_request.c testsuite/unit/oracle_request.h \
	testsuite/unit/oracle_sizes.c testsuite/unit/oracle_sizes.h \
	testsuite/unit/sbatch.c testsuite/unit/sbatch.h \
	testsuite/unit/site.c testsuite/unit/site.h \
	testsuite/unit/sketch.c testsuite/unit/sketch.h \
	testsuite/unit/test_arrays.c \
	testsuite/unit/test_backfill.c \
	testsuite/unit/test_scripts.c \
	testsuite/unit/world.c testsuite/unit/world.h \
	testsuite/unit/test_base.c \
	testsuite/unit/test_changes.c \
	testsuite/unit/test_channel.c \
	testsuite/unit/test_cloud.c \
	testsuite/unit/test_complaints.c ctld/server/complaints.c \
	testsuite/unit/test_config.c \
	testsuite/unit/test_containers.c ctld/server/receipts.c \
	testsuite/unit/test_dependencies.c \
	testsuite/unit/test_dynamic.c \
	testsuite/unit/test_gres.c \
	testsuite/unit/test_het.c \
	testsuite/unit/test_het_proof.c \
	testsuite/unit/test_history.c \
	testsuite/unit/test_lifecycle.c \
	testsuite/unit/test_listing.c \
	testsuite/unit/test_limits.c \
	testsuite/unit/test_notations.c \
	testsuite/unit/test_options.c \
	testsuite/unit/test_placement.c \
	testsuite/unit/test_policy.c \
	testsuite/unit/test_proof.c \
	testsuite/unit/test_reconcile.c \
	testsuite/unit/test_review.c \
	testsuite/unit/test_rule_changes.c \
	testsuite/unit/test_shake.c \
	testsuite/unit/test_site.c \
	testsuite/unit/test_sizes.c \
	testsuite/unit/test_steps.c \
	testsuite/unit/test_store.c \
	testsuite/unit/test_vacancies.c \
	testsuite/unit/test_verdicts.c \
	testsuite/unit/test_ways.c \
	testsuite/unit/test_why.c
testsuite_unit_unit_LDADD = libcommands.a libcore.a libcommon.a $(CHECK_LIBS) $(SQLITE_LIBS) $(WIRE_LIBS) -lm

testsuite_sim_week_SOURCES = \
	testsuite/sim/audit.c testsuite/sim/audit.h \
	testsuite/sim/replay.c testsuite/sim/replay.h \
	testsuite/sim/week.c \
	testsuite/sim/workload.c testsuite/sim/workload.h
testsuite_sim_week_LDADD = libcore.a libcommon.a $(WIRE_LIBS) -lm

# The simulation's own objects take the place of whole modules in the libraries, and the linker wraps single functions.
SIM_WRAPPED = cluster_configure config_locate group_name log_at packet_send program_run program_run_each random_fill \
	report report_lines socket_connect_unix socket_listen_unix socket_peer_address sqlite3_open_v2 user_find user_name
testsuite_sim_faults_SOURCES = \
	noded/cgroups.c noded/cpus.c noded/runs.c noded/uplink.c \
	testsuite/sim/faults.c \
	testsuite/sim/fake/chance.c testsuite/sim/fake/chance.h \
	testsuite/sim/fake/describe.c testsuite/sim/fake/describe.h \
	testsuite/sim/fake/disk.c testsuite/sim/fake/disk.h \
	testsuite/sim/fake/loop.c testsuite/sim/fake/loop.h \
	testsuite/sim/fake/network.c testsuite/sim/fake/network.h \
	testsuite/sim/fake/system.c \
	testsuite/sim/fake/threads.c testsuite/sim/fake/threads.h \
	testsuite/sim/storm/calm.c testsuite/sim/storm/calm.h \
	testsuite/sim/storm/commands.c testsuite/sim/storm/commands.h \
	testsuite/sim/storm/controller.c testsuite/sim/storm/controller.h \
	testsuite/sim/storm/inspect.c testsuite/sim/storm/inspect.h \
	testsuite/sim/storm/ledger.c testsuite/sim/storm/ledger.h \
	testsuite/sim/storm/lines.c testsuite/sim/storm/lines.h \
	testsuite/sim/storm/machine.c testsuite/sim/storm/machine.h \
	testsuite/sim/storm/people.c testsuite/sim/storm/people.h \
	testsuite/sim/storm/programs.c \
	testsuite/sim/storm/steward.c testsuite/sim/storm/steward.h \
	testsuite/sim/storm/storm.c testsuite/sim/storm/storm.h \
	testsuite/sim/storm/supervisor.c testsuite/sim/storm/supervisor.h \
	testsuite/sim/storm/weather.c testsuite/sim/storm/weather.h
testsuite_sim_faults_LDFLAGS = $(AM_LDFLAGS) $(SIM_WRAPPED:%=-Wl,--wrap=%)
testsuite_sim_faults_LDADD = libcommands.a libserver.a libcore.a libcommon.a \
	$(SQLITE_LIBS) $(LUA_LIBS) $(HWLOC_LIBS) $(WIRE_LIBS) -lm

testsuite_probe_probe_SOURCES = testsuite/probe/probe.c
testsuite_probe_probe_LDADD = libcommon.a $(WIRE_LIBS)

testsuite_bench_load_load_SOURCES = \
	testsuite/bench/load/bench.c testsuite/bench/load/bench.h \
	testsuite/bench/load/controller.c testsuite/bench/load/controller.h \
	testsuite/bench/load/fleet.c testsuite/bench/load/fleet.h \
	testsuite/bench/load/jobs.c testsuite/bench/load/jobs.h \
	testsuite/bench/load/ledger.c testsuite/bench/load/ledger.h \
	testsuite/bench/load/probes.c testsuite/bench/load/probes.h \
	testsuite/bench/load/main.c
testsuite_bench_load_load_LDADD = libcommon.a $(WIRE_LIBS)

testsuite_bench_slow_sync_so_SOURCES = testsuite/bench/slow_sync.c
testsuite_bench_slow_sync_so_CFLAGS = $(AM_CFLAGS) -fPIC
testsuite_bench_slow_sync_so_LDFLAGS = -shared

testsuite_unruly_unruly_SOURCES = testsuite/unruly/unruly.c

testsuite_nvml_libnvidia_ml_so_1_SOURCES = testsuite/nvml/nvml.c
testsuite_nvml_libnvidia_ml_so_1_CFLAGS = $(AM_CFLAGS) -fPIC
testsuite_nvml_libnvidia_ml_so_1_LDFLAGS = -shared

check-vm: all $(check_PROGRAMS)
	@$(top_srcdir)/testsuite/vm/run .

# For testsuite/fuzz/run, which compiles the rest in its own way.
generated: $(BUILT_SOURCES)

SIM_SEEDS = 100000
check-sim: $(BUILT_SOURCES)
	@$(MAKE) $(AM_MAKEFLAGS) testsuite/sim/faults
	@testsuite/sim/faults --count $(SIM_SEEDS)

bench: all $(BENCH_TOOLS)
	@$(top_srcdir)/testsuite/bench/commands --own .
	@$(top_srcdir)/testsuite/bench/scale .

.PHONY: bench check-sim check-vm generated test-programs

test-programs: $(check_PROGRAMS)

check-local:
	@E2E='$(E2E)' $(top_srcdir)/testsuite/run .

include docs/manual.am
include etc/packages.am
