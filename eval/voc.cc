#include "frcnn/eval/voc.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <functional>
#include <limits>
#include <optional>
#include <span>
#include <utility>

#include "frcnn/base/status.h"
#include "frcnn/eval/internal/checks.h"
#include "frcnn/eval/internal/curve.h"
#include "frcnn/eval/internal/ranking.h"
#include "frcnn/eval/internal/similarity.h"

namespace frcnn {
namespace {

using eval_internal::Objects;
using eval_internal::Verdict;

constexpr eval_internal::Criteria kOnlyCriterion = 1;

// Not multiples of 0.1: a recall of 3 in 5 must reach 0.6, and 6 * 0.1 is more.
constexpr std::array<double, 11> kRecalls = {0,   0.1, 0.2, 0.3, 0.4, 0.5,
                                             0.6, 0.7, 0.8, 0.9, 1};

void MatchNearest(double threshold, const roidb::Image& /*image*/,
                  Objects truths, Objects detections,
                  std::span<Verdict> verdicts) {
  if (truths.empty()) return;
  std::vector<Pairing> pairs = eval_internal::SimilarBoxes(
      truths, detections, std::nextafter(threshold, 1));
  std::ranges::sort(pairs, {}, [](const Pairing& pair) {
    return std::pair(pair.row, pair.column);
  });
  std::vector<bool> found(truths.size());
  for (int d = 0; d < std::ssize(detections); ++d) {
    std::optional<int> nearest;
    double best = 0;
    bool in_crowd = false;
    for (const Pairing& pair :
         std::ranges::equal_range(pairs, d, {}, &Pairing::row)) {
      if (truths[pair.column]->crowd()) {
        in_crowd = true;
      } else if (pair.gain > best) {
        best = pair.gain;
        nearest = pair.column;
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
  FRCNN_RETURN_IF_ERROR(eval_internal::CheckBoxes(truth, detections));
  const auto ranked = eval_internal::RankByClass(
      truth, detections, std::numeric_limits<int>::max(),
      std::bind_front(MatchNearest, threshold));

  std::vector<int64_t> objects(truth.categories_size());
  for (const roidb::Image& image : truth.images()) {
    if (image.unlabelled()) continue;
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
