//===- Diagnostics.cpp - Diagnostics in the terms of the user's graph -----===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "onnxcc/Driver/Diagnostics.h"

#include "onnxcc/Support/Locations.h"
#include "onnxcc/Support/Text.h"

#include "mlir/IR/BuiltinAttributes.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace onnxcc;

static StringRef getLabel(DiagnosticSeverity severity) {
  switch (severity) {
  case DiagnosticSeverity::Error:
    return "error";
  case DiagnosticSeverity::Warning:
    return "warning";
  case DiagnosticSeverity::Note:
  case DiagnosticSeverity::Remark:
    return "note";
  }
  llvm_unreachable("unknown severity");
}

void onnxcc::printDiagnostic(const Diagnostic &diagnostic,
                             StringRef defaultFile, raw_ostream &os) {
  Location loc = diagnostic.getLocation();
  auto place = loc->findInstanceOf<FileLineColLoc>();
  os << escapeText(place ? place.getFilename().strref() : defaultFile);
  if (place && place.getLine() != 0)
    os << ':' << place.getLine() << ':' << place.getColumn();
  os << ": " << getLabel(diagnostic.getSeverity()) << ": ";
  std::string description = describeLocation(loc);
  // Our messages quote what they take from a model, but the parsers' messages
  // and the names in MLIR text can hold anything.
  os << escapeMessage(description + (description.empty() ? "" : ": ") +
                      diagnostic.str())
     << '\n';
  for (const Diagnostic &note : diagnostic.getNotes())
    printDiagnostic(note, defaultFile, os);
}
