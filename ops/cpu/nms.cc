// Each box is compared with the kept boxes of its group alone, a vector at a
// time, and only until one suppresses it.

#include "frcnn/ops/nms.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <map>
#include <utility>
#include <vector>

#include "frcnn/base/parallel.h"
#include "frcnn/base/status.h"
#include "frcnn/ops/cpu/box_columns.h"
#include "frcnn/ops/internal/box_view.h"
#include "frcnn/ops/internal/rank.h"
#include "frcnn/ops/simd.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/cpu/nms.cc"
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

// By image.
std::vector<Group> FindGroups(const BoxView& boxes, const float* scores,
                              const int32_t* group_ids, float min_side) {
  std::vector<Group> groups;
  for (int64_t n = 0; n < boxes.images; ++n) {
    std::map<int32_t, std::vector<uint64_t>> by_id;
    for (int64_t i = 0, row = n * boxes.capacity; i < boxes.Count(n);
         ++i, ++row) {
      const int32_t id = group_ids == nullptr ? 0 : group_ids[row];
      const Tube tube = boxes.At(n, i);
      if (id >= 0 && HasSides(tube, min_side) && !std::isnan(Area(tube))) {
        by_id[id].push_back(Rank(scores[row], i));
      }
    }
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

  std::vector<Group> found = FindGroups(
      view, scores.data<float>(), groups.data<int32_t>(), options.min_side);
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
    std::ranges::transform(best, kept.indices[n].data<int32_t>(), IndexOfRank);
    kept.counts.data<int32_t>()[n] = std::ssize(best);
  }
  return kept;
}

}  // namespace frcnn
#endif  // HWY_ONCE
