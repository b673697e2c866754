//===- Cache.c - Adding rows to a cache of keys or values -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Runtime.h"

int64_t onnxccAppend(onnxcc_context *context, const char *past,
                     const char *update, const int64_t *starts, char *cache,
                     int64_t batch, int64_t heads, int64_t pastRows,
                     int64_t newRows, int64_t rows, int64_t usedRows,
                     int64_t rowBytes) {
  for (int64_t b = 0; b < batch; ++b)
    if (starts[b] < 0 || starts[b] > rows - newRows)
      return 0;
  size_t pastBytes = pastRows * rowBytes, newBytes = newRows * rowBytes,
         bytes = rows * rowBytes;
  // A cache that stays where it is needs no zeros where nothing will read.
  int64_t last =
      cache == past && pastRows == rows && usedRows >= 0 && usedRows < rows
          ? usedRows
          : rows;
  // From the last head on, so that a cache can grow where it is.
  for (int64_t head = batch * heads; bytes && head-- > 0;) {
    char *own = cache + head * bytes;
    int64_t start = starts[head / heads];
    int64_t kept = usedRows >= 0 && start < pastRows ? start : pastRows;
    if (own != past + head * pastBytes)
      __builtin_memmove(own, past + head * pastBytes, kept * rowBytes);
    int64_t first = kept == start ? start + newRows : kept;
    if (first < last)
      __builtin_memset(own + first * rowBytes, 0, (last - first) * rowBytes);
    __builtin_memcpy(own + start * rowBytes, update + head * newBytes,
                     newBytes);
  }
  return 1;
}
