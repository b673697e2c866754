"""Compiles while the program goes on, one model at a time."""

import atexit
import collections
import contextlib
import os
import pickle
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from onnxcc import _native
from onnxcc._errors import Cancelled, Error
from onnxcc._library import Library
from onnxcc._origin import Origin


class Job(NamedTuple):
    origin: Origin
    flags: Sequence[str]
    finish: Callable[[Library | Error], None]


class Worker:
    def __init__(self) -> None:
        # The first stays until it is done, so that a forked child has it too.
        self.jobs: collections.deque[Job] = collections.deque()
        self.stop = _native.Flag()
        self.forget_thread()
        os.register_at_fork(after_in_child=self.forget_thread)
        atexit.register(self.leave)

    def forget_thread(self) -> None:
        self.lock = threading.Lock()
        self.thread: threading.Thread | None = None

    def submit(self, job: Job) -> None:
        self.jobs.append(job)
        self.resume()

    def resume(self) -> None:
        with self.lock, contextlib.suppress(RuntimeError):
            if self.jobs and not self.thread and not self.stop.value:
                thread = threading.Thread(target=self.work, name="onnxcc", daemon=True)
                thread.start()
                self.thread = thread

    def work(self) -> None:
        while True:
            with self.lock:
                if not self.jobs or self.stop.value:
                    self.thread = None
                    return
            self.do(self.jobs[0])

    def do(self, job: Job) -> None:
        result: Library | Error
        try:
            result = job.origin.load(job.flags, self.stop, shows_progress=False)
        except Cancelled:
            return
        except Error as error:
            result = error
        except MemoryError:
            result = Error("there is not enough memory to compile")
        # A filter may turn its warning into an exception, which has no taker here.
        with contextlib.suppress(Warning):
            job.finish(result)
        self.jobs.popleft()

    def leave(self) -> None:
        """A program that always ends sooner than the compiler must get warm too."""
        self.stop.value = True
        if thread := self.thread:
            thread.join()
        left = [
            (j.origin.recipe, j.flags) for j in self.jobs if j.origin.native.can_keep
        ]
        is_python = Path(sys.executable).name.startswith("python")
        if not left or not is_python or hasattr(sys, "last_value"):
            return
        with contextlib.suppress(OSError), tempfile.TemporaryFile() as file:
            pickle.dump(left, file)
            file.seek(0)
            # The helper detaches before it imports anything.
            code = (
                f"import os; os.fork() or __import__({__name__!r})._background.go_on()"
            )
            subprocess.call(
                [sys.executable, "-c", code],
                stdin=file,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                env=dict(os.environ, PYTHONPATH=os.pathsep.join(map(str, sys.path))),
                start_new_session=True,
            )


def go_on() -> None:
    """Does the jobs that a program has left."""
    for recipe, flags in pickle.load(sys.stdin.buffer):
        with contextlib.suppress(Error):
            recipe.follow().load(flags)


WORKER = Worker()
