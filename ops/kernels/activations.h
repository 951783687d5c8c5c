// How kernels read and write what layers compute: floats or, on a device,
// bfloat16s. Arithmetic is always in floats. The type is a run-time flag, which
// costs a kernel that waits for memory nothing, and halves the code.

#ifndef FRCNN_OPS_KERNELS_ACTIVATIONS_H_
#define FRCNN_OPS_KERNELS_ACTIVATIONS_H_

#include <cstdint>
#include <cstring>

#include "frcnn/base/host_device.h"
#include "frcnn/tensor/dtype.h"

#ifdef __CUDACC__
#include <cuda_bf16.h>
#endif

namespace frcnn {

// Neighbouring channels, which a GPU thread moves in one instruction.
struct Pack {
  static constexpr int kWidth = 8;

  // The pack whose lane i is `lane(i)`.
  template <typename Lane>
  FRCNN_HOST_DEVICE static Pack Of(Lane lane) {
    Pack pack;
    FRCNN_UNROLL
    for (int i = 0; i < kWidth; ++i) pack.lanes[i] = lane(i);
    return pack;
  }

  FRCNN_HOST_DEVICE float operator[](int i) const { return lanes[i]; }

  FRCNN_HOST_DEVICE Pack operator+(const Pack& other) const {
    return Of([&](int i) { return lanes[i] + other[i]; });
  }
  FRCNN_HOST_DEVICE Pack operator*(float factor) const {
    return Of([&](int i) { return lanes[i] * factor; });
  }

  float lanes[kWidth] = {};
};

// A view of a tensor's elements, singly or as packs. Made by ViewActivations.
struct Activations {
  // Null for an undefined tensor.
  void* data = nullptr;
  bool halves = false;
  // If false, a pack is one element, in lane 0.
  bool wide = false;

  FRCNN_HOST_DEVICE explicit operator bool() const { return data != nullptr; }

  FRCNN_HOST_DEVICE float Get(int64_t i) const {
    return halves ? FromBFloat16(As<uint16_t>()[i]) : As<float>()[i];
  }
  FRCNN_HOST_DEVICE void Set(int64_t i, float value) const {
    if (halves) {
      As<uint16_t>()[i] = ToBFloat16(value);
    } else {
      As<float>()[i] = value;
    }
  }

  FRCNN_HOST_DEVICE Pack Load(int64_t pack) const {
    if (!wide) return {{Get(pack)}};
    if (!halves) return BitCast<Pack>(As<Words<8>>()[pack]);
    const Words<4> pairs = As<Words<4>>()[pack];
    return Pack::Of(
        [&](int i) { return FromBFloat16(pairs.at[i / 2] >> i % 2 * 16); });
  }
  FRCNN_HOST_DEVICE void Store(int64_t pack, const Pack& values) const {
    if (!wide) return Set(pack, values[0]);
    if (!halves) {
      As<Words<8>>()[pack] = BitCast<Words<8>>(values);
      return;
    }
    Words<4> pairs;
    FRCNN_UNROLL
    for (int i = 0; i < Pack::kWidth; i += 2) {
      pairs.at[i / 2] =
          ToBFloat16(values[i]) | uint32_t{ToBFloat16(values[i + 1])} << 16;
    }
    As<Words<4>>()[pack] = pairs;
  }
  FRCNN_HOST_DEVICE void Add(int64_t pack, const Pack& values) const {
    Store(pack, Load(pack) + values);
  }

  // As AtomicAdd in team.h.
  FRCNN_HOST_DEVICE void AddAtomically(int64_t pack, const Pack& values) const {
#ifdef __CUDA_ARCH__
    const int64_t first = wide ? pack * Pack::kWidth : pack;
    FRCNN_UNROLL
    for (int i = 0; i < Pack::kWidth; ++i) {
      if (i > 0 && !wide) break;
      if (halves) {
        atomicAdd(As<__nv_bfloat16>() + first + i, __float2bfloat16(values[i]));
      } else {
        atomicAdd(As<float>() + first + i, values[i]);
      }
    }
#else
    Add(pack, values);
#endif
  }

  template <int kCount>
  struct alignas(16) [[gnu::may_alias]] Words {
    uint32_t at[kCount];
  };

  template <typename T>
  FRCNN_HOST_DEVICE T* As() const {
    return static_cast<T*>(data);
  }
};

// A feature map, [N, (T,) H, W, C].
struct MapView {
  Activations values;
  int height = 0;
  int width = 0;
  // Of each cell.
  int packs = 0;

  // The first pack of a cell; `frame` is n * T + t.
  FRCNN_HOST_DEVICE int64_t At(int64_t frame, int y, int x) const {
    return ((frame * height + y) * width + x) * packs;
  }

  struct Place {
    int64_t frame;
    int y;
    int x;
    int pack;
  };

  // The inverse of At() + pack.
  FRCNN_HOST_DEVICE Place PlaceOf(int64_t index) const {
    const int64_t cell = index / packs;
    const int64_t row = cell / width;
    return {row / height, static_cast<int>(row % height),
            static_cast<int>(cell % width), static_cast<int>(index % packs)};
  }
};

// The maps of a feature pyramid, finest first.
struct PyramidView {
  static constexpr int kMaxLevels = 8;

  MapView levels[kMaxLevels];
  int count = 0;
};

}  // namespace frcnn

#endif  // FRCNN_OPS_KERNELS_ACTIVATIONS_H_
