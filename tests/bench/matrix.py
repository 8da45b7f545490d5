"""Times each model on each case through each interface, beside its peers and the memory's floor."""

import tempfile
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import numpy as np

import jobs
import libsegment
import workloads
from binding import Context
from tables import figure, print_header, print_row, require_equal, run_cli, seconds
from workloads import on_host

BUDGET = 0.15  # seconds for the calls of one cell
MOST_FOR_PEERS = {"cpu": 1 << 22, "cuda": 1 << 29}  # voxels; beyond, level sets take minutes


def bandwidth(xp):
    """Bytes a second that a large copy reads and writes. On the CPU that is one thread's."""
    source, target = xp.ones(1 << 29, xp.uint8), xp.ones(1 << 29, xp.uint8)

    def copy():
        xp.copyto(target, source)
        target[0].item()  # waits for a GPU

    return 2 * source.nbytes / seconds(copy)


def warm_seconds(call):
    """Beyond a second, what a first call costs more no longer shows."""
    first = seconds(call, 1e-9)
    return first if first > 1 else seconds(call, BUDGET)


def time_peer(name, job, mask, xp):
    masks = []

    def run(iterations):
        masks[:] = [job.peers[name](iterations)]
        if xp is not np:
            xp.cuda.runtime.deviceSynchronize()

    if xp is not np:
        run(2)  # compiles its kernels
    time = seconds(partial(run, jobs.ITERATIONS), BUDGET)
    if name == job.reference:
        require_equal(mask, masks[0], f"against {name}")
    masks.clear()
    if xp is not np:  # the next peer may have a pool of its own
        xp.get_default_memory_pool().free_all_blocks()
    return time


class Bench:
    def __init__(self, device, threads, folder, contexts):
        self.device, self.threads, self.folder, self.contexts = device, threads, folder, contexts
        self.xp = jobs.modules_of(device)[0]
        self.bandwidth = bandwidth(self.xp)
        self.choices = []  # of the automatic device: its seconds, the better one's, and the row

    def cli_words(self, case, job):
        words = [self.folder / "image.npy", "-o", self.folder / "mask.npy"]
        words += ["--threads", self.threads, "--axes", self.axes_of(case)]
        if job.start is not None:
            np.save(self.folder / "start.npy", on_host(job.start))
            words += ["--init", self.folder / "start.npy"]
        for name, value in job.options.items():
            words += [f"--{name}", f"{value[0]}:" if name == "range" else value]
        return words

    @staticmethod
    def axes_of(case):
        return "zyx"[-case.grey.ndim :] + "c" * case.colour

    def host_times(self, case, job, image, expected):
        """From host arrays: the C API on each device, then Python, and then the command line."""
        start = None if job.start is None else on_host(job.start)
        mask = np.empty(expected.shape, np.uint8)
        in_c = []
        for context in self.contexts:
            keywords = jobs.c_keywords(case, job, start)
            in_c.append(warm_seconds(partial(context.segment, image, mask, **keywords)))
            require_equal(mask, expected, f"{case.name} from the host")
        options = (
            job.options | {"axes": self.axes_of(case)} | ({"init": start} if job.start_name else {})
        )
        asked = "cpu" if self.device == "cpu" else "auto"
        in_python = warm_seconds(
            partial(libsegment.segment, image, device=asked, threads=self.threads, **options)
        )
        libsegment.free_memory()
        words = self.cli_words(case, job)
        devices = ["cpu"] if self.device == "cpu" else ["cuda", "cpu", "auto"]
        from_files = [
            seconds(partial(run_cli, *words, "--device", name), BUDGET) for name in devices
        ]
        require_equal(np.load(self.folder / "mask.npy"), expected, f"{case.name} from files")
        if self.device == "cuda":
            row = f"{job.options['model']}, {case.name} {job.start_name}"
            self.choices.append((from_files[2], min(from_files[:2]), f"{row}, segment-cli"))
            self.choices.append((in_python, min(in_c), f"{row}, Python"))
        return [*in_c, in_python, from_files[-1]]

    def peer_cells(self, case, job, mask, ours):
        cells = []
        for name in job.peers:
            is_promised = name == "cuCIM" and job.options["model"] == "morph-chan-vese"
            if (
                mask.size <= MOST_FOR_PEERS[self.device]
                or is_promised
                or name in jobs.ONE_STEP_PEERS
            ):
                theirs = time_peer(name, job, mask, self.xp)
                cells.append((theirs, f"{name} {figure(1000 * theirs)} ({figure(theirs / ours)}x)"))
        return [*[cell for _, cell in sorted(cells)], "", ""][:2]

    def row(self, case, job, image):
        mask = self.xp.empty(case.grey.shape, np.uint8)
        keywords = jobs.c_keywords(case, job, job.start)
        call = partial(self.contexts[0].segment, case.image, mask, **keywords)
        call()
        times = [seconds(call, BUDGET)] if self.device == "cuda" else []
        iterations = self.contexts[0].result.iterations
        memory = self.contexts[0].memory_need(case.image, **keywords) / mask.size
        times += self.host_times(case, job, image, on_host(mask))
        floor = (image.nbytes + mask.size * (1 + (job.start is not None))) / self.bandwidth
        cells = [f"{case.name}{job.start_name and ', '}{job.start_name}", f"{iterations:,}"]
        cells += [figure(1000 * time) for time in times]
        cells += self.peer_cells(case, job, mask, times[0])
        return [*cells, f"{figure(times[0] / floor)}x", f"{memory:.2f}"]

    def print_choices(self):
        late = [row for row in self.choices if row[0] > max(1.3 * row[1], row[1] + 0.25)]
        print(f"\nThe automatic device is over 1.3x and 250 ms behind in {len(late)} of")
        print(f"{len(self.choices)} cells. It loses most in these:")
        for ours, best, name in sorted(self.choices, key=lambda row: row[1] - row[0])[:8]:
            print(f"- {name}: {1000 * ours:,.0f} ms against {1000 * best:,.0f}")


def table(device, arguments):
    interfaces = ["C"] if device == "cpu" else ["GPU data", "Host data", "CPU"]
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        names = dict.fromkeys([device, "cpu"])
        contexts = [stack.enter_context(Context(name, arguments.threads)) for name in names]
        bench = Bench(device, arguments.threads, folder, contexts)
        print(f"\nTimes in ms. A copy moves {figure(bench.bandwidth / 1e9)} GB/s.")
        for model in arguments.model or jobs.MODELS:
            print_header(
                f"`{model}`",
                "Iterations",
                *interfaces,
                "Python",
                "CLI",
                "Fastest peer",
                "Next",
                "Floor",
                "Bytes",
            )
            for case in workloads.cases(bench.xp, arguments):
                np.save(folder / "image.npy", image := on_host(case.image))
                for job in jobs.MODELS[model](case):
                    print_row(*bench.row(case, job, image))
        if bench.choices:
            bench.print_choices()
