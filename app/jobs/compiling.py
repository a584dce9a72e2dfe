"""Compiling what a first analysis needs before anyone asks for it: python -m polyarm.jobs.compiling PRESET

It analyses a few simulated people, and so compiles whatever a real analysis would. Nothing else is kept.
"""

import os
import signal
import sys
import time
import warnings
from threading import Thread

PEOPLE = 4


def compile_analyses(preset: str) -> None:
    from ..analysis.analysing import open_table
    from ..analysis.fitting import fit
    from ..analysis.options import Fitting
    from ..analysis.parallel import ONE_CORE
    from ..analysis.report import make_report
    from ..analysis.simulation import simulate
    from ..design.loading import load_design

    design = load_design(preset)
    trials = simulate(design, design.analysis.models[0], participants=PEOPLE)
    fit(open_table(trials, Fitting.of(study=preset)), workers=ONE_CORE)  # first, as it is wanted first
    make_report(open_table(trials, Fitting.of(study=preset, pool=True)), ONE_CORE).files()


def _end_with(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(0.2)
    os._exit(0)


if __name__ == "__main__":
    if os.name == "posix":
        os.nice(19)
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Python would wait for the compiler
    Thread(target=_end_with, args=[os.getppid()], daemon=True).start()
    warnings.simplefilter("ignore")
    compile_analyses(sys.argv[1])
