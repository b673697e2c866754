# A run of the whole suite has every file that has a command.
# RUN: %python %s %root/test %build/test
import re
import subprocess
import sys
from pathlib import Path

source, build = map(Path, sys.argv[1:])
command = [sys.executable, "-c", "from lit.main import main; main()"]
shown = subprocess.check_output([*command, "--show-tests", build], text=True)
found = {line.partition(" :: ")[2] for line in shown.splitlines()}
tests = {
    str(file.relative_to(source))
    for file in source.rglob("*")
    if file.is_file()
    and "Inputs" not in file.parts
    and re.search(rb"RUN(?=:)", file.read_bytes())
}
assert "Output/link.test" in tests and not tests - found, tests - found
