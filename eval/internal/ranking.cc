#include "frcnn/eval/internal/ranking.h"

#include <algorithm>
#include <cstddef>
#include <functional>
#include <numeric>
#include <string_view>
#include <tuple>
#include <utility>

#include "frcnn/base/parallel.h"

namespace frcnn::eval_internal {
namespace {

constexpr int64_t kImagesPerTask = 16;

std::vector<Verdict> JudgeImage(const roidb::Image& image,
                                const std::vector<roidb::Object>& found,
                                size_t max_detections, Judge judge) {
  if (image.unlabelled()) return {};
  auto truths = PointersTo(image.objects());
  auto detections = PointersTo(found);
  std::ranges::stable_sort(truths, {}, &roidb::Object::label);
  std::ranges::stable_sort(detections, {}, [](const roidb::Object* detection) {
    return std::pair(detection->label(), -detection->score());
  });

  std::vector<Verdict> verdicts;
  verdicts.reserve(detections.size());
  for (Objects rest = detections; !rest.empty();) {
    const int label = rest.front()->label();
    const Objects all =
        std::ranges::equal_range(rest, label, {}, &roidb::Object::label);
    const Objects best = all.first(std::min(all.size(), max_detections));
    int32_t rank = 0;
    for (const roidb::Object* detection : best) {
      verdicts.push_back(
          {.score = detection->score(), .label = label, .rank = rank++});
    }
    judge(image,
          std::ranges::equal_range(truths, label, {}, &roidb::Object::label),
          best, std::span(verdicts).last(best.size()));
    rest = rest.subspan(all.size());
  }
  return verdicts;
}

// pycocotools visits images by id, which decides between equal scores.
std::vector<int> OrderById(const roidb::Roidb& truth) {
  std::vector<int> order(truth.images_size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](int i) {
    const roidb::Id& id = truth.images(i).id();
    return std::tuple<int64_t, std::string_view>(id.number(), id.text());
  });
  return order;
}

}  // namespace

std::vector<std::vector<Verdict>> RankByClass(const roidb::Roidb& truth,
                                              DetectionLists detections,
                                              int max_detections, Judge judge) {
  std::vector<std::vector<Verdict>> by_image(detections.size());
  ParallelForRanges(
      truth.images_size(), kImagesPerTask, [&](int64_t begin, int64_t end) {
        for (int64_t i = begin; i < end; ++i) {
          by_image[i] =
              JudgeImage(truth.images(i), detections[i], max_detections, judge);
        }
      });

  std::vector<std::vector<Verdict>> by_class(truth.categories_size());
  for (const int i : OrderById(truth)) {
    for (const Verdict& verdict : by_image[i])
      by_class[verdict.label - 1].push_back(verdict);
  }
  ParallelFor(truth.categories_size(), [&](int64_t c) {
    std::ranges::stable_sort(by_class[c], std::greater(), &Verdict::score);
  });
  return by_class;
}

}  // namespace frcnn::eval_internal
