// A Python extension module. It takes tensors from any framework by DLPack, and works on the caller's stream.

#define Py_LIMITED_API 0x03080000
#include <Python.h>

#include <plait/dlpack.hpp>
#include <plait/plait.hpp>

namespace {

struct five_points {
  PLAIT_FN float operator()(plait::window<float, 1, 1> u) const {
    return u(-1, 0) + u(1, 0) + u(0, -1) + u(0, 1) - 4 * u(0, 0);
  }
};

template <class Space>
void apply(const DLTensor& in, const DLTensor& out) {
  plait::from_dlpack<float, 2, Space>(out) = plait::stencil<1, 1>(
      plait::from_dlpack<const float, 2, Space>(in), five_points{}, plait::boundary::wrap);
}

/// The capsule keeps its tensor. Borrowing is enough, because the framework orders its memory on that stream.
using capsule = std::unique_ptr<PyObject, decltype(&Py_DecRef)>;

const DLTensor* tensor_of(PyObject* object, capsule& holder) {
  holder.reset(PyObject_CallMethod(object, "__dlpack__", nullptr));
  auto* const managed =
      holder ? static_cast<DLManagedTensor*>(PyCapsule_GetPointer(holder.get(), "dltensor")) : nullptr;
  return managed != nullptr ? &managed->dl_tensor : nullptr;
}

PyObject* laplacian(PyObject* /*module*/, PyObject* arguments) {
  PyObject* x = nullptr;
  PyObject* result = nullptr;
  unsigned long long stream = 0;
  if (PyArg_ParseTuple(arguments, "OO|K", &x, &result, &stream) == 0) return nullptr;
  capsule first(nullptr, Py_DecRef), second(nullptr, Py_DecRef);
  const DLTensor* const in = tensor_of(x, first);
  const DLTensor* const out = in != nullptr ? tensor_of(result, second) : nullptr;
  if (out == nullptr) return nullptr;
  try {
    if (in->device.device_type == kDLCPU) {
      apply<plait::host>(*in, *out);
    } else {
#ifdef __CUDACC__
      // NOLINTNEXTLINE(performance-no-int-to-ptr): frameworks give a stream as a number
      const plait::stream_guard guard{reinterpret_cast<cudaStream_t>(stream)};
#endif
      apply<plait::default_space>(*in, *out);
    }
  } catch (const std::exception& failure) {
    first.reset();  // a deleter may not run while an exception is set
    second.reset();
    PyErr_SetString(PyExc_ValueError, failure.what());
    return nullptr;
  }
  return Py_BuildValue("");
}

PyMethodDef functions[] = {
    {"laplacian", laplacian, METH_VARARGS, "laplacian(x, out, stream=0): of a periodic float32 matrix"}, {}};
PyModuleDef definition{
    PyModuleDef_HEAD_INIT, "plait_stencil", nullptr, 0, functions, nullptr, nullptr, nullptr, nullptr};

}  // namespace

PyMODINIT_FUNC PyInit_plait_stencil() { return PyModule_Create(&definition); }
