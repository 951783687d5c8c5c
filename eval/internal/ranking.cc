#include "frcnn/eval/internal/ranking.h"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <functional>
#include <numeric>
#include <string_view>
#include <tuple>
#include <utility>

#include "absl/strings/str_cat.h"
#include "frcnn/base/parallel.h"
#include "frcnn/base/status.h"

namespace frcnn::eval_internal {
namespace {

constexpr int64_t kImagesPerTask = 16;

absl::Status CheckObject(const roidb::Object& object, int categories) {
  FRCNN_REQUIRE(object.label() >= 1 && object.label() <= categories, "label ",
                object.label(), " is not one of the data set's ", categories,
                " classes, which count from 1");
  FRCNN_REQUIRE(std::isfinite(object.score()), "a score is not finite");
  const roidb::Box& box = object.box();
  FRCNN_REQUIRE(std::isfinite(box.x1() + box.y1() + box.x2() + box.y2()),
                "a box is not finite");
  return absl::OkStatus();
}

template <typename Range>
absl::StatusOr<std::vector<const roidb::Object*>> CheckedPointers(
    const Range& objects, int categories) {
  std::vector<const roidb::Object*> pointers;
  pointers.reserve(objects.size());
  for (const roidb::Object& object : objects) {
    FRCNN_RETURN_IF_ERROR(CheckObject(object, categories));
    pointers.push_back(&object);
  }
  return pointers;
}

absl::StatusOr<std::vector<Verdict>> JudgeImage(
    const roidb::Image& image, const std::vector<roidb::Object>& found,
    int categories, size_t max_detections, Judge judge) {
  FRCNN_ASSIGN_OR_RETURN(auto truths,
                         CheckedPointers(image.objects(), categories));
  FRCNN_ASSIGN_OR_RETURN(auto detections, CheckedPointers(found, categories));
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
    judge(std::ranges::equal_range(truths, label, {}, &roidb::Object::label),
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

absl::StatusOr<std::vector<std::vector<Verdict>>> RankByClass(
    const roidb::Roidb& truth, DetectionLists detections, int max_detections,
    Judge judge) {
  FRCNN_REQUIRE(std::ssize(detections) == truth.images_size(), "there are ",
                detections.size(), " lists of detections for ",
                truth.images_size(), " images; give one for each");
  std::vector<absl::StatusOr<std::vector<Verdict>>> by_image(detections.size());
  ParallelForRanges(
      truth.images_size(), kImagesPerTask, [&](int64_t begin, int64_t end) {
        for (int64_t i = begin; i < end; ++i) {
          by_image[i] =
              JudgeImage(truth.images(i), detections[i],
                         truth.categories_size(), max_detections, judge);
        }
      });

  std::vector<std::vector<Verdict>> by_class(truth.categories_size());
  for (const int i : OrderById(truth)) {
    if (!by_image[i].ok()) {
      return WithContext(by_image[i].status(),
                         absl::StrCat("cannot score ", truth.images(i).path()));
    }
    for (const Verdict& verdict : *by_image[i])
      by_class[verdict.label - 1].push_back(verdict);
  }
  ParallelFor(truth.categories_size(), [&](int64_t c) {
    std::ranges::stable_sort(by_class[c], std::greater(), &Verdict::score);
  });
  return by_class;
}

}  // namespace frcnn::eval_internal
