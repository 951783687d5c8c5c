#include "frcnn/tracking/linker.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "frcnn/base/parallel.h"
#include "frcnn/base/status.h"
#include "frcnn/data/records.h"
#include "frcnn/data/video/sequences.h"

namespace frcnn {
namespace {

// The object `share` of the way from `a` to `b`. It has no mask, and only the
// keypoints that both have.
roidb::Object Between(const roidb::Object& a, const roidb::Object& b,
                      double share) {
  const auto mix = [&](double from, double to) {
    return std::lerp(from, to, share);
  };
  roidb::Object object;
  object.set_label(a.label());
  object.set_track(a.track());
  if (a.has_score()) object.set_score(std::min(a.score(), b.score()));
  *object.mutable_box() =
      MakeBox(mix(a.box().x1(), b.box().x1()), mix(a.box().y1(), b.box().y1()),
              mix(a.box().x2(), b.box().x2()), mix(a.box().y2(), b.box().y2()));
  if (a.keypoints_size() != b.keypoints_size()) return object;
  for (int i = 0; i + 2 < a.keypoints_size(); i += 3) {
    const float state = std::min(a.keypoints(i + 2), b.keypoints(i + 2));
    for (const int axis : {i, i + 1}) {
      object.add_keypoints(state > 0 ? mix(a.keypoints(axis), b.keypoints(axis))
                                     : 0);
    }
    object.add_keypoints(state);
  }
  std::ranges::transform(a.keypoint_scores(), b.keypoint_scores(),
                         google::protobuf::RepeatedFieldBackInserter(
                             object.mutable_keypoint_scores()),
                         std::ranges::min);
  return object;
}

// The median step between the frames that `sequence` lists, which is not 1
// where only every so many were kept.
int64_t UsualStep(const roidb::Roidb& roidb, const Sequence& sequence) {
  std::vector<int64_t> steps = {1};
  for (size_t i = 1; i < sequence.images.size(); ++i) {
    steps.push_back(int64_t{roidb.images(sequence.images[i]).frame()} -
                    roidb.images(sequence.images[i - 1]).frame());
  }
  const auto median = steps.begin() + std::ssize(steps) / 2;
  std::ranges::nth_element(steps, median);
  return std::max<int64_t>(*median, 1);
}

absl::Status LinkSequence(
    const roidb::Roidb& roidb, const Sequence& sequence,
    std::span<const std::vector<roidb::Object>> detections,
    const TrackerOptions& options, Linker::Frames& tracks) {
  FRCNN_ASSIGN_OR_RETURN(
      Linker linker,
      Linker::Create(options, PosedCategory(roidb.categories())));
  // The image of each frame that the linker holds, or -1 for a skipped frame.
  std::deque<int> waiting;
  const auto deliver = [&](Linker::Frames frames) {
    for (std::vector<roidb::Object>& objects : frames) {
      if (waiting.front() >= 0) tracks[waiting.front()] = std::move(objects);
      waiting.pop_front();
    }
  };
  const int64_t step = UsualStep(roidb, sequence);
  int64_t last = roidb.images(sequence.images[0]).frame();
  for (const int i : sequence.images) {
    const int64_t frame = roidb.images(i).frame();
    const int64_t skipped = (frame - std::exchange(last, frame)) / step - 1;
    for (int64_t left = std::clamp<int64_t>(skipped, 0, options.max_gap() + 1);
         left >= 0; --left) {
      waiting.push_back(left > 0 ? -1 : i);
      FRCNN_ASSIGN_OR_RETURN(
          Linker::Frames ready,
          linker.Push(left > 0 ? std::vector<roidb::Object>() : detections[i]));
      deliver(std::move(ready));
    }
  }
  deliver(std::move(linker).Finish());
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Linker> Linker::Create(const TrackerOptions& options,
                                      const roidb::Category& posed) {
  FRCNN_ASSIGN_OR_RETURN(Tracker tracker, Tracker::Create(options, posed));
  return Linker(options, std::move(tracker));
}

Linker::Linker(TrackerOptions options, Tracker tracker)
    : options_(std::move(options)), tracker_(std::move(tracker)) {}

absl::StatusOr<Linker::Frames> Linker::Push(
    std::vector<roidb::Object> detections) {
  FRCNN_RETURN_IF_ERROR(tracker_.Update(detections));
  const int64_t frame = released_ + std::ssize(held_);
  for (size_t place = 0; place < detections.size(); ++place) {
    roidb::Object& object = detections[place];
    object.clear_appearance();
    History& history = histories_[object.track()];
    if (history.detections > 0 && options_.fill_gaps())
      FillGap(history, object);
    Record(frame, object.box(), history);
    ++history.detections;
    history.place = place;
  }
  held_.push_back(std::move(detections));
  Frames ready;
  if (std::ssize(held_) >
      options_.max_gap() +
          std::max(options_.min_length(), options_.smoothing() + 1))
    ready.push_back(Release(options_.min_length()));
  return ready;
}

Linker::Frames Linker::Finish() && {
  const int64_t min_length =
      std::min<int64_t>(options_.min_length(), released_ + std::ssize(held_));
  Frames frames;
  while (!held_.empty()) frames.push_back(Release(min_length));
  return frames;
}

void Linker::Record(int64_t frame, const roidb::Box& box, History& history) {
  history.boxes.push_back({frame, {box.x1(), box.y1(), box.x2(), box.y2()}});
}

void Linker::FillGap(History& history, const roidb::Object& next) {
  const int64_t first = history.boxes.back().frame - released_;
  const int64_t steps = std::ssize(held_) - first;
  for (int64_t step = 1; step < steps; ++step) {
    const roidb::Object& filled = held_[first + step].emplace_back(Between(
        held_[first][history.place], next, static_cast<double>(step) / steps));
    Record(released_ + first + step, filled.box(), history);
  }
}

void Linker::Smooth(History& history, roidb::Object& object) const {
  std::vector<Sighting>& boxes = history.boxes;
  const auto from = [&](int64_t frame) {
    return std::ranges::lower_bound(boxes, frame, {}, &Sighting::frame);
  };
  boxes.erase(boxes.begin(), from(released_ - options_.smoothing()));
  const auto now = from(released_);
  // Only frames that have their twin on the other side count.
  std::array<double, 4> sums = now->corners;
  int reach = 1;
  for (; reach <= now - boxes.begin() && reach < boxes.end() - now &&
         now[reach].frame - now[-reach].frame == 2 * int64_t{reach};
       ++reach) {
    for (size_t i = 0; i < sums.size(); ++i)
      sums[i] += now[-reach].corners[i] + now[reach].corners[i];
  }
  if (reach == 1) return;
  const double count = 2 * reach - 1;
  *object.mutable_box() = MakeBox(sums[0] / count, sums[1] / count,
                                  sums[2] / count, sums[3] / count);
  object.clear_area();
}

std::vector<roidb::Object> Linker::Release(int64_t min_length) {
  std::vector<std::pair<int64_t, roidb::Object*>> kept;
  for (roidb::Object& object : held_.front()) {
    const auto entry = histories_.find(object.track());
    History& history = entry->second;
    if (history.detections >= min_length) {
      if (history.number == 0) history.number = ++numbered_;
      Smooth(history, object);
      kept.emplace_back(history.number, &object);
    }
    // It has been gone for longer than any gap.
    if (history.boxes.back().frame == released_) histories_.erase(entry);
  }
  std::ranges::sort(kept);
  std::vector<roidb::Object> objects;
  objects.reserve(kept.size());
  for (const auto& [number, object] : kept)
    objects.emplace_back(std::move(*object)).set_track(number);
  held_.pop_front();
  ++released_;
  return objects;
}

absl::StatusOr<Linker::Frames> LinkSequences(
    const roidb::Roidb& roidb,
    std::span<const std::vector<roidb::Object>> detections,
    const TrackerOptions& options) {
  FRCNN_REQUIRE(std::ssize(detections) == roidb.images_size(), "there are ",
                detections.size(), " lists of detections for ",
                roidb.images_size(), " images; give one for each");
  const std::vector<Sequence> sequences = Sequences(roidb);
  Linker::Frames tracks(detections.size());
  std::vector<absl::Status> statuses(sequences.size());
  ParallelFor(std::ssize(sequences), [&](int64_t s) {
    statuses[s] =
        LinkSequence(roidb, sequences[s], detections, options, tracks);
  });
  for (const absl::Status& status : statuses) FRCNN_RETURN_IF_ERROR(status);
  return tracks;
}

}  // namespace frcnn
