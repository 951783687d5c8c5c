#include "frcnn/eval/pose_track.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <functional>
#include <tuple>
#include <utility>

#include "frcnn/base/parallel.h"
#include "frcnn/base/status.h"
#include "frcnn/data/records.h"
#include "frcnn/data/video/sequences.h"
#include "frcnn/eval/internal/checks.h"
#include "frcnn/eval/internal/curve.h"
#include "frcnn/eval/internal/similarity.h"
#include "frcnn/eval/internal/track_counter.h"
#include "frcnn/geometry/matching/touching.h"

namespace frcnn {
namespace {

using eval_internal::Verdict;

// In head sizes.
constexpr double kHitDistance = 0.5;
constexpr eval_internal::Criteria kHit = 1;

double Diagonal(const roidb::Box& box) {
  return std::hypot(box.x2() - box.x1(), box.y2() - box.y1());
}

double HeadSize(const roidb::Object& truth) {
  const double diagonal = Diagonal(truth.head_box());
  return diagonal > 0 ? 0.6 * diagonal : Diagonal(truth.box()) / 8;
}

struct Pose {
  const roidb::Object* object = nullptr;
  std::vector<bool> present;
  int count = 0;
};

// The poses of one class in one frame.
struct Poses {
  // Adds `object` if it is tracked and has a joint.
  void Add(const roidb::Image& image, const roidb::Object& object,
           double margin) {
    if (!object.has_track() || !eval_internal::MustBeFound(object)) return;
    Pose pose = {&object};
    roidb::Box extent = MakeBox(HUGE_VAL, HUGE_VAL, -HUGE_VAL, -HUGE_VAL);
    for (int i = 0; i + 2 < object.keypoints_size(); i += 3) {
      const double x = object.keypoints(i);
      const double y = object.keypoints(i + 1);
      pose.present.push_back(
          (x != 0 || y != 0 || object.keypoints(i + 2) != 0) &&
          !eval_internal::IsIgnored(image, x, y));
      if (!pose.present.back()) continue;
      ++pose.count;
      extent = MakeBox(std::min(extent.x1(), x), std::min(extent.y1(), y),
                       std::max(extent.x2(), x), std::max(extent.y2(), y));
    }
    if (pose.count == 0) return;
    list.push_back(std::move(pose));
    extents.push_back(eval_internal::Around(extent, margin));
  }

  // The objects that have joint `k`. `places` gets each pose's place there.
  std::vector<const roidb::Object*> With(int k,
                                         std::vector<int>& places) const {
    std::vector<const roidb::Object*> objects;
    for (const Pose& pose : list) {
      places.push_back(objects.size());
      if (pose.present[k]) objects.push_back(pose.object);
    }
    return objects;
  }

  std::vector<Pose> list;
  std::vector<Box> extents;
};

// One joint of one class, in one video.
struct Joint {
  eval_internal::TrackCounter counter{eval_internal::TrackCounter::kMotmetrics};
  std::vector<Verdict> verdicts;
};

struct Hits {
  // For each joint, between poses: the gain is 1 less the distance.
  std::vector<std::vector<Pairing>> by_joint;
  // For each true pose, the found one that stands for it, or -1.
  std::vector<int> partners;
};

// Each found pose nominates the true one of whose joints it hits the largest
// share, which keeps its best nominee. The first of equals wins.
Hits FindHits(const Poses& wanted, const Poses& found, int joints) {
  Hits hits = {std::vector<std::vector<Pairing>>(joints),
               std::vector<int>(wanted.list.size(), -1)};
  std::vector<Pairing> nominations(found.list.size());
  ForEachTouchingPair(found.extents, wanted.extents, [&](int d, int t) {
    const auto& ours = found.list[d].object->keypoints();
    const auto& theirs = wanted.list[t].object->keypoints();
    const double head = HeadSize(*wanted.list[t].object);
    double count = 0;
    for (int k = 0; k < joints; ++k) {
      if (!found.list[d].present[k] || !wanted.list[t].present[k]) continue;
      const double dx = ours[3 * k] - theirs[3 * k];
      const double dy = ours[3 * k + 1] - theirs[3 * k + 1];
      const double distance = std::sqrt(dx * dx + dy * dy) / head;
      if (!(distance <= kHitDistance)) continue;
      hits.by_joint[k].push_back({d, t, 1 - distance});
      ++count;
    }
    const double share = count / wanted.list[t].count;
    Pairing& best = nominations[d];
    if (std::tuple(share, -t) > std::tuple(best.gain, -best.column))
      best = {d, t, share};
  });
  for (const Pairing& pair : AssignGreedily(std::move(nominations)))
    hits.partners[pair.column] = pair.row;
  return hits;
}

absl::Status AddFrame(const roidb::Image& image,
                      const std::vector<roidb::Object>& detections, int label,
                      std::vector<Joint>& joints) {
  Poses wanted, found;
  for (const roidb::Object& object : image.objects()) {
    if (object.label() == label)
      wanted.Add(image, object, kHitDistance * HeadSize(object) + 1);
  }
  for (const roidb::Object& object : detections) {
    if (object.label() == label) found.Add(image, object, 0);
  }
  Hits hits = FindHits(wanted, found, std::ssize(joints));
  for (int k = 0; k < std::ssize(joints); ++k) {
    std::vector<int> rows, columns;
    const auto ours = found.With(k, rows);
    const auto theirs = wanted.With(k, columns);
    std::vector<Verdict>& verdicts = joints[k].verdicts;
    const int64_t first = std::ssize(verdicts);
    for (const roidb::Object* object : ours) {
      verdicts.push_back({.score = k < object->keypoint_scores_size()
                                       ? object->keypoint_scores(k)
                                       : object->score()});
    }
    for (Pairing& pair : hits.by_joint[k]) {
      if (hits.partners[pair.column] == pair.row)
        verdicts[first + rows[pair.row]].hit = kHit;
      pair = {rows[pair.row], columns[pair.column], pair.gain};
    }
    FRCNN_RETURN_IF_ERROR(joints[k].counter.Add(image, theirs, ours,
                                                std::move(hits.by_joint[k])));
  }
  return absl::OkStatus();
}

absl::StatusOr<std::vector<JointScores>> ScoreClass(
    const roidb::Roidb& truth, const std::vector<Sequence>& sequences,
    DetectionLists tracks, int label, int count) {
  std::vector<std::vector<Joint>> videos(sequences.size(),
                                         std::vector<Joint>(count));
  std::vector<absl::Status> statuses(sequences.size());
  ParallelFor(std::ssize(sequences), [&](int64_t s) {
    for (const int i : sequences[s].images) {
      if (statuses[s].ok() && !truth.images(i).unlabelled())
        statuses[s] = AddFrame(truth.images(i), tracks[i], label, videos[s]);
    }
  });
  for (const absl::Status& status : statuses) FRCNN_RETURN_IF_ERROR(status);

  const auto& names = truth.categories(label - 1).keypoint_names();
  std::vector<JointScores> scores(count);
  ParallelFor(count, [&](int64_t k) {
    JointScores& joint = scores[k];
    joint.name = k < names.size() ? names[k] : absl::StrCat(k + 1);
    std::vector<Verdict> ranked;
    for (const std::vector<Joint>& video : videos) {
      joint.counts += video[k].counter.Total();
      ranked.insert(ranked.end(), video[k].verdicts.begin(),
                    video[k].verdicts.end());
    }
    if (joint.counts.objects == 0) return;
    std::ranges::stable_sort(ranked, std::greater(), &Verdict::score);
    joint.ap = eval_internal::PrecisionCurve(ranked, kHit, joint.counts.objects)
                   .Area();
  });
  std::erase_if(scores, [](const JointScores& joint) {
    return joint.counts.objects == 0;
  });
  return scores;
}

}  // namespace

absl::StatusOr<PoseTrackScores> ScorePoseTracks(const roidb::Roidb& truth,
                                                DetectionLists tracks) {
  FRCNN_ASSIGN_OR_RETURN(const std::vector<int> counts,
                         eval_internal::CheckKeypoints(truth, tracks));
  const std::vector<Sequence> sequences = Sequences(truth);
  const bool several = std::ssize(counts) - std::ranges::count(counts, 0) > 1;
  PoseTrackScores scores;
  for (int c = 0; c < truth.categories_size(); ++c) {
    if (counts[c] == 0) continue;
    FRCNN_ASSIGN_OR_RETURN(
        std::vector<JointScores> joints,
        ScoreClass(truth, sequences, tracks, c + 1, counts[c]));
    for (JointScores& joint : joints) {
      if (several)
        joint.name = absl::StrCat(truth.categories(c).name(), "/", joint.name);
      scores.per_joint.push_back(std::move(joint));
    }
  }
  if (scores.per_joint.empty()) return scores;

  const auto mean = [&](auto figure) {
    double sum = 0;
    for (const JointScores& joint : scores.per_joint) sum += figure(joint);
    return sum / scores.per_joint.size();
  };
  eval_internal::Mean precision;
  for (const JointScores& joint : scores.per_joint)
    precision.Add(joint.counts.precision());
  scores.precision = precision.value();
  scores.map = mean([](const auto& joint) { return joint.ap; });
  scores.mota = mean([](const auto& joint) { return joint.counts.mota(); });
  scores.recall = mean([](const auto& joint) { return joint.counts.recall(); });
  // A joint with no hit counts as 0, as in the benchmark.
  scores.motp = mean(
      [](const auto& joint) { return std::max(joint.counts.motp(), 0.0); });
  return scores;
}

}  // namespace frcnn
