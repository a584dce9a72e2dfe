"""A PostgreSQL server of the tests' own, on loopback."""

import os
import secrets
import shutil
import subprocess
import tempfile

import psycopg

from .programs import free_port, program


class Postgres:
    def __init__(self, is_synced=False):
        self.fsync = "on" if is_synced else "off"  # in a test only the server crashes, and not the machine
        self.programs, self.port = program("initdb").parent, free_port()
        self.folder = tempfile.mkdtemp(prefix="polyarm-postgres-")
        self.user = "nobody" if os.geteuid() == 0 else None  # it refuses to run as root
        if self.user:
            shutil.chown(self.folder, self.user)
        self._run(
            "initdb", "--auth=trust", "--username=polyarm", "--encoding=UTF8", "--no-locale", "--no-sync"
        )
        self.start()

    def start(self):
        options = f"-p {self.port} -k {self.folder} -h 127.0.0.1 -c fsync={self.fsync}"
        self._run("pg_ctl", "start", "--wait", "--options", options, "--log", f"{self.folder}/log")

    def crash(self):
        self._run("pg_ctl", "stop", "--mode=immediate")

    def remove(self):
        self.crash()
        shutil.rmtree(self.folder)

    def new_database(self, like="template1"):
        server, name = f"postgresql://polyarm@127.0.0.1:{self.port}", f"test_{secrets.token_hex(6)}"
        with psycopg.connect(f"{server}/postgres", autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name} TEMPLATE {like.rpartition('/')[2]}")
        return f"{server}/{name}"

    def drop(self, url):
        server, _, name = url.rpartition("/")
        with psycopg.connect(f"{server}/postgres", autocommit=True) as connection:
            connection.execute(f"DROP DATABASE {name} WITH (FORCE)")

    def _run(self, name, *arguments):
        command = [self.programs / name, f"--pgdata={self.folder}/data", *arguments]
        subprocess.run(command, user=self.user, cwd=self.folder, check=True, stdout=subprocess.DEVNULL)
