// 100,000 calls from four threads on two libraries, which are loaded and
// unloaded meanwhile. The runtime and the model's code are built with ASan,
// UBSan and the leak checker, and then with TSan.
//
// RUN: rm -rf %t && mkdir %t && cd %t
// RUN: onnx-translate %S/Inputs/sum.mlir --name sum -o sum.so
// RUN: onnx-translate %S/Inputs/sum.mlir --name sum --emit=llvm -o sum.ll
// DEFINE: %{kind} =
// DEFINE: %{flags} = -O1 -fno-sanitize-recover=all -fsanitize=%{kind}
// DEFINE: %{test} = %cc %{flags} -w -shared -fPIC -ffreestanding \
// DEFINE:     -I%root/include %root/lib/Runtime/*.c checked.ll -o first.so \
// DEFINE:     %root/lib/Runtime/System/Linux*.c \
// DEFINE:     -Wl,--defsym=onnxccWeightData=sum_library \
// DEFINE:   && cp first.so second.so \
// DEFINE:   && %cc %{flags} -I. %s -pthread -o test \
// DEFINE:   && env ASAN_OPTIONS= setarch -R ./test
// REDEFINE: %{kind} = address,undefined
// RUN: sed 's/^attributes #[0-9]* = {/& sanitize_address/' sum.ll > checked.ll
// RUN: %{test}
// REDEFINE: %{kind} = thread
// RUN: sed 's/^attributes #[0-9]* = {/& sanitize_thread/' sum.ll > checked.ll
// RUN: %{test}

#include "Inputs/Helpers.h"

#include <dlfcn.h>
#include <pthread.h>

enum { Rounds = 50, Callers = 4, Calls = 500, MaxRows = 300 };

static void *call(void *model) {
  float data[2 * MaxRows];
  onnxcc_context *context = createContext(model);
  for (int64_t i = 0; i < Calls; ++i) {
    checkSum(context, data, i % 8 ? i % 7 : i * 997 % MaxRows, i);
    onnxcc_status status = i % 50 ? 1 : onnxcc_run(context, NULL, 0, NULL);
    assert(status == ONNXCC_INVALID_ARGUMENT);
  }
  onnxcc_destroy_context(context);
  return NULL;
}

static void *loadAndCall(void *path) {
  for (int round = 0; round < Rounds; ++round) {
    // TSan does not see the loader's own lock.
    static pthread_mutex_t loading = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&loading);
    void *handle = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    onnxcc_library_function get = dlsym(handle, "sum_library");
    pthread_mutex_unlock(&loading);
    onnxcc_options options = onnxcc_default_options();
    options.threads = 1 + round % 3;
    onnxcc_model *model;
    onnxcc_create_model(get(), &options, &model, NULL);

    pthread_t threads[Callers / 2];
    for (int i = 0; i < Callers / 2; ++i)
      pthread_create(&threads[i], NULL, call, model);
    for (int i = 0; i < Callers / 2; ++i)
      pthread_join(threads[i], NULL);
    onnxcc_destroy_model(model);
    pthread_mutex_lock(&loading);
    dlclose(handle);
    pthread_mutex_unlock(&loading);
  }
  return NULL;
}

int main(void) {
  pthread_t other;
  pthread_create(&other, NULL, loadAndCall, "./first.so");
  loadAndCall("./second.so");
  pthread_join(other, NULL);
}
