"""A fault in any phase of a query is a clear error, and leaves nothing behind.

Each query calls pause() at one row, in the middle of its phase.  That waits for a
lock that the test holds, and the fault is injected while it waits.
"""

import os
import resource
import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from scripts.cluster import Cluster, ProgramFailed, run_program
from scripts.psql import Reply, SessionLost, parse_reply
from test.integration.cluster import PRELOADED, ClusterTest, plan_nodes, wait_until

MODULE = Path(__file__).parents[1].resolve() / "module" / "shared_cte_test"

SETTINGS = {
    **PRELOADED,
    "dynamic_shared_memory_type": "mmap",  # which makes each segment a file
    "jit": "off",
    "work_mem": "64kB",
    "hash_mem_multiplier": "1",
    "max_parallel_workers_per_gather": "0",
    "max_parallel_workers": "1",  # so rows arrive in order
    "parallel_setup_cost": "0",
    "parallel_tuple_cost": "0",
    "min_parallel_table_scan_size": "0",
    "parallel_leader_participation": "off",
    "shared_cte.debug_ignore_costs": "on",
    "shared_cte.enable_reuse": "off",
    "shared_cte.enable_fusion": "off",
}
WORKERS = "SET max_parallel_workers_per_gather = 2;"
WORKER_PIDS = "SELECT pid FROM pg_stat_activity WHERE backend_type = 'parallel worker';"


def pausing_at(value, column="id"):
    return f"CASE {column} WHEN {value} THEN pause({column}) ELSE {column} END"


@dataclass
class Phase:
    query: str
    node: str  # that the plan must have
    files: int  # how many temporary files there are at least, at the pause
    writes: bool  # does it need more disk after the pause?
    setup: str = ""
    worker_pauses: bool = False


PLAIN = "WITH c AS MATERIALIZED (TABLE items)"
WIDE = "WITH c AS MATERIALIZED (SELECT id, repeat(name, 9) AS name FROM items)"
PAUSING = f"WITH c AS MATERIALIZED (SELECT {pausing_at(6000)} AS id, name FROM items)"
TWICE = "SELECT (SELECT max(name) FROM c), (SELECT sum(id) FROM c)"
INDEXED = "SELECT (SELECT max(name) FROM c WHERE id === p) FROM probes"
COSTLY = "SELECT max(name) FROM c WHERE md5(name || {}) < '8'"

PHASES = {
    "fill": Phase(f"{PAUSING} {TWICE}", "Producer", files=1, writes=True),
    "index build": Phase(f"{PLAIN} {INDEXED}", "Reader", files=2, writes=True),
    "index build over a table": Phase(
        INDEXED.replace("FROM c", "FROM items"), "Lookup", files=2, writes=True
    ),
    "scan": Phase(
        f"{PLAIN} {TWICE.replace('sum(id)', f'sum({pausing_at(6000)})')}",
        "Reader",
        files=1,
        writes=False,
    ),
    "memoized lookup": Phase(
        f"{PLAIN} SELECT (SELECT {pausing_at(3)} FROM c WHERE id = p) FROM probes",
        "Memoize",
        files=2,
        writes=False,
    ),
    "recursion": Phase(
        "WITH RECURSIVE r (id, name, depth) AS (SELECT id, name, 0 FROM items UNION ALL"
        f" SELECT {pausing_at(6000)}, name, depth + 1 FROM r WHERE depth = 0)"
        " SELECT count(name), sum(id) FROM r",
        "Recursion",
        files=2,
        writes=True,
    ),
    "fill by a worker": Phase(
        f"{PAUSING} {TWICE}",
        "Producer",
        files=0,
        writes=True,
        setup=f"{WORKERS} SET shared_cte.enable_parallel = off;",
        worker_pauses=True,
    ),
    "index build while a worker fills": Phase(
        f"{WIDE} {INDEXED}",
        "Reader",
        files=2,
        writes=True,
        setup=f"{WORKERS} SET shared_cte.enable_parallel = off;",
    ),
    "publishing": Phase(
        f"{PAUSING} {COSTLY.format('id')}".replace("items", "serial_items"),
        "ParallelReader",
        files=2,
        writes=True,
        setup=WORKERS,
    ),
    "parallel read": Phase(
        f"{PLAIN} {COSTLY.format(pausing_at(6000))}".replace("items", "serial_items"),
        "ParallelReader",
        files=2,
        writes=False,
        setup=WORKERS,
        worker_pauses=True,
    ),
}


class SmallDiskCluster(Cluster):
    """Its temporary files are on a small file system of its own, if possible."""

    has_small_disk = True

    def start(self):
        folder = self.data / "base" / "pgsql_tmp"
        run_program("mkdir", "-p", folder)
        private = "unshare --map-current-user --keep-caps --mount sh -c".split()
        mount = 'mount -t tmpfs -o size=32m tmpfs "$0" && exec "$@"'
        try:
            run_program(*private, mount, folder, "true")
        except ProgramFailed:
            self.has_small_disk = False
            return super().start()
        start = self.bindir / "pg_ctl", "start", "-w", "-D", self.data, "-l", self.log
        run_program(*private, mount, folder, *start)


class Faults(ClusterTest):
    @classmethod
    def setUpClass(cls):
        cls.cluster = SmallDiskCluster(SETTINGS)
        cls.addClassCleanup(cls.cluster.remove)
        setup = Path(__file__).with_name("faults.sql").read_text()
        cls.cluster.run(f"\\set module '{MODULE}'\n{setup}")
        cls.stock_rows = {
            name: cls.cluster.run(f"SET shared_cte.enabled = off; {phase.query};")
            for name, phase in PHASES.items()
        }

    def setUp(self):
        self.control = self.connect(self.cluster)
        self.threads = ThreadPoolExecutor()
        self.addCleanup(self.threads.shutdown, wait=False)

    def open(self, phase):
        """A session that has the segment which its first parallel query gives it."""
        session = self.connect(self.cluster)
        session.run(f"BEGIN; {WORKERS} SELECT count(*) FROM items; ROLLBACK;")
        session.run(phase.setup)
        self.segments = set(self.control.run("TABLE segments;"))
        return session

    def reply(self, session):
        """The limit only catches a hang."""
        try:
            return self.threads.submit(session.receive).result(timeout=60)
        except SessionLost as last_words:
            return parse_reply(str(last_words).splitlines())

    @contextmanager
    def lock_held(self):
        self.control.run("SELECT pg_advisory_lock(1);")
        try:
            yield
        finally:
            self.control.send("SELECT pg_advisory_unlock_all();")

    def run_to_pause(self, session, phase):
        """Returns the pids of the session and of the process that waits."""
        leader = int(session.run("SELECT pg_backend_pid();")[0])
        session.submit(f"{phase.query};")
        waiting = (
            "SELECT pid FROM pg_locks WHERE locktype = 'advisory' AND NOT granted;"
        )
        paused = int(wait_until(lambda: self.control.run(waiting))[0])
        self.assertEqual(paused != leader, phase.worker_pauses)
        files = self.control.run("TABLE temporary_files;")
        self.assertGreaterEqual(len(files), phase.files)
        return leader, paused

    def assert_failed(self, reply, error):
        self.assertRegex(reply.error or "no error", error)
        self.assertEqual(set(reply.warnings), {"01000: paused"})

    def assert_nothing_left(self):
        wait_until(lambda: not self.control.run(WORKER_PIDS))
        self.assertEqual(self.control.run("TABLE temporary_files;"), [])
        wait_until(lambda: set(self.control.run("TABLE segments;")) <= self.segments)

    def assert_recovers(self, session, name):
        self.assert_nothing_left()
        if not session.is_open:
            session = self.open(PHASES[name])
        self.assertEqual(session.run(f"{PHASES[name].query};"), self.stock_rows[name])
        self.assert_nothing_left()

    def assert_outcome_without_room(self, reply, name, error):
        if PHASES[name].writes:
            self.assert_failed(reply, error)
        else:
            self.assertEqual(reply, Reply(self.stock_rows[name], ["01000: paused"]))

    def for_each_phase(self, check):
        for name, phase in PHASES.items():
            with self.subTest(name), self.open(phase) as session:
                check(session, name, phase)

    def test_each_phase_has_its_node(self):
        def check(session, name, phase):
            nodes = plan_nodes(session, phase.query, "COSTS off")
            kinds = {n.get("Custom Plan Provider", n["Node Type"]) for n in nodes}
            self.assertIn(f"SharedCte{phase.node}", kinds)
            self.assertEqual("Gather" in kinds, WORKERS in phase.setup)

        self.for_each_phase(check)

    def test_cancel(self):
        """Nothing is left even before the transaction ends."""

        def check(session, name, phase):
            session.run("BEGIN; SAVEPOINT before;")
            with self.lock_held():
                leader, _ = self.run_to_pause(session, phase)
                self.control.run(f"SELECT pg_cancel_backend({leader});")
                self.assert_failed(self.reply(session), "^57014: .* user request")
            session.run("ROLLBACK TO before;")
            self.assert_recovers(session, name)

        self.for_each_phase(check)

    def test_statement_timeout(self):
        def check(session, name, phase):
            with self.lock_held():
                # On a busy machine, a short one strikes before the pause.
                for milliseconds in (60 << doublings for doublings in range(10)):
                    session.submit(
                        f"BEGIN; SET LOCAL statement_timeout = {milliseconds};"
                        f"{phase.query}; ROLLBACK;"
                    )
                    if (reply := self.reply(session)).warnings:
                        break
            self.assert_failed(reply, "^57014: .* statement timeout")
            self.assert_recovers(session, name)

        self.for_each_phase(check)

    def test_temp_file_limit(self):
        def check(session, name, phase):
            if phase.worker_pauses and phase.writes:
                # The limit is for each process, and it is the leader that writes.
                session.run("SET temp_file_limit = '200kB';")
            session.submit(f"SET test.exhaust_limit = on; {phase.query};")
            reply = self.reply(session)
            self.assert_outcome_without_room(reply, name, "^53400: .*temp_file_limit")
            session.run("RESET test.exhaust_limit; SET temp_file_limit = -1;")
            self.assert_recovers(session, name)

        self.for_each_phase(check)

    @contextmanager
    def disk_full(self, writer):
        """Gives the error to expect.  Failing a small disk, files may not grow."""
        if self.cluster.has_small_disk:
            ballast = self.cluster.data / "base" / "pgsql_tmp" / "ballast"
            filling = self.control.send(
                f"COPY (SELECT repeat('x', 9999) FROM items) TO '{ballast}';"
            )
            self.assertRegex(filling.error, "^53100: ")
            try:
                yield "^53100: could not write .* No space left on device"
            finally:
                self.control.run(f"COPY (SELECT WHERE false) TO '{ballast}';")
        else:
            before = resource.prlimit(writer, resource.RLIMIT_FSIZE)
            resource.prlimit(writer, resource.RLIMIT_FSIZE, (0, before[1]))
            try:
                yield "could not write .* File too large"
            finally:
                resource.prlimit(writer, resource.RLIMIT_FSIZE, before)

    def test_full_disk(self):
        def check(session, name, phase):
            with self.lock_held():
                leader, _ = self.run_to_pause(session, phase)
                with self.disk_full(leader) as error:
                    self.control.run("SELECT pg_advisory_unlock(1);")
                    self.assert_outcome_without_room(self.reply(session), name, error)
            self.assert_recovers(session, name)

        self.for_each_phase(check)

    def test_full_disk_is_no_error_where_stock_writes_nothing(self):
        if not self.cluster.has_small_disk:
            self.skipTest("this user may not mount a file system in a namespace")
        name = "index build over a table"
        session = self.open(PHASES[name])
        session.run("SET shared_cte.debug_ignore_costs = off;")

        def spool_disk():
            nodes = plan_nodes(session, PHASES[name].query)
            return [node["Spool Disk"] > 0 for node in nodes if "Spool Disk" in node]

        self.assertEqual(spool_disk(), [True])
        with self.disk_full(None):
            self.assertEqual(spool_disk(), [False])
            self.assert_recovers(session, name)

    def test_terminated_process(self):
        """That is the worker if there is one, and otherwise the session's own."""

        def check(session, name, phase):
            with self.lock_held():
                _, paused = self.run_to_pause(session, phase)
                workers = self.control.run(WORKER_PIDS)
                self.assertEqual(bool(workers), "worker" in name or phase.worker_pauses)
                victim = workers[0] if workers else paused
                self.control.run(f"SELECT pg_terminate_backend({victim});")
                self.assert_failed(self.reply(session), "^57P01: terminating")
            self.assertEqual(session.is_open, bool(workers))
            alive = f"SELECT FROM pg_stat_activity WHERE pid = {victim};"
            wait_until(lambda: not self.control.run(alive))
            self.assert_recovers(session, name)

        self.for_each_phase(check)

    def test_killed_worker(self):
        """The server restarts, and removes what its processes had no time to."""
        phase = PHASES["parallel read"]
        session = self.open(phase)
        self.control.run("SELECT pg_advisory_lock(1);")
        _, worker = self.run_to_pause(session, phase)
        old_segments = set(self.control.run("TABLE segments;"))
        os.kill(worker, signal.SIGKILL)
        warnings = self.reply(session).warnings
        self.assertRegex(
            " ".join(warnings), "57P02: .* crash of another server process"
        )

        def restarted():
            log = self.cluster.log.read_text()
            return "ready to accept connections" in log.partition("reinitializing")[2]

        wait_until(restarted)
        self.control = self.connect(self.cluster)
        session = self.open(phase)
        self.assertLess(len(self.segments), len(old_segments))
        self.assert_recovers(session, "parallel read")
