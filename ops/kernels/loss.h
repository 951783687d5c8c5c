#ifndef FRCNN_OPS_KERNELS_LOSS_H_
#define FRCNN_OPS_KERNELS_LOSS_H_

#include <cmath>
#include <cstdint>

#include "frcnn/base/host_device.h"
#include "frcnn/ops/kernels/team.h"

namespace frcnn {

// What all losses write: each row's loss, and the gradient of their sum over
// the denominator.
struct LossRows {
  const float* denominator;
  float* losses;
  float* gradient;

  FRCNN_HOST_DEVICE float Scale() const {
    return *denominator > 1 ? 1 / *denominator : 1;
  }
};

// In these four, an item is a row.

struct SigmoidLossKernel {
  LossRows out;
  const float* logits;
  const int32_t* labels;

  FRCNN_HOST_DEVICE void operator()(int64_t row) const {
    out.losses[row] = out.gradient[row] = 0;
    if (labels[row] < 0) return;
    const float sign = labels[row] > 0 ? -1 : 1;
    const float wrongness = sign * logits[row];
    out.gradient[row] = sign * out.Scale() / (1 + std::exp(-wrongness));
    out.losses[row] = (wrongness < 0 ? 0 : wrongness) +
                      std::log1p(std::exp(-std::abs(wrongness)));
  }
};

struct SoftSigmoidLossKernel {
  static constexpr int kTeamSize = 128;
  static constexpr int64_t kGrain = 8;

  LossRows out;
  const float* logits;
  const float* targets;
  const int32_t* labels;
  int64_t width;

  template <typename Team>
  FRCNN_HOST_DEVICE void operator()(int64_t row, const Team& team,
                                    NothingShared& /*shared*/) const {
    const float scale = out.Scale() / width;
    const float sum = SumOver<float>(team, width, [&](int64_t column) {
      const int64_t i = row * width + column;
      if (labels[row] < 0) return out.gradient[i] = 0;
      const float x = logits[i];
      const float small = std::exp(-std::abs(x));
      out.gradient[i] =
          scale * ((x < 0 ? small : 1) / (1 + small) - targets[i]);
      return (x < 0 ? 0 : x) - x * targets[i] + std::log1p(small);
    });
    Once(team, [&] { out.losses[row] = sum / width; });
  }
};

struct SoftmaxLossKernel {
  static constexpr int kTeamSize = 64;

  LossRows out;
  const float* logits;
  const int32_t* labels;
  int64_t classes;

  template <typename Team>
  FRCNN_HOST_DEVICE void operator()(int64_t row, const Team& team,
                                    NothingShared& /*shared*/) const {
    const float* x = logits + row * classes;
    float* gradient = out.gradient + row * classes;
    const int32_t label = labels[row];
    if (label < 0 || label >= classes) {
      team.ForEach(classes, [&](int64_t k) { gradient[k] = 0; });
      return Once(team, [&] { out.losses[row] = label < 0 ? 0 : NAN; });
    }
    const float largest = team.Reduce(
        classes, x[0], [&](int64_t k) { return x[k]; },
        [](float a, float b) { return b > a ? b : a; });
    const float sum = SumOver<float>(team, classes, [&](int64_t k) {
      return gradient[k] = std::exp(x[k] - largest);
    });
    const float scale = out.Scale();
    team.ForEach(classes, [&](int64_t k) {
      gradient[k] = scale * (gradient[k] / sum - (k == label ? 1.f : 0.f));
      if (k == label) out.losses[row] = std::log(sum) - (x[k] - largest);
    });
  }
};

struct SmoothL1Kernel {
  // `parts` of them for each row, or null for ones.
  struct Weights {
    const float* values;
    int64_t parts;

    FRCNN_HOST_DEVICE float Of(int64_t element, int64_t width) const {
      return values ? values[element * parts / width] : 1;
    }
  };

  LossRows out;
  const float* predictions;
  const float* targets;
  int64_t width;
  Weights inside;
  Weights outside;
  float beta;

  FRCNN_HOST_DEVICE void operator()(int64_t row) const {
    float sum = 0;
    for (int64_t i = row * width; i < (row + 1) * width; ++i) {
      const float in = inside.Of(i, width);
      const float weight = outside.Of(i, width);
      const float error = in * (predictions[i] - targets[i]);
      const bool near = std::abs(error) < beta;
      const float slope = near ? error / beta : (error > 0) - (error < 0);
      out.gradient[i] = in * weight * out.Scale() * slope;
      sum += weight *
             (near ? error * error / (2 * beta) : std::abs(error) - beta / 2);
    }
    out.losses[row] = sum;
  }
};

// These two have one item.

struct TotalLossKernel {
  static constexpr int kTeamSize = 256;

  LossRows out;
  int64_t rows;
  float* total;

  template <typename Team>
  FRCNN_HOST_DEVICE void operator()(int64_t /*item*/, const Team& team,
                                    NothingShared& /*shared*/) const {
    const double sum =
        SumOver<double>(team, rows, [&](int64_t i) { return out.losses[i]; });
    Once(team, [&] { *total = out.Scale() * sum; });
  }
};

struct CountLabelledKernel {
  static constexpr int kTeamSize = 256;

  const int32_t* labels;
  int64_t rows;
  float* count;

  template <typename Team>
  FRCNN_HOST_DEVICE void operator()(int64_t /*item*/, const Team& team,
                                    NothingShared& /*shared*/) const {
    const int sum =
        SumOver<int>(team, rows, [&](int64_t i) { return labels[i] >= 0; });
    Once(team, [&] { *count = sum; });
  }
};

}  // namespace frcnn

#endif  // FRCNN_OPS_KERNELS_LOSS_H_
