//===- Memory.cpp - ONNX Runtime's allocators -----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Options.h"

#include "llvm/Support/MathExtras.h"

using namespace llvm;
using namespace onnxcc;
using namespace onnxcc::host;
using namespace onnxcc::ort;

struct OrtMemoryInfo {
  std::string name = "Cpu";
  OrtAllocatorType allocator = OrtDeviceAllocator;
  int id = 0;
  OrtMemType type = OrtMemTypeDefault;
};

const OrtMemoryInfo *ort::getCPUMemory() {
  static const auto *memory = new OrtMemoryInfo;
  return memory;
}

void ort::requireCPU(const OrtMemoryInfo *memory) {
  if (!memory)
    refuse("the OrtMemoryInfo is null");
  if (memory->name != "Cpu")
    throw Failure(Failure::Unsupported, "the memory is on \"" + memory->name +
                                            "\", and onnxcc has only the CPU");
}

static OrtAllocator *getAllocator() {
  static OrtAllocator allocator = [] {
    OrtAllocator made = {};
    made.version = ORT_API_VERSION;
    made.Alloc = made.Reserve = [](OrtAllocator *, size_t bytes) {
      constexpr size_t line = 64;
      void *memory = nullptr;
      return posix_memalign(&memory, line, bytes + !bytes) ? nullptr : memory;
    };
    made.Free = [](OrtAllocator *, void *memory) { std::free(memory); };
    made.Info = [](const OrtAllocator *) { return getCPUMemory(); };
    return made;
  }();
  return &allocator;
}

void *ort::allocate(OrtAllocator *allocator, size_t bytes) {
  if (!allocator)
    refuse("the allocator is null");
  void *memory = allocator->Alloc(allocator, std::max<size_t>(bytes, 1));
  if (!memory)
    throw Failure(Failure::OutOfMemory,
                  "cannot allocate " + Twine(bytes) + " bytes");
  return memory;
}

char *ort::copyText(OrtAllocator *allocator, StringRef text) {
  auto *copy = static_cast<char *>(allocate(allocator, text.size() + 1));
  *std::copy(text.begin(), text.end(), copy) = 0;
  return copy;
}

static void addDescriptions(OrtApi &api) {
  using Info = const OrtMemoryInfo;
  set(api.CreateMemoryInfo,
      [](const char *name, OrtAllocatorType allocator, int id, OrtMemType type,
         OrtMemoryInfo **memory) {
        *memory = new OrtMemoryInfo{name, allocator, id, type};
      });
  set(api.CreateCpuMemoryInfo,
      [](OrtAllocatorType allocator, OrtMemType type, OrtMemoryInfo **memory) {
        *memory = new OrtMemoryInfo{"Cpu", allocator, 0, type};
      });
  set(api.CreateMemoryInfo_V2,
      [](const char *name, OrtMemoryInfoDeviceType device, auto, int id, auto,
         auto, OrtAllocatorType allocator, OrtMemoryInfo **memory) {
        *memory = new OrtMemoryInfo{
            device == OrtMemoryInfoDeviceType_CPU ? "Cpu" : name, allocator,
            id};
      });
  setRelease(api.ReleaseMemoryInfo);
  set(api.CompareMemoryInfo, [](Info *a, Info *b, int *order) {
    auto getKey = [](Info *x) {
      return std::tie(x->name, x->allocator, x->id, x->type);
    };
    *order = getKey(a) == getKey(b) ? 0 : -1;
  });
  set(api.MemoryInfoGetName,
      [](Info *memory, const char **name) { *name = memory->name.c_str(); });
  set(api.MemoryInfoGetId, [](Info *memory, int *id) { *id = memory->id; });
  set(api.MemoryInfoGetMemType,
      [](Info *memory, OrtMemType *type) { *type = memory->type; });
  set(api.MemoryInfoGetType,
      [](Info *memory, OrtAllocatorType *type) { *type = memory->allocator; });
  api.MemoryInfoGetDeviceType = [](Info *memory,
                                   OrtMemoryInfoDeviceType *device) {
    *device = memory->name == "Cpu" ? OrtMemoryInfoDeviceType_CPU
                                    : OrtMemoryInfoDeviceType_GPU;
  };
}

void ort::addMemory(OrtApi &api) {
  addDescriptions(api);
  set(api.GetAllocatorWithDefaultOptions,
      [](OrtAllocator **allocator) { *allocator = getAllocator(); });
  auto find = [](auto, const OrtMemoryInfo *memory, OrtAllocator **allocator) {
    requireCPU(memory);
    *allocator = getAllocator();
  };
  set(api.CreateAllocator, find);
  set(api.GetSharedAllocator, find);
  ignore(api.ReleaseAllocator);
  set(api.AllocatorAlloc,
      [](OrtAllocator *allocator, size_t bytes, void **memory) {
        *memory = allocate(allocator, bytes);
      });
  set(api.AllocatorFree, [](OrtAllocator *allocator, void *memory) {
    allocator->Free(allocator, memory);
  });
  set(api.AllocatorGetInfo,
      [](const OrtAllocator *allocator, const OrtMemoryInfo **memory) {
        *memory = allocator->Info(allocator);
      });
  set(api.AllocatorGetStats,
      [](auto, OrtKeyValuePairs **pairs) { *pairs = new OrtKeyValuePairs; });
}
