//===- ExternalData.cpp - Weights in files beside the model ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Importer.h"
#include "onnxcc/Support/Text.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace mlir;
using namespace onnxcc;
namespace fs = llvm::sys::fs;
namespace path = llvm::sys::path;

static bool isInside(StringRef file, StringRef folder) {
  for (; !file.empty(); file = path::parent_path(file))
    if (file == folder)
      return true;
  return false;
}

/// The real path of `location`. A model must not be able to copy arbitrary
/// files into a library, so links are followed before the folder is compared.
static FailureOr<std::string> resolve(StringRef modelPath, StringRef location,
                                      EmitError emitError) {
  auto refuseOutside = [&] {
    return emitError() << " is outside the model's folder";
  };
  if (location.empty() || location.contains('\0'))
    return emitError() << " is not a file name";
  if (path::is_absolute(location) ||
      llvm::is_contained(
          llvm::make_range(path::begin(location), path::end(location)), ".."))
    return refuseOutside();

  StringRef parent = path::parent_path(modelPath);
  SmallString<256> folder, file, model;
  std::error_code error = fs::real_path(parent.empty() ? "." : parent, folder);
  if (!error)
    error = fs::real_path(folder + "/" + location, file);
  if (error)
    return emitError() << " cannot be opened: " << error.message();

  // In a Hugging Face cache the model and its data link into one blob folder.
  bool besideRealModel = !fs::real_path(modelPath, model) &&
                         path::parent_path(model) == path::parent_path(file);
  if (!isInside(file, folder) && !besideRealModel)
    return refuseOutside();
  return std::string(file);
}

static bool isLFSPointer(StringRef file) {
  auto contents = llvm::MemoryBuffer::getFile(file, /*IsText=*/false,
                                              /*RequiresNullTerminator=*/false);
  return contents && (*contents)->getBuffer().starts_with(lfsPointerPrefix);
}

FailureOr<AsmResourceBlob>
onnxcc::mapExternalData(StringRef modelPath, StringRef location,
                        uint64_t offset, uint64_t size, size_t alignment,
                        EmitError emitError) {
  auto emitFileError = [&] {
    return emitError() << "external data " << quote(location);
  };
  FailureOr<std::string> file = resolve(modelPath, location, emitFileError);
  if (failed(file))
    return failure();
  fs::file_status status;
  if (fs::status(*file, status) || !fs::is_regular_file(status))
    return emitFileError() << " is not a regular file";
  constexpr uint64_t maxPointerBytes = 1024;
  if (status.getSize() <= maxPointerBytes && isLFSPointer(*file))
    return emitFileError() << " is a Git LFS pointer; fetch it with "
                              "`git lfs pull`";
  if (offset > status.getSize() || size > status.getSize() - offset)
    return emitFileError() << " is cut short: it has " << status.getSize()
                           << " bytes, expected " << size << " from offset "
                           << offset;

  // One mapping for each tensor, so that its pages go when the tensor does.
  auto slice = llvm::MemoryBuffer::getFileSlice(*file, size, offset);
  if (!slice)
    return emitFileError() << " cannot be read: " << slice.getError().message();
  ArrayRef<char> bytes((*slice)->getBufferStart(), size);
  if (!llvm::isAddrAligned(llvm::Align(alignment), bytes.data()))
    return HeapAsmResourceBlob::allocateAndCopyWithAlign(bytes, alignment);
  return AsmResourceBlob(
      bytes, alignment, [owner = std::move(*slice)](void *, size_t, size_t) {},
      /*dataIsMutable=*/false);
}
