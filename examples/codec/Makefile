# Needs shared_cte to be installed, for its header.
MODULES = watch_scan
PG_CPPFLAGS = -I$(includedir_server)/extension/shared_cte

PG_CONFIG ?= pg_config
PGXS := $(shell $(PG_CONFIG) --pgxs)
include $(PGXS)
