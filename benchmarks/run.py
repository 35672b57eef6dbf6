"""Run every bench_*.py here, or those named: `python benchmarks/run.py compare plan`."""

import compileall
import subprocess
import sys
from pathlib import Path

import howsure

# An installed package is compiled once, so a checkout should be too.
compileall.compile_dir(Path(howsure.__file__).parent, quiet=1)
for script in sorted(Path(__file__).parent.glob("bench_*.py")):
    if len(sys.argv) == 1 or script.stem.removeprefix("bench_") in sys.argv[1:]:
        subprocess.run([sys.executable, script], check=True)
