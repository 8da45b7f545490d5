"""Each way to get the library, from a folder and an environment that know nothing of this one."""

import os
import re
import shutil
import subprocess
import sys

import pytest

import libsegment
from binding import BUILD, PROJECT

SAMPLE = PROJECT / "samples" / "volume.png"
CLEAN = {
    name: value
    for name, value in os.environ.items()
    if name not in ("PYTHONPATH", "LD_LIBRARY_PATH", "PKG_CONFIG_PATH", "CMAKE_PREFIX_PATH")
}
# The optimiser and nvcc take minutes, and the ordinary build has been through both.
QUICK = {"CMAKE_ARGS": "-DSEG_CUDA=OFF", "SKBUILD_CMAKE_BUILD_TYPE": "None"}
CONSUMER = """
cmake_minimum_required(VERSION 4.4)
project(Consumer C)
{find}
foreach(kind "" _static)
  add_executable(minimal${{kind}} minimal.c)
  target_link_libraries(minimal${{kind}} PRIVATE Segment::segment${{kind}})
  add_executable(files${{kind}} files.c)
  target_link_libraries(files${{kind}} PRIVATE Segment::io${{kind}})
endforeach()
"""


def run(*command, **variables):
    done = subprocess.run(command, env=CLEAN | variables, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("minimal.c", "files.c"):
        shutil.copy(PROJECT / "samples" / name, name)


@pytest.fixture
def prefix(tmp_path):
    """Installed, and then moved."""
    run("cmake", "--install", BUILD, "--prefix", tmp_path / "first")
    return (tmp_path / "first").rename(tmp_path / "prefix")


def expected_hash():
    return libsegment.segment(libsegment.read(SAMPLE)).mask_hash


def assert_holds_the_samples_mask(path):
    assert libsegment.hash_of(libsegment.read(path).array > 0) == expected_hash()


def assert_programs_segment(minimal, files):
    assert run(minimal) == "800 pixels\n"
    run(files, SAMPLE, "mask.nrrd")
    assert_holds_the_samples_mask("mask.nrrd")
    os.remove("mask.nrrd")


def build_consumer(folder, find, *options):
    (folder / "CMakeLists.txt").write_text(CONSUMER.format(find=find))
    run("cmake", "-B", "out", *options)
    run("cmake", "--build", "out", "--parallel", "2")
    for kind in ("", "_static"):
        assert_programs_segment(f"out/minimal{kind}", f"out/files{kind}")


def test_find_package(prefix, tmp_path):
    build_consumer(tmp_path, "find_package(Segment 0.1 REQUIRED)", f"-DCMAKE_PREFIX_PATH={prefix}")
    assert "[libsegment.so.0]" in run("readelf", "-d", "out/minimal")
    assert "libsegment" not in run("readelf", "-d", "out/files_static")


def test_add_subdirectory(tmp_path):
    build_consumer(tmp_path, f'add_subdirectory("{PROJECT}" segment)', "-DSEG_CUDA=OFF")


@pytest.mark.parametrize("static", [[], ["--static"]], ids=["shared", "static"])
def test_pkg_config(prefix, static):
    (folder,) = prefix.rglob("pkgconfig")
    for shared in folder.parent.glob("*.so*") if static else []:
        shared.unlink()
    for program, package in [("minimal", "segment"), ("files", "segment-io")]:
        flags = run("pkg-config", "--cflags", "--libs", *static, package, PKG_CONFIG_PATH=folder)
        run("cc", f"{program}.c", "-o", program, *flags.split(), f"-Wl,-rpath,{folder.parent}")
    assert_programs_segment("./minimal", "./files")


@pytest.mark.parametrize(("language", "standard"), [("c", "c99"), ("c++", "c++11")])
def test_the_headers_suit_older_programs(prefix, language, standard):
    strictly = [f"-std={standard}", "-pedantic-errors", "-fsyntax-only", "-I", prefix / "include"]
    for header in ("segment.h", "cuda.h", "parts.h", "io.h"):
        assert run("cc", *strictly, "-x", language, prefix / "include/segment" / header) == ""


def test_the_installed_program_and_its_man_page(prefix):
    run(prefix / "bin/segment-cli", SAMPLE, "-o", "mask.tif")
    assert_holds_the_samples_mask("mask.tif")
    page = (prefix / "share/man/man1/segment-cli.1").read_text().replace("\\-", "-")
    options = re.findall(r"(?m)^ +(?:-\w, )?--.*", run(prefix / "bin/segment-cli", "--help"))
    assert len(options) > 30
    assert set(options) <= set(page.splitlines())
    assert '.SH "Exit status"' in page


@pytest.mark.parametrize("name", ["libsegment.so", "libsegment-io.so"])
def test_the_headers_functions_alone_are_exported(name):
    headers = ["io.h"] if "io" in name else ["segment.h", "cuda.h", "parts.h"]
    text = "".join((PROJECT / "include/segment" / header).read_text() for header in headers)
    declared = re.findall(r"SEG_API [^(]*?(seg_\w+)\(", text)
    exported = run("nm", "--dynamic", "--defined-only", "--just-symbols", BUILD / name).split()
    assert sorted(exported) == sorted(declared)


def assert_pip_installs(requirement):
    run(sys.executable, "-m", "venv", "--without-pip", "fresh")
    pip = [sys.executable, "-m", "pip", "--python", "fresh/bin/python"]
    run(*pip, "install", "--no-compile", requirement, **QUICK)
    script = f"import libsegment as s; print(s.segment(s.read('{SAMPLE}')).mask_hash, s.__file__)"
    digest, place = run("fresh/bin/python", "-c", script).split()
    assert digest == expected_hash()
    assert os.path.exists(place.replace("__init__.py", "py.typed"))
    assert "/fresh/" in place
    run("fresh/bin/segment-cli", SAMPLE, "-o", "mask.png")
    assert_holds_the_samples_mask("mask.png")


def test_a_wheel_from_the_source_distribution(tmp_path):
    run(sys.executable, "-m", "build", "--outdir", "dist", PROJECT, **QUICK)
    (wheel,) = tmp_path.glob("dist/libsegment-*-py3-none-*.whl")
    assert_pip_installs(wheel)


@pytest.mark.skipif(not (PROJECT / ".git").exists(), reason="this is no git checkout")
def test_pip_from_git():
    assert_pip_installs(f"git+{PROJECT.as_uri()}")
