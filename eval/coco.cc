#include "frcnn/eval/coco.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <functional>
#include <span>
#include <tuple>
#include <utility>

#include "absl/container/inlined_vector.h"
#include "absl/functional/function_ref.h"
#include "frcnn/base/parallel.h"
#include "frcnn/base/status.h"
#include "frcnn/data/keypoints.h"
#include "frcnn/eval/internal/checks.h"
#include "frcnn/eval/internal/curve.h"
#include "frcnn/eval/internal/overlap.h"
#include "frcnn/eval/internal/ranking.h"
#include "frcnn/eval/internal/similarity.h"
#include "frcnn/eval/sigmas.h"

namespace frcnn {
namespace {

using eval_internal::Criteria;
using eval_internal::Mean;
using eval_internal::Objects;
using eval_internal::Verdict;

// All that differs between scoring boxes, masks and keypoints.
struct Task {
  // As in internal/similarity.h, for objects of one class.
  absl::FunctionRef<std::vector<Pairing>(const roidb::Image& image,
                                         Objects truths, Objects detections)>
      similar_pairs;
  absl::FunctionRef<bool(const roidb::Object& truth)> must_be_found;
};

// numpy.linspace, with its rounding: pycocotools' 0.35 is just above 35 / 100.
template <size_t kCount>
constexpr std::array<double, kCount> Linspace(double first, double last) {
  std::array<double, kCount> values{};
  const double step = (last - first) / (kCount - 1);
  for (size_t i = 0; i < kCount; ++i) values[i] = i * step + first;
  values.back() = last;
  return values;
}

constexpr int kThresholdCount = 10;
constexpr auto kThresholds = Linspace<kThresholdCount>(0.5, 0.95);
constexpr int kAt50 = 0;
constexpr int kAt75 = 5;
constexpr auto kRecalls = Linspace<101>(0, 1);

enum Size { kAll, kSmall, kMedium, kLarge, kSizeCount };
// Both ends belong to a range.
constexpr std::array<std::pair<double, double>, kSizeCount> kAreaRanges = {
    {{0, 1e10}, {0, 32 * 32}, {32 * 32, 96 * 96}, {96 * 96, 1e10}}};

// A criterion is a size range with a threshold. All 40 are matched at once.
constexpr Criteria Criterion(int size, int threshold) {
  return Criteria{1} << (size * kThresholdCount + threshold);
}

constexpr Criteria CriteriaOfSize(int size) {
  return Criterion(size + 1, 0) - Criterion(size, 0);
}

Criteria CriteriaOfArea(double area) {
  Criteria criteria = 0;
  for (int size = 0; size < kSizeCount; ++size) {
    const auto [least, most] = kAreaRanges[size];
    if (area >= least && area <= most) criteria |= CriteriaOfSize(size);
  }
  return criteria;
}

Criteria CriteriaMetBy(double similarity) {
  Criteria criteria = 0;
  for (int t = 0; t < kThresholdCount && similarity >= kThresholds[t]; ++t) {
    for (int size = 0; size < kSizeCount; ++size)
      criteria |= Criterion(size, t);
  }
  return criteria;
}

// The criteria under which `truth` counts.
Criteria CriteriaOfTruth(const Task& task, const roidb::Object& truth) {
  if (!task.must_be_found(truth)) return 0;
  return CriteriaOfArea(eval_internal::AreaOf(truth));
}

// Each detection in turn takes the most similar free object that counts, or
// failing that one that does not, which makes the detection ignored.
void MatchGreedily(const Task& task, const roidb::Image& image, Objects truths,
                   Objects detections, std::span<Verdict> verdicts) {
  struct State {
    Criteria counts = 0;
    Criteria taken = 0;
  };
  absl::InlinedVector<State, 16> states;
  for (const roidb::Object* truth : truths)
    states.push_back({CriteriaOfTruth(task, *truth)});

  std::vector<Pairing> pairs;
  if (!truths.empty()) pairs = task.similar_pairs(image, truths, detections);
  // Of equally similar objects the last one wins, as in pycocotools.
  std::ranges::sort(pairs, {}, [](const Pairing& pair) {
    return std::tuple(pair.row, -pair.gain, -pair.column);
  });
  for (int d = 0; d < std::ssize(detections); ++d) {
    const auto candidates =
        std::ranges::equal_range(pairs, d, {}, &Pairing::row);
    Criteria unmatched = ~Criteria{0};
    const auto take = [&](bool counting) {
      Criteria matched = 0;
      for (const auto& [row, t, similarity] : candidates) {
        State& state = states[t];
        const Criteria eligible = counting ? state.counts : ~state.counts;
        const Criteria won =
            CriteriaMetBy(similarity) & eligible & unmatched & ~state.taken;
        if (!truths[t]->crowd()) state.taken |= won;
        unmatched &= ~won;
        matched |= won;
      }
      return matched;
    };
    verdicts[d].hit = take(true);
    verdicts[d].ignored = take(false);
    verdicts[d].ignored |=
        unmatched & ~CriteriaOfArea(eval_internal::AreaOf(*detections[d]));
  }
}

// One class in one size range.
struct Cell {
  int64_t objects = 0;
  std::array<double, kThresholdCount> ap{};
  std::span<const Verdict> ranked;
};
using ClassCells = std::array<Cell, kSizeCount>;

std::vector<ClassCells> Accumulate(
    const Task& task, const roidb::Roidb& truth,
    std::span<const std::vector<Verdict>> ranked) {
  std::vector<ClassCells> classes(ranked.size());
  for (const roidb::Image& image : truth.images()) {
    if (image.unlabelled()) continue;
    for (const roidb::Object& object : image.objects()) {
      const Criteria counts = CriteriaOfTruth(task, object);
      for (int size = 0; size < kSizeCount; ++size) {
        classes[object.label() - 1][size].objects +=
            (counts & CriteriaOfSize(size)) != 0;
      }
    }
  }
  ParallelFor(std::ssize(classes) * kSizeCount, [&](int64_t i) {
    const int size = i % kSizeCount;
    Cell& cell = classes[i / kSizeCount][size];
    cell.ranked = ranked[i / kSizeCount];
    if (cell.objects == 0) return;
    for (int t = 0; t < kThresholdCount; ++t) {
      cell.ap[t] = eval_internal::PrecisionCurve(
                       cell.ranked, Criterion(size, t), cell.objects)
                       .MeanAt(kRecalls);
    }
  });
  return classes;
}

double MeanApAt(std::span<const ClassCells> classes, Size size, int threshold) {
  Mean mean;
  for (const ClassCells& cells : classes) {
    if (cells[size].objects > 0) mean.Add(cells[size].ap[threshold]);
  }
  return mean.value();
}

double MeanAp(std::span<const ClassCells> classes, Size size) {
  Mean mean;
  for (int t = 0; t < kThresholdCount; ++t)
    mean.Add(MeanApAt(classes, size, t));
  return mean.value();
}

double MeanRecall(std::span<const ClassCells> classes, Size size,
                  int max_detections, Criteria thresholds = ~Criteria{0}) {
  const Criteria criteria = CriteriaOfSize(size) & thresholds;
  Mean mean;
  for (const ClassCells& cells : classes) {
    const Cell& cell = cells[size];
    if (cell.objects == 0) continue;
    int64_t hits = 0;
    for (const Verdict& verdict : cell.ranked) {
      if (verdict.hit && verdict.rank < max_detections)
        hits += std::popcount(verdict.hit & criteria);
    }
    mean.Add(static_cast<double>(hits) /
             (cell.objects * std::popcount(criteria)));
  }
  return mean.value();
}

absl::StatusOr<CocoScores> ScoreTask(const Task& task,
                                     const roidb::Roidb& truth,
                                     DetectionLists detections,
                                     int max_detections) {
  FRCNN_REQUIRE(max_detections > 0, "max_detections must be positive, not ",
                max_detections);
  const auto ranked = eval_internal::RankByClass(
      truth, detections, max_detections, std::bind_front(MatchGreedily, task));
  const std::vector<ClassCells> classes = Accumulate(task, truth, ranked);
  CocoScores scores = {
      .ap = MeanAp(classes, kAll),
      .ap50 = MeanApAt(classes, kAll, kAt50),
      .ap75 = MeanApAt(classes, kAll, kAt75),
      .ap_small = MeanAp(classes, kSmall),
      .ap_medium = MeanAp(classes, kMedium),
      .ap_large = MeanAp(classes, kLarge),
      .ar1 = MeanRecall(classes, kAll, 1),
      .ar10 = MeanRecall(classes, kAll, 10),
      .ar100 = MeanRecall(classes, kAll, 100),
      .ar = MeanRecall(classes, kAll, max_detections),
      .ar50 = MeanRecall(classes, kAll, max_detections, Criterion(kAll, kAt50)),
      .ar75 = MeanRecall(classes, kAll, max_detections, Criterion(kAll, kAt75)),
      .ar_small = MeanRecall(classes, kSmall, max_detections),
      .ar_medium = MeanRecall(classes, kMedium, max_detections),
      .ar_large = MeanRecall(classes, kLarge, max_detections),
      .max_detections = max_detections,
  };
  for (int c = 0; c < truth.categories_size(); ++c) {
    const std::span one(&classes[c], 1);
    scores.per_class.push_back({
        .name = truth.categories(c).name(),
        .objects = classes[c][kAll].objects,
        .ap = MeanAp(one, kAll),
        .ap50 = MeanApAt(one, kAll, kAt50),
    });
  }
  return scores;
}

}  // namespace

absl::StatusOr<CocoScores> ScoreCocoBoxes(const roidb::Roidb& truth,
                                          DetectionLists detections,
                                          const ScoreOptions& options) {
  FRCNN_RETURN_IF_ERROR(eval_internal::CheckBoxes(truth, detections));
  const auto similar = [](const roidb::Image& /*image*/, Objects truths,
                          Objects found) {
    return eval_internal::SimilarBoxes(truths, found, kThresholds.front());
  };
  return ScoreTask({similar, eval_internal::MustBeFound}, truth, detections,
                   options.max_detections());
}

absl::StatusOr<CocoScores> ScoreCocoMasks(const roidb::Roidb& truth,
                                          DetectionLists detections,
                                          const ScoreOptions& options) {
  FRCNN_RETURN_IF_ERROR(eval_internal::CheckMasks(truth, detections));
  const auto similar = [](const roidb::Image& image, Objects truths,
                          Objects found) {
    return eval_internal::SimilarMasks(image, truths, found,
                                       kThresholds.front());
  };
  const auto must_be_found = [](const roidb::Object& object) {
    return eval_internal::MustBeFound(object) && object.has_mask();
  };
  return ScoreTask({similar, must_be_found}, truth, detections,
                   options.max_detections());
}

absl::StatusOr<CocoScores> ScoreCocoKeypoints(const roidb::Roidb& truth,
                                              DetectionLists detections,
                                              const ScoreOptions& options) {
  FRCNN_ASSIGN_OR_RETURN(const std::vector<int> counts,
                         eval_internal::CheckKeypoints(truth, detections));
  std::vector<std::vector<double>> sigmas;
  sigmas.reserve(counts.size());
  for (int c = 0; c < truth.categories_size(); ++c)
    sigmas.push_back(KeypointSigmas(truth.categories(c), counts[c]));
  const auto similar = [&](const roidb::Image& /*image*/, Objects truths,
                           Objects found) {
    return eval_internal::SimilarPoses(sigmas[truths[0]->label() - 1], truths,
                                       found, kThresholds.front());
  };
  const auto must_be_found = [](const roidb::Object& object) {
    return eval_internal::MustBeFound(object) &&
           CountLabelledKeypoints(object) > 0;
  };
  return ScoreTask({similar, must_be_found}, truth, detections,
                   options.max_keypoint_detections());
}

}  // namespace frcnn
