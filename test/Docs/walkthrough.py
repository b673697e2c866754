# What the walkthrough shows under a command is what the command prints.
# RUN: %python %s %root/docs
import re
import shlex
import sys
from pathlib import Path

from harness import tools

docs = Path(sys.argv[1])
blocks = re.findall(
    r"```\w+\n(?://|;|#) \$ (.*?)\n(.*?)```",
    (docs / "walkthrough.md").read_text(),
    re.DOTALL,
)
assert len(blocks) >= 7, len(blocks)
for command, shown in blocks:
    tool, model, *flags = shlex.split(command)
    printed = tools.call(tool, docs / "examples" / model, *flags)
    # Dots stand for any text, and lines may be broken anew.
    rest = " ".join(printed.split())
    for part in filter(str.strip, shown.split("...")):
        _, found, rest = rest.partition(" ".join(part.split()))
        assert found, f"`{command}` does not print:\n{part}"
