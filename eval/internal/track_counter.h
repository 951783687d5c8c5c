// Follows the objects of one video, be they boxes or one kind of joint.

#ifndef FRCNN_EVAL_INTERNAL_TRACK_COUNTER_H_
#define FRCNN_EVAL_INTERNAL_TRACK_COUNTER_H_

#include <cstdint>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "frcnn/data/roidb.pb.h"
#include "frcnn/eval/internal/ranking.h"
#include "frcnn/eval/track_counts.h"
#include "frcnn/geometry/matching/assignment.h"

namespace frcnn::eval_internal {

class TrackCounter {
 public:
  // A pair stays together while it can. MOTChallenge's evaluator, TrackEval,
  // forgets it after one frame apart and then seeks the most similar hits.
  // PoseTrack's, py-motmetrics, remembers it and then seeks the most hits.
  enum Rules { kTrackEval, kMotmetrics };

  explicit TrackCounter(Rules rules) : rules_(rules) {}

  // Counts the next frame, whose objects all have tracks. `pairs` are those
  // that may be hits, as in similarity.h. Fails if a track is there twice.
  absl::Status Add(const roidb::Image& image, Objects truths,
                   Objects detections, std::vector<Pairing> pairs);

  TrackCounts Total() const;

 private:
  struct Track {
    int64_t last_seen = -1;
    int64_t frames = 0;
    // The rest is for true tracks alone.
    int64_t hits = 0;
    int partner = -1;
    int64_t last_hit = -1;
  };

  // The true or the found tracks.
  struct Side {
    // By label and id.
    absl::flat_hash_map<std::pair<int, int64_t>, int> index;
    std::vector<Track> tracks;
  };

  absl::StatusOr<std::vector<int>> Enter(Objects objects, Side& side) const;

  Rules rules_;
  Side true_;
  Side found_;
  TrackCounts counts_;
  int64_t frame_ = 0;
  // Counts only the frames that have both objects and detections.
  int64_t contest_ = 0;
  // By found and true track, the frames in which the two were alike.
  absl::flat_hash_map<std::pair<int, int>, int64_t> together_;
};

// Whether the point is in one of `image`'s ignore regions.
bool IsIgnored(const roidb::Image& image, double x, double y);

}  // namespace frcnn::eval_internal

#endif  // FRCNN_EVAL_INTERNAL_TRACK_COUNTER_H_
