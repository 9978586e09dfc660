# Builds against an installed shared_cte: make PG_CONFIG=... install
MODULES = size_policy
PGFILEDESC = "size_policy - an example of a policy for shared_cte"

PG_CONFIG ?= pg_config
PG_CPPFLAGS = -I$(shell $(PG_CONFIG) --includedir-server)/extension/shared_cte
PGXS := $(shell $(PG_CONFIG) --pgxs)
include $(PGXS)
