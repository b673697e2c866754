//===- Trust.h - Who may write a file ---------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ONNXCC_LIB_HOST_TRUST_H
#define ONNXCC_LIB_HOST_TRUST_H

#include "onnxcc/Host/Files.h"

namespace onnxcc::host {

/// Whether only this user and the administrator can change `path`, which is no
/// link. A folder that is only `above` ours may be sticky instead.
bool isTrusted(const Path &path, bool above = false);

} // namespace onnxcc::host

#endif // ONNXCC_LIB_HOST_TRUST_H
