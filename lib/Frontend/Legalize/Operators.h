//===- Operators.h - The registry of upgrades and expansions ----*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ONNXCC_LIB_FRONTEND_LEGALIZE_OPERATORS_H
#define ONNXCC_LIB_FRONTEND_LEGALIZE_OPERATORS_H

#include "onnxcc/Frontend/Legalize/Node.h"

#include "llvm/ADT/StringMap.h"

namespace onnxcc::legalize {

/// The opsets from `first` to `last`, both included.
struct Versions {
  int64_t first;
  int64_t last;

  bool contains(int64_t version) const {
    return first <= version && version <= last;
  }
};

/// Edits an old node so that it means the same in a later form.
using Upgrade = std::function<void(Node &)>;

/// An operator outside the default domain is named `domain.Type`.
std::string getFullName(llvm::StringRef domain, llvm::StringRef type);

class Operators {
public:
  using Names = llvm::ArrayRef<llvm::StringRef>;

  static const Operators &get();

  /// All the upgrades for a node's opset apply, in the order of these calls.
  void upgrade(Names names, Versions versions, const Upgrade &upgrade);
  /// For the newest form, which a node has after its upgrades.
  void expand(Names names, const Expansion &expansion);
  /// For an old form that means something that the newest one cannot say.
  void expand(Names names, Versions versions, const Expansion &expansion);
  /// For attributes or inputs that may go unread, since they are hints, or
  /// belong to another mode of the operator.
  void ignore(Names names, Names unread);

  Names getIgnored(llvm::StringRef name) const;
  llvm::SmallVector<const Upgrade *> getUpgrades(llvm::StringRef name,
                                                 int64_t version) const;
  const Expansion *getExpansion(llvm::StringRef name, int64_t version) const;

private:
  template <typename T>
  using Table = llvm::StringMap<std::vector<std::pair<Versions, T>>>;
  Table<Upgrade> upgrades;
  Table<Expansion> expansions;
  llvm::StringMap<llvm::SmallVector<llvm::StringRef>> ignored;
};

/// Moves a number, or a list of numbers, to input `index`.
Upgrade attributeToInput(llvm::StringRef name, size_t index);
Upgrade dropAttribute(llvm::StringRef name);

#define ONNXCC_FAMILY(Folder, Name)                                            \
  void populate##Folder##Name(Operators &operators);
#include "Families.def"

} // namespace onnxcc::legalize

#endif // ONNXCC_LIB_FRONTEND_LEGALIZE_OPERATORS_H
