"""A coordinator and three shard servers, and what the shards say they were asked."""

from dataclasses import dataclass

from scripts.cluster import Cluster

SHARD_COUNT = 3

# The schemas of the coordinator, which differ in what its planner knows.
ESTIMATES = ("analysed", "unanalysed", "estimated")

# postgres_fdw opens a cursor for each remote query.
STATISTICS = """
SELECT calls, rows, regexp_replace(query, '\\s+', ' ', 'g') FROM pg_stat_statements
WHERE query LIKE 'DECLARE%' OR query LIKE 'FETCH%';
"""


@dataclass
class Traffic:
    result: list[str]  # sorted
    queries: list[int]  # for each shard
    rows_fetched: int
    remote_sql: set[str]


class Shards:
    def __init__(self) -> None:
        self.coordinator = Cluster({"shared_preload_libraries": "shared_cte"})
        self.servers = [
            Cluster({"shared_preload_libraries": "pg_stat_statements"})
            for _ in range(SHARD_COUNT)
        ]
        self.connect()
        self.session.run("CREATE EXTENSION shared_cte; CREATE EXTENSION postgres_fdw;")
        for schema in ESTIMATES:
            self.session.run(f"CREATE SCHEMA {schema};")
        for number, server in enumerate(self.servers):
            self.monitors[number].run("CREATE EXTENSION pg_stat_statements;")
            self.session.run(
                f"""
                CREATE SERVER shard{number} FOREIGN DATA WRAPPER postgres_fdw
                OPTIONS (host '{server.home}', port '5432', dbname 'postgres',
                         async_capable 'true', batch_size '1000');
                CREATE USER MAPPING FOR postgres SERVER shard{number};
                """
            )

    def connect(self) -> None:
        self.session = self.coordinator.session()
        self.monitors = [server.session() for server in self.servers]

    def disconnect(self) -> None:
        for session in self.session, *self.monitors:
            session.close()

    def remove(self) -> None:
        self.disconnect()
        for cluster in self.coordinator, *self.servers:
            cluster.remove()

    def create_table(self, name: str, columns: str, rows: str, *indexed: str) -> None:
        """Gives each schema NAME, hashed by id, and plain_NAME, all on one shard."""
        remote = [(monitor, name) for monitor in self.monitors]
        remote.append((self.monitors[0], f"plain_{name}"))
        for monitor, table in remote:
            monitor.run(f"CREATE TABLE {table} ({columns});")
        for schema in ESTIMATES:
            self.declare_table(schema, name, columns)

        self.session.run(f"INSERT INTO analysed.{name} {rows};")
        self.monitors[0].run(f"INSERT INTO plain_{name} {rows};")
        for monitor, table in remote:
            for column in indexed:
                monitor.run(f"CREATE INDEX ON {table} ({column});")
            monitor.run(f"ANALYZE {table};")
        self.session.run(
            f"BEGIN; SET LOCAL default_statistics_target = 10;"
            f"ANALYZE analysed.{name}, analysed.plain_{name}; COMMIT;"
        )

    def declare_table(self, schema: str, name: str, columns: str) -> None:
        options = f"schema_name 'public', use_remote_estimate '{schema == 'estimated'}'"
        self.session.run(
            f"""
            CREATE TABLE {schema}.{name} ({columns}) PARTITION BY HASH (id);
            CREATE FOREIGN TABLE {schema}.plain_{name} ({columns})
            SERVER shard0 OPTIONS ({options});
            """
        )
        for number in range(SHARD_COUNT):
            self.session.run(
                f"""
                CREATE FOREIGN TABLE {schema}.{name}_{number}
                PARTITION OF {schema}.{name}
                FOR VALUES WITH (MODULUS {SHARD_COUNT}, REMAINDER {number})
                SERVER shard{number} OPTIONS ({options}, table_name '{name}');
                """
            )

    def traffic(self, query: str, enabled: bool = True) -> Traffic:
        """Runs the query, with the extension on or off."""
        for monitor in self.monitors:
            monitor.run("SELECT pg_stat_statements_reset();")
        result = self.session.run(
            f"SET shared_cte.enabled = {enabled}; {query}; RESET shared_cte.enabled;"
        )

        traffic = Traffic(sorted(result), [0] * SHARD_COUNT, 0, set())
        for number, monitor in enumerate(self.monitors):
            for line in monitor.run(STATISTICS):
                calls, rows, text = line.split("|", 2)
                if text.startswith("FETCH"):
                    traffic.rows_fetched += int(rows)
                else:
                    traffic.queries[number] += int(calls)
                    traffic.remote_sql.add(text.partition(" CURSOR FOR ")[2])
        return traffic
