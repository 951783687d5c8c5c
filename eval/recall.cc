#include "frcnn/eval/recall.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <functional>
#include <numeric>
#include <tuple>
#include <utility>

#include "frcnn/base/parallel.h"
#include "frcnn/base/status.h"
#include "frcnn/eval/internal/overlap.h"
#include "frcnn/eval/internal/ranking.h"
#include "frcnn/eval/internal/similarity.h"

namespace frcnn {
namespace {

constexpr std::array<double, 10> kThresholds = {0.5,  0.55, 0.6,  0.65, 0.7,
                                                0.75, 0.8,  0.85, 0.9,  0.95};
constexpr int kAt50 = 0;
constexpr int kAt70 = 4;

// Objects covered at each threshold.
using Hits = std::array<int64_t, kThresholds.size()>;

// The pairs that reach the lowest threshold, best first. A pair's row is the
// proposal's place by score.
std::vector<Pairing> FindPairs(const roidb::Image& image,
                               const std::vector<roidb::Object>& proposals) {
  if (image.unlabelled()) return {};
  auto truths = eval_internal::PointersTo(image.objects());
  std::erase_if(truths, [](const roidb::Object* truth) {
    return !eval_internal::MustBeFound(*truth);
  });
  auto ranked = eval_internal::PointersTo(proposals);
  std::ranges::stable_sort(ranked, std::greater(), &roidb::Object::score);
  std::vector<Pairing> pairs =
      eval_internal::SimilarBoxes(truths, ranked, kThresholds[0]);
  std::ranges::sort(pairs, {}, [](const Pairing& pair) {
    return std::tuple(-pair.gain, pair.column, pair.row);
  });
  return pairs;
}

void AddHits(std::vector<Pairing> pairs, int limit, Hits& hits) {
  std::erase_if(pairs, [&](const Pairing& pair) { return pair.row >= limit; });
  for (const Pairing& pair : AssignGreedily(std::move(pairs))) {
    for (size_t t = 0; t < hits.size(); ++t)
      hits[t] += pair.gain >= kThresholds[t];
  }
}

}  // namespace

absl::StatusOr<std::vector<ProposalRecall>> ScoreRecall(
    const roidb::Roidb& truth, DetectionLists proposals,
    const std::vector<int>& limits) {
  FRCNN_REQUIRE(std::ssize(proposals) == truth.images_size(),
                "got proposals for ", proposals.size(), " images, not ",
                truth.images_size());
  double objects = 0;
  for (int i = 0; i < truth.images_size(); ++i) {
    if (truth.images(i).unlabelled()) continue;
    objects += std::ranges::count_if(truth.images(i).objects(),
                                     eval_internal::MustBeFound);
    for (const roidb::Object& proposal : proposals[i]) {
      FRCNN_REQUIRE(
          std::isfinite(proposal.score() + eval_internal::BoxArea(proposal)),
          "a proposal of ", truth.images(i).path(), " is not finite");
    }
  }
  std::vector<std::vector<Pairing>> pairs(proposals.size());
  ParallelFor(truth.images_size(), [&](int64_t i) {
    pairs[i] = FindPairs(truth.images(i), proposals[i]);
  });

  std::vector<ProposalRecall> recalls;
  for (const int limit : limits) {
    FRCNN_REQUIRE(limit > 0, "the number of proposals must be positive, not ",
                  limit);
    ProposalRecall& recall = recalls.emplace_back(limit);
    if (objects == 0) continue;
    Hits hits{};
    for (const std::vector<Pairing>& image : pairs) AddHits(image, limit, hits);
    recall.recall50 = hits[kAt50] / objects;
    recall.recall70 = hits[kAt70] / objects;
    recall.average =
        std::reduce(hits.begin(), hits.end()) / (objects * hits.size());
  }
  return recalls;
}

}  // namespace frcnn
