"""What `recover` and `power` both do."""

from pathlib import Path

import click

from ..analysis.options import Power, Recovery
from ..progress import progress_bar
from .output import write_files


def write_plan(
    design: str, asked: Recovery | Power, jobs: int | None, scheduler: str | None, out: Path
) -> None:
    from ..analysis.parallel import Workers
    from ..analysis.planning import plan
    from ..design.loading import load_design

    with progress_bar("Simulating and fitting") as progress:
        page = plan(load_design(design), asked, Workers(jobs, scheduler), progress, allow_files=True)
        write_files(out, page.files())
    click.echo("\n".join([page.lead, *page.findings]))
