#ifndef FRCNN_DATA_HOLD_OUT_H_
#define FRCNN_DATA_HOLD_OUT_H_

#include <cstdint>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "frcnn/data/roidb.pb.h"

namespace frcnn {

// Moves the images that pass `test` out of `roidb`, and returns them.
roidb::Roidb ExtractImages(absl::FunctionRef<bool(const roidb::Image&)> test,
                           roidb::Roidb& roidb);

// Moves about a fifth of `roidb` out of it, drawn by content: copies of an
// image stay together, and names and order do not matter. Neighbouring frames
// are nearly copies, so videos are held out whole, or the end of the only one.
absl::StatusOr<roidb::Roidb> HoldOutFifth(uint64_t seed, roidb::Roidb& roidb);

}  // namespace frcnn

#endif  // FRCNN_DATA_HOLD_OUT_H_
