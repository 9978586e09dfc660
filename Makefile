EXTENSION = shared_cte
MODULE_big = shared_cte
DATA = shared_cte--1.0.sql
PGFILEDESC = "shared_cte - faster WITH and WITH RECURSIVE queries"

SOURCES := $(sort $(wildcard src/*.c src/*/*.c))
OBJS = $(SOURCES:.c=.o)
PG_CPPFLAGS = -Isrc
PG_CFLAGS = -fvisibility=hidden -MMD -MP
EXTRA_CLEAN = $(SOURCES:.c=.d)

# 00_setup sorts first, and defines the helpers that the other tests use.
REGRESS := $(sort $(basename $(notdir $(wildcard sql/*.sql))))
ISOLATION := $(sort $(basename $(notdir $(wildcard specs/*.spec))))

# Nothing here is called from an expression, so JIT has no use for bitcode.
override with_llvm = no

PG_CONFIG ?= pg_config
PGXS := $(shell $(PG_CONFIG) --pgxs)
include $(PGXS)

-include $(SOURCES:.c=.d)
