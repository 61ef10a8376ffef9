"""A throwaway PostgreSQL, kept by the library's LocalServer."""

import os
import shlex
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from .programs import BIN, Failure, execute

VARIABLES = {"host": "PGHOST", "port": "PGPORT", "user": "PGUSER", "password": "PGPASSWORD", "dbname": "PGDATABASE"}


@dataclass(frozen=True)
class Server:
    dsn: str
    bin_dir: Path

    @property
    def environment(self) -> dict[str, str]:
        """Leads both Stampede and PostgreSQL's own programs to this server, and nowhere else."""
        values = dict(word.split("=", 1) for word in shlex.split(self.dsn))
        kept = {name: value for name, value in os.environ.items() if not name.startswith("PG")}
        chosen = {variable: values[keyword] for keyword, variable in VARIABLES.items()}
        return kept | chosen | {"PGSSLMODE": "disable", "PGGSSENCMODE": "disable", "DATABASE_URL": self.dsn}

    def sql(self, script: str) -> str:
        command = [self.bin_dir / "psql", "-XqAt", "-v", "ON_ERROR_STOP=1", "-c", script]
        return execute(command, self.environment).output.strip()


@contextmanager
def local_server(*flags: str, **settings: str) -> Iterator[Server]:
    command = [str(BIN / "bench" / "server"), *flags, *(f"{name}={value}" for name, value in settings.items())]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as keeper:
        assert keeper.stdout
        dsn, bin_dir = keeper.stdout.readline().strip(), keeper.stdout.readline().strip()
        if not dsn:
            raise Failure("the throwaway server did not start")
        yield Server(dsn, Path(bin_dir))
