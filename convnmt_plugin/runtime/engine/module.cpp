// The Python module _convnmt_engine. Only runtime/native.py uses it.
#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <chrono>
#include <stdexcept>
#include <thread>

#include "embedder.h"
#include "forcing.h"
#include "search.h"

namespace nb = nanobind;
using namespace nb::literals;

namespace convnmt {
namespace {

using AnyArray = nb::ndarray<nb::ro, nb::c_contig, nb::device::cpu>;
using Vectors = nb::ndarray<float, nb::ndim<2>, nb::c_contig, nb::device::cpu>;
using Ids = nb::ndarray<const int32_t, nb::ndim<2>, nb::c_contig, nb::device::cpu>;

// Python ends a daemon thread that asks for the GIL at exit, by unwinding its stack. Unwinding through a destructor or
// through nanobind aborts the process, so such a thread sleeps here until the process is gone, as from Python 3.14 on.
NB_NOINLINE void relock(PyThreadState* thread) {
  struct Sleeper {
    bool unwinding = true;
    ~Sleeper() {
      while (unwinding) std::this_thread::sleep_for(std::chrono::hours(1));
    }
  } sleeper;
  PyEval_RestoreThread(thread);
  sleeper.unwinding = false;
}

// Other threads run Python while one of these lives.
class Unlocked {
 public:
  Unlocked() : thread_(PyEval_SaveThread()) {}
  ~Unlocked() { relock(thread_); }

 private:
  PyThreadState* thread_;
};

std::vector<std::string> kernel_names() {
  std::vector<std::string> names;
  for (const Kernels* kernels : available_kernels()) names.emplace_back(kernels->name);
  return names;
}

const Kernels& kernels_named(const std::string& name) {
  for (const Kernels* kernels : available_kernels())
    if (name == kernels->name) return *kernels;
  throw std::invalid_argument("this CPU cannot run the kernels named " + name);
}

// The pointer keeps the array alive.
template <class Value, class Array>
std::shared_ptr<const Value> shared(const Array& array) {
  return {std::make_shared<Array>(array), array.data()};
}

Tensors tensors_of(const std::map<std::string, AnyArray>& arrays) {
  const nb::dlpack::dtype float16{uint8_t(nb::dlpack::dtype_code::Float), 16, 1};
  const nb::dlpack::dtype types[] = {nb::dtype<float>(), float16, nb::dtype<int8_t>()};  // by Tensor::Type
  Tensors tensors;
  for (const auto& [name, array] : arrays) {
    const auto* type = std::find(std::begin(types), std::end(types), array.dtype());
    require(type != std::end(types), name + " is not in float32, float16 or int8");
    require(uintptr_t(array.data()) % array.itemsize() == 0, name + " is not aligned");
    const std::vector<Index> shape(array.shape_ptr(), array.shape_ptr() + array.ndim());
    tensors[name] = {shared<void>(array), Tensor::Type(type - types), shape};
  }
  return tensors;
}

void build_shortlist(Shortlist* self, std::vector<int> common, const Ids& aligned) {
  require(uintptr_t(aligned.data()) % aligned.itemsize() == 0, "the shortlist is not aligned");
  new (self) Shortlist{std::move(common), shared<int32_t>(aligned), Index(aligned.shape(0)), Index(aligned.shape(1))};
}

void build_model(Model* self, const std::map<std::string, AnyArray>& arrays, const Numbers& numbers,
                 std::optional<Shortlist> shortlist, bool int8, const std::string& kernels) {
  new (self) Model({tensors_of(arrays), numbers, kernels_named(kernels), int8}, std::move(shortlist));
}

void build_embedder(Embedder* self, const std::map<std::string, AnyArray>& arrays, float kernel_size, bool int8,
                    const std::string& kernels) {
  new (self) Embedder({tensors_of(arrays), {{"kernel_size", kernel_size}}, kernels_named(kernels), int8});
}

void embed(const Embedder& embedder, const Sentences& texts, const Vectors& vectors) {
  require(vectors.shape(0) == texts.size() && Index(vectors.shape(1)) == embedder.width(), "the result does not fit");
  embedder.embed(texts, vectors.data());
}

}  // namespace
}  // namespace convnmt

NB_MODULE(_convnmt_engine, module) {
  nb::set_leak_warnings(false);  // A model that a daemon thread holds at exit is no leak.
  const nb::call_guard<convnmt::Unlocked> unlocked;
  module.attr("version") = NB_TOSTRING(CONVNMT_VERSION);
  module.def("kernels", convnmt::kernel_names);
  nb::class_<convnmt::Shortlist>(module, "Shortlist")
      .def("__init__", convnmt::build_shortlist, "common"_a, "aligned"_a);
  nb::class_<convnmt::SearchOptions>(module, "SearchOptions")
      .def(nb::init<int, float, int, int, float, bool, int, int>(), "beam"_a, "prune"_a, "length_a"_a, "length_b"_a,
           "word_penalty"_a, "allows_unknown"_a, "unknown_offset"_a, "lanes"_a);
  nb::class_<convnmt::Model>(module, "Model")
      .def("__init__", convnmt::build_model, "tensors"_a, "numbers"_a, "shortlist"_a.none(), "int8"_a, "kernels"_a)
      .def("search", convnmt::search, "sources"_a, "options"_a, "count"_a, unlocked)
      .def("force", convnmt::force, "sources"_a, "targets"_a, "attention"_a, unlocked);
  nb::class_<convnmt::Embedder>(module, "Embedder")
      .def("__init__", convnmt::build_embedder, "tensors"_a, "kernel_size"_a, "int8"_a, "kernels"_a)
      .def("embed", convnmt::embed, "texts"_a, "vectors"_a.noconvert(), unlocked);
}
