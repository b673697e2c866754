//===- Compare.cpp - Outputs against expected ones ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Compare.h"

#include "Files.h"
#include "onnxcc/Support/Text.h"
#include "llvm/Support/Format.h"

#include <cmath>
#include <limits>

using namespace llvm;
using namespace onnxcc::run;

/// Zero for equal numbers and for two NaNs; infinite if only one is a NaN.
static long double getDistance(long double found, long double expected) {
  if (found == expected || (std::isnan(found) && std::isnan(expected)))
    return 0;
  if (std::isnan(found) || std::isnan(expected))
    return std::numeric_limits<long double>::infinity();
  return std::abs(found - expected);
}

static std::string formatPosition(const onnxcc_value &tensor, bool complex,
                                  int64_t index) {
  const char *part = "";
  if (complex) {
    part = index % 2 ? " (imaginary part)" : " (real part)";
    index /= 2;
  }
  Shape position(tensor.rank);
  for (int64_t axis = tensor.rank - 1; axis >= 0; --axis) {
    position[axis] = index % tensor.shape[axis];
    index /= tensor.shape[axis];
  }
  return formatShape(position) + part;
}

/// Says how the tensors differ, or returns nothing if they do not.
static std::optional<std::string> findDifference(const onnxcc_value &output,
                                                 const onnxcc_value &reference,
                                                 Tolerance tolerance) {
  if (formatType(output) != formatType(reference))
    return formatv("is {0}, expected {1}", formatType(output),
                   formatType(reference));

  if (output.kind != ONNXCC_TENSOR) {
    for (auto [index, item, other] :
         enumerate(getItems(output), getItems(reference)))
      if (auto difference = findDifference(item, other, tolerance))
        return formatv("at item {0} {1}", index, *difference);
    return std::nullopt;
  }
  if (output.element_type == ONNXCC_STRING) {
    for (auto [index, text, other] :
         enumerate(getStrings(output), getStrings(reference)))
      if (text != other)
        return formatv(
            "differs at {0}: found {1}, expected {2}",
            formatPosition(output, false, static_cast<int64_t>(index)),
            onnxcc::quote(text), onnxcc::quote(other));
    return std::nullopt;
  }

  Numbers found(output), expected(reference);
  if (!found.getSemantics())
    tolerance = {0, 0};
  int64_t wrong = 0, first = 0, worst = 0;
  long double largest = 0;
  for (int64_t i = 0; i < found.size(); ++i) {
    long double wanted = expected.get(i);
    long double distance = getDistance(found.get(i), wanted);
    if (distance == 0 ||
        (std::isfinite(distance) &&
         distance <=
             tolerance.absolute + tolerance.relative * std::abs(wanted)))
      continue;
    if (!wrong++)
      first = i;
    if (distance > largest) {
      largest = distance;
      worst = i;
    }
  }
  if (!wrong)
    return std::nullopt;

  auto describe = [&](int64_t index) -> std::string {
    int digits = found.getBitWidth() == 64 ? 17 : 9;
    return formatv(
        "at {0}: found {1}, expected {2}, off by {3}",
        formatPosition(output, found.isComplex(), index),
        found.format(index, digits), expected.format(index, digits),
        format("%.3Lg", getDistance(found.get(index), expected.get(index))));
  };
  std::string text =
      formatv("differs in {0} of {1} values", wrong, found.size());
  if (found.getSemantics())
    text += formatv("{0}", format(" (rtol %g, atol %g)", tolerance.relative,
                                  tolerance.absolute));
  text += "\n  first " + describe(first);
  if (worst != first)
    text += "\n  worst " + describe(worst);
  return text;
}

Error onnxcc::run::compareOutputs(StringRef folder,
                                  const onnxcc_library &library,
                                  ArrayRef<onnxcc_value> outputs,
                                  Tolerance tolerance) {
  Error errors = checkNoMoreData(folder, "output", outputs.size());
  for (size_t i = 0; i < outputs.size(); ++i) {
    std::string path = getDataPath(folder, "output", i);
    Expected<OwnedValue> expected = readValue(path, outputs[i].kind);
    if (!expected)
      errors = joinErrors(std::move(errors), expected.takeError());
    else if (auto difference =
                 findDifference(outputs[i], expected->getValue(), tolerance))
      errors =
          joinErrors(std::move(errors),
                     inFile(path, makeError("output {0} {1}",
                                            quote(library.outputs[i]->name),
                                            *difference)));
  }
  return errors;
}
