#include "frcnn/tracking/tracker.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "frcnn/base/status.h"
#include "frcnn/geometry/matching/touching.h"

namespace frcnn {
namespace {

constexpr int kMaxFrames = 1000;
// A velocity is the mean over about this many steps, which evens out the
// jitter of boxes.
constexpr int64_t kVelocitySteps = 8;

double ScoreOf(const roidb::Object& detection) {
  return detection.has_score() ? detection.score() : HUGE_VAL;
}

double AreaOf(const roidb::Box& box) {
  return std::max(box.x2() - box.x1(), 0.0) * (box.y2() - box.y1());
}

void DropKeypoints(double min_score, roidb::Object& detection) {
  const int count = std::min(detection.keypoint_scores_size(),
                             detection.keypoints_size() / 3);
  for (int k = 0; k < count; ++k) {
    if (detection.keypoint_scores(k) < min_score)
      std::fill_n(detection.mutable_keypoints()->begin() + 3 * int64_t{k}, 3,
                  0);
  }
}

}  // namespace

absl::StatusOr<Tracker> Tracker::Create(const TrackerOptions& options,
                                        const roidb::Category& posed) {
  const auto weights = {options.box_weight(), options.pose_weight(),
                        options.appearance_weight()};
  const double total = std::reduce(weights.begin(), weights.end());
  FRCNN_REQUIRE(std::min(weights) >= 0 && total > 0 && std::isfinite(total),
                "one of box_weight, pose_weight and appearance_weight must be "
                "positive, and none negative");
  FRCNN_REQUIRE(options.max_cost() > 0 && options.max_cost() <= 1,
                "max_cost must be above 0 and at most 1, not ",
                options.max_cost());
  FRCNN_REQUIRE(options.max_gap() >= 0 && options.max_gap() <= kMaxFrames,
                "max_gap must be from 0 to ", kMaxFrames);
  FRCNN_REQUIRE(options.min_length() >= 1 && options.min_length() <= kMaxFrames,
                "min_length must be from 1 to ", kMaxFrames);
  FRCNN_REQUIRE(options.smoothing() >= 0 && options.smoothing() <= kMaxFrames,
                "smoothing must be from 0 to ", kMaxFrames);
  FRCNN_REQUIRE(!std::isnan(options.min_score()) &&
                    !std::isnan(options.start_score()) &&
                    !std::isnan(options.min_area()),
                "min_score, start_score and min_area must be numbers");
  return Tracker(options, LinkCost(options, posed));
}

Tracker::Tracker(TrackerOptions options, LinkCost cost)
    : options_(std::move(options)), cost_(cost) {}

absl::Status Tracker::Check(const roidb::Object& detection) const {
  const roidb::Box& box = detection.box();
  float sum = 0;
  for (const double value : {box.x1(), box.y1(), box.x2(), box.y2()})
    sum += static_cast<float>(value);
  const auto& features = detection.appearance();
  FRCNN_REQUIRE(
      std::isfinite(std::reduce(features.begin(), features.end(), sum) +
                    detection.score()),
      "a detection is not finite");
  FRCNN_REQUIRE(options_.pose_weight() == 0 || !detection.keypoints().empty(),
                "pose_weight needs detections with keypoints");
  FRCNN_REQUIRE(options_.appearance_weight() == 0 || !features.empty(),
                "appearance_weight needs detections with appearance features");
  return absl::OkStatus();
}

std::vector<Pairing> Tracker::Match(std::span<const Look> looks) const {
  // With no gate, one more link must outweigh any difference in costs.
  const double limit =
      options_.gate() ? options_.max_cost() : looks.size() + 1.0;
  std::vector<Pairing> candidates;
  const auto offer = [&](int d, int t) {
    const Track& track = tracks_[t];
    if (track.age == 0 || track.expected.label != looks[d].label) return;
    const double gain = limit - cost_(track.expected, looks[d]);
    if (gain > 0) candidates.push_back({d, t, gain});
  };
  if (cost_.apart() >= limit) {
    std::vector<Box> found, expected;
    for (const Look& look : looks) found.push_back(look.box);
    for (const Track& track : tracks_) expected.push_back(track.expected.box);
    ForEachTouchingPair(found, expected, offer);
  } else {
    for (int d = 0; d < std::ssize(looks); ++d) {
      for (int t = 0; t < std::ssize(tracks_); ++t) offer(d, t);
    }
  }
  return options_.matching() == TrackerOptions::GREEDY
             ? AssignGreedily(std::move(candidates))
             : AssignOptimally(candidates);
}

void Tracker::Continue(Track& track, Look look) const {
  ++track.detections;
  if (options_.predict_motion()) {
    const Box& expected = track.expected.box;
    Box& found = look.box;
    const float rate =
        0.5f / (track.age * std::min(track.detections, kVelocitySteps));
    track.vx += rate * (found.x1 + found.x2 - expected.x1 - expected.x2);
    track.vy += rate * (found.y1 + found.y2 - expected.y1 - expected.y2);
    // The expectation counts for half, and for half as much with each frame
    // that has gone unseen.
    const float trust = std::exp2(-static_cast<float>(track.age));
    for (float Box::* corner : {&Box::x1, &Box::y1, &Box::x2, &Box::y2})
      found.*corner = std::lerp(found.*corner, expected.*corner, trust);
  }
  track.expected = std::move(look);
  track.age = 0;
}

void Tracker::Assign(std::span<roidb::Object* const> detections,
                     bool may_start) {
  std::vector<Look> looks;
  looks.reserve(detections.size());
  for (const roidb::Object* detection : detections)
    looks.emplace_back(*detection);
  for (const Pairing& link : Match(looks)) {
    Continue(tracks_[link.column], std::move(looks[link.row]));
    detections[link.row]->set_track(tracks_[link.column].id);
  }
  for (int d = 0; may_start && d < std::ssize(detections); ++d) {
    if (detections[d]->has_track()) continue;
    tracks_.push_back({++started_, std::move(looks[d])});
    detections[d]->set_track(started_);
  }
}

absl::Status Tracker::Update(std::vector<roidb::Object>& detections) {
  for (const roidb::Object& detection : detections)
    FRCNN_RETURN_IF_ERROR(Check(detection));
  std::erase_if(tracks_, [&](const Track& track) {
    return track.age > std::min<int64_t>(options_.max_gap(), track.detections);
  });
  for (Track& track : tracks_) {
    ++track.age;
    track.expected.Shift(track.vx, track.vy);
  }

  std::vector<roidb::Object*> sure, doubtful;
  for (roidb::Object& detection : detections) {
    detection.clear_track();
    const double area = AreaOf(detection.box());
    if (ScoreOf(detection) < options_.min_score() || area <= 0 ||
        area < options_.min_area()) {
      continue;
    }
    if (options_.has_min_keypoint_score())
      DropKeypoints(options_.min_keypoint_score(), detection);
    (ScoreOf(detection) >= options_.start_score() ? sure : doubtful)
        .push_back(&detection);
  }
  Assign(sure, /*may_start=*/true);
  Assign(doubtful, /*may_start=*/false);
  std::erase_if(detections,
                [](const roidb::Object& one) { return !one.has_track(); });
  return absl::OkStatus();
}

}  // namespace frcnn
