#include "frcnn/eval/internal/track_counter.h"

#include <algorithm>

#include "frcnn/base/status.h"

namespace frcnn::eval_internal {

absl::StatusOr<std::vector<int>> TrackCounter::Enter(Objects objects,
                                                     Side& side) const {
  std::vector<int> indices;
  indices.reserve(objects.size());
  for (const roidb::Object* object : objects) {
    const auto [entry, added] = side.index.try_emplace(
        std::pair(object->label(), object->track()), side.tracks.size());
    if (added) side.tracks.emplace_back();
    Track& track = side.tracks[entry->second];
    FRCNN_REQUIRE(track.last_seen != frame_,
                  &side == &true_ ? "the truth has" : "the results have",
                  " track ", object->track(), " twice");
    track.last_seen = frame_;
    ++track.frames;
    indices.push_back(entry->second);
  }
  return indices;
}

absl::Status TrackCounter::Add(const roidb::Image& image, Objects truths,
                               Objects detections, std::vector<Pairing> pairs) {
  ++frame_;
  const absl::StatusOr<std::vector<int>> wanted = Enter(truths, true_);
  const absl::StatusOr<std::vector<int>> found = Enter(detections, found_);
  if (!wanted.ok() || !found.ok()) {
    return WithContext(
        wanted.ok() ? found.status() : wanted.status(),
        absl::StrCat("cannot score frame ", image.frame() + int64_t{1}, " of ",
                     image.sequence()));
  }
  counts_.objects += std::ssize(truths);
  counts_.detections += std::ssize(detections);
  if (truths.empty() || detections.empty()) return absl::OkStatus();

  constexpr double kLoyalty = 1000;
  constexpr double kAnyHit = 30;
  const int64_t before = contest_++;
  // Of several objects that remember one track, the first keeps it.
  std::vector<int> loyal(detections.size(), std::ssize(truths));
  for (const Pairing& pair : pairs) {
    const Track& track = true_.tracks[(*wanted)[pair.column]];
    if (track.partner == (*found)[pair.row] &&
        (rules_ == kMotmetrics || track.last_hit == before)) {
      loyal[pair.row] = std::min(loyal[pair.row], pair.column);
    }
  }
  const auto bonus = [&](const Pairing& pair) {
    return kLoyalty * (loyal[pair.row] == pair.column) +
           kAnyHit * (rules_ == kMotmetrics);
  };
  for (Pairing& pair : pairs) {
    ++together_[{(*found)[pair.row], (*wanted)[pair.column]}];
    pair.gain += bonus(pair);
  }
  for (const Pairing& pair : AssignOptimally(pairs)) {
    Track& track = true_.tracks[(*wanted)[pair.column]];
    const int partner = (*found)[pair.row];
    ++counts_.hits;
    counts_.similarity += pair.gain - bonus(pair);
    counts_.switches += track.hits > 0 && track.partner != partner;
    counts_.fragmentations += track.hits > 0 && track.last_hit != before;
    ++track.hits;
    track.partner = partner;
    track.last_hit = contest_;
  }
  return absl::OkStatus();
}

TrackCounts TrackCounter::Total() const {
  TrackCounts counts = counts_;
  for (const Track& track : true_.tracks) {
    ++(5 * track.hits > 4 * track.frames ? counts.mostly_tracked
       : 5 * track.hits >= track.frames  ? counts.partly_tracked
                                         : counts.mostly_lost);
  }
  std::vector<Pairing> pairs;
  pairs.reserve(together_.size());
  for (const auto& [tracks, frames] : together_)
    pairs.push_back({tracks.first, tracks.second, static_cast<double>(frames)});
  for (const Pairing& pair : AssignOptimally(pairs))
    counts.id_hits += static_cast<int64_t>(pair.gain);
  return counts;
}

bool IsIgnored(const roidb::Image& image, double x, double y) {
  return std::ranges::any_of(
      image.ignore_regions(), [&](const roidb::Polygon& ring) {
        // Counts the edges that a ray to the right crosses.
        bool inside = false;
        const auto& p = ring.points();
        for (int a = 0, b = p.size() / 2 * 2 - 2; a + 1 < p.size();
             b = a, a += 2) {
          if ((p[a + 1] > y) == (p[b + 1] > y)) continue;
          const double along = (y - p[a + 1]) / (p[b + 1] - p[a + 1]);
          inside ^= x < p[a] + along * (p[b] - p[a]);
        }
        return inside;
      });
}

}  // namespace frcnn::eval_internal
