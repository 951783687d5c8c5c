#include "frcnn/eval/internal/similarity.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "absl/container/inlined_vector.h"
#include "frcnn/data/keypoints.h"
#include "frcnn/data/raster.h"
#include "frcnn/data/records.h"
#include "frcnn/eval/internal/overlap.h"
#include "frcnn/geometry/matching/touching.h"

namespace frcnn::eval_internal {
namespace {

using Boxes = absl::InlinedVector<Box, 16>;

constexpr Box kNowhere = {1, 1, 0, 0};

// `similarity(d, t)` is under `least` unless their boxes touch.
template <typename Similarity>
std::vector<Pairing> SimilarPairs(const Boxes& truths, const Boxes& detections,
                                  double least, Similarity similarity) {
  std::vector<Pairing> pairs;
  ForEachTouchingPair(detections, truths, [&](int d, int t) {
    if (const double gain = similarity(d, t); gain >= least)
      pairs.push_back({d, t, gain});
  });
  return pairs;
}

Boxes BoxesOf(Objects objects) {
  Boxes boxes;
  boxes.reserve(objects.size());
  for (const roidb::Object* object : objects)
    boxes.push_back(Around(object->box()));
  return boxes;
}

std::pair<int, int> MaskSize(const roidb::Image& image, Objects truths,
                             Objects detections) {
  for (const Objects objects : {truths, detections}) {
    for (const roidb::Object* object : objects) {
      const roidb::RunLengths& runs = object->mask().runs();
      if (!runs.counts().empty()) return {runs.height(), runs.width()};
    }
  }
  return {image.height(), image.width()};
}

bool IsLabelled(const roidb::Object& truth, int keypoint) {
  return truth.keypoints(3 * keypoint + 2) > 0;
}

bool HasPose(const roidb::Object& truth) {
  for (int k = 0; k < truth.keypoints_size() / 3; ++k) {
    if (IsLabelled(truth, k)) return true;
  }
  return false;
}

// With no labelled keypoint, any point in here is right.
roidb::Box Surroundings(const roidb::Box& box) {
  const double width = box.x2() - box.x1();
  const double height = box.y2() - box.y1();
  return MakeBox(box.x1() - width, box.y1() - height, box.x2() + width,
                 box.y2() + height);
}

double PoseSimilarity(std::span<const double> sigmas,
                      const roidb::Object& detection,
                      const roidb::Object& truth) {
  const bool posed = HasPose(truth);
  const roidb::Box region = posed ? roidb::Box() : Surroundings(truth.box());
  const double area = AreaOf(truth) + std::numeric_limits<double>::epsilon();
  double sum = 0;
  int count = 0;
  for (int k = 0; k < std::ssize(sigmas); ++k) {
    if (posed && !IsLabelled(truth, k)) continue;
    const double x = detection.keypoints(3 * k);
    const double y = detection.keypoints(3 * k + 1);
    const double dx = posed ? x - truth.keypoints(3 * k)
                            : std::max({region.x1() - x, x - region.x2(), 0.0});
    const double dy = posed ? y - truth.keypoints(3 * k + 1)
                            : std::max({region.y1() - y, y - region.y2(), 0.0});
    sum +=
        std::exp(-(dx * dx + dy * dy) / (4 * sigmas[k] * sigmas[k]) / area / 2);
    ++count;
  }
  return sum / count;
}

}  // namespace

Box Around(const roidb::Box& box, double margin) {
  return {static_cast<float>(box.x1() - margin),
          static_cast<float>(box.y1() - margin),
          static_cast<float>(box.x2() + margin),
          static_cast<float>(box.y2() + margin)};
}

std::vector<Pairing> SimilarBoxes(Objects truths, Objects detections,
                                  double least) {
  return SimilarPairs(
      BoxesOf(truths), BoxesOf(detections), least,
      [&](int d, int t) { return BoxOverlap(*detections[d], *truths[t]); });
}

std::vector<Pairing> SimilarMasks(const roidb::Image& image, Objects truths,
                                  Objects detections, double least) {
  const auto [height, width] = MaskSize(image, truths, detections);
  const auto rasterize = [&](Objects objects, Boxes& extents) {
    std::vector<Raster> rasters;
    rasters.reserve(objects.size());
    for (const roidb::Object* object : objects) {
      const Raster& raster =
          rasters.emplace_back(object->mask(), height, width);
      extents.push_back(object->has_mask() ? raster.extent()
                                           : Around(object->box()));
    }
    return rasters;
  };
  Boxes true_extents, found_extents;
  const std::vector<Raster> wanted = rasterize(truths, true_extents);
  const std::vector<Raster> found = rasterize(detections, found_extents);
  return SimilarPairs(true_extents, found_extents, least, [&](int d, int t) {
    if (!truths[t]->has_mask()) return BoxOverlap(*detections[d], *truths[t]);
    const double shared = found[d].Shared(wanted[t]);
    if (shared == 0) return 0.0;
    return shared / (truths[t]->crowd()
                         ? found[d].area()
                         : found[d].area() + wanted[t].area() - shared);
  });
}

std::vector<Pairing> SimilarPoses(std::span<const double> sigmas,
                                  Objects truths, Objects detections,
                                  double least) {
  if (sigmas.empty()) return {};
  // A mean of at least `least` needs one keypoint that is as good.
  const double reach =
      2 * std::ranges::max(sigmas) * std::sqrt(-2 * std::log(least));
  Boxes reaches, extents;
  for (const roidb::Object* truth : truths) {
    reaches.push_back(
        Around(HasPose(*truth) ? KeypointExtent(*truth, /*labelled_only=*/true)
                               : Surroundings(truth->box()),
               reach * std::sqrt(std::max(AreaOf(*truth), 0.0)) + 1));
  }
  for (const roidb::Object* detection : detections) {
    extents.push_back(
        detection->keypoints().empty()
            ? kNowhere
            : Around(KeypointExtent(*detection, /*labelled_only=*/false)));
  }
  return SimilarPairs(reaches, extents, least, [&](int d, int t) {
    return PoseSimilarity(sigmas, *detections[d], *truths[t]);
  });
}

}  // namespace frcnn::eval_internal
