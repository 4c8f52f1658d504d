"""Run the tests in a fresh environment, on the oldest dependencies that setup.cfg allows."""

import configparser
import re
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]


def oldest_pins():
    setup = configparser.ConfigParser()
    setup.read(ROOT / "setup.cfg", encoding="utf-8")
    wanted = [setup["options"]["install_requires"], *setup["options.extras_require"].values()]
    return [f"{name}=={least}" for name, least in re.findall(r"(\S+)>=([\d.]+)", "\n".join(wanted))]


def main():
    with tempfile.TemporaryDirectory() as folder:
        venv.create(folder, with_pip=True)
        python = str(Path(folder, "bin", "python"))
        print(*oldest_pins(), flush=True)
        subprocess.run([python, "-m", "pip", "install", "-q", ROOT, *oldest_pins()], check=True)
        return subprocess.run([python, "-m", "pytest", "-q", *sys.argv[1:]], cwd=ROOT).returncode


if __name__ == "__main__":
    raise SystemExit(main())
