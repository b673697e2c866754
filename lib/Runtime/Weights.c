//===- Weights.c - Mapping the weights of a large model -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Runtime.h"

enum { MaxPath = 4096 };

/// The file `name` in the folder of the library or program that holds it.
static void findBesideCode(const char *name, char *path) {
  Dl_info info;
  const char *code = dladdr(name, &info) ? info.dli_fname : "";
  const char *slash = strrchr(code, '/');
  snprintf(path, MaxPath, "%.*s%s", slash ? (int)(slash - code + 1) : 0, code,
           name);
}

/// What is wrong with the mapped file, or null.
static const char *checkFile(const OnnxccProgram *program, Buffer file) {
  const OnnxccWeightsHeader *header = (const OnnxccWeightsHeader *)file.data;
  if (file.capacity < sizeof *header ||
      memcmp(header->magic, ONNXCC_WEIGHTS_MAGIC, sizeof header->magic) != 0)
    return "is not a weights file";
  if (header->version != ONNXCC_WEIGHTS_VERSION)
    return "is from another release of the compiler";
  size_t start = (size_t)program->weightsOffset + sizeof *header;
  if (file.capacity < start)
    return "is cut short, or is from another compilation";
  header = (const OnnxccWeightsHeader *)(file.data + program->weightsOffset);
  if (header->bytes != program->library.weight_bytes ||
      header->digest != program->weightsDigest)
    return "is from another compilation than this library";
  size_t padded = roundUp(header->bytes, OnnxccAlignment);
  return file.capacity - start < padded ? "is cut short" : NULL;
}

/// What went wrong, or null.
static const char *mapFile(const char *path, Buffer *mapping) {
  int file = open(path, O_RDONLY | O_CLOEXEC);
  if (file < 0)
    return "is missing or cannot be read; keep it beside the library";
  int64_t size = lseek(file, 0, SEEK_END);
  void *data = size > 0
                   ? mmap(NULL, (size_t)size, PROT_READ, MAP_PRIVATE, file, 0)
                   : NULL;
  close(file);
  if ((intptr_t)data == -1)
    return "cannot be mapped into memory";
  *mapping = (Buffer){data, data ? (size_t)size : 0};
  return NULL;
}

onnxcc_status onnxccFindWeights(onnxcc_model *model, const char *path,
                                onnxcc_error *error) {
  const OnnxccProgram *program = model->program;
  model->weights = program->weights;
  if (model->weights)
    return ONNXCC_OK;

  char beside[MaxPath];
  if (!path) {
    findBesideCode(program->weightsFile, beside);
    path = beside;
  }
  const char *problem = mapFile(path, &model->mapping);
  if (!problem)
    problem = checkFile(program, model->mapping);
  if (problem)
    return onnxccReport(error, ONNXCC_BAD_WEIGHTS, "the weights file %s %s",
                        onnxccQuote(path).text, problem);
  model->weights = model->mapping.data + program->weightsOffset +
                   sizeof(OnnxccWeightsHeader);
  return ONNXCC_OK;
}
