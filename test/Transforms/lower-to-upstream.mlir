// RUN: onnx-opt %s --lower-to-upstream --split-input-file --verify-diagnostics \
// RUN:   | FileCheck %s

// CHECK: cf.assert %arg0, "{ the size is ?"
func.func @main(%holds: i1, %n: index) {
  kernel.check %holds, "{{ the size is {0}" (%n : index)
  return
}

// -----

func.func @main() -> i64 {
  // expected-error @+1 {{runtime.entropy has no form in upstream's dialects}}
  %key = runtime.entropy
  return %key : i64
}
