"""Functions that JAX exported."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from onnxcc._errors import InvalidArgument
from onnxcc._options import SessionOptions
from onnxcc._session import InferenceSession


class JaxFunction:
    """Takes and returns the same trees as the exported function, of NumPy arrays."""

    def __init__(self, exported: Any, session: InferenceSession) -> None:
        self.session = session
        self._in_tree, self._out_tree = exported.in_tree, exported.out_tree
        # JAX drops the arguments that the function does not use.
        self._kept = [
            (n, exported.in_avals[n].dtype) for n in exported.module_kept_var_idx
        ]

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        try:
            leaves = self._in_tree.flatten_up_to((args, kwargs))
        except ValueError as error:
            raise InvalidArgument(
                f"the arguments are not those that were exported: {error}"
            ) from None
        feed = {
            value.name: np.asarray(leaves[n]).astype(
                dtype, casting="same_kind", copy=False
            )
            for value, (n, dtype) in zip(
                self.session.get_inputs(), self._kept, strict=True
            )
        }
        return self._out_tree.unflatten(self.session.run(None, feed))


def from_jax(
    exported: Any,
    sess_options: SessionOptions | None = None,
    *,
    cpu: str | Sequence[str] | None = None,
    flags: Sequence[str] = (),
) -> JaxFunction:
    """Compiles a `jax.export.Exported`. Of several platforms it takes the CPU's code."""
    platforms = f"--platforms={','.join(exported.platforms)}"
    session = InferenceSession(
        exported.mlir_module_serialized,
        sess_options,
        cpu=cpu,
        flags=[platforms, *flags],
    )
    return JaxFunction(exported, session)
