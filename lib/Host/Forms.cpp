//===- Forms.cpp - Other forms of a model ---------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "onnxcc/Host/Forms.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"

using namespace llvm;
using namespace onnxcc;
using namespace onnxcc::host;

/// A property has the type as text, such as `float[2, 3]`.
std::vector<Initializer> host::listInitializers(const Library &library) {
  std::vector<Initializer> all;
  for (auto [name, text] : library.getProperties("initializer ")) {
    auto [element, extents] = text.split('[');
    Initializer &next = all.emplace_back(Initializer{name.str(), 0, {}});
    for (int32_t type = 1; onnxcc_element_bits(type) != 0; ++type)
      if (onnxcc_element_name(type) == element)
        next.elementType = type;
    for (int64_t extent = 0; !extents.consumeInteger(10, extent);
         extents.consume_front(", "))
      next.shape.push_back(extent);
  }
  return all;
}

bool host::isShapeless(const Library &library, StringRef input) {
  return is_contained(
      make_second_range(library.getProperties("input without a shape")), input);
}

/// For the initializers that a call gives, and for its ranks.
static std::vector<std::string>
chooseFlags(const Library &library,
            const std::map<std::string, int64_t> &ranks) {
  std::vector<std::string> flags;
  for (auto [name, type] : library.getProperties("initializer "))
    if (ranks.count(name.str()))
      flags.push_back("--as-input=" + name.str());
  for (const onnxcc_value_info *input : library.getInputs()) {
    auto given = ranks.find(input->name);
    if (input->kind != ONNXCC_TENSOR || given == ranks.end() ||
        !(isShapeless(library, input->name) ||
          (input->rank == 0 && given->second != 0)))
      continue;
    std::string flag = "--shape=" + given->first + "=[";
    for (int64_t axis = 0; axis < given->second; ++axis)
      flag += "?,";
    flags.push_back(flag + "]");
  }
  return flags;
}

bool host::chooseNextForm(const Library &first,
                          const std::map<std::string, int64_t> &ranks,
                          StringRef message, std::vector<std::string> &flags) {
  constexpr StringLiteral general = "--general-program";
  if (flags.empty()) {
    flags = chooseFlags(first, ranks);
    if (!flags.empty())
      return true;
  }
  if (!message.contains(general) || is_contained(flags, general))
    return false;
  flags.emplace_back(general);
  return true;
}
