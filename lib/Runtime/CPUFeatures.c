//===- CPUFeatures.c - Whether this CPU can run a model -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Runtime.h"

#ifdef __x86_64__
#include <cpuid.h>

/// The CPUID results that hold feature bits.
enum { Ecx1, Ebx7, Ecx7, Edx7, Eax71, Edx71, ExtendedEcx1, Avx10, WordCount };

/// Register state that the operating system must have enabled, as in XCR0.
enum { Ymm = 0x6, Zmm = 0xE6, Tiles = 0x60000, Apx = 0x80000 };

typedef struct Feature {
  char name[19];
  uint8_t word, bit;
  uint32_t state;
} Feature;

/// Those of LLVM's features that it may use unasked or that kernels ask for.
/// The rest, such as rdseed, may be absent without harm.
static const Feature features[] = {
    {"sse3", Ecx1, 0, 0},
    {"ssse3", Ecx1, 9, 0},
    {"fma", Ecx1, 12, Ymm},
    {"sse4.1", Ecx1, 19, 0},
    {"sse4.2", Ecx1, 20, 0},
    {"movbe", Ecx1, 22, 0},
    {"popcnt", Ecx1, 23, 0},
    {"avx", Ecx1, 28, Ymm},
    {"f16c", Ecx1, 29, Ymm},
    {"bmi", Ebx7, 3, 0},
    {"avx2", Ebx7, 5, Ymm},
    {"bmi2", Ebx7, 8, 0},
    {"avx512f", Ebx7, 16, Zmm},
    {"avx512dq", Ebx7, 17, Zmm},
    {"avx512ifma", Ebx7, 21, Zmm},
    {"avx512cd", Ebx7, 28, Zmm},
    {"avx512bw", Ebx7, 30, Zmm},
    {"avx512vl", Ebx7, 31, Zmm},
    {"avx512vbmi", Ecx7, 1, Zmm},
    {"avx512vbmi2", Ecx7, 6, Zmm},
    {"gfni", Ecx7, 8, 0},
    {"avx512vnni", Ecx7, 11, Zmm},
    {"avx512bitalg", Ecx7, 12, Zmm},
    {"avx512vpopcntdq", Ecx7, 14, Zmm},
    {"amx-bf16", Edx7, 22, Tiles},
    {"avx512fp16", Edx7, 23, Zmm},
    {"amx-tile", Edx7, 24, Tiles},
    {"amx-int8", Edx7, 25, Tiles},
    {"avxvnni", Eax71, 4, Ymm},
    {"avx512bf16", Eax71, 5, Zmm},
    {"avxifma", Eax71, 23, Ymm},
    {"avxvnniint8", Edx71, 4, Ymm},
    {"avxneconvert", Edx71, 5, Ymm},
    {"avxvnniint16", Edx71, 10, Ymm},
    {"egpr", Edx71, 21, Apx},
    {"sahf", ExtendedEcx1, 0, 0},
    {"lzcnt", ExtendedEcx1, 5, 0},
    {"sse4a", ExtendedEcx1, 6, 0},
    {"xop", ExtendedEcx1, 11, Ymm},
    {"fma4", ExtendedEcx1, 16, Ymm},
    {"tbm", ExtendedEcx1, 21, 0},
    {"avx10.2-256", Avx10, 0, Zmm},
    {"avx10.2-512", Avx10, 0, Zmm},
};

typedef struct CPU {
  uint32_t words[WordCount];
  uint32_t state;
} CPU;

static CPU describeCPU(void) {
  CPU cpu = {{0}, 0};
  uint32_t *words = cpu.words, lastLeaf, a, b, c, d;
  __cpuid(0, lastLeaf, b, c, d);
  __cpuid(1, a, b, words[Ecx1], d);
  __cpuid(0x80000001, a, b, words[ExtendedEcx1], d);
  if (lastLeaf >= 7) {
    __cpuid_count(7, 0, a, words[Ebx7], words[Ecx7], words[Edx7]);
    if (a >= 1)
      __cpuid_count(7, 1, words[Eax71], b, c, words[Edx71]);
  }
  bool hasAvx10 = words[Edx71] >> 19 & 1, hasXgetbv = words[Ecx1] >> 27 & 1;
  if (hasAvx10 && lastLeaf >= 0x24) {
    __cpuid_count(0x24, 0, a, b, c, d);
    words[Avx10] = (b & 0xFF) >= 2;
  }
  if (hasXgetbv)
    __asm__ volatile("xgetbv" : "=a"(cpu.state), "=d"(d) : "c"(0));
  return cpu;
}

static bool hasFeature(const CPU *cpu, const Feature *feature) {
  return (cpu->words[feature->word] >> feature->bit & 1) &&
         (cpu->state & feature->state) == feature->state;
}
#else
typedef struct Feature {
  char name[19];
  uint8_t bit;
} Feature;
static const Feature features[] = {
    {"fp-armv8", 0}, {"neon", 1}, {"dotprod", 20}};

typedef unsigned long CPU;
static CPU describeCPU(void) { return onnxccGetCapabilities(); }

static bool hasFeature(const CPU *cpu, const Feature *feature) {
  return *cpu >> feature->bit & 1;
}
#endif

/// Whether `list`, such as "+avx2,-avx512f", turns on the feature `name`.
static bool enables(const char *list, const char *name) {
  size_t length = strlen(name);
  while ((list = strchr(list, '+'))) {
    ++list;
    if (strcspn(list, ",") == length && strncmp(list, name, length) == 0)
      return true;
  }
  return false;
}

enum { Count = sizeof features / sizeof *features };

typedef struct Names {
  char text[Count * (sizeof features->name + 2)];
} Names;

static Names listMissing(const char *list) {
  CPU cpu = describeCPU();
  Names missing = {""};
  size_t length = 0;
  for (size_t i = 0; i < Count; ++i)
    if (!hasFeature(&cpu, &features[i]) && enables(list, features[i].name))
      length += snprintf(missing.text + length, sizeof missing - length, "%s%s",
                         length ? ", " : "", features[i].name);
  return missing;
}

onnxcc_status onnxccCheckCPU(const onnxcc_library *library,
                             onnxcc_error *error) {
  Names missing = listMissing(library->features);
  if (!*missing.text)
    return ONNXCC_OK;
  return onnxccReport(error, ONNXCC_UNSUPPORTED_CPU,
                      "the model was compiled for %s, and this CPU lacks %s; "
                      "compile it here, or with an older --cpu",
                      library->cpu, missing.text);
}

const OnnxccProgram *onnxccChooseProgram(const OnnxccProgram *const *programs,
                                         int64_t count) {
  for (; count > 1 && onnxccCheckCPU(&(*programs)->library, NULL); --count)
    ++programs;
  const char *demands = (*programs)->library.features;
  for (int64_t i = 0; i < count; ++i)
    if (strcmp(programs[i]->library.features, demands) == 0 &&
        !*listMissing(programs[i]->tunedFeatures).text)
      return programs[i];
  return *programs;
}
