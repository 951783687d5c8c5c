// Two passes over spans of candidates. The first finds each candidate's best
// object, and each object's best IoU in the span. The second gives the labels,
// looking for an object's best candidates only in the spans that have them.
// Neighbouring anchors lie close together, so a block of candidates skips most
// objects by its hull.

#include "frcnn/ops/cpu/match.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <vector>

#include "frcnn/base/parallel.h"
#include "frcnn/ops/cpu/box_columns.h"
#include "frcnn/ops/internal/box_view.h"
#include "frcnn/ops/kernels/match.h"
#include "frcnn/ops/simd.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/cpu/match.cc"
#include "hwy/foreach_target.h"  // IWYU pragma: keep
// After foreach_target.h.
#include "frcnn/ops/cpu/iou-inl.h"
#include "hwy/highway.h"

HWY_BEFORE_NAMESPACE();
namespace frcnn::HWY_NAMESPACE {

// Makes `object` the best of the candidates that it overlaps more than their
// best so far. Returns its own best IoU. The arrays are padded to whole strips.
float OfferObject(const BoxColumns& candidates, Tube tube, int32_t object,
                  float* best_ious, int32_t* best_objects) {
  const BoxTag d;
  const hn::RebindToSigned<BoxTag> di;
  auto highest = hn::Zero(d);
  VisitIous(candidates, tube, [&](int64_t i, hn::Vec<BoxTag> ious) HWY_ATTR {
    const auto best = hn::LoadU(d, best_ious + i);
    const auto better = hn::RebindMask(di, hn::Gt(ious, best));
    hn::StoreU(hn::IfThenElse(better, hn::Set(di, object),
                              hn::LoadU(di, best_objects + i)),
               di, best_objects + i);
    hn::StoreU(hn::Max(best, ious), d, best_ious + i);
    highest = hn::Max(highest, ious);
    return false;
  });
  return hn::ReduceMax(d, highest);
}

// Sets marks[i] to 1 for each candidate whose IoU with `tube` is `iou`.
void MarkTies(const BoxColumns& candidates, Tube tube, float iou,
              float* marks) {
  const BoxTag d;
  VisitIous(candidates, tube, [&](int64_t i, hn::Vec<BoxTag> ious) HWY_ATTR {
    hn::StoreU(hn::IfThenElse(hn::Eq(ious, hn::Set(d, iou)), hn::Set(d, 1),
                              hn::LoadU(d, marks + i)),
               d, marks + i);
    return false;
  });
}

}  // namespace frcnn::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace frcnn {

HWY_EXPORT(OfferObject);
HWY_EXPORT(MarkTies);

namespace {

constexpr int64_t kBlock = 16 * int64_t{BoxColumns::kWidth};
// Bounds the table of each object's best IoU in each span.
constexpr int64_t kMaxSpans = 32;

class ImageMatcher {
 public:
  ImageMatcher(const MatchProblem& problem, int64_t image)
      : problem_(problem),
        candidates_(problem.candidates),
        options_(problem.options),
        image_(image),
        labels_(problem.labels + image * candidates_.capacity),
        best_objects_(problem.best_objects + image * candidates_.capacity),
        best_ious_(Tensor::Empty({candidates_.capacity})) {
    const ObjectView& objects = problem.objects;
    for (int32_t i = 0; i < objects.Count(image); ++i) {
      const Tube tube = objects.At(image, i);
      (objects.Ignored(image, i) ? regions_ : targets_)
          .push_back({tube, Hull(tube), i});
    }
  }

  void Run() {
    const int64_t count = candidates_.Count(image_);
    std::fill(labels_ + count, labels_ + candidates_.capacity, kIgnored);
    std::fill(best_objects_ + count, best_objects_ + candidates_.capacity, -1);
    if (count == 0) return;

    const int64_t span = RoundUp(CeilDiv(count, kMaxSpans), kBlock);
    std::vector<std::vector<float>> span_ious(CeilDiv(count, span));
    ParallelForRanges(count, span, [&](int64_t begin, int64_t end) {
      span_ious[begin / span] = FindBest(begin, end);
    });
    for (const std::vector<float>& ious : span_ious) {
      for (size_t i = 0; i < ious.size(); ++i)
        targets_[i].best_iou = std::max(targets_[i].best_iou, ious[i]);
    }
    ParallelForRanges(count, span, [&](int64_t begin, int64_t end) {
      Label(begin, end, span_ious[begin / span]);
    });
  }

 private:
  struct Object {
    Tube tube;
    Box hull;
    int32_t index;
    float best_iou = 0;
  };

  bool Allowed(int64_t i) const { return problem_.Allowed(image_, i); }

  // Fills `columns` with a block of candidates, and returns their hull.
  Box LoadBlock(int64_t begin, int64_t size, BoxColumns& columns) const {
    columns.Clear();
    Box hull{INFINITY, INFINITY, -INFINITY, -INFINITY};
    const Tube first = candidates_.At(image_, begin);
    for (int64_t i = 0; i < size; ++i) {
      const Tube tube{first.boxes + i * first.frames, first.frames};
      if (Allowed(begin + i)) {
        columns.Append(tube);
        for (int t = 0; t < tube.frames; ++t) hull = Hull(hull, tube[t]);
      } else {
        columns.AppendEmpty();
      }
    }
    return hull;
  }

  // Returns each target's best IoU with these candidates.
  std::vector<float> FindBest(int64_t begin, int64_t end) const {
    std::vector<float> target_ious(targets_.size());
    BoxColumns columns(candidates_.frames);
    for (; begin < end; begin += kBlock) {
      const int64_t size = std::min(kBlock, end - begin);
      const Box hull = LoadBlock(begin, size, columns);
      std::array<float, kBlock> ious{};
      std::array<int32_t, kBlock> objects;
      objects.fill(-1);
      for (size_t i = 0; i < targets_.size(); ++i) {
        const Object& target = targets_[i];
        if (Intersection(hull, target.hull) == 0) continue;
        const float iou = HWY_DYNAMIC_DISPATCH(OfferObject)(
            columns, target.tube, target.index, ious.data(), objects.data());
        target_ious[i] = std::max(target_ious[i], iou);
      }
      std::copy_n(ious.data(), size, best_ious_.data<float>() + begin);
      std::copy_n(objects.data(), size, best_objects_ + begin);
    }
    return target_ious;
  }

  void Label(int64_t begin, int64_t end,
             const std::vector<float>& target_ious) const {
    std::vector<Object> best_here;
    for (size_t i = 0; options_.keep_best_candidates && i < targets_.size();
         ++i) {
      if (target_ious[i] > 0 && target_ious[i] == targets_[i].best_iou)
        best_here.push_back(targets_[i]);
    }
    const float* best_ious = best_ious_.data<float>();
    BoxColumns columns(candidates_.frames);
    for (; begin < end; begin += kBlock) {
      const int64_t size = std::min(kBlock, end - begin);
      const Box hull = best_here.empty() && regions_.empty()
                           ? Box{}
                           : LoadBlock(begin, size, columns);
      std::array<float, kBlock> is_best{};
      for (const Object& target : best_here) {
        if (Intersection(hull, target.hull) == 0) continue;
        HWY_DYNAMIC_DISPATCH(MarkTies)(columns, target.tube, target.best_iou,
                                       is_best.data());
      }
      for (int64_t i = begin; i < begin + size; ++i) {
        labels_[i] = Allowed(i) ? MatchLabel(best_ious[i],
                                             is_best[i - begin] != 0, options_)
                                : kIgnored;
      }
      for (const Object& region : regions_) {
        if (Intersection(hull, region.hull) == 0) continue;
        for (int64_t i = begin; i < begin + size; ++i) {
          if (labels_[i] == kNegative &&
              Shields(region.tube, candidates_.At(image_, i), options_)) {
            labels_[i] = kIgnored;
          }
        }
      }
    }
  }

  const MatchProblem problem_;
  const BoxView candidates_;
  const MatchOptions options_;
  const int64_t image_;
  int32_t* const labels_;
  int32_t* const best_objects_;
  const Tensor best_ious_;
  // The objects that are not ignored, and those that are.
  std::vector<Object> targets_;
  std::vector<Object> regions_;
};

}  // namespace

void cpu::Match(const MatchProblem& problem) {
  for (int64_t n = 0; n < problem.objects.images; ++n)
    ImageMatcher(problem, n).Run();
}

}  // namespace frcnn
#endif  // HWY_ONCE
