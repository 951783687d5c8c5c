// Gives each detection of a video its track, with no delay.
//
//   FRCNN_ASSIGN_OR_RETURN(Tracker tracker, Tracker::Create({}));
//   for (std::vector<roidb::Object>& detections : frames)
//     FRCNN_RETURN_IF_ERROR(tracker.Update(detections));
//
// linker.h gives cleaner tracks to callers who can wait a few frames.

#ifndef FRCNN_TRACKING_TRACKER_H_
#define FRCNN_TRACKING_TRACKER_H_

#include <cstdint>
#include <span>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "frcnn/data/roidb.pb.h"
#include "frcnn/geometry/matching/assignment.h"
#include "frcnn/tracking/costs.h"
#include "frcnn/tracking/tracking.pb.h"

namespace frcnn {

class Tracker {
 public:
  // An error names the option that is invalid. `posed` serves LinkCost.
  static absl::StatusOr<Tracker> Create(const TrackerOptions& options,
                                        const roidb::Category& posed = {});

  // Takes the next frame, even if it has no detections. Sets `track` on those
  // that are in one, and removes the others. Tracks count from 1, are never
  // reused, and keep to one label. A detection with no score is certain. Fails,
  // changing nothing, if one is not finite or lacks what a cost needs.
  absl::Status Update(std::vector<roidb::Object>& detections);

 private:
  struct Track {
    int64_t id = 0;
    // Moves on with each frame.
    Look expected;
    // Of the centre, in pixels a frame.
    float vx = 0;
    float vy = 0;
    int64_t detections = 1;
    // Frames since its last detection: 0 once it has one in this frame.
    int age = 0;
  };

  Tracker(TrackerOptions options, LinkCost cost);

  absl::Status Check(const roidb::Object& detection) const;
  // Rows are `looks`, and columns the tracks; those of age 0 are taken.
  std::vector<Pairing> Match(std::span<const Look> looks) const;
  void Continue(Track& track, Look look) const;
  void Assign(std::span<roidb::Object* const> detections, bool may_start);

  TrackerOptions options_;
  LinkCost cost_;
  std::vector<Track> tracks_;
  int64_t started_ = 0;
};

}  // namespace frcnn

#endif  // FRCNN_TRACKING_TRACKER_H_
