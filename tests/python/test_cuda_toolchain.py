"""The choices in kernels/toolchain.cmake, against the installed nvcc."""

import os
import re
import shutil
import subprocess

import pytest

from binding import PROJECT

NVCC = shutil.which("nvcc")
pytestmark = pytest.mark.skipif(not NVCC, reason="nvcc is not on the path")
# Machine code of a discrete GPU does not run on these, whatever its major version.
JETSON_ARCHITECTURES = {87, 88, 110}


def evaluate_toolchain(directory, variable):
    script = directory / "script.cmake"
    script.write_text(
        f"cmake_minimum_required(VERSION 4.4)\nset(CMAKE_CUDA_COMPILER {NVCC})\n"
        f"include({PROJECT}/kernels/toolchain.cmake)\nseg_select_cuda_host_compiler()\n"
        f'message("${{{variable}}}")\n'
    )
    environment = {"PATH": f"{directory}{os.pathsep}{os.environ['PATH']}"}
    command = ["cmake", "-P", script]
    process = subprocess.run(command, env=environment, capture_output=True, text=True, check=True)
    return process.stderr.strip()


def test_default_architectures_cover_every_gpu(tmp_path):
    entries = evaluate_toolchain(tmp_path, "SEG_DEFAULT_CUDA_ARCHITECTURES").split(";")
    machine_code = [int(entry.split("-")[0]) for entry in entries if "virtual" not in entry]
    ptx = [int(entry.split("-")[0]) for entry in entries if "real" not in entry]
    listed = subprocess.check_output([NVCC, "--list-gpu-code"], text=True)
    gpus = {int(number) for number in re.findall(r"sm_(\d+)", listed)}
    assert gpus >= {75, 87, 110}
    for gpu in gpus:
        has_machine_code = any(code // 10 == gpu // 10 and code <= gpu for code in machine_code)
        assert min(ptx) <= gpu or (has_machine_code and gpu not in JETSON_ARCHITECTURES), gpu


def test_host_compiler_that_nvcc_rejects_is_skipped(tmp_path):
    too_new = tmp_path / "g++"
    too_new.write_text(f'#!/bin/sh\nexec {shutil.which("g++")} -U__GNUC__ -D__GNUC__=99 "$@"\n')
    too_new.chmod(0o755)
    selected = evaluate_toolchain(tmp_path, "CMAKE_CUDA_HOST_COMPILER")
    assert os.access(selected, os.X_OK)
    assert selected != str(too_new)
