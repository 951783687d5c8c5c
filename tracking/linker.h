// Links a video's detections, from any detector, into tracks. It holds frames
// back until it can tell which tracks are too short and which gaps end, so its
// memory follows the options and not the video.
//
//   FRCNN_ASSIGN_OR_RETURN(Linker linker, Linker::Create({}));
//   while (HasNextFrame()) {
//     FRCNN_ASSIGN_OR_RETURN(Linker::Frames ready, linker.Push(Detect()));
//     Use(ready);
//   }
//   Use(std::move(linker).Finish());

#ifndef FRCNN_TRACKING_LINKER_H_
#define FRCNN_TRACKING_LINKER_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <span>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "frcnn/data/roidb.pb.h"
#include "frcnn/tracking/tracker.h"
#include "frcnn/tracking/tracking.pb.h"

namespace frcnn {

class Linker {
 public:
  // Each frame's objects, in order of track. Tracks count from 1, without
  // holes.
  using Frames = std::vector<std::vector<roidb::Object>>;

  // As Tracker::Create.
  static absl::StatusOr<Linker> Create(const TrackerOptions& options,
                                       const roidb::Category& posed = {});

  // Takes the next frame as Tracker::Update does, and returns the oldest one
  // if it is now settled. Appearance features are not kept.
  absl::StatusOr<Frames> Push(std::vector<roidb::Object> detections);

  // The frames that are still held.
  Frames Finish() &&;

 private:
  struct Sighting {
    int64_t frame = 0;
    std::array<double, 4> corners{};
  };

  struct History {
    int64_t detections = 0;
    // Its boxes before smoothing, in order, as far back as that needs them.
    std::vector<Sighting> boxes;
    // Where its last detection is in its frame.
    size_t place = 0;
    // 0 until it has been returned.
    int64_t number = 0;
  };

  Linker(TrackerOptions options, Tracker tracker);

  static void Record(int64_t frame, const roidb::Box& box, History& history);
  void FillGap(History& history, const roidb::Object& next);
  void Smooth(History& history, roidb::Object& object) const;
  std::vector<roidb::Object> Release(int64_t min_length);

  TrackerOptions options_;
  Tracker tracker_;
  // From frame `released_` on.
  std::deque<std::vector<roidb::Object>> held_;
  int64_t released_ = 0;
  absl::flat_hash_map<int64_t, History> histories_;
  int64_t numbered_ = 0;
};

// The tracks in each video of `roidb`, from one list of detections for each of
// its images. Still images get none. A frame that the roidb skips is a gap.
absl::StatusOr<Linker::Frames> LinkSequences(
    const roidb::Roidb& roidb,
    std::span<const std::vector<roidb::Object>> detections,
    const TrackerOptions& options = {});

}  // namespace frcnn

#endif  // FRCNN_TRACKING_LINKER_H_
