//===- Product.cpp - Products of constant matrices ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Some models project a table, such as that of their relative positions, in
// each layer. That is far more work than a program of scalars could fold.
//
//===----------------------------------------------------------------------===//

#include "Product.h"

#include "onnxcc/Dialect/Kernel/Structure.h"

#include "llvm/Support/Parallel.h"

using namespace onnxcc;
using namespace onnxcc::fold;

/// A tile's sums fit the registers of any host.
static constexpr size_t tileRows = 4, tileColumns = 8;
using Row = float __attribute__((vector_size(tileColumns * sizeof(float))));

/// Writes `width` lines from `first` on, term by term. The last line repeats.
static void pack(const Matrix &matrix, size_t first, size_t width,
                 float *panel) {
  for (size_t line = 0; line < width; ++line) {
    Bits start = matrix.lines[std::min(first + line, matrix.lines.size() - 1)];
    for (size_t term = 0; term < matrix.terms.size(); ++term)
      std::memcpy(&panel[term * width + line],
                  matrix.data + (start + matrix.terms[term]) * sizeof(float),
                  sizeof(float));
  }
}

/// As in the kernels, a long sum is cut into blocks that are added as doubles.
static void multiplyTile(const float *left, const float *right, size_t terms,
                         double (&totals)[tileRows][tileColumns]) {
  for (size_t term = 0; term < terms;) {
    Row sums[tileRows] = {};
    for (size_t end = std::min<size_t>(term + sumBlockTerms, terms); term < end;
         ++term) {
      Row weights;
      std::memcpy(&weights, right + term * tileColumns, sizeof weights);
      const float *factors = left + term * tileRows;
      sums[0] += factors[0] * weights;
      sums[1] += factors[1] * weights;
      sums[2] += factors[2] * weights;
      sums[3] += factors[3] * weights;
    }
    const Row block[] = {sums[0], sums[1], sums[2], sums[3]};
    for (size_t row = 0; row < tileRows; ++row)
      for (size_t column = 0; column < tileColumns; ++column)
        totals[row][column] += block[row][column];
  }
}

void fold::addProduct(const Matrix &left, const Matrix &right, float *result) {
  size_t rows = left.lines.size(), columns = right.lines.size(),
         terms = left.terms.size();
  // Windows overlap, so all rows at once could be far larger than their source.
  constexpr size_t blockRows = 64 * tileRows;
  std::vector<float> block(std::min(blockRows, rows + tileRows) * terms);
  for (size_t top = 0; top < rows; top += blockRows) {
    size_t bottom = std::min(top + blockRows, rows);
    for (size_t row = top; row < bottom; row += tileRows)
      pack(left, row, tileRows, &block[(row - top) * terms]);
    llvm::parallelFor(0, llvm::divideCeil(columns, tileColumns), [&](size_t n) {
      size_t first = n * tileColumns;
      std::vector<float> panel(tileColumns * terms);
      pack(right, first, tileColumns, panel.data());
      for (size_t row = top; row < bottom; row += tileRows) {
        double totals[tileRows][tileColumns] = {};
        multiplyTile(&block[(row - top) * terms], panel.data(), terms, totals);
        for (size_t i = row; i < std::min(row + tileRows, rows); ++i)
          for (size_t j = first; j < std::min(first + tileColumns, columns);
               ++j)
            result[i * columns + j] +=
                static_cast<float>(totals[i - row][j - first]);
      }
    });
  }
}
