"""The manual's examples. One that begins with a file's name in a comment is saved, and any other is run."""

import os
import re
import shlex
import subprocess
import sys
from contextlib import chdir
from pathlib import Path

from click.testing import CliRunner

from polyarm.cli import main
from tests.support.programs import program

DOCS = Path(__file__).parents[2] / "docs"
FILE_NAME = re.compile(r"(?:#|//) (\S+)\n")
PLAIN_COMMAND = re.compile(r"polyarm [^$|>]+")


def blocks(page):
    (path,) = DOCS.rglob(f"{page}.md")
    return re.findall(r"^```(\w+)\n(.*?)^```", path.read_text("utf-8"), re.MULTILINE | re.DOTALL)


def save_examples(page, folder):
    for _, code in blocks(page):
        if name := FILE_NAME.match(code):
            (folder / name[1]).parent.mkdir(parents=True, exist_ok=True)
            (folder / name[1]).write_text(code)


def run_examples(page, folder, environment=os.environ):
    environment = environment | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    save_examples(page, folder)
    examples = [(language, code) for language, code in blocks(page) if not FILE_NAME.match(code)]
    notebook = "".join(code for language, code in examples if language == "python")
    examples = [each for each in examples if each[0] != "python"]
    for language, code in [*examples, ("python", notebook)] if notebook else examples:
        commands = code.replace("\\\n", "").splitlines()
        if language == "sh" and all(PLAIN_COMMAND.fullmatch(each) for each in commands):
            with chdir(folder):  # in this process, which has imported the libraries
                for command in commands:
                    done = CliRunner(env=environment).invoke(
                        main, shlex.split(command, comments=True)[1:], catch_exceptions=False
                    )
                    assert done.exit_code == 0, done.output
            continue
        (folder / "example").write_text(code.replace("source .venv/bin/activate\n", ""))
        runner = {"sh": ["bash", "-e"], "python": [sys.executable]}.get(language) or [program("Rscript")]
        subprocess.run([*runner, folder / "example"], cwd=folder, env=environment, check=True)
