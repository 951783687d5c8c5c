// COCO's run-length encoding of masks.

#ifndef FRCNN_DATA_RLE_H_
#define FRCNN_DATA_RLE_H_

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "frcnn/data/roidb.pb.h"

namespace frcnn {

// The run lengths that the string form of `counts` stands for.
absl::StatusOr<std::vector<uint32_t>> DecodeRunLengths(std::string_view text);

// The string form of `counts`, as pycocotools writes it. It may hold
// backslashes, which JSON must escape.
std::string EncodeRunLengths(std::span<const uint32_t> counts);

// The number of pixels that are set.
int64_t RunsArea(const roidb::RunLengths& runs);

// The smallest box around `mask`. An empty mask gives an empty box.
roidb::Box MaskExtent(const roidb::Mask& mask);

}  // namespace frcnn

#endif  // FRCNN_DATA_RLE_H_
