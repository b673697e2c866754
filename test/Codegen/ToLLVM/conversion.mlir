// RUN: onnx-opt %s --split-input-file --verify-diagnostics --lower-to-llvm \
// RUN:   | FileCheck %s

// CHECK-LABEL: llvm.func @bool_is_a_byte
// CHECK: %[[BYTE:.*]] = llvm.load %{{.*}} -> i8
// CHECK: %[[BIT:.*]] = llvm.icmp "ne" %[[BYTE]]
// CHECK: %[[WIDE:.*]] = llvm.zext %[[BIT]] : i1 to i8
// CHECK: llvm.store %[[WIDE]]
func.func @bool_is_a_byte(%x: memref<i1>, %y: memref<i1>) {
  %value = memref.load %x[] : memref<i1>
  memref.store %value, %y[] : memref<i1>
  return
}

// Upstream's expansion, exp(x) - 1, cancels near zero.
// CHECK-LABEL: llvm.func @libm_for_each_lane
// CHECK-COUNT-2: llvm.call @expm1f
func.func @libm_for_each_lane(%x: vector<2xf32>) -> vector<2xf32> {
  %y = math.expm1 %x : vector<2xf32>
  return %y : vector<2xf32>
}

// The bound is clamped before it is narrowed.
// CHECK-LABEL: llvm.func @mask
// CHECK: llvm.intr.smin
// CHECK: llvm.intr.smax
// CHECK: llvm.trunc %{{.*}} : i64 to i32
// CHECK: llvm.icmp "{{slt|sgt}}" %{{.*}} : vector<16xi32>
func.func @mask(%n: index) -> vector<16xi1> {
  %mask = vector.create_mask %n : vector<16xi1>
  return %mask : vector<16xi1>
}

// -----

func.func @packed_bools(%x: memref<8xi1>, %i: index) -> vector<8xi1> {
  // expected-error @+1 {{must access bools as i8}}
  %y = vector.load %x[%i] : memref<8xi1>, vector<8xi1>
  return %y : vector<8xi1>
}
