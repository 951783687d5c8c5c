#ifndef FRCNN_TRAINER_REPORT_CLOSE_UP_H_
#define FRCNN_TRAINER_REPORT_CLOSE_UP_H_

#include <string>

#include "absl/status/statusor.h"
#include "frcnn/data/pixels.h"
#include "frcnn/geometry/box.h"

namespace frcnn {

struct CloseUp {
  // The part of the image that it shows.
  Box view;
  // A small JPEG file.
  std::string jpeg;
};

// Shows `subject` with some of its surroundings, in a view that is 4 wide to 3
// high where the image allows.
absl::StatusOr<CloseUp> TakeCloseUp(const Pixels& whole, const Box& subject);

}  // namespace frcnn

#endif  // FRCNN_TRAINER_REPORT_CLOSE_UP_H_
