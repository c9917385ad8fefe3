"""Install tagsift in each way that a user might, outside the checkout, and use it.

Run it with ``make installs``. Arguments go to the run of pytest on the lowest versions.
"""

import json
import os
import subprocess
import sys
import tarfile
import threading
import tomllib
import zipfile
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from tempfile import TemporaryDirectory

ROOT = Path(__file__).resolve().parents[1]
UV = [sys.executable, "-m", "uv", "--quiet"]
TICKETS = "demo/tickets.csv"


class Undecided(BaseHTTPRequestHandler):
    """Stands in for a chat server, and gives every tag an even chance."""

    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        tags = json.loads(request["messages"][-1]["content"])["tags"]
        message = {"content": json.dumps(dict.fromkeys(tags, 0.5))}
        self.send_response_only(200)
        self.end_headers()
        self.wfile.write(json.dumps({"choices": [{"message": message}]}).encode())


CHAT_SERVER = HTTPServer(("127.0.0.1", 0), Undecided)
ASK = f"audit {TICKETS} --out asked --opinion-rows 5 --opinion"

# For each extra, a command that needs it.
USES = {
    "chat": f"{ASK} undecided --opinion-url http://127.0.0.1:{CHAT_SERVER.server_port}/v1",
    "dask": f"compare {TICKETS} --methods br --folds 2 --scheduler local --jobs 1 --out study",
    "encoder": f"train {TICKETS} --encoder Xenova/all-MiniLM-L6-v2 --out encoded.tagsift",
    "images": "train pictures.csv --image picture --out seeing.tagsift",
    "neighbours": "train dense.npz --method particle-vls --param search=approximate --out m",
    "opinion": f"{ASK} cross-encoder/nli-deberta-v3-small",
}
WRITE_DATA = """
import numpy as np
from PIL import Image
X = np.random.default_rng(0).normal(size=(200, 3))
np.savez("dense.npz", X=X, candidates=X > 0)
for colour in ("red", "blue"):
    Image.new("RGB", (32, 32), colour).save(f"{colour}.png")
with open("pictures.csv", "w") as table:
    table.write("picture,tags\\n" + "red.png,warm;flat\\nblue.png,cold;flat\\n" * 10)
"""


class Environment:
    """An empty virtual environment, and an empty folder to work in."""

    def __init__(self, folder: Path) -> None:
        print(f"Installing: {folder.name}", flush=True)
        self.folder = folder
        self.bin = folder / "venv" / ("Scripts" if os.name == "nt" else "bin")
        self.python = self.bin / "python"
        call(*UV, "venv", "--python", sys.executable, folder / "venv")

    def install(self, *requirements: object) -> None:
        call(*UV, "pip", "install", "--python", self.folder / "venv", *requirements)

    def install_torch(self) -> None:
        """With pip, since uv ignores the settings through which pip may find a CPU build."""
        pip = [sys.executable, "-m", "pip", "--python", self.python]
        call(*pip, "install", "--no-compile", "--group", "torch")

    def tagsift(self, command: str, status: int = 0) -> str:
        return call(self.bin / "tagsift", *command.split(), cwd=self.folder, status=status)

    def run_main_job(self) -> None:
        self.tagsift("demo --out demo")
        self.tagsift(f"predict demo/model.tagsift {TICKETS} --out predicted.csv")
        for name in ("demo/cleaned.csv", "demo/report.html", "predicted.csv"):
            require((self.folder / name).stat().st_size > 1000, f"{name} is nearly empty.")
        call(self.python, "-c", WRITE_DATA, cwd=self.folder)


def call(*command: object, cwd: Path = ROOT, status: int = 0) -> str:
    """Run a command, and return all that it printed."""
    words = [str(word) for word in command]
    done = subprocess.run(
        words, cwd=cwd, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, encoding="utf-8"
    )
    require(done.returncode == status, f"{words} ended with {done.returncode}:\n{done.stdout}")
    return done.stdout


def require(condition: object, fault: str) -> None:
    if not condition:
        sys.exit(fault)


def build(folder: Path) -> tuple[Path, Path]:
    """Build both packages, and check that each has every tracked file of ``src``."""
    call(*UV, "build", "--out-dir", folder)
    [wheel], [sdist] = folder.glob("*.whl"), folder.glob("*.tar.gz")
    tracked = set(call("git", "ls-files", cwd=ROOT / "src").splitlines())
    with zipfile.ZipFile(wheel) as zipped, tarfile.open(sdist) as tarred:
        in_sdist = {name.partition("/src/")[2] for name in tarred.getnames()}
        lacking = (tracked - set(zipped.namelist())) | (tracked - in_sdist)
    require(not lacking, f"A package lacks {sorted(lacking)}.")
    return wheel, sdist


def check_wheel(environment: Environment, wheel: Path) -> None:
    environment.install(wheel)
    environment.run_main_job()
    for extra, command in USES.items():
        said = environment.tagsift(command, status=2)
        named = f"tagsift[{extra}]" in said and "pip install" in said and "Traceback" not in said
        require(named, f"The missing extra {extra} is not named:\n{said}")


def check_sdist(environment: Environment, sdist: Path) -> None:
    environment.install(sdist)
    environment.run_main_job()


def check_git_url(environment: Environment) -> None:
    environment.install("pip")
    call(environment.python, "-m", "pip", "install", "--no-compile", f"git+{ROOT.as_uri()}")
    environment.run_main_job()


def check_extra(environment: Environment, wheel: Path, extra: str) -> None:
    if extra in ("images", "opinion"):
        environment.install_torch()
    environment.install(f"tagsift[{extra}] @ {wheel.as_uri()}")
    environment.run_main_job()
    environment.tagsift(USES[extra])


def check_lowest_versions(environment: Environment, pytest_arguments: list[str]) -> None:
    """The package's own dependencies are the lowest that it declares; the test tools are not."""
    pins = environment.folder / "lowest.txt"
    lowest = ["--all-extras", "--resolution", "lowest-direct", "--python", sys.executable]
    # What those depend on is left open, for the test tools to choose.
    lowest += ["--no-deps", "--no-strip-extras"]
    call(*UV, "pip", "compile", "pyproject.toml", *lowest, "--output-file", pins)
    environment.install_torch()
    environment.install("--requirements", pins, "--editable", ROOT, "--group", "test")
    one_thread = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    pytest = [environment.python, "-m", "pytest", "-q", "-n", "logical", *pytest_arguments]
    # The lowest version of transformers has no chat server.
    pytest += ["--ignore", "tests/opinions/test_real_server.py"]
    # The page's script is the same on any versions, and the server has tests of its own.
    pytest += ["--ignore", "tests/review/test_browser.py"]
    passed = subprocess.run(pytest, cwd=ROOT, env=one_thread).returncode == 0
    require(passed, "The tests fail on the lowest versions.")


def main() -> None:
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    extras = project["optional-dependencies"].keys() - {"all"}
    require(extras == USES.keys(), "Give each extra a line in USES.")
    threading.Thread(target=CHAT_SERVER.serve_forever, daemon=True).start()
    with TemporaryDirectory() as temporary:
        work = Path(temporary)
        # Vectors cached by an earlier run would hide that an extra is missing.
        os.environ["TAGSIFT_CACHE"] = str(work / "cache")
        wheel, sdist = build(work / "dist")
        check_wheel(Environment(work / "wheel"), wheel)
        check_sdist(Environment(work / "sdist"), sdist)
        check_git_url(Environment(work / "git-url"))
        for extra in USES:
            check_extra(Environment(work / f"extra-{extra}"), wheel, extra)
        check_lowest_versions(Environment(work / "lowest-versions"), sys.argv[1:])


if __name__ == "__main__":
    main()
