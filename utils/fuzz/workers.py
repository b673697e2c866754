"""Runs a check on many seeds, in processes that may crash."""

import multiprocessing
import shutil
import signal
import sys
import tempfile
from collections.abc import Callable, Iterator
from multiprocessing.connection import Connection, wait
from pathlib import Path

from devtool.common import JOBS

Check = Callable[[int, Path], str | None]

# Only a hang takes this long.
SECONDS = 120


def list_models(work: Path) -> list[Path]:
    return [*work.glob("model.onnx"), *work.glob("model.mlir")]


def serve(check: Check, work: Path, pipe: Connection) -> None:
    while True:
        seed = pipe.recv()
        for model in list_models(work):
            model.unlink()
        signal.alarm(SECONDS)
        pipe.send(check(seed, work))


class Worker:
    def __init__(self, check: Check, work: Path) -> None:
        self.work, self.seed = work, 0
        self.pipe, other = multiprocessing.Pipe()
        self.process = multiprocessing.Process(
            target=serve, args=(check, work, other), daemon=True
        )
        self.process.start()
        other.close()

    def start(self, seed: int) -> None:
        self.seed = seed
        self.pipe.send(seed)

    def finish(self) -> str | None:
        try:
            problem: str | None = self.pipe.recv()
        except EOFError:
            self.process.join()
            return f"the process ended with {self.process.exitcode}"
        return problem


def find_problems(check: Check, seeds: range, keep: Path) -> Iterator[tuple[int, str]]:
    """The model of each is copied to `keep`."""
    with tempfile.TemporaryDirectory() as folder:
        waiting = list(reversed(seeds))
        idle = [Worker(check, Path(tempfile.mkdtemp(dir=folder))) for _ in range(JOBS)]
        busy: list[Worker] = []
        while waiting or busy:
            while waiting and idle:
                busy.append(idle.pop())
                busy[-1].start(waiting.pop())
            ready = wait([worker.pipe for worker in busy])
            for worker in [worker for worker in busy if worker.pipe in ready]:
                busy.remove(worker)
                if problem := worker.finish():
                    keep.mkdir(parents=True, exist_ok=True)
                    for model in list_models(worker.work):
                        shutil.copy(model, keep / f"{worker.seed}{model.suffix}")
                    yield worker.seed, problem
                idle.append(
                    worker if worker.process.is_alive() else Worker(check, worker.work)
                )
            if sys.stderr.isatty():
                print(f"{len(waiting)} to go ", end="\r", file=sys.stderr)
        for worker in idle:
            worker.process.kill()
