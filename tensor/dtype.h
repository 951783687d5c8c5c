// The types of a tensor's elements.

#ifndef FRCNN_TENSOR_DTYPE_H_
#define FRCNN_TENSOR_DTYPE_H_

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <type_traits>

#include "frcnn/base/host_device.h"

namespace frcnn {

// Only a device holds kBFloat16.
enum class DType { kFloat32, kInt32, kUInt64, kUInt8, kBFloat16 };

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

constexpr size_t SizeOf(DType dtype) {
  constexpr size_t kSizes[] = {4, 4, 8, 1, 2};
  return kSizes[static_cast<int>(dtype)];
}

// std::bit_cast, for devices too.
template <typename To, typename From>
FRCNN_HOST_DEVICE To BitCast(const From& from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
  std::memcpy(static_cast<void*>(&to), &from, sizeof(to));
  return to;
}

// A bfloat16 is the upper half of a float.
FRCNN_HOST_DEVICE inline float FromBFloat16(uint16_t bits) {
  return BitCast<float>(uint32_t{bits} << 16);
}

// Rounds to the nearest, and halves to even.
FRCNN_HOST_DEVICE inline uint16_t ToBFloat16(float value) {
  const auto bits = BitCast<uint32_t>(value);
  return value != value ? 0x7FC0 : (bits + 0x7FFF + (bits >> 16 & 1)) >> 16;
}

}  // namespace frcnn

#endif  // FRCNN_TENSOR_DTYPE_H_
