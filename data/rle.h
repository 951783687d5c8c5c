// COCO's run-length encoding of masks.

#ifndef FRCNN_DATA_RLE_H_
#define FRCNN_DATA_RLE_H_

#include <cstdint>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "frcnn/data/roidb.pb.h"

namespace frcnn {

// The run lengths that the string form of `counts` stands for.
absl::StatusOr<std::vector<uint32_t>> DecodeRunLengths(std::string_view text);

// The smallest box around `mask`. An empty mask gives an empty box.
roidb::Box MaskExtent(const roidb::Mask& mask);

}  // namespace frcnn

#endif  // FRCNN_DATA_RLE_H_
