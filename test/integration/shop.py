"""A small database, and queries over it."""

from test.integration.cluster import plan_nodes

SCHEMA = """
    CREATE TABLE orders AS
    SELECT i AS id, i % 500 AS customer, i % 500 % 20 AS city, i % 400 + 1 AS category,
           abs(hashint4(i) % 1000) AS amount,
           timestamp '2024-01-01' + i % 360 * interval '1 day' AS placed
    FROM generate_series(1, 20000) i;
    ALTER TABLE orders ADD PRIMARY KEY (id);
    CREATE INDEX ON orders (customer);
    CREATE INDEX ON orders (placed);

    CREATE TABLE categories AS
    SELECT i AS id, nullif(i / 4, 0) AS parent, 'category ' || i AS name
    FROM generate_series(1, 3000) i;
    ALTER TABLE categories ADD PRIMARY KEY (id);
    CREATE INDEX ON categories (parent);

    CREATE TABLE related AS
    SELECT i AS category, (i + hop * hop) % 300 AS other
    FROM generate_series(0, 299) i, generate_series(1, 3) hop;
    CREATE INDEX ON related (category);
    ANALYZE;"""

# The README's.
EXAMPLE = """
    WITH spend AS (
        SELECT customer, city, sum(amount) AS total FROM orders GROUP BY 1, 2)
    SELECT * FROM spend s
    WHERE total > 1.1 * (SELECT avg(total) FROM spend WHERE city = s.city)"""

SUBTREE = """
    WITH RECURSIVE tree (root, id) AS (
        SELECT id, id FROM categories
        UNION ALL
        SELECT root, c.id FROM tree JOIN categories c ON c.parent = tree.id)
    SELECT id FROM tree WHERE root = 7"""

FOR_WORKERS = """
    WITH open AS MATERIALIZED (SELECT city, amount FROM orders)
    SELECT city, max(md5(amount::text)) FROM open GROUP BY city"""
CHEAP_WORKERS = (
    "-c parallel_setup_cost=0 -c parallel_tuple_cost=0"
    " -c min_parallel_table_scan_size=0"
)


def rows_read(nodes):
    """From tables and CTEs, by the nodes of an EXPLAIN ANALYZE."""
    return sum(
        (node["Actual Rows"] + node.get("Rows Removed by Filter", 0))
        * node["Actual Loops"]
        for node in nodes
        if "Relation Name" in node
        or node["Node Type"] == "CTE Scan"
        or node.get("Custom Plan Provider") == "SharedCteReader"
    )


def example_is_fast(session):
    """Stock reads the 500 rows of spend 500 times over, and the 20,000 orders."""
    rows = rows_read(plan_nodes(session, EXAMPLE, "ANALYZE, TIMING off"))
    assert rows < 25_000 or rows > 250_000, rows
    return rows < 25_000
