"""A database session through psql, so that Python needs no driver."""

import os
import re
import subprocess
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from types import TracebackType
from typing import Optional

END = "-- end of reply"
MESSAGE = re.compile(r"(?:psql:\S* )?(ERROR|FATAL|PANIC|WARNING|NOTICE|INFO):  (.*)")


class SessionLost(Exception):
    """psql has ended, most likely because the server process crashed."""


class StatementFailed(Exception):
    pass


@dataclass
class Reply:
    rows: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    error: Optional[str] = None  # the first one, as "SQLSTATE: message"


class Session:
    """A connection to the server that the PG* variables name, here or inherited."""

    def __init__(
        self, database: str, options: str = "", environment: Mapping[str, str] = {}
    ) -> None:
        self.process = subprocess.Popen(
            ["psql", "-X", "-q", "-A", "-t", "-P", "null=(null)"]
            + ["-v", "VERBOSITY=verbose", "-v", "SHOW_CONTEXT=never"]
            + ["-d", f"dbname={database} options='{options}'"],
            env={**os.environ, **environment},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
        )

    def __enter__(self) -> "Session":
        return self

    def __exit__(
        self,
        kind: Optional[type[BaseException]],
        error: Optional[BaseException],
        traceback: Optional[TracebackType],
    ) -> None:
        self.close()

    @property
    def is_open(self) -> bool:
        return self.process.poll() is None

    def close(self) -> None:
        self.process.terminate()
        with suppress(BrokenPipeError), self.process:
            pass  # leaving closes its pipes, and waits for it

    def submit(self, script: str) -> None:
        """Starts a psql script, which goes on even if a statement fails."""
        assert self.process.stdin
        try:
            self.process.stdin.write(f"{script}\n\\echo '{END}'\n")
            self.process.stdin.flush()
        except BrokenPipeError:
            pass  # psql's last words are still there to read

    def receive(self) -> Reply:
        """Waits for the reply to the oldest script submitted."""
        assert self.process.stdout
        lines: list[str] = []
        for line in self.process.stdout:
            if line.startswith(END):
                return parse_reply(lines)
            lines.append(line.rstrip("\n"))
        self.process.wait()
        raise SessionLost("\n".join(lines[-10:]))

    def send(self, script: str) -> Reply:
        self.submit(script)
        return self.receive()

    def run(self, script: str) -> list[str]:
        """The rows of a script that must succeed."""
        reply = self.send(script)
        if reply.error:
            raise StatementFailed(reply.error)
        return reply.rows


def parse_reply(lines: list[str]) -> Reply:
    reply = Reply()
    in_message = False
    for line in lines:
        if match := MESSAGE.match(line):
            in_message = True
            if match[1] == "WARNING":
                reply.warnings.append(match[2])
            elif match[1] not in ("NOTICE", "INFO") and reply.error is None:
                reply.error = match[2]
        elif in_message:
            # A verbose message ends with its place in the server's source.
            in_message = not line.startswith("LOCATION:  ")
        else:
            reply.rows.append(line)
    return reply


def create_database(name: str) -> None:
    """Creates an empty database, in place of any that an earlier run left."""
    with Session("postgres") as session:
        session.run(f"DROP DATABASE IF EXISTS {name} (FORCE); CREATE DATABASE {name};")
