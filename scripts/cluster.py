"""Throwaway servers, for the tests and benchmarks that need more than one."""

import atexit
import functools
import os
import pwd
import shutil
import subprocess
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Optional, Union

from scripts.psql import Session

Argument = Union[str, Path]
Settings = Mapping[str, str]


class ProgramFailed(Exception):
    pass


def as_server_user(*command: Argument) -> list[str]:
    """PostgreSQL refuses to run as root.  See also scripts/lib/checks.sh."""
    words = [str(word) for word in command]
    if runtime := os.environ.get("SHARED_CTE_PRELOAD"):
        words = ["env", f"LD_PRELOAD={runtime}", *words]
    if os.geteuid() != 0:
        return words
    group = pwd.getpwnam("nobody").pw_gid
    return ["setpriv", "--reuid=nobody", f"--regid={group}", "--clear-groups", *words]


def private_folder() -> Path:
    """Whoever reaches a socket is trusted, so only the server's user may enter."""
    folder = Path(tempfile.mkdtemp(prefix="pg.", dir=os.environ.get("SHARED_CTE_RUN")))
    if os.geteuid() == 0:
        shutil.chown(folder, "nobody")
    return folder


def run_program(*command: Argument, cwd: Argument = "/", **environment: str) -> str:
    """Runs it as the server's user, and returns its output."""
    done = subprocess.run(
        as_server_user(*command),
        cwd=cwd,
        env={**os.environ, **environment},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )
    if done.returncode != 0:
        raise ProgramFailed(f"{command[0]}: {done.stdout}{done.stderr}")
    return done.stdout


@functools.cache
def empty_data_folder(bindir: Path) -> Path:
    """Copying one is quicker than initdb."""
    folder = private_folder()
    atexit.register(shutil.rmtree, folder)
    options = "--no-sync -U postgres -A trust -E UTF8 --locale=C".split()
    run_program(bindir / "initdb", *options, folder / "data")
    return folder / "data"


class Cluster:
    """A running server that listens on a Unix socket in its folder, home.

    It has the extension installed, but loads it only if the settings say so.
    Given a primary, it is a streaming standby of that.
    """

    def __init__(
        self,
        settings: Settings = {},
        bindir: Optional[Path] = None,
        primary: Optional["Cluster"] = None,
    ) -> None:
        self.bindir = bindir or Path(os.environ["SHARED_CTE_BINDIR"])
        self.home = private_folder()
        self.data = self.home / "data"
        self.log = self.home / "log"
        atexit.register(self.remove)

        if primary:
            primary.program("pg_basebackup", "-RN", "-c", "fast", "-D", self.data)
        else:
            run_program("cp", "-Rp", empty_data_folder(self.bindir), self.data)
        self.configure(
            {
                "listen_addresses": "",
                "unix_socket_directories": str(self.home),
                "port": "5432",
                "fsync": "off",
                "autovacuum": "off",
                **settings,
            }
        )
        self.start()

    def configure(self, settings: Settings) -> None:
        """Takes effect at the next start."""
        with open(self.data / "postgresql.conf", "a") as file:
            for name, value in settings.items():
                quoted = value.replace("'", "''")
                file.write(f"{name} = '{quoted}'\n")

    @property
    def environment(self) -> dict[str, str]:
        """The variables that lead a client here."""
        return {
            "PGHOST": str(self.home),
            "PGPORT": "5432",
            "PGUSER": "postgres",
            "PGDATABASE": "postgres",
        }

    def program(self, name: str, *arguments: Argument) -> str:
        """Runs one of this PostgreSQL's programs against the server."""
        command = self.bindir / name, *arguments
        return run_program(*command, cwd=self.home, **self.environment)

    def start(self) -> None:
        try:
            self.program("pg_ctl", "start", "-w", "-D", self.data, "-l", self.log)
        except ProgramFailed as failure:
            raise ProgramFailed(self.log.read_text()) from failure

    def stop(self, mode: str = "fast") -> None:
        if (self.data / "postmaster.pid").exists():
            self.program("pg_ctl", "stop", "-w", "-D", self.data, "-m", mode)

    def remove(self) -> None:
        try:
            self.stop("immediate")
        finally:
            self.keep_log()
            shutil.rmtree(self.home, ignore_errors=True)

    def keep_log(self) -> None:
        """For scripts/test, which looks there for failed assertions."""
        run = os.environ.get("SHARED_CTE_RUN")
        if run and self.log.exists():
            with open(Path(run) / "clusters.log", "ab") as logs:
                logs.write(self.log.read_bytes())

    def session(self, database: str = "postgres", options: str = "") -> Session:
        return Session(database, options, self.environment)

    def run(self, script: str, database: str = "postgres") -> list[str]:
        """The rows of a script that must succeed, in a session of its own."""
        with self.session(database) as session:
            return session.run(script)
