//===- Weights.cpp - The weights of a library's programs ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Weights.h"

#include "onnxcc/Runtime/ABI.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/xxhash.h"

using namespace llvm;
using namespace onnxcc;

static_assert(endianness::native == endianness::little,
              "headers and weights are written in the host's byte order");

int64_t onnxcc::getTotalSize(ArrayRef<to_llvm::Weight> weights) {
  return weights.empty() ? 0 : weights.back().offset + weights.back().size;
}

static void writeWeight(const to_llvm::Weight &weight, raw_ostream &os) {
  ArrayRef<char> bytes = weight.data.getBytes();
  if (!weight.data.isSplat()) {
    os.write(bytes.data(), bytes.size());
    return;
  }
  std::string run(bytes.begin(), bytes.end());
  while (static_cast<int64_t>(run.size()) <
         std::min<int64_t>(weight.size, 1 << 16))
    run += run;
  for (int64_t left = weight.size; left > 0; left -= run.size())
    os << StringRef(run).take_front(left);
}

uint64_t onnxcc::computeDigest(ArrayRef<to_llvm::Weight> weights,
                               uint64_t earlier) {
  SmallVector<uint64_t> parts = {earlier};
  for (const to_llvm::Weight &weight : weights)
    parts.append({static_cast<uint64_t>(weight.offset),
                  xxh3_64bits(toStringRef(weight.data.getBytes()))});
  return xxh3_64bits(
      {reinterpret_cast<const uint8_t *>(parts.data()), parts.size_in_bytes()});
}

int64_t onnxcc::getPartSize(ArrayRef<to_llvm::Weight> weights) {
  static_assert(sizeof(OnnxccWeightsHeader) % OnnxccAlignment == 0);
  return alignTo(sizeof(OnnxccWeightsHeader) + getTotalSize(weights),
                 OnnxccAlignment);
}

void onnxcc::writePart(ArrayRef<to_llvm::Weight> weights, uint64_t digest,
                       raw_ostream &os) {
  uint64_t size = getTotalSize(weights);
  OnnxccWeightsHeader header{
      ONNXCC_WEIGHTS_MAGIC, ONNXCC_WEIGHTS_VERSION, size, digest, {}};
  os.write(reinterpret_cast<const char *>(&header), sizeof(header));
  int64_t position = 0;
  for (const to_llvm::Weight &weight : weights) {
    os.write_zeros(weight.offset - position);
    writeWeight(weight, os);
    position = weight.offset + weight.size;
    if (auto blob = dyn_cast<mlir::DenseResourceElementsAttr>(weight.attr))
      releaseConstant(blob);
  }
  os.write_zeros(offsetToAlignment(size, Align(OnnxccAlignment)));
}
