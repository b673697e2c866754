//===- Metadata.cpp - A model's metadata ----------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Session.h"

using namespace llvm;
using namespace onnxcc;
using namespace onnxcc::host;
using namespace onnxcc::ort;

struct OrtModelMetadata {
  std::map<std::string, std::string> properties, custom;

  StringRef get(const char *key) const {
    auto entry = properties.find(key);
    return entry == properties.end() ? StringRef() : entry->second;
  }
};

void ort::addMetadata(OrtApi &api) {
  using Metadata = const OrtModelMetadata;
  set(api.SessionGetModelMetadata,
      [](const OrtSession *session, OrtModelMetadata **metadata) {
        *metadata = new OrtModelMetadata;
        for (auto [key, value] : session->library->getProperties(""))
          (key.consume_front("metadata ") ? (*metadata)->custom
                                          : (*metadata)->properties)
              .insert_or_assign(key.str(), value.str());
      });
  setRelease(api.ReleaseModelMetadata);

#define SET_TEXT(function, key)                                                \
  set(api.function,                                                            \
      [](Metadata *metadata, OrtAllocator *allocator, char **text) {           \
        *text = copyText(allocator, metadata->get(key));                       \
      })
  SET_TEXT(ModelMetadataGetDescription, "description");
  SET_TEXT(ModelMetadataGetDomain, "domain");
  SET_TEXT(ModelMetadataGetGraphDescription, "graph description");
  SET_TEXT(ModelMetadataGetGraphName, "graph");
  SET_TEXT(ModelMetadataGetProducerName, "producer");
#undef SET_TEXT

  set(api.ModelMetadataGetVersion, [](Metadata *metadata, int64_t *version) {
    if (metadata->get("model version").getAsInteger(10, *version))
      *version = INT64_MAX;
  });
  set(api.ModelMetadataLookupCustomMetadataMap,
      [](Metadata *metadata, OrtAllocator *allocator, const char *key,
         char **value) {
        auto entry = metadata->custom.find(key);
        *value = entry == metadata->custom.end()
                     ? nullptr
                     : copyText(allocator, entry->second);
      });
  set(api.ModelMetadataGetCustomMetadataMapKeys,
      [](Metadata *metadata, OrtAllocator *allocator, char ***keys,
         int64_t *count) {
        size_t bytes = metadata->custom.size() * sizeof(char *);
        *keys =
            bytes ? static_cast<char **>(allocate(allocator, bytes)) : nullptr;
        *count = 0;
        for (const auto &[key, value] : metadata->custom)
          (*keys)[(*count)++] = copyText(allocator, key);
      });
}
