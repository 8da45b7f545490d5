"""The sample programs that test_installing.py does not run."""

import signal
import subprocess

from binding import BUILD


def output_of(name):
    return subprocess.run([BUILD / name], check=True, capture_output=True, text=True).stdout


def test_the_viewer_draws_until_the_ring_is_full():
    text = output_of("sample_viewer")
    frames = text.split("pixels\n")
    assert frames.pop() == "settled\n"
    assert len(frames) > 3
    assert frames[-1].count("#") == frames[0].count("#") + frames[0].count(".")


def test_the_viewer_can_be_stopped():
    # With a pipe of one page, it cannot finish before it has been read from.
    with subprocess.Popen(
        ["stdbuf", "-oL", BUILD / "sample_viewer"], stdout=subprocess.PIPE, pipesize=4096, bufsize=0
    ) as viewer:
        viewer.stdout.read(1)
        viewer.send_signal(signal.SIGINT)
        assert viewer.stdout.read().endswith(b"cancelled\n")
    assert viewer.returncode == 0


def test_the_cuda_application(gpu):
    assert output_of("sample_cuda_stream") == "60000 pixels\n"
