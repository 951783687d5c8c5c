// A dense, row-major array that shares its memory when copied.
//
//   Tensor boxes = Tensor::Of<float>({2, 4}, {0, 0, 8, 8, 2, 2, 6, 9});
//   const float* second = boxes.data<float>() + 4;
//
// Like an index into a std::vector, a wrong type or axis here is a bug in the
// caller and fails a CHECK. Ops test their arguments first, with RequireShape.

#ifndef FRCNN_TENSOR_TENSOR_H_
#define FRCNN_TENSOR_TENSOR_H_

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "absl/status/status.h"

namespace frcnn {

enum class DType { kFloat32, kInt32, kUInt64, kUInt8 };

template <typename T>
constexpr DType DTypeOf() {
  if constexpr (std::is_same_v<T, float>) {
    return DType::kFloat32;
  } else if constexpr (std::is_same_v<T, int32_t>) {
    return DType::kInt32;
  } else if constexpr (std::is_same_v<T, uint64_t>) {
    return DType::kUInt64;
  } else {
    static_assert(std::is_same_v<T, uint8_t>, "no tensor holds this type");
    return DType::kUInt8;
  }
}

size_t SizeOf(DType dtype);

// Lengths, outermost first. {} is a scalar.
using Shape = std::vector<int64_t>;

// "[2, 3]".
std::string ToString(const Shape& shape);

class Tensor {
 public:
  // No tensor at all, as for an optional argument; see defined().
  Tensor() = default;

  // Uninitialised, and aligned to 64 bytes.
  static Tensor Empty(Shape shape, DType dtype = DType::kFloat32);
  static Tensor Zeros(Shape shape, DType dtype = DType::kFloat32);

  template <typename T>
  static Tensor Full(Shape shape, T value) {
    Tensor tensor = Empty(std::move(shape), DTypeOf<T>());
    std::ranges::fill(tensor.values<T>(), value);
    return tensor;
  }

  // A copy of `values`, of which there must be as many as `shape` holds.
  template <typename T>
  static Tensor Of(Shape shape, const std::vector<T>& values) {
    Tensor tensor = Empty({std::ssize(values)}, DTypeOf<T>());
    std::ranges::copy(values, tensor.data<T>());
    return tensor.Reshaped(std::move(shape));
  }

  bool defined() const { return data_ != nullptr; }
  DType dtype() const { return dtype_; }
  const Shape& shape() const { return shape_; }
  int rank() const { return static_cast<int>(shape_.size()); }
  // A negative axis counts from the end.
  int64_t dim(int axis) const;
  // The number of elements.
  int64_t size() const { return size_; }

  // As with a pointer, a const Tensor does not make its elements const. Null
  // if not defined().
  template <typename T>
  T* data() const {
    return reinterpret_cast<T*>(TypedData(DTypeOf<T>()));
  }
  template <typename T>
  std::span<T> values() const {
    return {data<T>(), static_cast<size_t>(size_)};
  }
  template <typename T>
  std::vector<T> ToVector() const {
    return {data<T>(), data<T>() + size_};
  }
  std::span<std::byte> bytes() const {
    return {data_.get(), size_ * SizeOf(dtype_)};
  }

  // The same memory with another shape of the same size.
  Tensor Reshaped(Shape shape) const;
  // The same memory, for indices [begin, end) of the first axis.
  Tensor Slice(int64_t begin, int64_t end) const;
  // The same memory, for one index of the first axis, which is dropped.
  Tensor operator[](int64_t index) const;

  Tensor Clone() const;
  // A copy whose axis i is this tensor's axis `axes[i]`.
  Tensor Permuted(const std::vector<int>& axes) const;

 private:
  std::byte* TypedData(DType expected) const;

  std::shared_ptr<std::byte> data_;
  Shape shape_;
  int64_t size_ = 0;
  DType dtype_ = DType::kFloat32;
};

// Stands for any length in RequireShape.
inline constexpr int64_t kAnyLength = -1;

// InvalidArgument, naming the argument, unless it has this shape and type.
absl::Status RequireShape(const Tensor& tensor, std::string_view name,
                          const Shape& shape, DType dtype = DType::kFloat32);

}  // namespace frcnn

#endif  // FRCNN_TENSOR_TENSOR_H_
