//===- Weights.c - Mapping the weights of a large model -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Runtime.h"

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
  if (header->bytes != program->ownWeightBytes ||
      header->digest != program->weightsDigest)
    return "is from another compilation than this library";
  size_t padded = roundUp(header->bytes, OnnxccAlignment);
  return file.capacity - start < padded ? "is cut short" : NULL;
}

/// Gives what went wrong, or null.
static const char *openFile(onnxcc_model *model, const char *path) {
  if (model->mapping.data)
    onnxccUnmapFile(model->mapping);
  model->mapping = (Buffer){0};
  const char *problem = onnxccMapFile(path, &model->mapping);
  return problem ? problem : checkFile(model->program, model->mapping);
}

/// A link to the code may have a link to the weights beside it, or none.
static const char *openBesideCode(onnxcc_model *model, char path[MaxPath]) {
  const char *name = model->program->weightsFile, *problem = NULL;
  for (int asLoaded = 1; asLoaded >= 0; --asLoaded) {
    char other[MaxPath] = "";
    if (!onnxccFindFolder(name, asLoaded, other) && (asLoaded || problem))
      continue;
    snprintf(path, MaxPath, "%s%s", other, name);
    problem = openFile(model, path);
    if (!problem)
      break;
  }
  return problem;
}

onnxcc_status onnxccFindWeights(onnxcc_model *model, const char *path,
                                onnxcc_error *error) {
  const OnnxccProgram *program = model->program;
  const char *all = program->weights;
  if (!all) {
    char beside[MaxPath];
    const char *problem =
        path ? openFile(model, path) : openBesideCode(model, beside);
    if (problem)
      return onnxccReport(error, ONNXCC_BAD_WEIGHTS, "the weights file %s %s",
                          onnxccQuote(path ? path : beside).text, problem);
    all = model->mapping.data;
  }
  model->weights = all + program->weightsOffset + sizeof(OnnxccWeightsHeader);
  return ONNXCC_OK;
}
