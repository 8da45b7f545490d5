"""SEG_BUILD names the build folder, and SEG_DATA a folder of real images."""

import functools
import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

PROJECT = Path(__file__).resolve().parents[1]
BUILD = Path(os.environ.get("SEG_BUILD", PROJECT / "build")).resolve()
CLI = BUILD / "segment-cli"

sys.path.insert(0, str(BUILD / "python"))
os.environ["PYTHONPATH"] = os.pathsep.join([sys.path[0], os.environ.get("PYTHONPATH", "")])


@functools.cache
def why_no_gpu():
    run = subprocess.run([CLI, "--device", "cuda", "absent.png"], capture_output=True, text=True)
    return run.stderr.strip() if "--device cuda" in run.stderr else None


@pytest.fixture
def gpu():
    if why_no_gpu():
        (pytest.fail if os.environ.get("SEG_REQUIRE_GPU") == "1" else pytest.skip)(why_no_gpu())


@pytest.fixture(params=["cpu", "cuda"])
def device(request):
    if request.param == "cuda":
        request.getfixturevalue("gpu")
    return request.param


@pytest.fixture
def data():
    if not os.environ.get("SEG_DATA"):
        pytest.skip("SEG_DATA is not set")
    return PROJECT / os.environ["SEG_DATA"]


class Cli:
    program = CLI
    sample = PROJECT / "samples" / "volume.png"

    def __call__(self, *arguments, status=0, **keywords):
        keywords = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **keywords}
        command = [CLI, *map(str, arguments)]
        run = subprocess.run(command, text=True, errors="replace", timeout=300, **keywords)
        assert run.returncode == status, run.stderr
        assert "Sanitizer" not in run.stderr
        assert "runtime error" not in run.stderr
        return run

    def info(self, *arguments):
        return json.loads(self("--info", *arguments).stdout)

    def reports(self, *arguments, status=0):
        Path("report.jsonl").unlink(missing_ok=True)
        self(*arguments, "--force", "--report", "report.jsonl", status=status)
        return [json.loads(line) for line in Path("report.jsonl").read_text().splitlines()]

    def report(self, *arguments):
        (line,) = self.reports(*arguments)
        return line


@pytest.fixture
def cli(tmp_path, monkeypatch):
    """Runs segment-cli in an empty folder, which is also the test's."""
    monkeypatch.chdir(tmp_path)
    return Cli()


@pytest.fixture
def samples_of():
    """What libsegment-io reads, as an array of t, z, y, x and channel."""

    def read(path, *axes):
        run = subprocess.run([CLI.with_name("read_file"), path, *axes], capture_output=True)
        assert run.returncode == 0, run.stderr
        line, samples = run.stdout.split(b"\n", 1)
        kind, *shape, _ = line.decode().split()
        return np.frombuffer(samples, kind).reshape([int(side) for side in shape])

    return read
