"""Run Unshade from a checkout. The first call makes an environment in .venv; later ones reuse it.

    python3 scripts/start.py demo        or any other unshade command
    python3 scripts/start.py test        the tests; further arguments go to pytest
    python3 scripts/start.py setup       only make the environment

With UNSHADE_PYTHON=3.13 the environment is .venv-3.13, with Blender 5 and without torch.
"""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
CONSTRAINTS = ROOT / "scripts" / "constraints.txt"
SYSTEM_PACKAGES = "libgl1 libsm6 libx11-6 libxfixes3 libxi6 libxkbcommon0 libxrender1"
READ_REQUIREMENTS = """
import sys, tomllib
project = tomllib.load(open(sys.argv[1], "rb"))["project"]
print(*project["dependencies"], *sum(project["optional-dependencies"].values(), []), sep="\\n")
"""


def output(*command) -> str:
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    return done.stdout.strip() if done.returncode == 0 else ""


def find_python(version: str) -> str:
    """Blender's module exists for particular Pythons only."""
    pyenv = Path(os.environ.get("PYENV_ROOT", Path.home() / ".pyenv"))
    candidates = [sys.executable, shutil.which(f"python{version}")]
    candidates += pyenv.glob(f"versions/{version}.*/bin/python")
    if shutil.which("py"):
        candidates.append(output("py", f"-{version}", "-c", "import sys; print(sys.executable)"))
    for candidate in filter(None, candidates):
        if output(candidate, "--version").startswith(f"Python {version}."):
            return str(candidate)
    # uv fetches a Python when the machine has none; it lives in a small environment of its own.
    tools = ROOT / ".venv-uv"
    subprocess.run([sys.executable, "-m", "venv", tools], check=True)
    subprocess.run([python_of(tools), "-m", "pip", "install", "--quiet", "uv"], check=True)
    uv = [python_of(tools), "-m", "uv", "python"]
    subprocess.run([*uv, "install", "--no-bin", version], check=True)
    return output(*uv, "find", "--system", version)


def python_of(environment: Path) -> Path:
    return environment / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def prepare(version: str) -> Path:
    """The environment's Python, after installing whatever has changed since the last call."""
    environment = ROOT / (".venv" if version == "3.11" else f".venv-{version}")
    python, stamp = python_of(environment), environment / "installed.txt"
    wanted = f"{ROOT}\n{(ROOT / 'pyproject.toml').read_text()}{CONSTRAINTS.read_text()}"
    if stamp.exists() and stamp.read_text() == wanted:
        return python
    print(f"Installing into {environment.name}; this takes a few minutes, once.", flush=True)
    if not python.exists():
        subprocess.run([find_python(version), "-m", "venv", environment], check=True)
    requirements = output(python, "-c", READ_REQUIREMENTS, ROOT / "pyproject.toml").splitlines()
    if version != "3.11":
        requirements = [line for line in requirements if not re.match(r"torch\b", line)]
    install = [python, "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
    subprocess.run([*install, "--constraint", CONSTRAINTS, *requirements], check=True)
    subprocess.run([*install, "--no-deps", "--editable", ROOT], check=True)
    loading = subprocess.run([python, "-c", "import bpy"], capture_output=True, check=False)
    if b"cannot open shared object file" in loading.stderr:
        sys.exit(f"Blender lacks system libraries. On Debian: sudo apt install {SYSTEM_PACKAGES}")
    stamp.write_text(wanted)
    return python


def main(arguments: list) -> int:
    if not arguments:
        sys.exit(__doc__)
    try:
        python = prepare(os.environ.get("UNSHADE_PYTHON", "3.11"))
    except subprocess.CalledProcessError:
        sys.exit("Set-up failed: the lines above say why.")
    if arguments == ["setup"]:
        return 0
    if arguments[0] == "test":
        if data := os.environ.get("UNSHADE_DATA"):
            os.environ["UNSHADE_DATA"] = str(Path(data).resolve())
        return subprocess.call([python, "-P", "-m", "pytest", *arguments[1:]], cwd=ROOT)
    return subprocess.call([python, "-P", "-m", "unshade", *arguments])


if __name__ == "__main__":
    try:
        sys.exit(main(sys.argv[1:]))
    except KeyboardInterrupt:
        sys.exit(130)
