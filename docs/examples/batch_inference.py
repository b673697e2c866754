"""Reads many digits on Dask's workers.

usage: python batch_inference.py MODEL DIGIT.npy [SCHEDULER ADDRESS]

Without an address it starts a cluster on this machine.
"""

import sys

import numpy as np
from distributed import Client, LocalCluster
from numpy.typing import NDArray

import onnxcc


def read_digits(
    session: onnxcc.InferenceSession, images: NDArray[np.float32]
) -> list[int]:
    (scores,) = session.run(None, {"image": images})
    return list(scores.argmax(axis=1))


def main(model: str, digit: str, address: str | None = None) -> None:
    options = onnxcc.SessionOptions()
    options.intra_op_num_threads = 1  # Dask runs a task on each core.
    # The code travels with the session, so it must suit every worker's CPU.
    session = onnxcc.InferenceSession(
        model,
        options,
        shapes={"image": ["batch", 1, 8, 8]},
        cpu=["x86-64", "x86-64-v3", "x86-64-v4"],
    )
    image, rng = np.load(digit), np.random.default_rng(0)
    batches = [
        image + rng.normal(0, 0.01, (64, *image.shape[1:])).astype(image.dtype)
        for _ in range(16)
    ]

    cluster = address or LocalCluster(
        host="127.0.0.1", n_workers=2, dashboard_address=None
    )
    with Client(cluster) as client:
        shared = client.scatter(session, broadcast=True)
        results = client.gather(
            [client.submit(read_digits, shared, b) for b in batches]
        )
    for value, count in zip(*np.unique(results, return_counts=True), strict=True):
        print(f"{count} images show a {value}")


if __name__ == "__main__":
    main(*sys.argv[1:])
