#include "frcnn/trainer/testing/small_run.h"

#include <algorithm>
#include <atomic>

#include "frcnn/base/parallel.h"
#include "frcnn/base/testing.h"
#include "frcnn/models/builder.h"
#include "frcnn/models/config_text.h"
#include "frcnn/tensor/safetensors.h"
#include "frcnn/tensor/testing.h"
#include "frcnn/trainer/alternating.h"
#include "frcnn/trainer/recipe.h"

namespace frcnn {

namespace {

absl::StatusOr<TrainConfig> Resolve(const SmallRun& run,
                                    std::string_view settings) {
  Recipe recipe = {.preset = run.preset};
  EXPECT_OK(OverrideWithText(run.base, recipe.overrides));
  EXPECT_OK(OverrideWithText(settings, recipe.overrides));
  return ResolveConfig(recipe, run.data);
}

}  // namespace

TrainConfig SmallRun::Configure(std::string_view settings) const {
  return Resolve(*this, settings).value();
}

absl::StatusOr<std::optional<Evaluation>> SmallRun::Run(
    std::string_view settings, const RunOptions& options) const {
  // Tests run side by side, where a second thread would mostly wait.
  SetThreadCount(1);
  FRCNN_ASSIGN_OR_RETURN(const TrainConfig config, Resolve(*this, settings));
  FRCNN_ASSIGN_OR_RETURN(Model model, BuildModel(config.model()));
  return (config.has_alternating() ? TrainAlternating : Train)(config, data,
                                                               options, model);
}

absl::Status SmallRun::RunUntil(int64_t step, std::string_view settings,
                                RunOptions options) const {
  std::atomic<bool> stop = false;
  options.stop = &stop;
  options.on_step = [&](const StepReport& report) {
    stop = report.step >= step && report.step < report.steps;
  };
  return Run(settings, options).status();
}

double WorstError(const std::filesystem::path& actual,
                  const std::filesystem::path& expected) {
  const TensorFile ours = ReadSafetensors(actual).value();
  const TensorFile theirs = ReadSafetensors(expected).value();
  double worst = 0;
  for (const auto& [name, tensor] : theirs.tensors) {
    const Tensor& other = ours.tensors.at(name);
    // A bias that a softmax cancels holds nothing but rounding.
    if (Dot(tensor, tensor) + Dot(other, other) < 1e-14) continue;
    worst = std::max(worst, RelativeError(other, tensor));
  }
  return worst;
}

}  // namespace frcnn
