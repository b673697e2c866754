//===- ABI.h - What generated code and the runtime share ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Both end up in one file, so this may change from release to release. Every
// symbol here is hidden.
//
// A model defines a constant `OnnxccProgram`, and exports `NAME_library`, which
// returns its address. A runtime function that fails records why in the context
// and returns null or a nonzero status; its caller then returns any nonzero
// status.
//
//===----------------------------------------------------------------------===//

#ifndef ONNXCC_RUNTIME_ABI_H
#define ONNXCC_RUNTIME_ABI_H

#include "onnxcc/Runtime/API.h"

#ifdef __cplusplus
extern "C" {
#endif

// NOLINTBEGIN(modernize-*)

/// Of the arena, blocks, scratch memory, outputs and weights: a cache line.
enum { OnnxccAlignment = 64 };

/// Precedes the weights of each program in a weights file. Users keep these
/// files, so another layout needs another version.
typedef struct OnnxccWeightsHeader {
  /// `ONNXCC_WEIGHTS_MAGIC`.
  char magic[8];
  uint64_t version;
  uint64_t bytes;
  /// Of the weights, to tell them from another compilation's.
  uint64_t digest;
  uint64_t reserved[4];
} OnnxccWeightsHeader;

#define ONNXCC_WEIGHTS_MAGIC "onnxccW"
#define ONNXCC_WEIGHTS_VERSION 1

typedef struct OnnxccProgram {
  /// Its `api` is `&onnxccApi`. No string in it is null.
  onnxcc_library library;
  /// Called once the CPU has been checked against `library.features`, and the
  /// inputs against `library.inputs`.
  int32_t (*entry)(onnxcc_context *context);
  /// What the weights file would hold, or null if there is one.
  const void *weights;
  /// That file's name, and where and what its header for this program is. The
  /// program may also read the weights of those before it.
  const char *weightsFile;
  int64_t weightsOffset;
  uint64_t ownWeightBytes, weightsDigest;
  /// The strings of the model, all different, the first of which is empty.
  /// String `i` lies between the offsets `i` and `i + 1` of the text.
  int64_t stringCount;
  const int64_t *stringOffsets;
  const char *stringText;
  /// For each input: whether it is a scalar, and a list of one may stand for
  /// it.
  const uint8_t *takesList;
  /// What repeats a call that this program refuses, or null. It has the same
  /// inputs and outputs, but for their shapes.
  const struct OnnxccProgram *general;
  /// All that the CPU has for which it was tuned, as in `library.features`.
  const char *tunedFeatures;
  /// For `onnx-run --info`, which finds it by its section.
  const char *summary;
} OnnxccProgram;

/// One step of a regular expression. Distances count steps from this one.
typedef struct OnnxccRegexStep {
  int32_t kind, first, second;
} OnnxccRegexStep;

enum {
  /// Takes a character that lies in one of the `first` ranges that follow.
  OnnxccRegexSet,
  /// The code points from `first` to `second`.
  OnnxccRegexRange,
  /// Goes on at the distances `first` and `second`.
  OnnxccRegexFork,
  /// Goes on if the place in the text is as `first` says: 'A' and 'z' are the
  /// ends of the text, '^' and '$' of a line, 'b' of a word, and 'B' is not
  /// 'b'.
  OnnxccRegexAnchor,
  OnnxccRegexAccept
};

/// One iteration of a parallel loop.
typedef void (*OnnxccTask)(void *closure, int64_t index, void *scratch);

#pragma GCC visibility push(hidden)

extern const onnxcc_api onnxccApi;

/// The first of the programs that this CPU can run, or else the last. Of those
/// that demand the same, one for no better CPU than this comes first.
const OnnxccProgram *onnxccChooseProgram(const OnnxccProgram *const *programs,
                                         int64_t count);

/// Never null, even if empty. It is aligned only as the caller left it.
const void *onnxccInput(onnxcc_context *context, int64_t index);

int64_t onnxccInputDim(onnxcc_context *context, int64_t index, int64_t axis);

/// Sets an output's shape, of its declared rank, and returns its storage, which
/// may be the caller's and so has no known alignment. Null only on failure.
void *onnxccOutput(onnxcc_context *context, int64_t index,
                   const int64_t *extents);

/// Outputs from this one on share a bit of a mask.
enum { OnnxccLastOutputBit = 63 };

/// Whether the call wants any of the outputs in `mask`.
int32_t onnxccIsWanted(onnxcc_context *context, uint64_t mask);

/// Fails if the call is cancelled. Each iteration of a Loop asks.
int32_t onnxccPoll(onnxcc_context *context);

/// These two return memory aligned to 64 bytes, and null only on failure.
void *onnxccArena(onnxcc_context *context, int64_t bytes);
void *onnxccAllocate(onnxcc_context *context, int64_t bytes);

/// For blocks from `onnxccAllocate`. Not to be called from a task.
void onnxccRetain(onnxcc_context *context, void *block);
void onnxccRelease(onnxcc_context *context, void *block);

/// A new reference to `block` if that holds `bytes`, and otherwise to a larger
/// block with a copy of its first `kept` bytes. Null only on failure.
void *onnxccGrowBlock(onnxcc_context *context, void *block, int64_t kept,
                      int64_t bytes);

/// A number that differs from call to call and from process to process.
uint64_t onnxccEntropy(onnxcc_context *context);

/// `key` plus the number of the model's earlier calls, in any context, that
/// have used this function. It is never negative.
int64_t onnxccAdvanceKey(onnxcc_context *context, int64_t key);

const void *onnxccWeights(onnxcc_context *context);

/// Records a failed check and returns its status. In `format`, which ends with
/// a zero byte, `{0}`, `{1}`, ... stand for the values and `{{` for a brace.
int32_t onnxccFail(onnxcc_context *context, const char *format,
                   const int64_t *values, int64_t valueCount);

/// Puts the description of a node before the message of the failure.
void onnxccBlame(onnxcc_context *context, const char *node);

/// Into how many parts, from `fewest` to `most`, to cut each of `others` runs
/// of `units`, so that the threads finish soonest. A part takes `setUp` more.
int64_t onnxccChooseParts(onnxcc_context *context, int64_t others,
                          int64_t units, int64_t fewest, int64_t most,
                          int64_t setUp);

/// Into how many pieces to cut the `grain` of a kernel of so many `steps`.
int64_t onnxccChooseFineness(onnxcc_context *context, int64_t steps,
                             int64_t grain);

/// Every other time, has each thread go backward through its share of the next
/// parallel loop, and so start with what its cache still holds. Gives 1 if so.
int64_t onnxccAlternate(onnxcc_context *context);

/// Runs `task` for each index below `count`. Each call has `scratchBytes` to
/// itself, aligned to 64 bytes. Not to be called from a task.
int32_t onnxccParallel(onnxcc_context *context, OnnxccTask task, void *closure,
                       int64_t count, int64_t scratchBytes);

/// Runs both, on two threads if the `work` of a step is too little to share.
/// Each then gets a context of its own, for blocks, checks and kernels alone.
typedef int32_t (*OnnxccStrand)(onnxcc_context *context, void *closure);
int32_t onnxccRunStrands(onnxcc_context *context, OnnxccStrand first,
                         OnnxccStrand second, void *closure, int64_t work);

/// These two surround each kernel call of a library that is profiled.
int32_t onnxccBeginSpan(onnxcc_context *context, const char *kernel,
                        const char *nodes, int64_t operations,
                        int64_t multiplyAdds, int64_t bytes);
void onnxccEndSpan(onnxcc_context *context);

// The functions below are reached through `runtime.call`. They give -1 on
// failure.
//
// A string is a number, and equal strings have equal numbers. A box is the
// address of a tensor, a sequence, an optional or a map that never changes.
// Both last until the call ends. An input or output that is not a tensor is
// passed as one box, and elements narrower than a byte take a whole one.

int64_t onnxccBox(onnxcc_context *context, const void *data,
                  const int64_t *shape, int64_t rank, int64_t elementType);
int64_t onnxccUnbox(onnxcc_context *context, void *data, int64_t tensor);
int64_t onnxccRankOf(onnxcc_context *context, int64_t tensor);
int64_t onnxccExtentOf(onnxcc_context *context, int64_t tensor, int64_t axis);

/// The items of a map are its keys and its values. Positions are valid.
int64_t onnxccEmpty(onnxcc_context *context, int64_t kind);
int64_t onnxccCountOf(onnxcc_context *context, int64_t list);
int64_t onnxccItemOf(onnxcc_context *context, int64_t list, int64_t position);
int64_t onnxccInsert(onnxcc_context *context, int64_t list, int64_t position,
                     int64_t item);
int64_t onnxccErase(onnxcc_context *context, int64_t list, int64_t position);

/// The first item that cannot be joined to item 0, or the number of items.
int64_t onnxccFindMisfit(onnxcc_context *context, int64_t list, int64_t axis,
                         int64_t isNewAxis);
int64_t onnxccJoin(onnxcc_context *context, int64_t list, int64_t axis,
                   int64_t isNewAxis);

/// A sequence with a map from `keys` to each row of a matrix.
int64_t onnxccZip(onnxcc_context *context, int64_t keys, int64_t matrix);

/// Is called in front of a loop that makes boxes, and gives its `loop`.
int64_t onnxccMarkBoxes(onnxcc_context *context);
/// Ends an iteration. Of the boxes that the loop has made, only those that it
/// carries stay valid, and as `kept`.
int64_t onnxccKeepBoxes(onnxcc_context *context, const int64_t *boxes,
                        int64_t *kept, int64_t count, int64_t loop);

/// As `onnx.Append`. `cache` may start where `past` does. `usedRows` is
/// negative if the op has none. Gives whether the new rows fit.
int64_t onnxccAppend(onnxcc_context *context, const char *past,
                     const char *update, const int64_t *starts, char *cache,
                     int64_t batch, int64_t heads, int64_t pastRows,
                     int64_t newRows, int64_t rows, int64_t usedRows,
                     int64_t rowBytes);

/// These work on `count` elements. Numbers are `double`, `int64` or `uint64`.
/// Parsing gives the position of the first string that is no number, or
/// `count`.
int64_t onnxccParseNumbers(onnxcc_context *context, const int64_t *strings,
                           void *numbers, int64_t count, int64_t elementType);
int64_t onnxccPrintNumbers(onnxcc_context *context, const void *numbers,
                           int64_t *strings, int64_t count,
                           int64_t elementType);
int64_t onnxccConcatStrings(onnxcc_context *context, const int64_t *left,
                            const int64_t *right, int64_t *strings,
                            int64_t count);
int64_t onnxccChangeCase(onnxcc_context *context, const int64_t *given,
                         int64_t *strings, int64_t count, int64_t toUpper);
int64_t onnxccMatchStrings(onnxcc_context *context, const int64_t *strings,
                           const OnnxccRegexStep *program, uint8_t *matches,
                           int64_t count, int64_t stepCount);
/// `room` holds so many doubles for each complex number of a row.
enum { OnnxccFourierRoom = 30 };
int64_t onnxccFourier(onnxcc_context *context, const double *input,
                      double *output, double *room, int64_t rows,
                      int64_t length, int64_t sign);
int64_t onnxccHash(onnxcc_context *context, const void *elements,
                   uint32_t *hashes, int64_t count, int64_t elementType,
                   int64_t seed);

/// As `onnx.Tokenize`, with `programs` one after the other. Fills a row of
/// `width` tokens for each string, and gives the width that they need.
int64_t onnxccTokenize(onnxcc_context *context, const int64_t *strings,
                       const OnnxccRegexStep *programs, int64_t *tokens,
                       int64_t count, int64_t width, int64_t stepCount,
                       int64_t separates, int64_t shortest, int64_t marks,
                       int64_t padding);

/// Fills a row of `width` parts for each string, and gives the most parts that
/// one has. Without a delimiter, runs of white space part them.
int64_t onnxccSplitStrings(onnxcc_context *context, const int64_t *strings,
                           int64_t *parts, int64_t *counts, int64_t count,
                           int64_t width, int64_t delimiter, int64_t maxSplits);

/// Writes the positions of the strings that are not among `stops`, and gives
/// their number.
int64_t onnxccFindOthers(onnxcc_context *context, const int64_t *strings,
                         const int64_t *stops, int64_t *positions,
                         int64_t count, int64_t stopCount);
int64_t onnxccIsStringLess(onnxcc_context *context, int64_t left,
                           int64_t right);

#pragma GCC visibility pop

// NOLINTEND(modernize-*)

#ifdef __cplusplus
}
#endif

#endif // ONNXCC_RUNTIME_ABI_H
