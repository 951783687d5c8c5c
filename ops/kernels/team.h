// What the threads of a kernel share. ../launch.h describes kernels.

#ifndef FRCNN_OPS_KERNELS_TEAM_H_
#define FRCNN_OPS_KERNELS_TEAM_H_

#include <cstdint>

#include "frcnn/base/host_device.h"

namespace frcnn {

// A kernel whose every item is the work of a team of threads.
template <typename Kernel>
concept TeamKernel = requires { Kernel::kTeamSize; };

// What a team may hold in shared memory, if the kernel declares nothing.
struct NothingShared {};

template <typename Kernel>
struct SharedOf {
  using Type = NothingShared;
};
template <typename Kernel>
  requires requires { typename Kernel::Shared; }
struct SharedOf<Kernel> {
  using Type = typename Kernel::Shared;
};

// A team of one thread; ops/cuda/ has that of a GPU. Each thread of a team runs
// the whole kernel, and all must make the same calls. Memory is written only
// inside these calls, each of which begins and ends with a barrier.
struct SerialTeam {
  // Calls `visit(i)` for each i in [0, count), in any order.
  template <typename Visit>
  void ForEach(int64_t count, Visit visit) const {
    for (int64_t i = 0; i < count; ++i) visit(i);
  }

  // Gives each thread `identity` combined with every `term(i)`, in an order
  // that is fixed but differs between teams.
  template <typename T, typename Term, typename Combine>
  T Reduce(int64_t count, T identity, Term term, Combine combine) const {
    for (int64_t i = 0; i < count; ++i) identity = combine(identity, term(i));
    return identity;
  }
};

template <typename T, typename Team, typename Term>
FRCNN_HOST_DEVICE T SumOver(const Team& team, int64_t count, Term term) {
  return team.Reduce(count, T{0}, term, [](T a, T b) { return a + b; });
}

// Has one thread call `action()`.
template <typename Team, typename Action>
FRCNN_HOST_DEVICE void Once(const Team& team, Action action) {
  team.ForEach(1, [&](int64_t) { action(); });
}

// On the host these are atomic only among the items of a team, or of a kernel
// that declares `kScatters`, which both run on one thread.

template <typename T>
FRCNN_HOST_DEVICE void AtomicAdd(T* to, T value) {
#ifdef __CUDA_ARCH__
  atomicAdd(to, value);
#else
  *to += value;
#endif
}

FRCNN_HOST_DEVICE inline void AtomicOr(uint32_t* to, uint32_t bits) {
#ifdef __CUDA_ARCH__
  atomicOr(to, bits);
#else
  *to |= bits;
#endif
}

// For floats that are not negative, whose bits sort as integers do.
FRCNN_HOST_DEVICE inline void AtomicMax(float* to, float value) {
#ifdef __CUDA_ARCH__
  atomicMax(reinterpret_cast<int*>(to), __float_as_int(value));
#else
  if (value > *to) *to = value;
#endif
}

// The place of the lowest bit of `bits`, which is not 0.
FRCNN_HOST_DEVICE inline int LowestBit(uint32_t bits) {
#ifdef __CUDA_ARCH__
  return __ffs(bits) - 1;
#else
  return __builtin_ctz(bits);
#endif
}

// The number of `values` below `bound`. They are in ascending order.
FRCNN_HOST_DEVICE inline int64_t CountBelow(const uint64_t* values,
                                            int64_t count, uint64_t bound) {
  int64_t below = 0;
  while (below < count) {
    const int64_t middle = (below + count) / 2;
    if (values[middle] < bound) {
      below = middle + 1;
    } else {
      count = middle;
    }
  }
  return below;
}

}  // namespace frcnn

#endif  // FRCNN_OPS_KERNELS_TEAM_H_
