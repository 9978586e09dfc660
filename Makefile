EXTENSION = shared_cte
MODULE_big = shared_cte
DATA = shared_cte--1.0.sql
HEADERS = src/include/shared_cte.h
PGFILEDESC = "shared_cte - faster WITH and WITH RECURSIVE queries"

SOURCES := $(sort $(wildcard src/*.c src/*/*.c))
OBJS = $(SOURCES:.c=.o)
PG_CPPFLAGS = -Isrc
PG_CFLAGS = -fvisibility=hidden -MMD -MP
EXTRA_CLEAN = $(SOURCES:.c=.d) server.d

# 00_setup sorts first, and defines the helpers that the other tests use.
REGRESS := $(sort $(basename $(notdir $(wildcard sql/*.sql))))
ISOLATION := $(sort $(basename $(notdir $(wildcard specs/*.spec))))

# A library that only the tests load, from where it is built.
TEST_MODULE = test/module/shared_cte_test
TEST_MODULE_OBJS = $(patsubst %.c,%.o,$(wildcard test/module/*.c)) src/plan_walk.o \
	$(filter-out %/report.o,$(filter src/verify/%,$(OBJS)))
EXTRA_CLEAN += $(TEST_MODULE)$(DLSUFFIX) test/module/*.[od]

# The example, which the tests load likewise.  It sees only the installed header.
EXAMPLE = examples/size_policy/size_policy
EXTRA_CLEAN += $(EXAMPLE)$(DLSUFFIX) $(EXAMPLE).[od]

# Nothing here is called from an expression, so JIT has no use for bitcode.
override with_llvm = no

PG_CONFIG ?= pg_config
PGXS := $(shell $(PG_CONFIG) --pgxs)
include $(PGXS)

-include $(SOURCES:.c=.d) $(wildcard test/module/*.d)

all: $(TEST_MODULE)$(DLSUFFIX) $(EXAMPLE)$(DLSUFFIX)
$(EXAMPLE).o: override CPPFLAGS := -Isrc/include $(filter-out -Isrc,$(CPPFLAGS))
$(EXAMPLE).o: override CFLAGS += -fvisibility=default
$(EXAMPLE).o: $(HEADERS)
$(EXAMPLE)$(DLSUFFIX): $(EXAMPLE).o
$(TEST_MODULE)$(DLSUFFIX): $(TEST_MODULE_OBJS)
$(TEST_MODULE)$(DLSUFFIX) $(EXAMPLE)$(DLSUFFIX):
	$(CC) $(CFLAGS) $^ $(LDFLAGS) $(LDFLAGS_SL) -shared -o $@

# Objects are for one server only.  This file changes when the server does.
$(OBJS) $(TEST_MODULE_OBJS) $(EXAMPLE).o: server.d
server.d: FORCE
	@echo '$(VERSION) $(bindir)' | cmp -s - $@ || echo '$(VERSION) $(bindir)' >$@

.PHONY: FORCE help demo test differential bench format lint
help: ## list these targets; SERVER=18 or SERVER=path/to/pg_config picks their server
	@sed -n 's/^\([a-z]*\): ## /\1\t/p' Makefile | expand -t 14
demo: ## show a slow query without and with the extension
	@scripts/demo $(SERVER)
test: ## run all tests on a throwaway server
	@scripts/test $(SERVER)
differential: ## compare COUNT=2000 random statements, from SEED=1, with stock
	@scripts/with-server -s '$(SERVER)' python3 -m generator $(COUNT:%=--count %) $(SEED:%=--seed %)
bench: ## run the benchmarks, or ONLY="some of them", for ROUNDS=5
	@scripts/with-server -s '$(SERVER)' python3 -m bench $(ONLY) $(ROUNDS:%=--rounds %)
format: ## lay out the C, shell and Python files
	@scripts/lint --fix
lint: ## check their layout, and run the linters
	@scripts/lint
