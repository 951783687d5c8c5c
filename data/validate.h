// The checks and repairs that every format's labels go through. Each adds a
// note for each kind of repair that it made, with a count and the first few
// files.

#ifndef FRCNN_DATA_VALIDATE_H_
#define FRCNN_DATA_VALIDATE_H_

#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "frcnn/data/read_options.h"
#include "frcnn/data/roidb.pb.h"

namespace frcnn {

// Refuses unknown labels, coordinates that are not finite, and too many
// objects.
absl::Status CheckLimits(const roidb::Roidb& roidb);

// Opens every image, in parallel, and sets its size, content_hash and
// ignore_orientation. Removes those that are missing, unreadable or not of
// their declared size, and returns how many; over 5% is an error.
absl::StatusOr<int> CheckImages(roidb::Roidb& roidb,
                                std::vector<std::string>& notes);

// Clips boxes to images whose size is known, and removes impossible polygons
// and runs. Removes empty, inverted and outside boxes; over 5% is an error, and
// so are boxes that as a whole are plainly in another convention.
absl::Status RepairObjects(roidb::Roidb& roidb,
                           std::vector<std::string>& notes);

}  // namespace frcnn

#endif  // FRCNN_DATA_VALIDATE_H_
