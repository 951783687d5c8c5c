// The solver on a device. One launch serves many tensors, since most of a
// model's are too small to fill it.

#ifndef FRCNN_OPS_KERNELS_UPDATE_H_
#define FRCNN_OPS_KERNELS_UPDATE_H_

#include <cmath>
#include <cstdint>

#include "frcnn/base/host_device.h"
#include "frcnn/ops/kernels/team.h"
#include "frcnn/ops/update.h"

namespace frcnn {

// Arrays that are cut into chunks, of which each is an item.
template <typename Entry>
struct ChunkTable {
  static constexpr int kCapacity = 64;
  static constexpr int64_t kChunk = 8192;

  struct Chunk {
    const Entry& entry;
    int64_t begin;
    int64_t size;
  };

  Entry entries[kCapacity];
  // The chunks of each entry and of all before it.
  int32_t ends[kCapacity];

  FRCNN_HOST_DEVICE Chunk Find(int64_t item) const {
    int i = 0;
    while (item >= ends[i]) ++i;
    const int64_t begin = (item - (i > 0 ? ends[i - 1] : 0)) * kChunk;
    const int64_t left = entries[i].size - begin;
    return {entries[i], begin, left < kChunk ? left : kChunk};
  }
};

struct SquaresKernel {
  static constexpr int kTeamSize = 256;

  struct Entry {
    const float* values;
    int64_t size;
    // 0 for a loss, which then matters only if it is not finite.
    float weight;
  };

  ChunkTable<Entry> table;
  float* sums;

  template <typename Team>
  FRCNN_HOST_DEVICE void operator()(int64_t item, const Team& team,
                                    NothingShared& /*shared*/) const {
    const auto chunk = table.Find(item);
    const float sum = SumOver<float>(team, chunk.size, [&](int64_t i) {
      const float x = chunk.entry.weight * chunk.entry.values[chunk.begin + i];
      return x * x;
    });
    Once(team, [&] { sums[item] = sum; });
  }
};

// Has one item.
struct NormKernel {
  static constexpr int kTeamSize = 256;

  const float* sums;
  int64_t count;
  float* norm;

  template <typename Team>
  FRCNN_HOST_DEVICE void operator()(int64_t /*item*/, const Team& team,
                                    NothingShared& /*shared*/) const {
    const double sum =
        SumOver<double>(team, count, [&](int64_t i) { return sums[i]; });
    Once(team, [&] { *norm = std::sqrt(sum); });
  }
};

// What the gradient is multiplied by, for a finite norm.
FRCNN_HOST_DEVICE inline float ClipFactor(float norm, float max_norm) {
  return max_norm > 0 && norm > max_norm ? max_norm / norm : 1;
}

struct UpdatedArrays {
  const float* gradient;
  float* means[2];
  float* weight;
  int64_t size;
  float rate_factor;
};

// Each rule's constants for one step.

struct SgdFormula {
  static constexpr int kMeans = 1;
  using Rule = SgdRule;

  FRCNN_HOST_DEVICE SgdFormula(const SgdRule& constants, float step_rate,
                               float /*number*/)
      : rule(constants), rate(step_rate) {}

  SgdRule rule;
  float rate;
};

struct AdamWFormula {
  static constexpr int kMeans = 2;
  using Rule = AdamWRule;

  FRCNN_HOST_DEVICE AdamWFormula(const AdamWRule& constants, float rate,
                                 float number)
      : rule(constants),
        step(rate / (1 - std::pow(rule.beta1, number))),
        square_scale(1 / (1 - std::pow(rule.beta2, number))),
        shrink(1 - rate * rule.weight_decay) {}

  AdamWRule rule;
  float step;
  float square_scale;
  float shrink;
};

FRCNN_HOST_DEVICE inline void UpdateElement(const SgdFormula& f, float gradient,
                                            const UpdatedArrays& x, int64_t i) {
  const float weight = x.weight[i];
  const float velocity =
      f.rule.momentum * x.means[0][i] + gradient + f.rule.weight_decay * weight;
  x.means[0][i] = velocity;
  x.weight[i] = weight - f.rate * velocity;
}

FRCNN_HOST_DEVICE inline void UpdateElement(const AdamWFormula& f,
                                            float gradient,
                                            const UpdatedArrays& x, int64_t i) {
  const AdamWRule& rule = f.rule;
  const float weight = x.weight[i];
  const float mean = rule.beta1 * x.means[0][i] + (1 - rule.beta1) * gradient;
  const float square =
      rule.beta2 * x.means[1][i] + (1 - rule.beta2) * gradient * gradient;
  x.means[0][i] = mean;
  x.means[1][i] = square;
  x.weight[i] =
      f.shrink * weight -
      f.step * mean / (std::sqrt(f.square_scale * square) + rule.epsilon);
}

template <typename Formula>
struct UpdateKernel {
  static constexpr int kTeamSize = 512;
  using Entry = UpdatedArrays;

  ChunkTable<Entry> table;
  typename Formula::Rule rule;
  const float* rate;
  const float* number;
  const float* norm;
  float max_norm;

  template <typename Team>
  FRCNN_HOST_DEVICE void operator()(int64_t item, const Team& team,
                                    NothingShared& /*shared*/) const {
    if (!std::isfinite(*norm)) return;
    const auto chunk = table.Find(item);
    const Formula formula(rule, *rate * chunk.entry.rate_factor, *number);
    const float scale = ClipFactor(*norm, max_norm);
    team.ForEach(chunk.size, [&](int64_t i) {
      const int64_t at = chunk.begin + i;
      UpdateElement(formula, scale * chunk.entry.gradient[at], chunk.entry, at);
    });
  }
};

}  // namespace frcnn

#endif  // FRCNN_OPS_KERNELS_UPDATE_H_
