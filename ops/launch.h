// Runs logic that is written once, on the host or on a device.
//
// A kernel is a small struct of sizes and addresses, in ops/kernels/, with
//
//   FRCNN_HOST_DEVICE void operator()(int64_t item) const;
//
// Items run in any order, on any threads. A kernel whose items are each the
// work of several threads (kernels/team.h) has instead
//
//   static constexpr int kTeamSize = 256;
//   struct Shared { ... };  // Optional. It starts uninitialised.
//   template <typename Team>
//   FRCNN_HOST_DEVICE void operator()(int64_t item, const Team&, Shared&)
//   const;
//
// For the host, a kernel may also declare `kGrain`, the items that are worth a
// task, or `kScatters`, if they add to shared places and must take turns.
// Devices run the kernels that kernels/*_kernels.h list.

#ifndef FRCNN_OPS_LAUNCH_H_
#define FRCNN_OPS_LAUNCH_H_

#include <cstdint>
#include <initializer_list>
#include <span>

#include "absl/status/statusor.h"
#include "frcnn/base/parallel.h"
#include "frcnn/ops/kernels/activations.h"
#include "frcnn/ops/kernels/team.h"
#include "frcnn/tensor/device.h"
#include "frcnn/tensor/tensor.h"

namespace frcnn {

template <typename Kernel>
void Launch(Device* device, const Kernel& kernel, int64_t count) {
  if (device) return device->Launch(kernel, count);
  int64_t grain = TeamKernel<Kernel> ? 64 : 4096;
  if constexpr (requires { Kernel::kGrain; }) grain = Kernel::kGrain;
  if constexpr (requires { Kernel::kScatters; }) grain = count + 1;
  ParallelForRanges(count, grain, [&](int64_t begin, int64_t end) {
    // A copy that nothing can alias stays in registers.
    const Kernel local = kernel;
    for (int64_t item = begin; item < end; ++item) {
      if constexpr (TeamKernel<Kernel>) {
        typename SharedOf<Kernel>::Type shared;
        local(item, SerialTeam(), shared);
      } else {
        local(item);
      }
    }
  });
}

// The elements in a pack, for rows of `length` in all of `tensors` that are
// defined: Pack::kWidth where sizes and addresses allow it, and otherwise 1.
int PackWidth(int64_t length, std::span<const Tensor> tensors);
inline int PackWidth(int64_t length, std::initializer_list<Tensor> tensors) {
  return PackWidth(length, std::span(tensors));
}

// `width` is from PackWidth.
Activations ViewActivations(const Tensor& tensor, int width = 1);
// `map` is [N, (T,) H, W, C].
MapView ViewMap(const Tensor& map, int width);
// An error if there are too many levels.
absl::StatusOr<PyramidView> ViewPyramid(std::span<const Tensor> levels,
                                        int width);

}  // namespace frcnn

#endif  // FRCNN_OPS_LAUNCH_H_
