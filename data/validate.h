// The checks and repairs that every format's labels go through.

#ifndef FRCNN_DATA_VALIDATE_H_
#define FRCNN_DATA_VALIDATE_H_

#include <cstdint>

#include "absl/status/status.h"
#include "frcnn/data/notes.h"
#include "frcnn/data/read_options.h"  // IWYU pragma: export
#include "frcnn/data/roidb.pb.h"

namespace frcnn {

// Whether a fault is too common to be a slip.
inline bool OverFivePercent(int64_t part, int64_t whole) {
  return 20 * part > whole;
}

// Refuses unknown labels, coordinates that are not finite, and too many
// objects.
absl::Status CheckLimits(const roidb::Roidb& roidb);

// Clips boxes to images whose size is known, and removes impossible polygons
// and runs. Removes empty, inverted and outside boxes; over 5% is fatal, and so
// are boxes that as a whole are plainly in another convention.
void RepairObjects(roidb::Roidb& roidb, Findings& findings);

// Afterwards an object has no keypoints, or those that its category names; a
// category without names gets numbers. Any other count is fatal. Removes the
// edges of skeletons that join no keypoints.
void RepairKeypoints(roidb::Roidb& roidb, Findings& findings);

// Reports gaps in sequences, and tracks that occur twice in a frame.
void CheckVideos(const roidb::Roidb& roidb, Findings& findings);

// Removes the images that ImageChecker did not pass, and returns how many.
int RemoveUncheckedImages(roidb::Roidb& roidb);

}  // namespace frcnn

#endif  // FRCNN_DATA_VALIDATE_H_
