#ifndef FRCNN_TRAINER_SOLVER_H_
#define FRCNN_TRAINER_SOLVER_H_

#include <cstdint>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "frcnn/models/objective.h"
#include "frcnn/models/parameters.h"
#include "frcnn/tensor/safetensors.h"
#include "frcnn/trainer/train.pb.h"

namespace frcnn {

// An error names the setting that is wrong.
absl::Status CheckSolverConfig(const SolverConfig& config);

// The rate of step `step`, from 0, in a run of `steps`.
double LearningRate(const SolverConfig& config, int64_t step, int64_t steps);

// Updates the trained parameters, which must outlive it, from their gradients.
class Solver {
 public:
  Solver(SolverConfig config, Parameters& parameters);

  // Makes update `number`, from 1, and clears the gradients. That and `rate`
  // are float scalars, where the parameters are. Returns the gradients' norm.
  // If that is not finite, as also when a loss is not, nothing was changed.
  absl::StatusOr<Tensor> Update(const Tensor& number, const Tensor& rate,
                                std::span<const LossTerm> losses);

  // The running means, as "solver.<mean>.<parameter>" in the layout of files.
  absl::StatusOr<TensorMap> Save() const;
  absl::Status Load(const TensorMap& tensors);
  // The same, as and where they are kept.
  std::vector<Tensor> means() const;

 private:
  struct Trained {
    Parameter* parameter;
    std::vector<Tensor> means;
  };

  std::string NameOf(const Trained& trained, size_t mean) const;

  SolverConfig config_;
  std::vector<Trained> trained_;
};

}  // namespace frcnn

#endif  // FRCNN_TRAINER_SOLVER_H_
