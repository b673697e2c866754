//===- Formats.cpp - Tells from its first bytes what a file is ------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Importer.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Regex.h"

using namespace mlir;

namespace onnxcc {

namespace {
struct Impostor {
  size_t offset;
  StringLiteral mark, description;
};
} // namespace

static constexpr Impostor impostors[] = {
    {0, "PK\3\4",
     "a ZIP archive, such as a PyTorch checkpoint, not an ONNX model; unpack "
     "the model, or export it to ONNX"},
    {0, "\x1f\x8b",
     "compressed with gzip; unpack it with `gunzip`, or `tar -xf` if it is an "
     "archive"},
    {0, "BZh",
     "compressed with bzip2; unpack it with `bunzip2`, or `tar -xf` if it is "
     "an archive"},
    {0,
     "\xfd"
     "7zXZ",
     "compressed with xz; unpack it with `unxz`, or `tar -xf` if it is an "
     "archive"},
    {0, "\x28\xb5\x2f\xfd",
     "compressed with zstd; unpack it with `unzstd`, or `tar -xf` if it is an "
     "archive"},
    {257,
     StringLiteral::withInnerNUL("ustar\0"
                                 "00"),
     "a tar archive; unpack it with `tar -xf`, and give the .onnx file"},
    {257, StringLiteral::withInnerNUL("ustar  \0"),
     "a tar archive; unpack it with `tar -xf`, and give the .onnx file"},
    {2, StringLiteral::withInnerNUL("\0\0ORTM"),
     "in ONNX Runtime's own .ort format; give the .onnx file that it was "
     "converted from"},
    {2, StringLiteral::withInnerNUL("\0\0TFL3"),
     "a TensorFlow Lite model; convert it to ONNX, for instance with tf2onnx"},
    {0, "\x89HDF",
     "in the HDF5 format, as Keras writes it; export the model to ONNX"},
    {0, "\xff\xfe", "text in UTF-16; save it as UTF-8"},
    {0, "GGUF",
     "in llama.cpp's GGUF format, which holds weights and no graph; export the "
     "model to ONNX"}};

LogicalResult checkForImpostor(StringRef contents, Location file) {
  if (contents.empty())
    return emitError(file) << "the file is empty";
  if (contents.starts_with(lfsPointerPrefix))
    return emitError(file) << "the file is a Git LFS pointer, not the model; "
                              "fetch it with `git lfs pull`";
  for (const Impostor &impostor : impostors)
    if (contents.substr(impostor.offset).starts_with(impostor.mark))
      return emitError(file) << "the file is " << impostor.description;
  // The length of a header in JSON, and that header.
  if (contents.substr(4).starts_with(StringRef("\0\0\0\0{", 5)))
    return emitError(file) << "the file is in the safetensors format, which "
                              "holds weights and no graph; "
                              "export the model to ONNX, for instance with "
                              "`optimum-cli export onnx`";
  for (StringRef tag : {"<!", "<html", "<head", "<body", "<?xml"})
    if (contents.ltrim().starts_with_insensitive(tag))
      return emitError(file) << "the file is an HTML page, not a model; "
                                "download the raw file instead";
  return success();
}

/// A binary model has control characters among its first tags and lengths.
bool isBinary(StringRef contents) {
  return llvm::any_of(contents.take_front(256).bytes(), [](uint8_t byte) {
    return byte < ' ' && !llvm::isSpace(static_cast<char>(byte));
  });
}

bool isMLIR(StringRef text) {
  // Such lines are comments in ONNX text and aliases in MLIR.
  for (text = text.ltrim(); text.starts_with('#');)
    text = text.split('\n').second.ltrim();
  // A graph may be called "module" too, but then its inputs follow.
  if (text.consume_front("module"))
    return text.starts_with(' ') && !text.ltrim().starts_with('(');
  return llvm::any_of<ArrayRef<StringRef>>(
      {"//", "!", "func.func", "\"builtin.module\"", "\"func.func\""},
      [&](StringRef start) { return text.starts_with(start); });
}

TextForm getTextForm(StringRef text) {
  for (text = text.ltrim(); text.starts_with('#');)
    text = text.split('\n').second.ltrim();
  if (text.starts_with('{'))
    return TextForm::JSON;
  // In ONNX text, a name is followed by a parenthesis.
  return llvm::Regex("^[a-z_]+[[:space:]]*[:{]").match(text.take_front(256))
             ? TextForm::Textproto
             : TextForm::ONNX;
}

} // namespace onnxcc
