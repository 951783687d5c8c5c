#include "frcnn/eval/voc.h"

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <limits>
#include <optional>
#include <span>

#include "frcnn/base/status.h"
#include "frcnn/eval/internal/curve.h"
#include "frcnn/eval/internal/overlap.h"
#include "frcnn/eval/internal/ranking.h"

namespace frcnn {
namespace {

using eval_internal::Objects;
using eval_internal::Verdict;

constexpr eval_internal::Criteria kOnlyCriterion = 1;

// Not multiples of 0.1: a recall of 3 in 5 must reach 0.6, and 6 * 0.1 is more.
constexpr std::array<double, 11> kRecalls = {0,   0.1, 0.2, 0.3, 0.4, 0.5,
                                             0.6, 0.7, 0.8, 0.9, 1};

void MatchNearest(double threshold, Objects truths, Objects detections,
                  std::span<Verdict> verdicts) {
  std::vector<bool> found(truths.size());
  for (size_t d = 0; d < detections.size(); ++d) {
    std::optional<size_t> nearest;
    double best = threshold;
    bool in_crowd = false;
    for (size_t t = 0; t < truths.size(); ++t) {
      const double overlap =
          eval_internal::BoxOverlap(*detections[d], *truths[t]);
      if (truths[t]->crowd()) {
        in_crowd |= overlap > threshold;
      } else if (overlap > best) {
        best = overlap;
        nearest = t;
      }
    }
    const bool difficult = nearest && truths[*nearest]->difficult();
    if (nearest && !difficult && !found[*nearest]) {
      found[*nearest] = true;
      verdicts[d].hit = kOnlyCriterion;
    } else if (difficult || in_crowd) {
      verdicts[d].ignored = kOnlyCriterion;
    }
  }
}

}  // namespace

absl::StatusOr<VocScores> ScoreVoc(const roidb::Roidb& truth,
                                   DetectionLists detections,
                                   const ScoreOptions& options) {
  const double threshold = options.voc_iou_threshold();
  FRCNN_REQUIRE(threshold >= 0 && threshold < 1,
                "voc_iou_threshold must be at least 0 and below 1, not ",
                threshold);
  FRCNN_ASSIGN_OR_RETURN(const auto ranked,
                         eval_internal::RankByClass(
                             truth, detections, std::numeric_limits<int>::max(),
                             std::bind_front(MatchNearest, threshold)));

  std::vector<int64_t> objects(truth.categories_size());
  for (const roidb::Image& image : truth.images()) {
    for (const roidb::Object& object : image.objects()) {
      objects[object.label() - 1] += eval_internal::MustBeFound(object);
    }
  }

  VocScores scores = {.iou_threshold = threshold};
  eval_internal::Mean map07;
  eval_internal::Mean map;
  for (int c = 0; c < truth.categories_size(); ++c) {
    VocClassScores& of_class =
        scores.per_class.emplace_back(truth.categories(c).name());
    if (objects[c] == 0) continue;
    const eval_internal::PrecisionCurve curve(ranked[c], kOnlyCriterion,
                                              objects[c]);
    of_class.ap07 = curve.MeanAt(kRecalls);
    of_class.ap = curve.Area();
    map07.Add(of_class.ap07);
    map.Add(of_class.ap);
  }
  scores.map07 = map07.value();
  scores.map = map.value();
  return scores;
}

}  // namespace frcnn
