// The order in which training visits images.

#ifndef FRCNN_SAMPLING_IMAGE_ORDER_H_
#define FRCNN_SAMPLING_IMAGE_ORDER_H_

#include <array>
#include <cstdint>
#include <vector>

#include "frcnn/base/random.h"

namespace frcnn {

// An endless sequence in which each run of n positions, an epoch, has each of n
// images once. Step s trains on positions [s * batch_size, (s + 1) *
// batch_size), so a batch may span two epochs and no image is dropped. There is
// no state to save, and a look-up takes constant time.
class ImageOrder {
 public:
  // `groups` puts each image in one of two groups, such as tall and wide. Only
  // a batch in which one group runs out mixes them: at most one for each epoch.
  // There must be an image, and `batch_size` must be positive.
  ImageOrder(const std::vector<bool>& groups, int64_t batch_size,
             uint64_t seed);

  // The index of the image at `position`, from 0.
  int64_t At(int64_t position) const;

 private:
  std::array<std::vector<int64_t>, 2> groups_;
  int64_t batch_size_;
  RandomKey key_;
};

}  // namespace frcnn

#endif  // FRCNN_SAMPLING_IMAGE_ORDER_H_
