#include "frcnn/tensor/tensor.h"

#include <cstring>
#include <new>
#include <utility>

#include "absl/log/check.h"
#include "absl/strings/str_join.h"
#include "frcnn/base/parallel.h"
#include "frcnn/base/status.h"
#include "frcnn/tensor/allocator.h"
#include "frcnn/tensor/device.h"

namespace frcnn {
namespace {

constexpr int64_t kBytesPerTask = 1 << 20;

int64_t ElementCount(const Shape& shape) {
  int64_t count = 1;
  for (const int64_t length : shape) {
    CHECK_GE(length, 0) << "shape " << ToString(shape);
    if (__builtin_mul_overflow(count, length, &count) || count >> 56)
      throw std::bad_alloc();
  }
  return count;
}

std::string_view Name(DType dtype) {
  constexpr std::string_view kNames[] = {"float32", "int32", "uint64", "uint8",
                                         "bfloat16"};
  return kNames[static_cast<int>(dtype)];
}

// Writes the strided array at `from` densely to `to`; returns the end.
template <typename T>
T* CopyStrided(const T* from, std::span<const int64_t> lengths,
               const int64_t* strides, T* to) {
  if (lengths.empty()) {
    *to++ = *from;
  } else if (lengths.size() == 1) {
    for (int64_t i = 0; i < lengths[0]; ++i) *to++ = from[i * *strides];
  } else {
    for (int64_t i = 0; i < lengths[0]; ++i) {
      to =
          CopyStrided(from + i * *strides, lengths.subspan(1), strides + 1, to);
    }
  }
  return to;
}

template <typename T>
void CopyStrided(const Tensor& from, const Shape& strides, const Tensor& to) {
  const int64_t row = to.size() / to.dim(0);
  ParallelForRanges(to.dim(0), CeilDiv(1 << 14, row),
                    [&](int64_t begin, int64_t end) {
                      for (int64_t i = begin; i < end; ++i) {
                        CopyStrided(from.data<T>() + i * strides[0],
                                    std::span(to.shape()).subspan(1),
                                    strides.data() + 1, to.data<T>() + i * row);
                      }
                    });
}

}  // namespace

std::string ToString(const Shape& shape) {
  const auto format = [](std::string* out, int64_t length) {
    *out += length == kAnyLength ? "any" : absl::StrCat(length);
  };
  return absl::StrCat("[", absl::StrJoin(shape, ", ", format), "]");
}

Tensor Tensor::Borrow(void* memory, Shape shape, DType dtype, Device* device) {
  CHECK(device || dtype != DType::kBFloat16) << "bfloat16 on the host";
  Tensor tensor;
  tensor.data_ = {std::shared_ptr<void>(), static_cast<std::byte*>(memory)};
  tensor.size_ = ElementCount(shape);
  tensor.shape_ = std::move(shape);
  tensor.dtype_ = dtype;
  tensor.device_ = device;
  return tensor;
}

Tensor Tensor::Empty(Shape shape, DType dtype, Device* device) {
  Tensor tensor = Borrow(nullptr, std::move(shape), dtype, device);
  tensor.data_ = device ? device->Allocate(tensor.byte_size())
                        : HostAllocator().AllocateShared(tensor.byte_size());
  return tensor;
}

Tensor Tensor::NewEmpty(Shape shape) const {
  return Empty(std::move(shape), dtype_, device_);
}

void Tensor::FillOnDevice(std::span<const std::byte> element) const {
  device_->Fill(element, address(), size_);
}

Tensor Tensor::Zeros(Shape shape, DType dtype, Device* device) {
  Tensor tensor = Empty(std::move(shape), dtype, device);
  if (device) {
    constexpr std::byte kZeros[8] = {};
    tensor.FillOnDevice({kZeros, SizeOf(dtype)});
    return tensor;
  }
  ParallelForRanges(std::ssize(tensor.bytes()), kBytesPerTask,
                    [&](int64_t begin, int64_t end) {
                      std::memset(tensor.data_.get() + begin, 0, end - begin);
                    });
  return tensor;
}

int64_t Tensor::dim(int axis) const {
  CHECK(axis >= -rank() && axis < rank())
      << "axis " << axis << " of " << ToString(shape_);
  return shape_[axis < 0 ? axis + rank() : axis];
}

void Tensor::CheckType(DType expected) const {
  CHECK(!defined() || dtype_ == expected)
      << Name(dtype_) << " read as " << Name(expected);
}

void Tensor::CheckOnHost() const {
  CHECK(!device_) << "the host cannot read a tensor on " << device_->name();
}

Tensor Tensor::Reshaped(Shape shape) const {
  CHECK_EQ(ElementCount(shape), size_)
      << ToString(shape_) << " as " << ToString(shape);
  Tensor view = *this;
  view.shape_ = std::move(shape);
  return view;
}

Tensor Tensor::Slice(int64_t begin, int64_t end) const {
  CHECK(0 <= begin && begin <= end && end <= dim(0))
      << "rows " << begin << " to " << end << " of " << ToString(shape_);
  const int64_t row = dim(0) == 0 ? 0 : size_ / dim(0);
  Tensor view = *this;
  view.shape_[0] = end - begin;
  view.size_ = (end - begin) * row;
  view.data_ = {data_, data_.get() + begin * row * SizeOf(dtype_)};
  return view;
}

Tensor Tensor::operator[](int64_t index) const {
  return Slice(index, index + 1).Reshaped({shape_.begin() + 1, shape_.end()});
}

Tensor Tensor::Clone() const {
  if (!defined()) return {};
  Tensor copy = NewEmpty(shape_);
  copy.CopyFrom(*this);
  return copy;
}

void Tensor::CopyFrom(const Tensor& source) const {
  CHECK(source.dtype_ == dtype_ && source.size_ == size_)
      << ToString(source.shape_) << " copied to " << ToString(shape_);
  if (source.device_ != device_) {
    source.CheckOnHost();
    return device_->Upload(source.bytes(), address());
  }
  if (device_) return device_->Copy(source.address(), address(), byte_size());
  ParallelForRanges(
      std::ssize(bytes()), kBytesPerTask, [&](int64_t begin, int64_t end) {
        std::memcpy(address() + begin, source.address() + begin, end - begin);
      });
}

Tensor Tensor::To(Device* device) const {
  if (!defined() || device == device_) return *this;
  CheckOnHost();
  Tensor copy = Empty(shape_, dtype_, device);
  copy.CopyFrom(*this);
  return copy;
}

absl::StatusOr<Tensor> Tensor::ToHost() const {
  if (!device_) return *this;
  if (dtype_ != DType::kBFloat16) {
    Tensor copy = Empty(shape_, dtype_);
    FRCNN_RETURN_IF_ERROR(device_->Download(address(), copy.bytes()));
    return copy;
  }
  std::vector<uint16_t> halves(size_);
  FRCNN_RETURN_IF_ERROR(
      device_->Download(address(), std::as_writable_bytes(std::span(halves))));
  Tensor copy = Empty(shape_);
  std::ranges::transform(halves, copy.data<float>(), FromBFloat16);
  return copy;
}

Tensor Tensor::Permuted(const std::vector<int>& axes) const {
  CheckOnHost();
  CHECK_EQ(std::ssize(axes), rank());
  Shape lengths;
  Shape strides;
  for (const int axis : axes) {
    lengths.push_back(dim(axis));
    strides.push_back(ElementCount({shape_.begin() + axis + 1, shape_.end()}));
  }
  if (size_ <= 1) return Clone().Reshaped(lengths);
  Tensor copy = Empty(lengths, dtype_);
  switch (dtype_) {
    case DType::kFloat32:
      CopyStrided<float>(*this, strides, copy);
      break;
    case DType::kInt32:
      CopyStrided<int32_t>(*this, strides, copy);
      break;
    case DType::kUInt64:
      CopyStrided<uint64_t>(*this, strides, copy);
      break;
    case DType::kUInt8:
    case DType::kBFloat16:  // Never on the host.
      CopyStrided<uint8_t>(*this, strides, copy);
      break;
  }
  return copy;
}

absl::Status RequireShape(const Tensor& tensor, std::string_view name,
                          const Shape& shape, DType dtype) {
  FRCNN_REQUIRE(tensor.defined(), name, " is missing");
  const auto fits = [](int64_t length, int64_t wanted) {
    return wanted == kAnyLength || length == wanted;
  };
  FRCNN_REQUIRE(tensor.dtype() == dtype &&
                    std::ranges::equal(tensor.shape(), shape, fits),
                name, " must be ", Name(dtype), " ", ToString(shape), ", not ",
                Name(tensor.dtype()), " ", ToString(tensor.shape()));
  return absl::OkStatus();
}

absl::Status RequireActivations(const Tensor& tensor, std::string_view name,
                                const Shape& shape) {
  return RequireShape(
      tensor, name, shape,
      tensor.dtype() == DType::kBFloat16 ? DType::kBFloat16 : DType::kFloat32);
}

absl::StatusOr<Device*> CommonDevice(std::span<const Tensor> tensors) {
  const auto first = std::ranges::find_if(tensors, &Tensor::defined);
  if (first == tensors.end()) return nullptr;
  for (const Tensor& tensor : tensors) {
    FRCNN_REQUIRE(!tensor.defined() || tensor.device() == first->device(),
                  "tensors of ", ToString(first->shape()), " and ",
                  ToString(tensor.shape()), " are on different devices");
  }
  return first->device();
}

}  // namespace frcnn
