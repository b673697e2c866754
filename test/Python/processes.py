# The cache, pickling and forking.
# RUN: %cc -shared -fPIC %S/Inputs/flushes.c -o %t.so
# RUN: env FLUSH_LOGGER=%t.so timeout 600 %python %s
import multiprocessing
import os
import pickle
import resource
import signal
import subprocess
import sys
import tempfile
import time
import unittest
from contextlib import chdir, suppress
from pathlib import Path
from unittest import mock

import numpy as np
import onnx
from numpy.testing import assert_allclose

import onnxcc
from harness.graphs import Graph

X = np.ones((64, 256), np.float32)
EXTERNAL = {"save_as_external_data": True, "location": "data"}


def save_model(file, factor, **options):
    graph = Graph()
    weights = graph.constant(factor * np.eye(256), "float32")
    graph.output(graph.node("MatMul", graph.input([64, 256]), weights))
    file.parent.mkdir(exist_ok=True)
    file.with_name("data").unlink(missing_ok=True)
    onnx.save(graph.model(), file, **options)
    time.sleep(0.02)
    return file


def get_factor(session):
    return session.run(None, {session.get_inputs()[0].name: X})[0].mean()


def count_childrens_faults():
    """Grows with each compiler that has run."""
    return resource.getrusage(resource.RUSAGE_CHILDREN).ru_minflt


def count_bytes_read():
    return int(Path("/proc/self/io").read_text().split()[1])


def find_compiler(parent):
    for status in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            pid, name, _, its_parent = status.read_text().split()[:4]
            if (name, its_parent) == ("(onnx-translate)", str(parent)):
                return pid
    raise AssertionError("no compiler runs")


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().split()[2] != "Z"
    except OSError:
        return False


OPEN = [
    sys.executable,
    "-c",
    "import onnxcc, sys; onnxcc.InferenceSession(sys.argv[1])",
]


class ProcessTest(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.enterContext(mock.patch.dict(os.environ, ONNXCC_CACHE=str(self.folder)))
        self.model = save_model(self.folder / "model.onnx", 2)

    def list_entries(self):
        return list(self.folder.glob("compiled/*/*/model.so"))

    def assert_session(self, model, factor, compiles, **options):
        before = count_childrens_faults()
        assert_allclose(get_factor(onnxcc.InferenceSession(model, **options)), factor)
        self.assertEqual(count_childrens_faults() > before, bool(compiles))

    def test_the_key_is_the_content_and_the_options(self):
        self.assert_session(self.model, 2, compiles=1)
        self.assert_session(self.model.read_bytes(), 2, compiles=0)
        self.assert_session(self.model, 2, compiles=1, cpu="x86-64")
        self.assert_session(save_model(self.model, 3), 3, compiles=1)

    def test_external_data_counts(self):
        first, second = (
            save_model(self.folder / f"{n}" / "m.onnx", n, **EXTERNAL) for n in (4, 5)
        )
        self.assertEqual(first.read_bytes(), second.read_bytes())
        self.assert_session(first, 4, compiles=1)
        self.assert_session(second, 5, compiles=1)
        self.assert_session(first, 4, compiles=0)
        self.assert_session(save_model(first, 6, **EXTERNAL), 6, compiles=1)

    def test_bytes_have_no_folder_unless_one_is_given(self):
        first, second = (
            save_model(self.folder / f"{n}" / "m.onnx", n, **EXTERNAL) for n in (4, 5)
        )
        self.assert_session(first, 4, compiles=1)
        with (
            chdir(first.parent),
            self.assertRaisesRegex(onnxcc.CompileError, "external data"),
        ):
            onnxcc.InferenceSession(first.read_bytes())
        options = onnxcc.SessionOptions()
        options.add_session_config_entry(
            "session.model_external_initializers_file_folder_path", str(second.parent)
        )
        self.assert_session(first, 5, compiles=1, sess_options=options)
        self.assert_session(first.read_bytes(), 5, compiles=0, sess_options=options)
        save_model(second, 6, **EXTERNAL)
        self.assert_session(first.read_bytes(), 6, compiles=1, sess_options=options)

    def test_every_file_that_was_read_counts(self):
        header = '<ir_version: 10, opset_import: ["" : 21, "acme" : 1]>'
        model = onnx.parser.parse_model(
            header + "g (float[64, 256] x) => (y) { y = acme.Scale(x) }"
        )

        def save_library(name, factor):
            library = onnx.parser.parse_model(f"""{header} g () => () {{}}
              <domain: "acme", opset_import: ["" : 21]> Scale (x) => (y) {{
                k = Constant<value = float {{{factor}}}>()
                y = Mul(x, k)
              }}""")
            tensor = library.functions[0].node[0].attribute[0].t
            tensor.ClearField("float_data")
            tensor.data_location = tensor.EXTERNAL
            tensor.external_data.add(key="location", value=f"{name}.data")
            write(name, library.SerializeToString())
            write(f"{name}.data", np.float32(factor).tobytes())

        def write(name, contents):
            Path(name).write_bytes(contents)
            time.sleep(0.02)

        self.enterContext(chdir(self.folder))
        save_library("a b", 2)
        save_library("c", 3)
        flags = ["-op-library", "a b"]
        self.assert_session(model, 2, compiles=1, flags=flags)
        self.assert_session(model, 2, compiles=0, flags=flags)
        write("a b.data", np.float32(4).tobytes())
        self.assert_session(model, 4, compiles=1, flags=flags)
        write("a b", Path("c").read_bytes())
        self.assert_session(model, 3, compiles=1, flags=flags)

        # A relative name means another file in another folder.
        for factor in 5, 6:
            os.mkdir("next")
            os.chdir("next")
            save_library("a", factor)
            save_library("b", -factor)
            write("outer", b"@inner")
            write("inner", b"--op-library=a")
            self.assert_session(model, factor, compiles=1, flags=["@outer"])
        write("inner", b"--op-library=b")
        self.assert_session(model, -6, compiles=1, flags=["@outer"])
        self.assert_session(model, -6, compiles=0, flags=["@outer"])

    def test_a_damaged_entry_is_replaced(self):
        def flip(file):
            data = bytearray(file.read_bytes())
            data[len(data) // 2] ^= 1
            file.write_bytes(data)

        def cut(file):
            os.truncate(file, 100)

        flags = ["--weights=file"]
        self.assert_session(self.model, 2, compiles=1, flags=flags)
        for name in "model.so", "model.weights", "record":
            for damage in flip, cut, Path.unlink:
                (library,) = self.list_entries()
                damage(library.with_name(name))
                self.assert_session(self.model, 2, compiles=1, flags=flags)
        self.assert_session(self.model, 2, compiles=0, flags=flags)

    def test_an_entry_is_on_the_disk_before_it_is_visible(self):
        variables = dict(os.environ, LD_PRELOAD=os.environ["FLUSH_LOGGER"])
        events = subprocess.check_output([*OPEN, self.model], env=variables).split()
        entry = self.list_entries()[0].parent
        *before, rename, after = (event.decode() for event in events)
        inodes = [str(path.stat().st_ino) for path in (*entry.iterdir(), entry)]
        self.assertLessEqual({*inodes}, {*before})
        self.assertEqual((rename, int(after)), ("rename", entry.parent.stat().st_ino))

    def test_files_that_are_cut_short(self):
        library = onnxcc.compile(
            self.model, self.folder / "m.so", flags=["--weights=file"]
        )
        for file in library, library.with_suffix(".weights"):
            whole = file.read_bytes()
            for size in 70, 5000, len(whole) // 2, len(whole) - 1:
                file.write_bytes(whole[:size])
                with self.assertRaisesRegex(onnxcc.LoadError, "cut short"):
                    onnxcc.InferenceSession(library)
            file.write_bytes(whole)
        with self.assertRaisesRegex(onnxcc.LoadError, "cut short"):
            onnxcc.InferenceSession(library.read_bytes()[:5000])
        # The weights that a pickle left in the cache are not the bytes' own.
        pickle.loads(pickle.dumps(onnxcc.InferenceSession(library)))
        with self.assertRaisesRegex(onnxcc.LoadError, "is missing"):
            onnxcc.InferenceSession(library.read_bytes())

    def test_the_oldest_entries_go(self):
        os.environ["ONNXCC_CACHE_SIZE"] = "0.8 MB"
        models = [save_model(self.folder / f"{n}.onnx", n) for n in range(3)]
        for n, compiles in (0, 1), (1, 1), (0, 0), (2, 1), (0, 0), (1, 1):
            self.assert_session(models[n], n, compiles)
        self.assertEqual(len(self.list_entries()), 2)

    def test_no_cache_is_needed(self):
        os.environ["ONNXCC_CACHE"] = str(self.model)
        self.assert_session(self.model, 2, compiles=1)

    def test_processes_compile_once(self):
        children = [subprocess.Popen([*OPEN, self.model]) for _ in range(4)]
        self.assertEqual([child.wait() for child in children], [0] * 4)
        self.assertEqual(len(self.list_entries()), 1)

    def test_a_pickle_holds_the_code(self):
        for flags in [], ["--weights=file"]:
            data = pickle.dumps(onnxcc.InferenceSession(self.model, flags=flags))
            with mock.patch.dict(os.environ, ONNXCC_CACHE=str(self.folder / "other")):
                before = count_childrens_faults()
                assert_allclose(get_factor(pickle.loads(data)), 2)
                self.assertEqual(count_childrens_faults(), before)

    def test_options_from_outside(self):
        os.environ["ONNXCC_FLAGS"] = "--cpu x86-64 '--name=a_b'"
        self.assert_session(self.model, 2, compiles=1)
        self.assertIn(b"a_b_library", self.list_entries()[0].read_bytes())
        os.environ["ONNXCC_FLAGS"] = "--nonsense"
        with self.assertRaisesRegex(onnxcc.CompileError, "nonsense"):
            onnxcc.InferenceSession(self.model)

    def test_precompile(self):
        other = save_model(self.folder / "other.onnx", 3)
        other.chmod(0o600)
        self.model.chmod(0o644)
        command = [sys.executable, "-m", "onnxcc", "precompile"]
        result = subprocess.run(
            [*command, self.model, "absent.onnx", other],
            capture_output=True,
            check=False,
        )
        self.assertEqual(result.returncode, 1)
        self.assertIn(b"absent.onnx", result.stderr)
        modes = [file.parent.stat().st_mode & 0o777 for file in self.list_entries()]
        self.assertCountEqual(modes, [0o755, 0o700])

        # As in a container's image.
        subprocess.check_call(["chmod", "-R", "a-w", self.folder / "compiled"])
        self.assert_session(self.model, 2, compiles=0)
        self.assert_session(other, 3, compiles=0)
        self.assert_session(save_model(other, 4), 4, compiles=1)

    def test_what_others_can_write_is_not_loaded(self):
        self.assert_session(self.model, 2, compiles=1)
        for folder in self.folder, self.folder / "compiled":
            folder.chmod(0o777)
            with self.assertWarnsRegex(UserWarning, "another user can write"):
                self.assert_session(self.model, 2, compiles=1)
            folder.chmod(0o755)
            self.assert_session(self.model, 2, compiles=0)
        for depth in range(3):
            (library,) = self.list_entries()
            [library, *library.parents][depth].chmod(0o777)
            self.assert_session(self.model, 2, compiles=1)

    def test_a_large_file_is_read_once_and_never_stale(self):
        model = save_model(self.folder / "large" / "m.onnx", 4, **EXTERNAL)
        data = model.with_name("data")
        os.truncate(data, 64 << 20)
        time.sleep(0.1)
        self.assert_session(model, 4, compiles=1)
        before = count_bytes_read()
        self.assert_session(model, 4, compiles=0)
        if any(self.folder.glob("compiled/stamps/*")):
            self.assertLess(count_bytes_read() - before, 16 << 20)

        status = data.stat()
        with data.open("r+b") as file:
            file.write(np.eye(256, dtype=np.float32).tobytes())
        os.utime(data, ns=(status.st_atime_ns, status.st_mtime_ns))
        time.sleep(0.1)
        self.assert_session(model, 1, compiles=1)

    def test_a_killed_parent_leaves_no_compiler(self):
        # The compiler waits for this file for ever.
        os.mkfifo(self.folder / "pipe")
        os.environ["ONNXCC_FLAGS"] = f"--op-library={self.folder / 'pipe'}"
        for number in signal.SIGKILL, signal.SIGINT:
            parent = subprocess.Popen(
                [*OPEN, self.model],
                stderr=subprocess.DEVNULL,
                preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
            )
            with (self.folder / "pipe").open("w"):
                compiler = find_compiler(parent.pid)
                parent.send_signal(number)
                self.assertEqual(parent.wait(), -number)
                while is_running(compiler):
                    time.sleep(0.01)

    def test_sessions_hold_no_descriptor_or_thread(self):
        def count():
            return [len(os.listdir(f"/proc/self/{name}")) for name in ("fd", "task")]

        sessions = [onnxcc.InferenceSession(self.model, flags=["--weights=file"])]
        get_factor(sessions[0])
        before = count()
        for _ in range(1100):
            sessions.append(
                onnxcc.InferenceSession(self.model, flags=["--weights=file"])
            )
            assert_allclose(get_factor(sessions[-1]), 2)
        self.assertEqual(count(), before)

    def test_fork(self):
        options = onnxcc.SessionOptions()
        options.intra_op_num_threads = 3
        session = onnxcc.InferenceSession(self.model, options)
        get_factor(session)
        child = multiprocessing.get_context("fork").Process(
            target=lambda: assert_allclose(get_factor(session), 2)
        )
        child.start()
        child.join()
        self.assertEqual(child.exitcode, 0)
        assert_allclose(get_factor(session), 2)


unittest.main()
