#include "frcnn/trainer/parallel/batch_share.h"

#include <algorithm>

#include "frcnn/base/parallel.h"

namespace frcnn {
namespace {

// The start and length of `index` among nearly equal pieces, the longer first.
std::pair<int, int> Piece(int total, int pieces, int index) {
  const int longer = total % pieces;
  return {total / pieces * index + std::min(index, longer),
          total / pieces + (index < longer)};
}

}  // namespace

BatchShare BatchShare::Of(int batch, int images_per_pass, int rank,
                          int processes) {
  const int limit = images_per_pass > 0 ? images_per_pass : batch;
  const bool split = CeilDiv(batch, processes) > limit;
  const auto [first, count] = Piece(batch, processes, rank);
  if (count == 0) return {.idle = true, .split = split};
  return {.first = first,
          .count = count,
          .passes = static_cast<int>(CeilDiv(count, limit)),
          .split = split};
}

std::pair<int, int> BatchShare::Part(int pass) const {
  const auto [start, length] = Piece(count, passes, pass);
  return {first + start, length};
}

}  // namespace frcnn
