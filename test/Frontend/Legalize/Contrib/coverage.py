# Each operator of ONNX Runtime's CPU provider compiles, or is refused with advice.
# ../coverage.py checks the standard's.
# RUN: %python %s
from harness.vendor_operators import UNKNOWN, get_refusals

refusals = get_refusals()
assert len(refusals) > 100
assert "export" in refusals["com.microsoft.BeamSearch"]
unknown = [name for name, reason in refusals.items() if UNKNOWN in reason]
assert not unknown, unknown
