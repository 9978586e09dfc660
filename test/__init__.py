"""Support for the tests that pg_regress cannot run alone."""
