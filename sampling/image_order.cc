#include "frcnn/sampling/image_order.h"

#include <algorithm>

#include "absl/log/check.h"

namespace frcnn {
namespace {

// Element `index` of a random permutation of [0, size), by the swap-or-not
// shuffle (Hoang, Morris and Rogaway, 2012). Each round pairs the elements up
// and swaps each pair on a coin toss.
int64_t Shuffled(int64_t index, int64_t size, RandomKey key) {
  constexpr int kRounds = 128;
  for (int round = 0; round < kRounds; ++round) {
    const RandomKey round_key = key.Fork(round);
    const int64_t partner = (round_key.Below(size) + size - index) % size;
    if (round_key.Bits(1 + std::max(index, partner)) & 1) index = partner;
  }
  return index;
}

}  // namespace

ImageOrder::ImageOrder(const std::vector<bool>& groups, int64_t batch_size,
                       uint64_t seed)
    : batch_size_(batch_size),
      key_(RandomKey(seed).Fork(Purpose::kImageOrder)) {
  CHECK(!groups.empty() && batch_size > 0);
  for (int64_t i = 0; i < std::ssize(groups); ++i)
    groups_[groups[i]].push_back(i);
}

// An epoch is one shuffled group and then the other, after which the batches
// that lie wholly inside it are shuffled. The groups take turns to lead, so
// that a batch across two epochs stays in one group.
int64_t ImageOrder::At(int64_t position) const {
  CHECK_GE(position, 0);
  const int64_t size = std::ssize(groups_[0]) + std::ssize(groups_[1]);
  const int64_t epoch = position / size;
  const RandomKey key = key_.Fork(epoch);

  int64_t place = position % size;
  const int64_t head = (batch_size_ - epoch * size % batch_size_) % batch_size_;
  const int64_t whole_batches = (size - head) / batch_size_;
  if (const int64_t offset = place - head;
      offset >= 0 && offset < whole_batches * batch_size_) {
    const int64_t batch =
        Shuffled(offset / batch_size_, whole_batches, key.Fork(groups_.size()));
    place = head + batch * batch_size_ + offset % batch_size_;
  }

  int group = epoch % 2;
  if (place >= std::ssize(groups_[group])) {
    place -= std::ssize(groups_[group]);
    group = 1 - group;
  }
  return groups_[group]
                [Shuffled(place, std::ssize(groups_[group]), key.Fork(group))];
}

}  // namespace frcnn
