#ifndef FRCNN_OPS_KERNELS_GATHER_H_
#define FRCNN_OPS_KERNELS_GATHER_H_

#include <cstdint>

#include "frcnn/base/host_device.h"
#include "frcnn/ops/kernels/activations.h"
#include "frcnn/ops/kernels/team.h"

namespace frcnn {

// An item is one pixel of a patch. The backward pass adds the patches to the
// levels, and has no `kinds`.
template <bool kBackward>
struct PatchKernel {
  static constexpr int kTeamSize = 32;

  PyramidView pyramid;
  int frames;
  const int32_t* anchors;
  int64_t samples;
  int per_position;
  Activations patches;
  int32_t* kinds;

  template <typename Team>
  FRCNN_HOST_DEVICE void operator()(int64_t item, const Team& team,
                                    NothingShared& /*shared*/) const {
    const int64_t patch = item / 9 / frames;
    const int32_t anchor = anchors[patch];
    if (!kBackward && item == patch * 9 * frames)
      Once(team,
           [&] { kinds[patch] = anchor < 0 ? -1 : anchor % per_position; });

    int position = anchor / per_position;
    int level = 0;
    for (; level + 1 < pyramid.count && position >= Cells(level); ++level)
      position -= Cells(level);
    const MapView& map = pyramid.levels[level];
    const int y = position / map.width + item % 9 / 3 - 1;
    const int x = position % map.width + item % 3 - 1;
    const bool on_map = anchor >= 0 && position < Cells(level) && y >= 0 &&
                        y < map.height && x >= 0 && x < map.width;
    if (kBackward && !on_map) return;

    const int64_t cell =
        map.At(patch / samples * frames + item / 9 % frames, y, x);
    team.ForEach(map.packs, [&](int64_t i) {
      if constexpr (kBackward) {
        map.values.AddAtomically(cell + i, patches.Load(item * map.packs + i));
      } else {
        patches.Store(item * map.packs + i,
                      on_map ? map.values.Load(cell + i) : Pack());
      }
    });
  }

  FRCNN_HOST_DEVICE int Cells(int level) const {
    return pyramid.levels[level].height * pyramid.levels[level].width;
  }
};

using GatherPatchesKernel = PatchKernel<false>;
struct ScatterPatchesKernel : PatchKernel<true> {
  static constexpr bool kScatters = true;
};

// An item is an element of `output`. If `backward`, both arrays are gradients.
struct GatherGroupKernel {
  const int32_t* groups;
  int64_t columns;
  int64_t width;
  float* input;
  float* output;
  bool backward;

  FRCNN_HOST_DEVICE void operator()(int64_t item) const {
    const int64_t row = item / width;
    const int64_t column = groups[row] * width + item % width;
    const bool kept = column >= 0 && column < columns;
    if (!backward) {
      output[item] = kept ? input[row * columns + column] : 0;
    } else if (kept) {
      input[row * columns + column] += output[item];
    }
  }
};

}  // namespace frcnn

#endif  // FRCNN_OPS_KERNELS_GATHER_H_
