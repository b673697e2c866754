// RUN: onnx-opt %s --split-input-file --approximate-math | FileCheck %s

// CHECK-LABEL: @polynomials
// CHECK-NOT: math.{{exp|log|erf|tanh}}
// CHECK: math.fma {{.*}} : vector<8xf32>
// CHECK-NOT: math.{{exp|log|erf|tanh}}
module attributes {onnxcc.target = {cpu = "haswell", features = "+avx,+fma"}} {
  func.func @polynomials(%x: vector<8xf32>) -> vector<8xf32> {
    %a = math.exp %x : vector<8xf32>
    %b = math.log %a : vector<8xf32>
    %c = math.erf %b : vector<8xf32>
    %d = math.tanh %c : vector<8xf32>
    %e = math.expm1 %d : vector<8xf32>
    %f = math.erfc %e : vector<8xf32>
    return %f : vector<8xf32>
  }
}

// -----

// Without the instruction, a fused multiply-add would be a call to libm.
// CHECK-LABEL: @half_without_fma
// CHECK: arith.extf %{{.*}} : f16 to f32
// CHECK-NOT: math.
// CHECK: arith.truncf %{{.*}} : f32 to f16
module attributes {onnxcc.target = {cpu = "x86-64", features = "+sse2"}} {
  func.func @half_without_fma(%x: f16) -> f16 {
    %y = math.exp %x : f16
    return %y : f16
  }
}

// -----

// CHECK-LABEL: @double_stays_exact
// CHECK-NEXT: math.exp
func.func @double_stays_exact(%x: f64) -> f64 {
  %y = math.exp %x : f64
  return %y : f64
}

// CHECK-LABEL: @relu_is_one_select
// CHECK: %[[LESS:.*]] = arith.cmpf ogt, %[[ZERO:.*]], %arg0
// CHECK-NEXT: %[[Y:.*]] = arith.select %[[LESS]], %[[ZERO]], %arg0
// CHECK-NEXT: return %[[Y]]
func.func @relu_is_one_select(%x: f32) -> f32 {
  %zero = arith.constant 0.0 : f32
  %y = arith.maximumf %x, %zero : f32
  return %y : f32
}

// CHECK-LABEL: @either_may_be_nan
// CHECK: arith.cmpf olt, %arg0, %arg1
// CHECK: arith.cmpf uno, %arg0, %arg0
func.func @either_may_be_nan(%x: f32, %y: f32) -> f32 {
  %z = arith.minimumf %x, %y : f32
  return %z : f32
}

// CHECK-LABEL: @odd_lane_count
// CHECK: vector.shuffle %arg0, %arg0 [0, 1]
// CHECK: vector.shuffle %arg0, %arg0 [1, 2]
// CHECK-NOT: vector.reduction
func.func @odd_lane_count(%x: vector<3xf32>) -> f32 {
  %y = vector.reduction <maximumf>, %x : vector<3xf32> into f32
  return %y : f32
}
