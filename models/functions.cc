#include "frcnn/models/functions.h"

#include <memory>
#include <vector>

#include "frcnn/base/profile.h"
#include "frcnn/base/status.h"
#include "frcnn/ops/elementwise.h"
#include "frcnn/ops/gather.h"
#include "frcnn/ops/heatmaps.h"
#include "frcnn/ops/log_odds.h"
#include "frcnn/ops/mean_pool.h"
#include "frcnn/ops/upsample.h"

namespace frcnn {

namespace {

std::vector<Tensor> Values(std::span<const Variable> variables) {
  std::vector<Tensor> values;
  for (const Variable& variable : variables) values.push_back(variable.value);
  return values;
}

// Records backward(gradient, the inputs' gradients), which adds to the latter.
template <typename Backward>
Variable Recorded(Tensor value, std::span<const Variable> inputs, Tape* tape,
                  Backward backward) {
  Variable output = {std::move(value)};
  bool tracked = false;
  std::vector<std::pair<std::shared_ptr<Gradient>, Shape>> gradients;
  for (const Variable& input : inputs) {
    tracked |= input.gradient != nullptr;
    // What an untracked input is sent is thrown away.
    gradients.emplace_back(
        input.gradient ? input.gradient : Gradient::For(input.value),
        input.value.shape());
  }
  if (!tape || !tracked) return output;
  tape->Record(output,
               [gradients = std::move(gradients),
                backward = std::move(backward)](const Tensor& gradient) {
                 std::vector<Tensor> sums;
                 sums.reserve(gradients.size());
                 for (const auto& [input, shape] : gradients)
                   sums.push_back(input->Accumulator().Reshaped(shape));
                 return backward(gradient, sums);
               });
  return output;
}

using Sums = std::span<const Tensor>;

// The same for a `backward(gradient)` that returns the input's whole term.
template <typename Backward>
absl::StatusOr<Variable> RecordedTerm(absl::StatusOr<Tensor> value,
                                      const Variable& input, Tape* tape,
                                      Backward backward) {
  FRCNN_RETURN_IF_ERROR(value.status());
  Variable output = {*std::move(value)};
  if (!tape || !input.gradient) return output;
  tape->Record(output,
               [to = input.gradient, backward = std::move(backward)](
                   const Tensor& gradient) -> absl::Status {
                 FRCNN_ASSIGN_OR_RETURN(const Tensor term, backward(gradient));
                 return to->Add(term);
               });
  return output;
}

}  // namespace

absl::StatusOr<Variable> MaxPool(const Variable& input,
                                 const PoolWindow& window, Tape* tape) {
  const ProfiledPart profiled("max pooling");
  FRCNN_ASSIGN_OR_RETURN(Tensor value, MaxPool(input.value, window));
  return Recorded(std::move(value), {&input, 1}, tape,
                  [window, x = input.value](const Tensor& gradient, Sums sums) {
                    return MaxPoolBackward(gradient, x, window, sums[0]);
                  });
}

absl::StatusOr<Variable> Upsample(const Variable& input, int64_t height,
                                  int64_t width, Tape* tape) {
  const ProfiledPart profiled("upsampling");
  FRCNN_ASSIGN_OR_RETURN(Tensor value, Upsample(input.value, height, width));
  return Recorded(std::move(value), {&input, 1}, tape,
                  [](const Tensor& gradient, Sums sums) {
                    return UpsampleBackward(gradient, sums[0]);
                  });
}

absl::StatusOr<Variable> RoiAlign(std::span<const Variable> levels,
                                  const BoxSets& rois,
                                  const RoiAlignOptions& options, Tape* tape) {
  FRCNN_ASSIGN_OR_RETURN(Tensor value, RoiAlign(Values(levels), rois, options));
  return Recorded(std::move(value), levels, tape,
                  [rois, options](const Tensor& gradient, Sums sums) {
                    return RoiAlignBackward(gradient, rois, options, sums);
                  });
}

absl::StatusOr<Variable> RoiPool(const Variable& features, const BoxSets& rois,
                                 RoiPoolOptions options, Tape* tape) {
  options.keep_argmax = tape && features.gradient;
  FRCNN_ASSIGN_OR_RETURN(const RoiPooled pooled,
                         RoiPoolSets(features.value, rois, options));
  return Recorded(
      pooled.values, {&features, 1}, tape,
      [options, argmax = pooled.argmax](const Tensor& gradient, Sums sums) {
        return RoiPoolBackward(gradient, argmax, options, sums[0]);
      });
}

absl::StatusOr<Variable> MeanPool(const Variable& input, Tape* tape) {
  FRCNN_ASSIGN_OR_RETURN(Tensor value, MeanPool(input.value));
  return Recorded(std::move(value), {&input, 1}, tape,
                  [](const Tensor& gradient, Sums sums) {
                    return MeanPoolBackward(gradient, sums[0]);
                  });
}

absl::StatusOr<Variable> ResponseNorm(const Variable& input,
                                      const ResponseNormOptions& options,
                                      Tape* tape) {
  FRCNN_ASSIGN_OR_RETURN(Tensor value, ResponseNorm(input.value, options));
  return Recorded(
      std::move(value), {&input, 1}, tape,
      [options, x = input.value](const Tensor& gradient, Sums sums) {
        return ResponseNormBackward(gradient, x, options, sums[0]);
      });
}

absl::StatusOr<Variable> Dropout(const Variable& input,
                                 const Tensor& random_keys,
                                 const DropoutOptions& options, Tape* tape) {
  FRCNN_ASSIGN_OR_RETURN(Tensor value,
                         Dropout(input.value, random_keys, options));
  return Recorded(std::move(value), {&input, 1}, tape,
                  [random_keys, options](const Tensor& gradient,
                                         Sums sums) -> absl::Status {
                    FRCNN_ASSIGN_OR_RETURN(
                        const Tensor kept,
                        Dropout(gradient, random_keys, options));
                    return AddInto(kept, sums[0]);
                  });
}

absl::StatusOr<Variable> LogOdds(const Variable& logits, Tape* tape) {
  FRCNN_ASSIGN_OR_RETURN(Tensor value, LogOdds(logits.value));
  return Recorded(std::move(value), {&logits, 1}, tape,
                  [](const Tensor& gradient, Sums sums) {
                    return LogOddsBackward(gradient, sums[0]);
                  });
}

absl::StatusOr<std::pair<Variable, Tensor>> GatherPatches(
    std::span<const Variable> levels, const Tensor& anchors,
    int64_t per_position, Tape* tape) {
  FRCNN_ASSIGN_OR_RETURN(const AnchorPatches found,
                         GatherPatches(Values(levels), anchors, per_position));
  const auto backward = [anchors, per_position](const Tensor& gradient,
                                                Sums sums) {
    return GatherPatchesBackward(gradient, anchors, per_position, sums);
  };
  return std::pair(Recorded(found.patches, levels, tape, backward),
                   found.kinds);
}

absl::StatusOr<Variable> GatherGroup(const Variable& input,
                                     const Tensor& groups, int64_t width,
                                     Tape* tape) {
  FRCNN_ASSIGN_OR_RETURN(Tensor value, GatherGroup(input.value, groups, width));
  return Recorded(std::move(value), {&input, 1}, tape,
                  [groups](const Tensor& gradient, Sums sums) {
                    return GatherGroupBackward(gradient, groups, sums[0]);
                  });
}

absl::StatusOr<Variable> PackRows(const Variable& input, const UsedRows& rows,
                                  Tape* tape) {
  return RecordedTerm(
      rows.Pack(input.value), input, tape,
      [rows](const Tensor& gradient) { return rows.Unpack(gradient); });
}

absl::StatusOr<Variable> ToHeatmaps(const Variable& maps, int scale,
                                    Tape* tape) {
  return RecordedTerm(
      ToHeatmaps(maps.value, scale), maps, tape,
      [scale, shape = maps.value.shape()](const Tensor& gradient) {
        return ToHeatmapsBackward(gradient, shape, scale);
      });
}

absl::StatusOr<Variable> FrameMean(const Variable& clips, FrameRange range,
                                   Tape* tape) {
  return RecordedTerm(
      FrameMean(clips.value, range), clips, tape,
      [range, shape = clips.value.shape()](const Tensor& gradient) {
        return FrameMeanBackward(gradient, range, shape[1]);
      });
}

absl::StatusOr<Variable> SwapMiddleAxes(const Variable& input, Tape* tape) {
  return RecordedTerm(
      SwapMiddleAxes(input.value), input, tape,
      [](const Tensor& gradient) { return SwapMiddleAxes(gradient); });
}

}  // namespace frcnn
