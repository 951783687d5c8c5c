// The text files of MOTChallenge, for truth, detections and tracks alike. Each
// line is a box:
//
//   frame, id, left, top, width, height[, score[, ...]]
//
// Frames and pixels count from 1. Commas, semicolons or blanks separate.

#ifndef FRCNN_DATA_VIDEO_MOT_TEXT_H_
#define FRCNN_DATA_VIDEO_MOT_TEXT_H_

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "frcnn/data/roidb.pb.h"

namespace frcnn {

inline constexpr int kMaxMotFrames = 2'000'000;

struct MotRow {
  int frame = 0;
  // Negative for a detection that is in no track.
  int64_t id = -1;
  double left = 0;
  double top = 0;
  double width = 0;
  double height = 0;
  // In truth, 0 marks a box that does not count. It is 1 if the file has no
  // scores, or has -1 throughout.
  double score = 1;
  // The eighth column if it holds classes, which count from 1, and else 0.
  int label = 0;
};

// The rows in order of frame, and then of the text. An error names the line.
absl::StatusOr<std::vector<MotRow>> ParseMot(std::string_view text);
absl::StatusOr<std::vector<MotRow>> ReadMot(const std::filesystem::path& path);

// With the box, score, any track, and the label, which is 1 if `row` has none.
roidb::Object MotObject(const MotRow& row);

// A line of results. The eighth column is the label, or else -1.
std::string MotLine(int frame, const roidb::Object& object, bool with_label);

}  // namespace frcnn

#endif  // FRCNN_DATA_VIDEO_MOT_TEXT_H_
