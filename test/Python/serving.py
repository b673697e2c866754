# Cancelling calls, and a session's memory.
# RUN: timeout 600 %python %s %root/test/Runtime/Inputs/spin.onnxtxt
import os
import signal
import subprocess
import sys
import threading
import unittest

import numpy as np
from numpy.testing import assert_equal

import onnxcc

MODEL = sys.argv.pop()
MEGABYTE = 1 << 20


def make_feed(rows, steps=1):
    return {"x": np.ones((rows, 64), np.float32), "steps": np.array(steps)}


ENDLESS = make_feed(1, 2**62)


def open_session(**settings):
    options = onnxcc.SessionOptions()
    for name, value in settings.items():
        if hasattr(options, name):
            setattr(options, name, value)
        else:
            options.add_session_config_entry(f"onnxcc.{name}", value)
    return onnxcc.InferenceSession(MODEL, options)


class ServingTest(unittest.TestCase):
    def assert_usable(self, session):
        assert_equal(session.run(["sums"], make_feed(2))[0], [128, 128])

    def test_terminate(self):
        session, options = open_session(), onnxcc.RunOptions()
        threading.Timer(0.1, setattr, [options, "terminate", True]).start()
        self.assertRaises(onnxcc.Cancelled, session.run, None, ENDLESS, options)
        self.assertRaises(onnxcc.Cancelled, session.run, None, make_feed(1), options)
        self.assert_usable(session)
        options.terminate = False
        session.run(None, make_feed(1), options)

    def test_control_c(self):
        session = open_session()
        signal.signal(signal.SIGINT, signal.default_int_handler)
        threading.Timer(0.1, os.kill, [os.getpid(), signal.SIGINT]).start()
        self.assertRaises(KeyboardInterrupt, session.run, None, ENDLESS)
        self.assert_usable(session)

    def test_a_handler_that_does_not_raise_ends_nothing(self):
        session, options, inner = open_session(), onnxcc.RunOptions(), []

        def handle(*_):
            inner.append(session.run(["sums"], make_feed(300))[0][0])
            threading.Timer(0.1, setattr, [options, "terminate", True]).start()

        signal.signal(signal.SIGUSR1, handle)
        threading.Timer(0.1, os.kill, [os.getpid(), signal.SIGUSR1]).start()
        with self.assertRaisesRegex(onnxcc.Cancelled, "was cancelled"):
            session.run(None, ENDLESS, options)
        self.assertEqual(inner, [300 * 64])

    def test_a_program_ends_during_calls(self):
        code = """
import onnxcc, sys, threading, time, numpy
session = onnxcc.InferenceSession(sys.argv[1])
def work():
    while True:
        session.run(None, {"x": numpy.ones((9, 64), "f"), "steps": 999})
threading.Thread(target=work, daemon=True).start()
time.sleep(0.1)
"""
        subprocess.check_call([sys.executable, "-c", code, MODEL])

    def test_the_limit(self):
        session = open_session(memory_limit="8M")
        session.run(None, make_feed(1000))
        for wanted in None, ["sums"]:
            with self.assertRaisesRegex(onnxcc.OutOfMemory, "limit"):
                session.run(wanted, make_feed(100_000))
        self.assert_usable(session)
        with self.assertRaisesRegex(onnxcc.InvalidArgument, "memory_limit.*lots"):
            open_session(memory_limit="lots")

    def test_giving_memory_back(self):
        session, shrinking = open_session(), onnxcc.RunOptions()
        shrinking.add_run_config_entry("memory.enable_memory_arena_shrinkage", "cpu:0")
        for release in (
            session.release_memory,
            lambda: session.run(None, make_feed(2000), shrinking),
        ):
            session.run(None, make_feed(2000))
            self.assertGreater(session.get_held_memory(), 8 * MEGABYTE)
            release()
            self.assertEqual(session.get_held_memory(), 0)
        session = open_session(enable_cpu_mem_arena=False)
        session.run(None, make_feed(2000))
        self.assertEqual(session.get_held_memory(), 0)

    def test_an_output_of_symbolic_size_is_not_copied(self):
        session = open_session()
        (square,) = session.run(["square"], make_feed(2000))
        self.assertLess(session.get_held_memory(), square.nbytes / 2)
        del session
        square += 1
        assert_equal(square, np.full((2000, 2000), 65, np.float32), strict=True)


unittest.main()
