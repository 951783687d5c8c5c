#include "frcnn/eval/track_counts.h"

#include "frcnn/eval/detections.h"

namespace frcnn {
namespace {

double Share(double part, int64_t whole) {
  return whole == 0 ? kUndefinedScore : part / whole;
}

}  // namespace

double TrackCounts::mota() const {
  return Share(hits - false_positives() - switches, objects);
}
double TrackCounts::motp() const { return Share(similarity, hits); }
double TrackCounts::precision() const { return Share(hits, detections); }
double TrackCounts::recall() const { return Share(hits, objects); }
double TrackCounts::idf1() const {
  return Share(2 * id_hits, objects + detections);
}
double TrackCounts::id_precision() const { return Share(id_hits, detections); }
double TrackCounts::id_recall() const { return Share(id_hits, objects); }

TrackCounts& TrackCounts::operator+=(const TrackCounts& other) {
  objects += other.objects;
  detections += other.detections;
  hits += other.hits;
  similarity += other.similarity;
  switches += other.switches;
  fragmentations += other.fragmentations;
  id_hits += other.id_hits;
  mostly_tracked += other.mostly_tracked;
  partly_tracked += other.partly_tracked;
  mostly_lost += other.mostly_lost;
  return *this;
}

}  // namespace frcnn
