// The syntax of YOLO's label files and lists of names.

#ifndef FRCNN_DATA_YOLO_TEXT_H_
#define FRCNN_DATA_YOLO_TEXT_H_

#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "frcnn/data/roidb.pb.h"

namespace frcnn {

inline constexpr int kMaxYoloClasses = 100'000;

// What data.yaml's `kpt_shape` says of a row.
struct YoloPose {
  int keypoints = 0;
  // 2 for x and y, or 3 with a state.
  int columns = 3;
};

// Adds an object to `image` for each row of a label file. A row is a class,
// from 0 to `classes` - 1, and then a box's centre and sides (with any one more
// column, which is passed over), a box and keypoints, or a polygon's corners.
// Coordinates stay fractions of the image. Errors name the line.
absl::Status ParseYoloLabels(std::string_view text, int classes, YoloPose pose,
                             roidb::Image& image);

// Whether the first row of `text` is a class and four or more numbers.
bool StartsLikeYoloLabels(std::string_view text);

// Turns what ParseYoloLabels added into pixels of a picture of this size.
void ScaleYoloLabels(int width, int height, roidb::Image& image);

// One name for each line. Blank lines may only come at the end.
absl::StatusOr<std::vector<std::string>> ParseYoloNames(std::string_view text);

}  // namespace frcnn

#endif  // FRCNN_DATA_YOLO_TEXT_H_
