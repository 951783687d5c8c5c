// Suppression on a device, in memory linear in the number of boxes. Groups are
// dealt into a fixed number of lots, and one team walks down each sorted lot.

#ifndef FRCNN_OPS_KERNELS_NMS_H_
#define FRCNN_OPS_KERNELS_NMS_H_

#include <cmath>
#include <cstdint>

#include "frcnn/base/host_device.h"
#include "frcnn/geometry/tube.h"
#include "frcnn/ops/internal/box_view.h"
#include "frcnn/ops/kernels/rank.h"
#include "frcnn/ops/kernels/team.h"
#include "frcnn/ops/nms.h"

namespace frcnn {

struct NmsInput {
  BoxView boxes;
  const float* scores;
  const int32_t* groups;
  NmsOptions options;

  FRCNN_HOST_DEVICE int32_t Group(int64_t n, int64_t i) const {
    return groups ? groups[n * boxes.capacity + i] : 0;
  }
  FRCNN_HOST_DEVICE uint64_t RankOf(int64_t n, int64_t i) const {
    return Rank(scores[n * boxes.capacity + i], i);
  }
  FRCNN_HOST_DEVICE bool TakesPart(int64_t n, int64_t i) const {
    return i < boxes.Count(n) && Group(n, i) >= 0 &&
           HasSides(boxes.At(n, i), options.min_side) &&
           !std::isnan(Area(boxes.At(n, i)));
  }
  FRCNN_HOST_DEVICE bool Clash(int64_t n, int64_t i, int64_t j) const {
    return Group(n, i) == Group(n, j) &&
           Iou(boxes.At(n, i), boxes.At(n, j)) > options.max_iou;
  }
};

// By lot and then by score. One more lot has the boxes that take no part.
struct NmsKey {
  static constexpr int kLots = 31;
  static constexpr int kBits = 32 + 5;

  NmsInput input;

  FRCNN_HOST_DEVICE uint64_t operator()(int64_t n, int32_t i) const {
    if (!input.TakesPart(n, i)) return uint64_t{kLots} << 32;
    return static_cast<uint64_t>(input.Group(n, i) % kLots) << 32 |
           input.RankOf(n, i) >> 32;
  }
};

// Where a lot starts in its image's sorted boxes, and how many it kept.
struct NmsLot {
  int32_t begin;
  int32_t kept;
};

// An item is a lot. It leaves the ranks of what it keeps, from its `begin` on.
struct SuppressKernel {
  static constexpr int kTeamSize = 512;
  // The boxes that are decided at a time.
  static constexpr int kChunk = 32;

  struct Shared {
    int32_t chunk[kChunk];
    // Bit j of clashes[i] is set if box j of the chunk comes before box i and
    // clashes with it. The last is for the boxes that were kept earlier.
    uint32_t clashes[kChunk + 1];
    int32_t kept;
  };

  NmsInput input;
  const uint64_t* sorted_keys;
  const int32_t* sorted_indices;
  uint64_t* ranks;
  NmsLot* lots;

  template <typename Team>
  FRCNN_HOST_DEVICE void operator()(int64_t item, const Team& team,
                                    Shared& shared) const {
    const int64_t n = item / NmsKey::kLots;
    const int64_t row = n * input.boxes.capacity;
    const auto start_of = [&](uint64_t lot) {
      return CountBelow(sorted_keys + row, input.boxes.capacity,
                        static_cast<uint64_t>(n) << NmsKey::kBits | lot << 32);
    };
    const int64_t begin = start_of(item % NmsKey::kLots);
    const int64_t end = start_of(item % NmsKey::kLots + 1);
    uint64_t* kept_ranks = ranks + row + begin;

    int32_t kept = 0;
    for (int64_t next = begin; next < end && kept < input.options.max_kept;
         next += kChunk) {
      const int size = end - next < kChunk ? end - next : kChunk;
      team.ForEach(kChunk + 1, [&](int64_t i) {
        if (i < size) shared.chunk[i] = sorted_indices[row + next + i];
        shared.clashes[i] = 0;
      });
      team.ForEach((int64_t{kept} + size) * kChunk, [&](int64_t pair) {
        const int i = pair % kChunk;
        const int64_t j = pair / kChunk - kept;
        if (i >= size || j >= i) return;
        const int32_t rival =
            j < 0 ? IndexOfRank(kept_ranks[kept + j]) : shared.chunk[j];
        if (input.Clash(n, shared.chunk[i], rival))
          AtomicOr(&shared.clashes[j < 0 ? kChunk : i], 1u << (j < 0 ? i : j));
      });
      // Each thread repeats this short walk as far as its own box.
      team.ForEach(size, [&](int64_t own) {
        uint32_t survivors = 0;
        int32_t count = kept;
        for (int i = 0; i <= own; ++i) {
          if (shared.clashes[kChunk] >> i & 1 || shared.clashes[i] & survivors)
            continue;
          survivors |= 1u << i;
          ++count;
        }
        if (survivors >> own & 1)
          kept_ranks[count - 1] = input.RankOf(n, shared.chunk[own]);
        if (own == size - 1) shared.kept = count;
      });
      kept = shared.kept;
    }
    Once(team, [&] { lots[item] = {static_cast<int32_t>(begin), kept}; });
  }
};

// Merges an image's lots. An item is a place in `ranks`. `indices` starts as -1
// and `counts` as 0.
struct MergeLotsKernel {
  int64_t capacity;
  int64_t max_kept;
  const uint64_t* ranks;
  const NmsLot* lots;
  int32_t* indices;
  int32_t* counts;

  FRCNN_HOST_DEVICE void operator()(int64_t item) const {
    const int64_t n = item / capacity;
    const int64_t i = item % capacity;
    const NmsLot* own = lots + n * NmsKey::kLots;
    bool is_kept = false;
    int64_t total = 0;
    for (int lot = 0; lot < NmsKey::kLots; ++lot) {
      is_kept |= i >= own[lot].begin && i < own[lot].begin + own[lot].kept;
      total += own[lot].kept;
    }
    if (i == 0) counts[n] = total < max_kept ? total : max_kept;
    if (!is_kept) return;
    int64_t place = 0;
    for (int lot = 0; lot < NmsKey::kLots; ++lot) {
      place += CountBelow(ranks + n * capacity + own[lot].begin, own[lot].kept,
                          ranks[item]);
    }
    if (place < max_kept)
      indices[n * max_kept + place] = IndexOfRank(ranks[item]);
  }
};

}  // namespace frcnn

#endif  // FRCNN_OPS_KERNELS_NMS_H_
