#include "frcnn/eval/recall.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <functional>
#include <numeric>

#include "absl/container/flat_hash_set.h"
#include "frcnn/base/parallel.h"
#include "frcnn/base/status.h"
#include "frcnn/eval/internal/overlap.h"
#include "frcnn/eval/internal/ranking.h"

namespace frcnn {
namespace {

constexpr std::array<double, 10> kThresholds = {0.5,  0.55, 0.6,  0.65, 0.7,
                                                0.75, 0.8,  0.85, 0.9,  0.95};
constexpr int kAt50 = 0;
constexpr int kAt70 = 4;

// Objects covered at each threshold.
using Hits = std::array<int64_t, kThresholds.size()>;

struct Pair {
  double iou;
  int object;
  // The proposal's place by score.
  int rank;
};

// The pairs that reach the lowest threshold, best first.
std::vector<Pair> FindPairs(const roidb::Image& image,
                            const std::vector<roidb::Object>& proposals) {
  std::vector<int> order(proposals.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(),
                           [&](int i) { return proposals[i].score(); });
  std::vector<Pair> pairs;
  for (int i = 0; i < image.objects_size(); ++i) {
    if (!eval_internal::MustBeFound(image.objects(i))) continue;
    for (int rank = 0; rank < std::ssize(order); ++rank) {
      const double iou =
          eval_internal::BoxOverlap(proposals[order[rank]], image.objects(i));
      if (iou >= kThresholds[0]) pairs.push_back({iou, i, rank});
    }
  }
  std::ranges::stable_sort(pairs, std::greater(), &Pair::iou);
  return pairs;
}

void AddHits(const std::vector<Pair>& pairs, int limit, Hits& hits) {
  absl::flat_hash_set<int> objects;
  absl::flat_hash_set<int> ranks;
  for (const Pair& pair : pairs) {
    if (pair.rank >= limit || objects.contains(pair.object) ||
        !ranks.insert(pair.rank).second) {
      continue;
    }
    objects.insert(pair.object);
    for (size_t t = 0; t < hits.size(); ++t)
      hits[t] += pair.iou >= kThresholds[t];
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
    objects += std::ranges::count_if(truth.images(i).objects(),
                                     eval_internal::MustBeFound);
    for (const roidb::Object& proposal : proposals[i]) {
      FRCNN_REQUIRE(
          std::isfinite(proposal.score() + eval_internal::BoxArea(proposal)),
          "a proposal of ", truth.images(i).path(), " is not finite");
    }
  }
  std::vector<std::vector<Pair>> pairs(proposals.size());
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
    for (const std::vector<Pair>& image : pairs) AddHits(image, limit, hits);
    recall.recall50 = hits[kAt50] / objects;
    recall.recall70 = hits[kAt70] / objects;
    recall.average =
        std::reduce(hits.begin(), hits.end()) / (objects * hits.size());
  }
  return recalls;
}

}  // namespace frcnn
