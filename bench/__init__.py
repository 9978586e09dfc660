"""Benchmarks that compare stock PostgreSQL with shared_cte."""
