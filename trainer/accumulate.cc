#include "frcnn/trainer/accumulate.h"

#include <cmath>
#include <optional>
#include <utility>

#include "frcnn/base/status.h"
#include "frcnn/ops/elementwise.h"

namespace frcnn {
namespace {

// One for each denominator, in the order in which the model asks.
using Counts = std::vector<float>;

float OnHost(const Tensor& count) {
  // If the device has failed, it says so again at the end of the step.
  return *count.ToHost().value_or(Tensor::Zeros({})).data<float>();
}

void AddAt(size_t index, const Tensor& count, Counts& counts) {
  if (index == counts.size()) counts.push_back(0);
  counts[index] += OnHost(count);
}

// By forward passes alone.
absl::StatusOr<Counts> CountSamples(Model& model,
                                    std::span<const Minibatch> parts) {
  Counts counts;
  for (const Minibatch& part : parts) {
    size_t next = 0;
    Objective objective([&](const Tensor& count) {
      AddAt(next++, count, counts);
      return count;
    });
    FRCNN_RETURN_IF_ERROR(model.AddLosses(part, objective));
  }
  return counts;
}

void ClearGradients(Model& model) {
  for (Parameter& parameter : model.parameters()) parameter.gradient.Take();
}

}  // namespace

// A loss divides by the samples of the whole batch, but the first part needs
// that number before the later ones have run. It is given, or else guessed.
class Accumulator::Denominators {
 public:
  Denominators(Replicas& replicas, std::span<const Minibatch> parts,
               std::optional<Counts> later)
      : replicas_(replicas), given_(std::move(later)) {
    for (const Minibatch& part : parts.subspan(1))
      later_share_ += 1.0 * part.sources.size() / parts[0].sources.size();
  }

  Objective::BatchTotal ForPart(size_t part) {
    return [this, part, next = size_t{0}](const Tensor& count) mutable {
      if (part > 0) {
        AddAt(next, count, counted_);
        return totals_[next++];
      }
      const float own = OnHost(count);
      guessed_.push_back(std::round(own * later_share_));
      counted_.push_back(0);
      const Counts& later = given_ && !given_->empty() ? *given_ : guessed_;
      return totals_.emplace_back(
          replicas_.Sum(Tensor::Full({}, own + later[next++]))
              .To(count.device()));
    };
  }

  // Of the later parts, once they have run.
  const Counts& counted() const { return counted_; }
  bool guessed_right() const { return guessed_ == counted_; }

 private:
  Replicas& replicas_;
  const std::optional<Counts> given_;
  // The later parts' images for each of the first's.
  double later_share_ = 0;
  Counts guessed_;
  Counts counted_;
  std::vector<Tensor> totals_;
};

absl::StatusOr<Objective> Accumulator::RunUpToLast(
    std::span<const Minibatch> parts, Denominators& denominators,
    std::vector<LossTerm>& terms) {
  ClearGradients(model_);
  for (size_t part = 0;; ++part) {
    Objective objective(denominators.ForPart(part));
    FRCNN_RETURN_IF_ERROR(model_.AddLosses(parts[part], objective));
    if (part == 0) terms = objective.terms();
    for (size_t i = 0; part > 0 && i < terms.size(); ++i)
      FRCNN_RETURN_IF_ERROR(
          AddInto(objective.terms()[i].value, terms[i].value));
    if (part + 1 == parts.size()) return objective;
    FRCNN_RETURN_IF_ERROR(objective.tape()->Backward());
  }
}

// Images nearly always fill their quotas of boxes, so that the guess is right
// and free. A wrong one costs the batch again, and from then on, as with masks,
// the later parts are counted first.
absl::StatusOr<std::vector<LossTerm>> Accumulator::RunSplit(
    std::span<const Minibatch> parts) {
  std::optional<Counts> later;
  if (!predictable_) {
    FRCNN_ASSIGN_OR_RETURN(later, CountSamples(model_, parts.subspan(1)));
  }
  while (true) {
    Denominators denominators(replicas_, parts, later);
    std::vector<LossTerm> terms;
    FRCNN_ASSIGN_OR_RETURN(Objective last,
                           RunUpToLast(parts, denominators, terms));
    predictable_ = !replicas_.group().Any(!denominators.guessed_right());
    if (later || predictable_) {
      FRCNN_RETURN_IF_ERROR(replicas_.BackwardAndSum(*last.tape(), terms));
      return terms;
    }
    later = denominators.counted();
  }
}

absl::StatusOr<std::vector<LossTerm>> Accumulator::Run(
    std::span<const Minibatch> parts) {
  if (split_) return RunSplit(parts);
  ClearGradients(model_);
  Objective objective(
      [&](const Tensor& count) { return replicas_.Sum(count); });
  FRCNN_RETURN_IF_ERROR(model_.AddLosses(parts[0], objective));
  std::vector<LossTerm> terms = objective.terms();
  FRCNN_RETURN_IF_ERROR(replicas_.BackwardAndSum(*objective.tape(), terms));
  return terms;
}

}  // namespace frcnn
