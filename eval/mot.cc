#include "frcnn/eval/mot.h"

#include <cstdint>
#include <limits>

#include "frcnn/base/parallel.h"
#include "frcnn/base/status.h"
#include "frcnn/data/video/sequences.h"
#include "frcnn/eval/internal/checks.h"
#include "frcnn/eval/internal/similarity.h"
#include "frcnn/eval/internal/track_counter.h"

namespace frcnn {
namespace {

using Pointers = std::vector<const roidb::Object*>;

constexpr double kLeastIou = 0.5 - std::numeric_limits<double>::epsilon();

bool Counts(const roidb::Object& truth) {
  return eval_internal::MustBeFound(truth) && truth.has_track();
}

// Keeps the objects that are not `dropped`, and gives each its new place or -1.
std::vector<int> Compact(Pointers& objects, const std::vector<bool>& dropped) {
  std::vector<int> places(objects.size(), -1);
  int kept = 0;
  for (int i = 0; i < std::ssize(places); ++i) {
    if (dropped[i]) continue;
    places[i] = kept;
    objects[kept++] = objects[i];
  }
  objects.resize(kept);
  return places;
}

// Which detections are neither right nor wrong. Leaves crowds out of `pairs`.
std::vector<bool> Excused(const roidb::Image& image, const Pointers& truths,
                          const Pointers& found, std::vector<Pairing>& pairs) {
  std::vector<bool> excused(found.size());
  for (int d = 0; d < std::ssize(found); ++d) {
    const roidb::Box& box = found[d]->box();
    excused[d] = eval_internal::IsIgnored(image, (box.x1() + box.x2()) / 2,
                                          (box.y1() + box.y2()) / 2);
  }
  std::erase_if(pairs, [&](const Pairing& pair) {
    if (truths[pair.column]->crowd()) excused[pair.row] = true;
    return truths[pair.column]->crowd();
  });
  for (const Pairing& pair : AssignOptimally(pairs))
    excused[pair.row] = !Counts(*truths[pair.column]);
  return excused;
}

absl::Status AddFrame(const roidb::Image& image,
                      const std::vector<roidb::Object>& detections,
                      eval_internal::TrackCounter& counter) {
  Pointers truths = eval_internal::PointersTo(image.objects());
  Pointers found = eval_internal::PointersTo(detections);
  std::erase_if(found,
                [](const roidb::Object* one) { return !one->has_track(); });
  std::vector<Pairing> pairs =
      eval_internal::SimilarBoxes(truths, found, kLeastIou);
  std::erase_if(pairs, [&](const Pairing& pair) {
    return found[pair.row]->label() != truths[pair.column]->label();
  });

  const std::vector<int> rows =
      Compact(found, Excused(image, truths, found, pairs));
  std::vector<bool> uncounted;
  for (const roidb::Object* truth : truths)
    uncounted.push_back(!Counts(*truth));
  const std::vector<int> columns = Compact(truths, uncounted);
  for (Pairing& pair : pairs)
    pair = {rows[pair.row], columns[pair.column], pair.gain};
  std::erase_if(pairs, [](const Pairing& pair) {
    return pair.row < 0 || pair.column < 0;
  });
  return counter.Add(image, truths, found, std::move(pairs));
}

absl::StatusOr<TrackCounts> ScoreSequence(const roidb::Roidb& truth,
                                          const Sequence& sequence,
                                          DetectionLists tracks) {
  eval_internal::TrackCounter counter(eval_internal::TrackCounter::kTrackEval);
  for (const int i : sequence.images) {
    if (!truth.images(i).unlabelled())
      FRCNN_RETURN_IF_ERROR(AddFrame(truth.images(i), tracks[i], counter));
  }
  return counter.Total();
}

}  // namespace

absl::StatusOr<MotScores> ScoreMot(const roidb::Roidb& truth,
                                   DetectionLists tracks) {
  FRCNN_RETURN_IF_ERROR(eval_internal::CheckBoxes(truth, tracks));
  const std::vector<Sequence> sequences = Sequences(truth);
  std::vector<absl::StatusOr<TrackCounts>> counts(sequences.size());
  ParallelFor(std::ssize(sequences), [&](int64_t s) {
    counts[s] = ScoreSequence(truth, sequences[s], tracks);
  });
  MotScores scores;
  for (int s = 0; s < std::ssize(sequences); ++s) {
    FRCNN_RETURN_IF_ERROR(counts[s].status());
    scores.all += *counts[s];
    scores.per_sequence.emplace_back(sequences[s].name, *counts[s]);
  }
  return scores;
}

}  // namespace frcnn
