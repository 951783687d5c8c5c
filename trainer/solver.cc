#include "frcnn/trainer/solver.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

#include "frcnn/base/profile.h"
#include "frcnn/base/status.h"
#include "frcnn/ops/update.h"

namespace frcnn {

namespace {

bool IsFraction(double value) { return value >= 0 && value <= 1; }
bool IsMomentum(double value) { return value >= 0 && value < 1; }

absl::Status ApplyRule(const SolverConfig& config, bool decay,
                       const UpdateStep& now,
                       std::span<const Updated> updated) {
  if (updated.empty()) return absl::OkStatus();
  if (config.has_adamw()) {
    const AdamWConfig& adamw = config.adamw();
    return AdamWUpdate({adamw.beta1(), adamw.beta2(), adamw.epsilon(),
                        decay ? adamw.weight_decay() : 0},
                       now, updated);
  }
  const SgdConfig& sgd = config.sgd();
  return SgdUpdate({sgd.momentum(), decay ? sgd.weight_decay() : 0}, now,
                   updated);
}

}  // namespace

absl::Status CheckSolverConfig(const SolverConfig& config) {
  const AdamWConfig& adamw = config.adamw();
  FRCNN_REQUIRE(config.rule_case() != SolverConfig::RULE_NOT_SET,
                "the solver needs a rule, such as sgd {}");
  FRCNN_REQUIRE(
      config.learning_rate() > 0 && std::isfinite(config.learning_rate()),
      "the learning rate must be positive");
  FRCNN_REQUIRE(IsMomentum(config.sgd().momentum()),
                "sgd.momentum must be at least 0 and below 1");
  FRCNN_REQUIRE(IsMomentum(adamw.beta1()) && IsMomentum(adamw.beta2()),
                "adamw's betas must be at least 0 and below 1");
  FRCNN_REQUIRE(adamw.epsilon() > 0, "adamw.epsilon must be positive");
  FRCNN_REQUIRE(config.sgd().weight_decay() >= 0 && adamw.weight_decay() >= 0,
                "weight_decay must not be negative");
  FRCNN_REQUIRE(std::ranges::all_of(config.step_decay().at(), IsFraction),
                "step_decay.at takes fractions of the run, from 0 to 1");
  FRCNN_REQUIRE(IsFraction(config.step_decay().factor()) &&
                    IsFraction(config.cosine_decay().final_factor()),
                "a decay's factor must be from 0 to 1");
  FRCNN_REQUIRE(IsFraction(config.warmup_fraction()) &&
                    IsFraction(config.warmup_factor()),
                "warmup_fraction and warmup_factor must be from 0 to 1");
  FRCNN_REQUIRE(
      config.max_warmup_steps() >= 0 && config.max_gradient_norm() >= 0,
      "max_warmup_steps and max_gradient_norm must not be negative");
  FRCNN_REQUIRE(config.bias_rate_factor() >= 0,
                "bias_rate_factor must not be negative");
  return absl::OkStatus();
}

double LearningRate(const SolverConfig& config, int64_t step, int64_t steps) {
  const double progress = static_cast<double>(step) / steps;
  double rate = config.learning_rate();
  const double warmup = std::min<double>(config.warmup_fraction() * steps,
                                         config.max_warmup_steps());
  if (step < warmup)
    rate *= std::lerp(config.warmup_factor(), 1, step / warmup);
  for (const double at : config.step_decay().at()) {
    if (progress >= at) rate *= config.step_decay().factor();
  }
  if (config.has_cosine_decay()) {
    rate *= std::lerp(config.cosine_decay().final_factor(), 1,
                      (1 + std::cos(std::numbers::pi * progress)) / 2);
  }
  return rate;
}

Solver::Solver(SolverConfig config, Parameters& parameters)
    : config_(std::move(config)) {
  for (Parameter& parameter : parameters) {
    if (!parameter.spec.trained) continue;
    Trained& trained = trained_.emplace_back(
        &parameter, std::vector<Tensor>(config_.has_adamw() ? 2 : 1));
    for (Tensor& mean : trained.means)
      mean = Tensor::Zeros(parameter.spec.shape, DType::kFloat32,
                           parameters.device());
  }
}

absl::StatusOr<Tensor> Solver::Update(const Tensor& number, const Tensor& rate,
                                      std::span<const LossTerm> losses) {
  const ProfiledPart profiled("solver");
  std::vector<Tensor> gradients;
  std::vector<Updated> decayed;
  std::vector<Updated> spared;
  for (const auto& [parameter, means] : trained_) {
    // A parameter that no loss reached has a gradient of zero.
    parameter->gradient.Accumulator();
    gradients.push_back(parameter->gradient.Take());
    const bool bias = parameter->spec.name.ends_with(".bias");
    (bias && !config_.decay_biases() ? spared : decayed)
        .push_back({parameter->value,
                    gradients.back(),
                    {means.front(), means.back()},
                    static_cast<float>(bias ? config_.bias_rate_factor() : 1)});
  }
  std::vector<Tensor> values;
  for (const LossTerm& term : losses) values.push_back(term.value);
  UpdateStep now = {.rate = rate,
                    .number = number,
                    .max_gradient_norm = config_.max_gradient_norm()};
  FRCNN_ASSIGN_OR_RETURN(now.gradient_norm, GradientNorm(gradients, values));

  FRCNN_RETURN_IF_ERROR(ApplyRule(config_, /*decay=*/true, now, decayed));
  FRCNN_RETURN_IF_ERROR(ApplyRule(config_, /*decay=*/false, now, spared));
  return now.gradient_norm;
}

std::string Solver::NameOf(const Trained& trained, size_t mean) const {
  const char* kind = !config_.has_adamw() ? "velocity"
                     : mean == 0          ? "mean"
                                          : "mean_square";
  return absl::StrCat("solver.", kind, ".", trained.parameter->spec.name);
}

absl::StatusOr<TensorMap> Solver::Save() const {
  TensorMap tensors;
  for (const Trained& trained : trained_) {
    for (size_t i = 0; i < trained.means.size(); ++i) {
      FRCNN_ASSIGN_OR_RETURN(tensors[NameOf(trained, i)],
                             trained.parameter->ToFileLayout(trained.means[i]));
    }
  }
  return tensors;
}

std::vector<Tensor> Solver::means() const {
  std::vector<Tensor> all;
  for (const Trained& trained : trained_)
    all.insert(all.end(), trained.means.begin(), trained.means.end());
  return all;
}

absl::Status Solver::Load(const TensorMap& tensors) {
  for (Trained& trained : trained_) {
    for (size_t i = 0; i < trained.means.size(); ++i) {
      FRCNN_ASSIGN_OR_RETURN(
          const Tensor mean,
          trained.parameter->FromFileLayout(tensors, NameOf(trained, i)));
      trained.means[i].CopyFrom(mean);
    }
  }
  return absl::OkStatus();
}

}  // namespace frcnn
