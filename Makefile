EXTENSION = shared_cte
MODULE_big = shared_cte
PROTO = proto/shared_cte
DATA = $(wildcard shared_cte--*.sql) $(PROTO).proto
PGFILEDESC = "shared_cte - faster WITH and WITH RECURSIVE queries"

SOURCES := $(sort $(wildcard src/*.c src/*/*.c src/*/*/*.c))
OBJS = $(SOURCES:.c=.o) $(PROTO).pb-c.o
HEADERS = src/include/shared_cte.h
PG_CPPFLAGS = -Isrc -Iproto
PG_CFLAGS = -fvisibility=hidden -MMD -MP
SHLIB_LINK = -lprotobuf-c
EXTRA_CLEAN = $(SOURCES:.c=.d) $(PROTO).pb-c.* server.d

# 00_setup sorts first, and defines the helpers that the other tests use.
REGRESS := $(sort $(basename $(notdir $(wildcard sql/*.sql))))
ISOLATION := $(sort $(basename $(notdir $(wildcard specs/*.spec))))

# A library that only the tests load, from where it is built.
TEST_MODULE = test/module/shared_cte_test
TEST_MODULE_OBJS = $(patsubst %.c,%.o,$(wildcard test/module/*.c)) src/base/plan_walker.o \
	$(filter src/verify/%,$(OBJS))
EXTRA_CLEAN += $(TEST_MODULE)$(DLSUFFIX) test/module/*.[od]

# The examples, which the tests load likewise.  They see only the installed header.
EXAMPLE_OBJS = $(patsubst %.c,%.o,$(wildcard examples/*/*.c))
EXAMPLES = $(EXAMPLE_OBJS:.o=$(DLSUFFIX))
EXTRA_CLEAN += $(EXAMPLES) examples/*/*.[od]

# The generator's library for counting work.
METER = generator/meter$(DLSUFFIX)
EXTRA_CLEAN += $(METER) generator/meter.[od]

# Nothing here is called from an expression, so JIT has no use for bitcode.
override with_llvm = no

PG_CONFIG ?= pg_config
PGXS := $(shell $(PG_CONFIG) --pgxs)
include $(PGXS)

-include $(SOURCES:.c=.d) $(wildcard test/module/*.d)

installcheck: test-libraries
test-libraries: $(TEST_MODULE)$(DLSUFFIX) $(EXAMPLES) $(METER)
$(EXAMPLE_OBJS): override CPPFLAGS := -Isrc/include $(filter-out -Isrc,$(CPPFLAGS))
$(EXAMPLE_OBJS) generator/meter.o: override CFLAGS += -fvisibility=default
$(EXAMPLE_OBJS): $(HEADERS)
$(EXAMPLES) $(METER): %$(DLSUFFIX): %.o
$(TEST_MODULE)$(DLSUFFIX): $(TEST_MODULE_OBJS)
$(TEST_MODULE)$(DLSUFFIX) $(EXAMPLES) $(METER):
	$(CC) $(CFLAGS) $^ $(LDFLAGS) $(LDFLAGS_SL) -shared -o $@

# The generated code must be for the protobuf-c that the compiler will find.
PROTOC ?= $(firstword $(wildcard $(bindir)/protoc) protoc)
%.pb-c.c %.pb-c.h: %.proto server.d
	$(PROTOC) --proto_path=$(<D) --c_out=$(<D) $<
$(filter src/export/% src/api/%,$(OBJS)): $(PROTO).pb-c.h
.SECONDARY: $(PROTO).pb-c.c

# Objects are for one server only.  This file changes when the server does.
$(OBJS) $(TEST_MODULE_OBJS) $(EXAMPLE_OBJS) generator/meter.o: server.d
server.d: FORCE
	@echo '$(VERSION) $(bindir)' | cmp -s - $@ || echo '$(VERSION) $(bindir)' >$@

.PHONY: FORCE test-libraries help demo test sanitize differential slowdowns fuzz bench format lint dist deb
help: ## list these targets; SERVER=18 or SERVER=path/to/pg_config picks their server
	@sed -n 's/^\([a-z]*\): ## /\1\t/p' Makefile | expand -t 14
demo: ## show a slow query without and with the extension
	@scripts/demo $(SERVER)
test: ## run all tests on a throwaway server, with our assertions on
	@scripts/test --assert $(SERVER)
sanitize: ## the same, under the address and undefined behavior sanitizers
	@scripts/test --sanitize $(SERVER)
differential: ## compare COUNT=2000 random statements, from SEED=1, with stock
	@scripts/with-server --assert -s '$(SERVER)' python3 -m generator $(COUNT:%=--count %) $(SEED:%=--seed %)
slowdowns: ## look for more work than stock's in COUNT=2000 random statements, from SEED=1
	@scripts/with-server -s '$(SERVER)' python3 -m generator --slowdowns $(COUNT:%=--count %) $(SEED:%=--seed %)
fuzz: ## fuzz the reader of exported plans, for RUNS=50000 from SEED=1
	@PG_CONFIG='$(PG_CONFIG)' scripts/fuzz '$(RUNS)' '$(SEED)'
bench: ## run the benchmarks, or ONLY="some of them", for ROUNDS=5; PUBLISH=1 updates the docs
	@scripts/with-server -s '$(SERVER)' python3 -m bench $(ONLY) $(ROUNDS:%=--rounds %) $(PUBLISH:%=--publish)
format: ## lay out the C, shell and Python files
	@scripts/lint --fix
lint: ## check their layout, and run the linters
	@scripts/lint
dist: ## write a source archive for PGXN into dist/
	@scripts/package dist
deb: ## write a Debian package for the server of PG_CONFIG into dist/
	@PG_CONFIG='$(PG_CONFIG)' scripts/package deb
