#include "frcnn/eval/internal/checks.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numeric>

#include "frcnn/base/parallel.h"
#include "frcnn/base/status.h"
#include "frcnn/data/records.h"

namespace frcnn::eval_internal {
namespace {

constexpr int64_t kImagesPerTask = 64;

// Calls a copy of `check`, fresh for each image, on each of that image's true
// objects and then its detections.
template <typename Check>
absl::Status CheckEach(const roidb::Roidb& truth, DetectionLists detections,
                       const Check& check) {
  std::vector<absl::Status> statuses(truth.images_size());
  ParallelForRanges(truth.images_size(), kImagesPerTask,
                    [&](int64_t begin, int64_t end) {
                      for (int64_t i = begin; i < end; ++i) {
                        const roidb::Image& image = truth.images(i);
                        Check own = check;
                        for (const roidb::Object& object : image.objects())
                          statuses[i].Update(own(image, object));
                        for (const roidb::Object& object : detections[i])
                          statuses[i].Update(own(image, object));
                      }
                    });
  const auto failure = std::ranges::find_if_not(statuses, &absl::Status::ok);
  if (failure == statuses.end()) return absl::OkStatus();
  const roidb::Image& image = truth.images(failure - statuses.begin());
  return WithContext(
      *failure,
      absl::StrCat("cannot score ",
                   image.path().empty() ? IdText(image.id()) : image.path()));
}

template <typename Numbers>
bool AllFinite(const Numbers& numbers) {
  return std::isfinite(std::accumulate(numbers.begin(), numbers.end(), 0.0));
}

struct MaskCheck {
  absl::Status operator()(const roidb::Image& image,
                          const roidb::Object& object) {
    if (height <= 0 || width <= 0) {
      height = image.height();
      width = image.width();
    }
    const bool sized = height > 0 && width > 0;
    for (const roidb::Polygon& ring : object.mask().polygons()) {
      FRCNN_REQUIRE(AllFinite(ring.points()), "a polygon is not finite");
      FRCNN_REQUIRE(
          !object.has_score() || std::min(image.height(), image.width()) > 0,
          "polygons need the image's width and height");
    }
    const roidb::RunLengths& runs = object.mask().runs();
    if (runs.counts().empty()) return absl::OkStatus();
    FRCNN_REQUIRE(!sized || (runs.height() == height && runs.width() == width),
                  "a mask is ", runs.width(), "x", runs.height(),
                  ", but the image is ", width, "x", height);
    height = runs.height();
    width = runs.width();
    FRCNN_REQUIRE(
        height > 0 && width > 0 &&
            std::accumulate(runs.counts().begin(), runs.counts().end(),
                            int64_t{0}) == height * width,
        "a mask's runs do not add up to its ", width, "x", height, " pixels");
    return absl::OkStatus();
  }

  int64_t height = 0;
  int64_t width = 0;
};

}  // namespace

absl::Status CheckBoxes(const roidb::Roidb& truth, DetectionLists detections) {
  FRCNN_REQUIRE(std::ssize(detections) == truth.images_size(), "there are ",
                detections.size(), " lists of detections for ",
                truth.images_size(), " images; give one for each");
  const int categories = truth.categories_size();
  return CheckEach(
      truth, detections,
      [&](const roidb::Image& /*image*/, const roidb::Object& object) {
        FRCNN_REQUIRE(object.label() >= 1 && object.label() <= categories,
                      "label ", object.label(),
                      " is not one of the data set's ", categories,
                      " classes, which count from 1");
        FRCNN_REQUIRE(std::isfinite(object.score()), "a score is not finite");
        const roidb::Box& box = object.box();
        FRCNN_REQUIRE(std::isfinite(box.x1() + box.y1() + box.x2() + box.y2()),
                      "a box is not finite");
        return absl::OkStatus();
      });
}

absl::Status CheckMasks(const roidb::Roidb& truth, DetectionLists detections) {
  FRCNN_RETURN_IF_ERROR(CheckBoxes(truth, detections));
  return CheckEach(truth, detections, MaskCheck());
}

absl::StatusOr<std::vector<int>> CheckKeypoints(const roidb::Roidb& truth,
                                                DetectionLists detections) {
  FRCNN_RETURN_IF_ERROR(CheckBoxes(truth, detections));
  std::vector<int> counts(truth.categories_size());
  for (const roidb::Image& image : truth.images()) {
    for (const roidb::Object& object : image.objects()) {
      int& count = counts[object.label() - 1];
      count = std::max(count, object.keypoints_size() / 3);
    }
  }
  FRCNN_RETURN_IF_ERROR(CheckEach(
      truth, detections,
      [&](const roidb::Image& /*image*/, const roidb::Object& object) {
        const int wanted = counts[object.label() - 1];
        const int size = object.keypoints_size();
        FRCNN_REQUIRE(size == 0 || wanted == 0 || size == 3 * wanted,
                      object.has_score() ? "a detection" : "an object", " has ",
                      size / 3, " keypoints, but the data's class \"",
                      truth.categories(object.label() - 1).name(), "\" has ",
                      wanted);
        FRCNN_REQUIRE(AllFinite(object.keypoints()) &&
                          AllFinite(object.keypoint_scores()),
                      "a keypoint is not finite");
        return absl::OkStatus();
      }));
  return counts;
}

}  // namespace frcnn::eval_internal
