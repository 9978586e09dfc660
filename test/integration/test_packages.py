"""Each way to distribute the extension gives one that works outside the checkout."""

import functools
import json
import os
import re
import shutil
import subprocess
import tempfile
import unittest
import zipfile
from pathlib import Path

from scripts.cluster import run_program
from test.integration import shop
from test.integration.cluster import PRELOADED, ClusterTest, applied, plan_nodes
from test.integration.packages import CHECKOUT, environment_with

PG_CONFIG = os.environ.get("SHARED_CTE_PG_CONFIG", "pg_config")
BUILD_DEPENDENCIES = "dpkg-dev", "libprotobuf-c-dev"


def run(*command, cwd=CHECKOUT):
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True, env=tools())
    assert done.returncode == 0, f"{command}: {done.stdout}{done.stderr}"
    return done.stdout.strip()


@functools.cache
def tools():
    # What is tested is not the compiler, so it need not optimize.  The caller's
    # -Werror is kept, since this may be the only build without assertions.
    flags = os.environ.get("COPT", "") + " -O0 -g0"
    return {**environment_with("git"), "COPT": flags, "PG_CONFIG": PG_CONFIG}


def pg_config(option):
    return run(PG_CONFIG, option)


def within(root, option):
    return root / pg_config(option).lstrip("/")


def run_example(session):
    """The rows of the README's example, and how many it reads to find them."""
    readme = (CHECKOUT / "README.md").read_text()
    example = re.search(r"(CREATE TABLE .*?ANALYZE.*?;).*?\$\$(.*?)\$\$", readme, re.S)
    setup, query = example.groups()
    session.run(f"{setup} SET jit = off;")
    nodes = plan_nodes(
        session, f"CREATE TABLE result AS {query}", "ANALYZE, TIMING off"
    )
    return session.run("TABLE result;"), shop.rows_read(nodes)


class Packages(ClusterTest):
    @classmethod
    def setUpClass(cls):
        if "/usr/lib/postgresql/" not in pg_config("--bindir"):
            raise unittest.SkipTest("packages are tried on Debian's PostgreSQL only")
        cls.archive = CHECKOUT / run("make", "-s", "dist")
        with cls.start_cluster({}).session() as session:
            cls.stock_rows, cls.stock_rows_read = run_example(session)

    def setUp(self):
        self.folder = Path(tempfile.mkdtemp(dir=os.environ.get("SHARED_CTE_RUN")))
        self.addCleanup(shutil.rmtree, self.folder)
        self.folder.chmod(0o755)
        self.root = self.folder / "root"

    def copy_postgres(self):
        """Into self.root, without the extension."""
        for option in "--bindir", "--sharedir", "--pkglibdir":
            shutil.copytree(
                pg_config(option),
                within(self.root, option),
                ignore=shutil.ignore_patterns("shared_cte*", "bitcode"),
                ignore_dangling_symlinks=True,
            )

    def unpack_archive(self):
        with zipfile.ZipFile(self.archive) as archive:
            for member in archive.infolist():
                path = Path(archive.extract(member, self.folder))
                path.chmod(
                    0o755
                    if member.is_dir() or member.external_attr >> 16 & 1
                    else 0o644
                )
        return self.folder / self.archive.stem

    def clone(self):
        """The tests run in a copy without .git, so this first makes a repository."""
        origin = self.unpack_archive()
        git = (
            "git",
            "-c",
            "user.name=test",
            "-c",
            "user.email=",
            "-c",
            "commit.gpgSign=no",
        )
        run(*git, "init", cwd=origin)
        run(*git, "add", "--all", cwd=origin)
        run(*git, "commit", "--message=Everything", cwd=origin)
        run(*git, "clone", origin.as_uri(), "clone", cwd=self.folder)
        shutil.rmtree(origin)
        return self.folder / "clone"

    def install_from(self, source):
        self.copy_postgres()
        run("make", f"-j{os.cpu_count()}", cwd=source)
        run("make", "install", f"DESTDIR={self.root}", cwd=source)
        self.assertEqual(list(source.rglob("*.so")), [source / "shared_cte.so"])
        shutil.rmtree(source)

    def assert_speeds_up_the_example(self):
        cluster = self.start_cluster({}, bindir=within(self.root, "--bindir"))
        self.addCleanup(cluster.remove)
        session = self.connect(cluster)
        [libraries] = session.run(
            "SELECT setting FROM pg_config WHERE name = 'PKGLIBDIR';"
        )
        self.assertEqual(Path(libraries), within(self.root, "--pkglibdir"))

        session.run("CREATE EXTENSION shared_cte;")
        rows, rows_read = run_example(session)
        self.assertCountEqual(rows, self.stock_rows)
        self.assertLess(100 * rows_read, self.stock_rows_read)

    def test_the_archive_describes_itself_to_pgxn(self):
        source = self.unpack_archive()
        meta = json.loads((source / "META.json").read_text())
        extension = meta["provides"]["shared_cte"]
        release = meta["version"].rpartition(".")[0]

        required = "name version abstract maintainer license provides meta-spec"
        self.assertLessEqual(set(required.split()), set(meta))
        self.assertRegex(meta["version"], r"^\d+\.\d+\.\d+$")
        self.assertEqual(source.name, f"{meta['name']}-{meta['version']}")
        self.assertEqual(extension["version"], meta["version"])
        self.assertIn(f"'{release}'", (source / "shared_cte.control").read_text())
        self.assertTrue((source / extension["file"]).is_file())
        self.assertTrue((source / extension["docfile"]).is_file())
        self.assertEqual(meta["license"], "postgresql")
        self.assertIn("The PostgreSQL License", (source / "LICENSE").read_text())

        built = [
            path for path in source.rglob("*") if path.suffix in (".o", ".so", ".zip")
        ]
        self.assertEqual(built, [])

    def test_the_archive_installs(self):
        self.install_from(self.unpack_archive())
        self.assert_speeds_up_the_example()

    def test_a_clone_installs(self):
        self.install_from(self.clone())
        self.assert_speeds_up_the_example()

    def test_the_debian_package_installs_and_is_removed(self):
        is_installed = (
            subprocess.run(
                ["dpkg", "-s", *BUILD_DEPENDENCIES], capture_output=True
            ).returncode
            == 0
        )
        if not is_installed or not pg_config("--bindir").startswith("/usr/"):
            self.skipTest("make deb needs its build dependencies to be installed")
        package = CHECKOUT / run("make", "-s", "deb")
        major = Path(pg_config("--bindir")).parent.name
        name = f"postgresql-{major}-shared-cte"
        depends = run("dpkg-deb", "--field", package, "Depends").split(", ")
        self.assertCountEqual(
            [dependency.split()[0] for dependency in depends],
            [f"postgresql-{major}", "libc6", "libprotobuf-c1"],
        )
        version = pg_config("--version").split()[1]
        self.assertIn(f"postgresql-{major} (>= {version})", depends)

        # The copy has those, but no record of them.
        self.copy_postgres()
        (self.root / "var/lib/dpkg").mkdir(parents=True)
        dpkg = (
            "dpkg",
            f"--root={self.root}",
            f"--log={self.folder}/log",
            "--force-depends,not-root,bad-path",
        )
        run(*dpkg, "--install", package)
        self.assertTrue((self.root / "usr/share/doc" / name / "copyright").is_file())
        self.assert_speeds_up_the_example()

        run(*dpkg, "--purge", name)
        self.assertEqual(list(self.root.rglob("*shared?cte*")), [])

    def test_pg_upgrade_carries_it_from_15_to_18(self):
        if not pg_config("--version").startswith("PostgreSQL 15"):
            self.skipTest("this starts from PostgreSQL 15")
        new_bindir = self.provide_postgres_18()
        old = self.start_cluster(PRELOADED)
        rows = old.run(
            f"""CREATE EXTENSION shared_cte; {shop.SCHEMA}
            ALTER DATABASE postgres SET shared_cte.enable_fusion = off;
            CREATE TABLE plans AS SELECT shared_cte_export($${shop.EXAMPLE}$$) AS plan;
            {shop.EXAMPLE};"""
        )
        # Some builds of 15 give columns an option of their own, which 18 rejects.
        old.run("UPDATE pg_attribute SET attoptions = NULL WHERE attoptions <> '{}';")
        new = self.start_cluster(PRELOADED, bindir=new_bindir)
        self.addCleanup(new.remove)
        old.stop()
        new.stop()
        # From 18, initdb turns them on.
        new.program("pg_checksums", "--disable", "--no-sync", new.data)
        run_program(
            *(new_bindir / "pg_upgrade", "--no-sync", "--link", "--username=postgres"),
            *("--old-bindir", old.bindir, "--old-datadir", old.data),
            *("--new-datadir", new.data),
            cwd=new.home,
            PGHOST="",
        )
        new.start()

        session = self.connect(new)
        self.assertRegex(session.run("SHOW server_version;")[0], "^18")
        self.assertTrue(shop.example_is_fast(session))
        self.assertCountEqual(session.run(f"{shop.EXAMPLE};"), rows)
        self.assertIn("lookup", applied(session, shop.EXAMPLE))
        self.assertEqual(session.run("SHOW shared_cte.enable_fusion;"), ["off"])

        # A stored plan can still be looked at, but not run.
        self.assertTrue(session.run("SELECT kind FROM plans, shared_cte_nodes(plan);"))
        replay = session.send(
            "SELECT * FROM shared_cte_execute((TABLE plans))"
            " AS (customer int, city int, total bigint);"
        )
        self.assertRegex(replay.error, "^0A000|^55000")

    def provide_postgres_18(self):
        """The programs of one that has the extension, until the test ends."""
        provider = subprocess.Popen(
            [
                "scripts/with-server",
                "-s",
                "18",
                "sh",
                "-c",
                "echo $SHARED_CTE_BINDIR; cat",
            ],
            cwd=CHECKOUT,
            env=tools(),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )
        self.addCleanup(provider.communicate)
        bindir = provider.stdout.readline().strip()
        if not bindir:
            complaint = provider.stderr.read()
            self.assertIn("apt has no PostgreSQL 18", complaint)
            self.skipTest("neither apt nor conda-forge offers PostgreSQL 18 here")
        return Path(bindir)
