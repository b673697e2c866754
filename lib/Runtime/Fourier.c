//===- Fourier.c - The fast Fourier transform -----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Runtime.h"

typedef double Complex __attribute__((ext_vector_type(2), aligned(8)));

static Complex times(Complex a, Complex b) {
  return a.xx * b + a.yy * (Complex){-b.y, b.x};
}

static Complex conjugate(Complex a) { return (Complex){a.x, -a.y}; }

/// The root of unity at `part / whole` of a turn.
static Complex getRoot(int64_t part, int64_t whole) {
  double angle = 6.283185307179586 * (double)part / (double)whole;
  return (Complex){cos(angle), sin(angle)};
}

/// The first `size / 2` roots. Each is one product of two computed ones.
static void fillRoots(Complex *roots, int64_t size, int64_t sign) {
  int64_t block = 1;
  while (2 * block * block < size)
    block *= 2;
  Complex base = {1, 0};
  for (int64_t i = 0; i < size / 2; ++i) {
    int64_t within = i & (block - 1);
    if (i < block || within == 0)
      roots[i] = base = getRoot(sign * i, size);
    else
      roots[i] = times(base, roots[within]);
  }
}

/// Stockham's form, for a power of two. It goes back and forth between `x` and
/// `other`, and gives the one that holds the result.
static Complex *transform(Complex *x, Complex *other, const Complex *roots,
                          int64_t size) {
  for (int64_t run = 1; run < size; run *= 2) {
    for (int64_t start = 0; start < size / 2; start += run)
      for (int64_t i = start; i < start + run; ++i) {
        Complex a = x[i], b = x[i + size / 2];
        other[start + i] = a + b;
        other[start + i + run] = times(a - b, roots[start]);
      }
    Complex *done = other;
    other = x;
    x = done;
  }
  return x;
}

/// Bluestein's: any length is a convolution with a chirp, of `size` numbers.
static void convolveRows(const Complex *x, Complex *y, Complex *room,
                         int64_t rows, int64_t length, int64_t size,
                         int64_t sign) {
  Complex *roots = room, *chirp = roots + size / 2, *filter = chirp + length,
          *first = filter + size, *second = first + size;
  fillRoots(roots, size, sign);
  __builtin_memset(first, 0, (size_t)size * sizeof *first);
  for (int64_t i = 0, square = 0; i < length; ++i) {
    chirp[i] = getRoot(sign * square, 2 * length);
    first[i] = first[(size - i) & (size - 1)] =
        conjugate(chirp[i]) / (double)size;
    square = (square + 2 * i + 1) % (2 * length);
  }
  __builtin_memcpy(filter, transform(first, second, roots, size),
                   (size_t)size * sizeof *filter);
  for (int64_t row = 0; row < rows; ++row, x += length, y += length) {
    for (int64_t i = 0; i < size; ++i)
      first[i] = i < length ? times(x[i], chirp[i]) : 0;
    const Complex *result = transform(first, second, roots, size);
    // Between two conjugations, the transform is its own inverse.
    for (int64_t i = 0; i < size; ++i)
      first[i] = conjugate(times(result[i], filter[i]));
    result = transform(first, second, roots, size);
    for (int64_t i = 0; i < length; ++i)
      y[i] = times(conjugate(result[i]), chirp[i]);
  }
}

int64_t onnxccFourier(onnxcc_context *context, const double *input,
                      double *output, double *room, int64_t rows,
                      int64_t length, int64_t sign) {
  const Complex *x = (const Complex *)input;
  Complex *y = (Complex *)output, *roots = (Complex *)room;
  if (length & (length - 1)) {
    int64_t size = 1;
    while (size < 2 * length - 1)
      size *= 2;
    convolveRows(x, y, roots, rows, length, size, sign);
    return 0;
  }
  fillRoots(roots, length, sign);
  size_t bytes = (size_t)length * sizeof *x;
  for (int64_t row = 0; row < rows; ++row, x += length, y += length) {
    __builtin_memcpy(y, x, bytes);
    const Complex *result = transform(y, roots + length / 2, roots, length);
    if (result != y)
      __builtin_memcpy(y, result, bytes);
  }
  return 0;
}
