//===- Forms.h - Other forms of a model -------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A call that the first library refuses may suit one that is compiled for it.
//
//===----------------------------------------------------------------------===//

#ifndef ONNXCC_HOST_FORMS_H
#define ONNXCC_HOST_FORMS_H

#include "onnxcc/Host/Library.h"

namespace onnxcc::host {

/// After a call with inputs of these names and ranks has failed with `message`:
/// changes `flags` from those of the form that it was made on, at first none,
/// to those of the next to try. Gives whether there is one.
bool chooseNextForm(const Library &first,
                    const std::map<std::string, int64_t> &ranks,
                    llvm::StringRef message, std::vector<std::string> &flags);

/// An initializer that a call may give.
struct Initializer {
  std::string name;
  int32_t elementType;
  std::vector<int64_t> shape;
};
std::vector<Initializer> listInitializers(const Library &library);

/// Whether the model declares no shape for the input.
bool isShapeless(const Library &library, llvm::StringRef input);

} // namespace onnxcc::host

#endif // ONNXCC_HOST_FORMS_H
