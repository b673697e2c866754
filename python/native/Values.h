//===- Values.h - Python objects as the C API's values ----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// What NumPy or DLPack can describe passes as an array. Anything else passes
// as the tuple `(kind, element type, shape, data)`, which `_values.py` makes
// and reads. Its data is a list of values or of strings, or the elements'
// bytes.
//
//===----------------------------------------------------------------------===//

#ifndef ONNXCC_PYTHON_NATIVE_VALUES_H
#define ONNXCC_PYTHON_NATIVE_VALUES_H

#include "onnxcc/Host/Library.h"

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>

#include <cxxabi.h>
#include <list>
#include <unistd.h>
#include <vector>

namespace onnxcc::python {

namespace nb = nanobind;

/// An interpreter that has ended unwinds any thread that asks for it, which
/// would abort the process here. This lets the thread sleep instead.
template <typename Function> auto enterPython(Function function) {
  try {
    return function();
  } catch (abi::__forced_unwind &) {
    for (;;)
      pause();
  }
}

/// Keeps alive whatever the inputs of one call point at.
class Inputs {
public:
  /// `encode(index, object)` is asked for all but the arrays of tensor inputs.
  Inputs(const onnxcc_library &library, const nb::list &objects,
         nb::handle encode);

  Inputs() = default;

  onnxcc_value read(nb::handle object);

  std::vector<onnxcc_value> values;

private:
  bool readArray(nb::handle object, onnxcc_value &value);
  /// Bytes stay as they are, and all else is text.
  onnxcc_string readString(nb::handle object);

  using Array = nb::ndarray<nb::ro, nb::c_contig, nb::device::cpu>;
  std::vector<Array> arrays;
  std::vector<nb::object> encoded;
  std::list<std::vector<int64_t>> shapes;
  std::list<std::vector<onnxcc_string>> strings;
  std::list<std::vector<onnxcc_value>> lists;
};

/// The memory of a contiguous, writable array.
class Memory {
public:
  explicit Memory(nb::handle array);
  ~Memory() { PyBuffer_Release(&view); }
  Memory(const Memory &) = delete;
  Memory &operator=(const Memory &) = delete;

  void *data() const { return view.buf; }
  size_t size() const { return view.len; }

private:
  Py_buffer view;
};

/// Makes Python's objects for outputs.
struct Converter {
  /// `numpy.empty`, and the dtype of each element type that has a plain one.
  nb::object empty;
  nb::list dtypes;

  bool isPlain(int32_t elementType) const;
  /// Shares the `block` that holds a tensor, if there is one.
  nb::object adopt(const onnxcc_value &value, host::Block block) const;
  nb::object copy(const onnxcc_value &value) const;
};

nb::tuple toTuple(const int64_t *shape, int64_t rank);

} // namespace onnxcc::python

#endif // ONNXCC_PYTHON_NATIVE_VALUES_H
