# For ./run, which calls it in the build folder. All targets link the same objects, and take from them what they need.

TOP := $(abspath $(dir $(lastword $(MAKEFILE_LIST)))../..)
HERE := testsuite/fuzz
PACKAGES := libprotobuf-c sqlite3 jansson libcrypto libevent_core

CC := clang-14
OPTIMISE ?= -O0
# Loops add a count of 0 to the NULL of an empty array, which only clang minds.
SANITIZE := -fsanitize=address,undefined -fno-sanitize=pointer-overflow -fno-sanitize-recover=all
CPPFLAGS := -D_GNU_SOURCE -I$(TOP) -I.. -DSYSCONFDIR='"/"' -DSBINDIR='"/"' -DPACKAGE_VERSION='"0"' \
	$(shell pkg-config --cflags $(PACKAGES))
CFLAGS := -std=gnu11 $(OPTIMISE) -gline-tables-only -MMD -MP
# Edges only: the inputs are text, and libFuzzer learns its words from strcmp() and the like without any tracing.
INSTRUMENT := $(SANITIZE) -fsanitize-coverage=inline-8bit-counters,pc-table
WRAPPED := file_read access hostlist_expand
LDFLAGS = $(SANITIZE) -fsanitize=fuzzer -Wl,--as-needed $(WRAPPED:%=-Wl,--wrap=%)
LDLIBS := $(shell pkg-config --libs $(PACKAGES)) -lm

objects = $(patsubst $(TOP)/%.c,%.o,$(wildcard $(addprefix $(TOP)/,$(1))))

DOUBLES := $(call objects,$(HERE)/fuzz.c $(HERE)/fields.c $(HERE)/doubles/*.c)
REPLACED := $(addprefix common/base/,arena.o clock.o daemon.o program.o signals.o users.o) \
	$(addprefix ctld/server/,hooks.o listener.o workers.o)
PRODUCT := common/wire/muster.pb-c.o $(filter-out $(REPLACED),$(call objects, \
	common/base/*.c common/config/*.c common/wire/message.c common/wire/phrase.c common/wire/sockets.c common/wire/weigh.c \
	ctld/check.c ctld/hook/codes.c ctld/model/*.c ctld/sched/*.c ctld/server/*.c ctld/store/*.c \
	$(patsubst %,cli/%.c,choice export given hosts imply job_state json request sinfo squeue submission unheeded wishes words \
	listing/* sacct/* sbatch/* srun/binding srun/programs)))

vpath %.c $(TOP) ..

%.o: %.c $(TOP)/$(HERE)/Makefile
	@mkdir -p $(@D)
	$(CC) $(CPPFLAGS) $(CFLAGS) $(INSTRUMENT) -c $< -o $@

# Coverage is to count only the product.
common/wire/muster.pb-c.o: INSTRUMENT :=
$(HERE)/%.o: INSTRUMENT := $(SANITIZE)
# Each unknown key is held against hundreds, letter by letter. Traced, that would take nearly all the time.
common/base/nearest.o: INSTRUMENT := -fsanitize=address -O2

product.a: $(PRODUCT)
	rm -f $@ && ar crT $@ $^

%.fuzzer: $(HERE)/%.o $(DOUBLES) product.a
	$(CC) $(LDFLAGS) $(filter %.o,$^) product.a $(LDLIBS) -o $@

requests.fuzzer: $(call objects,$(HERE)/requests/*.c)
requests.fuzzer: WRAPPED += socket_peer_address
formats.fuzzer sbatch.fuzzer: $(call objects,$(HERE)/commands/*.c)
formats.fuzzer sbatch.fuzzer: WRAPPED += _Exit read_all sleep

.PRECIOUS: %.o
-include $(shell find . -name '*.d')
