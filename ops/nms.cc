// On the host, each box is compared with the kept boxes of its group alone, a
// vector at a time, and only until one suppresses it.

#include "frcnn/ops/nms.h"

#include <algorithm>
#include <cstdint>
#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "frcnn/base/parallel.h"
#include "frcnn/base/status.h"
#include "frcnn/ops/cpu/box_columns.h"
#include "frcnn/ops/cpu/smallest.h"
#include "frcnn/ops/internal/box_view.h"
#include "frcnn/ops/internal/sort_rows.h"
#include "frcnn/ops/kernels/nms.h"
#include "frcnn/ops/kernels/rank.h"
#include "frcnn/ops/simd.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/nms.cc"
#include "hwy/foreach_target.h"  // IWYU pragma: keep
// After foreach_target.h.
#include "frcnn/ops/cpu/iou-inl.h"
#include "hwy/highway.h"

HWY_BEFORE_NAMESPACE();
namespace frcnn::HWY_NAMESPACE {

bool IsSuppressed(const BoxColumns& kept, Tube tube, float max_iou) {
  const BoxTag d;
  return VisitIous(kept, tube, [&](int64_t, hn::Vec<BoxTag> ious) HWY_ATTR {
    return !hn::AllFalse(d, hn::Gt(ious, hn::Set(d, max_iou)));
  });
}

}  // namespace frcnn::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace frcnn {

HWY_EXPORT(IsSuppressed);

namespace {

struct Group {
  int64_t image;
  std::vector<uint64_t> ranks;
};

// Of each image's best `most` boxes, by image. Sets `cut` for those with more.
std::vector<Group> FindGroups(const NmsInput& input, int64_t most,
                              std::vector<bool>& cut) {
  std::vector<Group> groups;
  for (int64_t n = 0; n < input.boxes.images; ++n) {
    Smallest<uint64_t> best(most);
    int64_t count = 0;
    for (int64_t i = 0; i < input.boxes.Count(n); ++i) {
      if (!input.TakesPart(n, i)) continue;
      best.Offer(input.RankOf(n, i));
      ++count;
    }
    cut[n] = count > most;
    std::map<int32_t, std::vector<uint64_t>> by_id;
    for (const uint64_t rank : std::move(best).Take())
      by_id[input.Group(n, IndexOfRank(rank))].push_back(rank);
    for (auto& [id, ranks] : by_id) groups.push_back({n, std::move(ranks)});
  }
  return groups;
}

// Leaves the boxes that are kept, best first.
void Suppress(const BoxView& boxes, const NmsOptions& options, Group& group) {
  std::ranges::sort(group.ranks);
  BoxColumns kept(boxes.frames);
  for (const uint64_t rank : group.ranks) {
    if (kept.size() == options.max_kept) break;
    const Tube tube = boxes.At(group.image, IndexOfRank(rank));
    if (HWY_DYNAMIC_DISPATCH(IsSuppressed)(kept, tube, options.max_iou))
      continue;
    group.ranks[kept.size()] = rank;
    kept.Append(tube);
  }
  group.ranks.resize(kept.size());
}

// From the best `most` boxes of each image, unless one needs more.
std::optional<Selection> SuppressBest(const NmsInput& input, int64_t most) {
  const BoxView& view = input.boxes;
  const NmsOptions& options = input.options;
  std::vector<bool> cut(view.images);
  std::vector<Group> found = FindGroups(input, most, cut);
  ParallelFor(std::ssize(found),
              [&](int64_t i) { Suppress(view, options, found[i]); });

  Selection kept{Tensor::Full<int32_t>({view.images, options.max_kept}, -1),
                 Tensor::Empty({view.images}, DType::kInt32)};
  auto group = found.begin();
  for (int64_t n = 0; n < view.images; ++n) {
    std::vector<uint64_t> best;
    for (; group != found.end() && group->image == n; ++group) {
      const auto added =
          best.insert(best.end(), group->ranks.begin(), group->ranks.end());
      std::inplace_merge(best.begin(), added, best.end());
      best.resize(std::min(std::ssize(best), options.max_kept));
    }
    if (cut[n] && std::ssize(best) < options.max_kept) return std::nullopt;
    std::ranges::transform(best, kept.indices[n].data<int32_t>(), IndexOfRank);
    kept.counts.data<int32_t>()[n] = std::ssize(best);
  }
  return kept;
}

Selection SuppressOnDevice(Device* device, const NmsInput& input) {
  const int64_t images = input.boxes.images;
  const int64_t capacity = input.boxes.capacity;
  const int64_t max_kept = input.options.max_kept;
  const SortedRows sorted = SortRows(device, NmsKey{input}, images, capacity);
  const Tensor ranks = sorted.keys.NewEmpty({images, capacity});
  const Tensor lots = sorted.indices.NewEmpty({images, NmsKey::kLots, 2});
  const SuppressKernel suppress = {
      input, sorted.keys.address<uint64_t>(), sorted.indices.address<int32_t>(),
      ranks.address<uint64_t>(), reinterpret_cast<NmsLot*>(lots.address())};
  device->Launch(suppress, images * NmsKey::kLots);
  Selection kept{Tensor::Full<int32_t>({images, max_kept}, -1, device),
                 Tensor::Zeros({images}, DType::kInt32, device)};
  device->Launch(MergeLotsKernel{capacity, max_kept, suppress.ranks,
                                 suppress.lots, kept.indices.address<int32_t>(),
                                 kept.counts.address<int32_t>()},
                 images * capacity);
  return kept;
}

}  // namespace

absl::StatusOr<Selection> Nms(const BoxSets& boxes, const Tensor& scores,
                              const Tensor& groups, const NmsOptions& options) {
  FRCNN_ASSIGN_OR_RETURN(const BoxView view, ViewBoxes(boxes, "boxes"));
  FRCNN_RETURN_IF_ERROR(
      RequireShape(scores, "scores", {view.images, view.capacity}));
  if (groups.defined()) {
    FRCNN_RETURN_IF_ERROR(
        RequireShape(groups, "groups", scores.shape(), DType::kInt32));
  }
  FRCNN_REQUIRE(options.max_iou >= 0 && options.max_iou <= 1,
                "the IoU of NMS must be from 0 to 1, not ", options.max_iou);
  FRCNN_REQUIRE(options.max_kept >= 0, "NMS cannot keep ", options.max_kept,
                " boxes");

  FRCNN_ASSIGN_OR_RETURN(Device * device,
                         CommonDevice({boxes.boxes, scores, groups}));
  const NmsInput input = {view, scores.address<float>(),
                          groups.address<int32_t>(), options};
  if (device) return SuppressOnDevice(device, input);

  // A box's fate depends on better ones alone, and the best few usually
  // suffice.
  for (int64_t most = 8 * std::clamp<int64_t>(options.max_kept, 64, 1 << 24);;
       most *= 8) {
    if (auto kept = SuppressBest(input, most)) return *std::move(kept);
  }
}

}  // namespace frcnn
#endif  // HWY_ONCE
