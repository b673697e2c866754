//===- Parameters.h - Schedules and packings as structs ---------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ONNXCC_LIB_CODEGEN_GENERATORS_PARAMETERS_H
#define ONNXCC_LIB_CODEGEN_GENERATORS_PARAMETERS_H

#include "onnxcc/Codegen/Generators/Generator.h"

namespace onnxcc {

/// A struct lists its fields once, in `void map(Parameters &)`. That writes
/// them to an attribute, or reads them from one and checks their ranges.
class Parameters {
public:
  /// The most that a size, a count of tiles or an unroll factor may be. They
  /// bound scratch memory and code.
  static constexpr int64_t maxSize = 1 << 24, maxTiles = 1 << 12,
                           maxUnroll = 16;

  /// A number from 1 to `most`.
  void map(llvm::StringRef name, int64_t &value, int64_t most);
  /// Likewise, or 0 if it is left out.
  void mapOptional(llvm::StringRef name, int64_t &value, int64_t most);
  /// A list of such numbers.
  void map(llvm::StringRef name, llvm::SmallVectorImpl<int64_t> &values,
           int64_t most);
  /// A list of two.
  void map(llvm::StringRef name, int64_t &first, int64_t &second, int64_t most);
  void map(llvm::StringRef name, bool &flag);

  template <typename Attr, typename T>
  static Attr write(mlir::MLIRContext *context, llvm::StringRef generator,
                    T value) {
    Parameters parameters(context);
    value.map(parameters);
    return Attr::get(context, mlir::StringAttr::get(context, generator),
                     parameters.fields);
  }

  template <typename T, typename Attr>
  static llvm::FailureOr<T> read(Attr attr, EmitErrorFn emitError) {
    Parameters parameters(attr.getParameters(), emitError);
    T value;
    value.map(parameters);
    if (failed(parameters.finish()))
      return llvm::failure();
    return value;
  }

  /// Of an attribute that is verified.
  template <typename T, typename Attr> static T read(Attr attr) {
    return *read<T>(attr, []() -> mlir::InFlightDiagnostic {
      llvm_unreachable("the attribute is verified");
    });
  }

private:
  explicit Parameters(mlir::MLIRContext *context) : context(context) {}
  Parameters(llvm::ArrayRef<mlir::NamedAttribute> fields, EmitErrorFn emitError)
      : fields(fields), emitError(emitError) {}

  mlir::Attribute take(llvm::StringRef name);
  void refuse(llvm::StringRef name, const llvm::Twine &expected);
  llvm::LogicalResult finish();

  /// Null when reading.
  mlir::MLIRContext *context = nullptr;
  /// What has been written, or is still to be read.
  llvm::SmallVector<mlir::NamedAttribute> fields;
  EmitErrorFn emitError;
  bool isValid = true;
};

/// A generator whose parameters are the fields of `Schedule`.
template <typename Schedule> class GeneratorOf : public Generator {
public:
  explicit GeneratorOf(llvm::StringRef name, Traits traits = {})
      : Generator(name, traits) {}

  virtual Schedule chooseSchedule(const Workload &work) const = 0;
  /// What the ranges of the single parameters do not say.
  virtual llvm::LogicalResult verifySchedule(const Workload &work,
                                             const Schedule &schedule,
                                             EmitErrorFn emitError) const {
    return llvm::success();
  }
  virtual void packWeights(const Workload &work, const Schedule &schedule,
                           Packer &packer) const {}
  virtual void emitLoops(KernelBuilder &b, TensorMap &tensors,
                         const Workload &work,
                         const Schedule &schedule) const = 0;

private:
  kernel::ScheduleAttr choose(const Workload &work) const final {
    return Parameters::write<kernel::ScheduleAttr>(
        work.getLeader().getContext(), name, chooseSchedule(work));
  }
  llvm::LogicalResult verify(const Workload &work, kernel::ScheduleAttr attr,
                             EmitErrorFn emitError) const final {
    llvm::FailureOr<Schedule> schedule =
        Parameters::read<Schedule>(attr, emitError);
    return failed(schedule) ? llvm::failure()
                            : verifySchedule(work, *schedule, emitError);
  }
  void pack(const Workload &work, kernel::ScheduleAttr attr,
            Packer &packer) const final {
    packWeights(work, Parameters::read<Schedule>(attr), packer);
  }
  void emit(KernelBuilder &b, TensorMap &tensors, const Workload &work,
            kernel::ScheduleAttr attr) const final {
    emitLoops(b, tensors, work, Parameters::read<Schedule>(attr));
  }
};

} // namespace onnxcc

#endif // ONNXCC_LIB_CODEGEN_GENERATORS_PARAMETERS_H
