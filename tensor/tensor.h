// A dense, row-major array that shares its memory when copied.
//
//   Tensor boxes = Tensor::Of<float>({2, 4}, {0, 0, 8, 8, 2, 2, 6, 9});
//   const float* second = boxes.data<float>() + 4;
//
// It lives on the host, or on a Device (device.h), where the host cannot read
// it. Like an index into a std::vector, a wrong type, axis or place here is a
// bug in the caller and fails a CHECK. Ops test their arguments first, with
// RequireShape.

#ifndef FRCNN_TENSOR_TENSOR_H_
#define FRCNN_TENSOR_TENSOR_H_

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "frcnn/tensor/dtype.h"

namespace frcnn {

class Device;

// Lengths, outermost first. {} is a scalar.
using Shape = std::vector<int64_t>;

// "[2, 3]".
std::string ToString(const Shape& shape);

class Tensor {
 public:
  // No tensor at all, as for an optional argument; see defined().
  Tensor() = default;

  // Uninitialised, and aligned to 64 bytes.
  static Tensor Empty(Shape shape, DType dtype = DType::kFloat32,
                      Device* device = nullptr);
  static Tensor Zeros(Shape shape, DType dtype = DType::kFloat32,
                      Device* device = nullptr);

  template <typename T>
  static Tensor Full(Shape shape, T value, Device* device = nullptr) {
    Tensor tensor = Empty(std::move(shape), DTypeOf<T>(), device);
    if (device) {
      tensor.FillOnDevice(std::as_bytes(std::span(&value, 1)));
    } else {
      std::ranges::fill(tensor.values<T>(), value);
    }
    return tensor;
  }

  // A view of the caller's memory, which must outlast it and all queued work.
  static Tensor Borrow(void* memory, Shape shape, DType dtype = DType::kFloat32,
                       Device* device = nullptr);

  // Empty, with this tensor's type and device.
  Tensor NewEmpty(Shape shape) const;

  // A copy of `values`, of which there must be as many as `shape` holds.
  template <typename T>
  static Tensor Of(Shape shape, const std::vector<T>& values) {
    Tensor tensor = Empty({std::ssize(values)}, DTypeOf<T>());
    std::ranges::copy(values, tensor.data<T>());
    return tensor.Reshaped(std::move(shape));
  }

  bool defined() const { return data_ != nullptr; }
  DType dtype() const { return dtype_; }
  // Null on the host.
  Device* device() const { return device_; }
  const Shape& shape() const { return shape_; }
  int rank() const { return static_cast<int>(shape_.size()); }
  // A negative axis counts from the end.
  int64_t dim(int axis) const;
  // The number of elements.
  int64_t size() const { return size_; }

  // Where the elements are, on the host or the device: for kernels. As with a
  // pointer, a const Tensor does not make them const. Null if not defined().
  std::byte* address() const { return data_.get(); }
  template <typename T>
  T* address() const {
    CheckType(DTypeOf<T>());
    return reinterpret_cast<T*>(address());
  }
  size_t byte_size() const { return size_ * SizeOf(dtype_); }

  // The same, for the host to read.
  template <typename T>
  T* data() const {
    CheckOnHost();
    return address<T>();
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
    CheckOnHost();
    return {address(), byte_size()};
  }

  // The same memory with another shape of the same size.
  Tensor Reshaped(Shape shape) const;
  // The same memory, for indices [begin, end) of the first axis.
  Tensor Slice(int64_t begin, int64_t end) const;
  // The same memory, for one index of the first axis, which is dropped.
  Tensor operator[](int64_t index) const;

  Tensor Clone() const;
  // Overwrites this with `source`, of the same size and type, which is on the
  // same device or on the host.
  void CopyFrom(const Tensor& source) const;

  // This tensor if it is undefined or on `device` already. Otherwise it must be
  // on the host, and is copied.
  Tensor To(Device* device) const;
  // The way back, which waits for the device. Turns bfloat16s into floats.
  absl::StatusOr<Tensor> ToHost() const;

  // A copy, on the host, whose axis i is this tensor's axis `axes[i]`.
  Tensor Permuted(const std::vector<int>& axes) const;

 private:
  void CheckType(DType expected) const;
  void CheckOnHost() const;
  void FillOnDevice(std::span<const std::byte> element) const;

  std::shared_ptr<std::byte> data_;
  Shape shape_;
  int64_t size_ = 0;
  DType dtype_ = DType::kFloat32;
  Device* device_ = nullptr;
};

// Stands for any length in RequireShape.
inline constexpr int64_t kAnyLength = -1;

// InvalidArgument, naming the argument, unless it has this shape and type.
absl::Status RequireShape(const Tensor& tensor, std::string_view name,
                          const Shape& shape, DType dtype = DType::kFloat32);

// The same for what layers compute, which is float32 or bfloat16.
absl::Status RequireActivations(const Tensor& tensor, std::string_view name,
                                const Shape& shape);

// Where all of `tensors` that are defined are; an error if they differ.
absl::StatusOr<Device*> CommonDevice(std::span<const Tensor> tensors);
inline absl::StatusOr<Device*> CommonDevice(
    std::initializer_list<Tensor> tensors) {
  return CommonDevice(std::span(tensors));
}

}  // namespace frcnn

#endif  // FRCNN_TENSOR_TENSOR_H_
