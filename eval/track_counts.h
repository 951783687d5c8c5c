// The counts behind CLEAR MOT and IDF1, which add up over videos.

#ifndef FRCNN_EVAL_TRACK_COUNTS_H_
#define FRCNN_EVAL_TRACK_COUNTS_H_

#include <cstdint>

namespace frcnn {

// A figure with nothing to go by is kUndefinedScore. MOTA has no lower limit,
// so there `objects` tells.
struct TrackCounts {
  // 1 - (misses + false positives + switches) / objects.
  double mota() const;
  // The mean similarity of the hits.
  double motp() const;
  double precision() const;
  double recall() const;
  double idf1() const;
  double id_precision() const;
  double id_recall() const;

  int64_t misses() const { return objects - hits; }
  int64_t false_positives() const { return detections - hits; }
  int64_t tracks() const {
    return mostly_tracked + partly_tracked + mostly_lost;
  }

  TrackCounts& operator+=(const TrackCounts& other);

  // Over all frames.
  int64_t objects = 0;
  int64_t detections = 0;
  int64_t hits = 0;
  double similarity = 0;
  // Hits by another track than the object's last.
  int64_t switches = 0;
  // Times that an object was lost and found again.
  int64_t fragmentations = 0;
  // The hits if each true track may pair with one found track alone.
  int64_t id_hits = 0;
  // True tracks with hits in over 80%, at least 20%, and fewer of their frames.
  int64_t mostly_tracked = 0;
  int64_t partly_tracked = 0;
  int64_t mostly_lost = 0;
};

}  // namespace frcnn

#endif  // FRCNN_EVAL_TRACK_COUNTS_H_
