#include "frcnn/ops/cuda/conv_planner.h"

#include <algorithm>
#include <vector>

#include "frcnn/base/status.h"
#include "frcnn/ops/cuda/conv_graph.h"

namespace frcnn::cuda {
namespace {

constexpr int kCandidatesPerMode = 32;
constexpr int64_t kMaxWorkspaceBytes = int64_t{2} << 30;

absl::StatusOr<bool> IsAcceptable(const Descriptor& candidate, DType type) {
  FRCNN_ASSIGN_OR_RETURN(
      const std::vector<Descriptor> engines,
      candidate.GetChildren(CUDNN_ATTR_ENGINECFG_ENGINE,
                            CUDNN_BACKEND_ENGINE_DESCRIPTOR, 1));
  if (engines.empty()) return false;
  FRCNN_ASSIGN_OR_RETURN(
      const auto behaviour,
      engines[0].Get<cudnnBackendBehaviorNote_t>(
          CUDNN_ATTR_ENGINE_BEHAVIOR_NOTE, CUDNN_TYPE_BEHAVIOR_NOTE,
          CUDNN_BEHAVIOR_NOTE_TYPE_COUNT));
  FRCNN_ASSIGN_OR_RETURN(
      const auto numerics,
      engines[0].Get<cudnnBackendNumericalNote_t>(
          CUDNN_ATTR_ENGINE_NUMERICAL_NOTE, CUDNN_TYPE_NUMERICAL_NOTE,
          CUDNN_NUMERICAL_NOTE_TYPE_COUNT));
  const auto loses_precision = [type](cudnnBackendNumericalNote_t note) {
    return note == CUDNN_NUMERICAL_NOTE_DOWN_CONVERT_INPUTS ||
           note == CUDNN_NUMERICAL_NOTE_REDUCED_PRECISION_REDUCTION ||
           (note == CUDNN_NUMERICAL_NOTE_TENSOR_CORE &&
            type == DType::kFloat32);
  };
  return std::ranges::none_of(numerics, loses_precision) &&
         std::ranges::count(behaviour,
                            CUDNN_BEHAVIOR_NOTE_RUNTIME_COMPILATION) == 0;
}

}  // namespace

absl::StatusOr<std::optional<ConvPlan>> PlanConvolution(
    const PlanTarget& target, const Convolution& convolution, DType type,
    int first_choice) {
  const auto* handle = std::get_if<cudnnHandle_t>(&target);
  const auto* properties = std::get_if<Descriptor>(&target);
  Descriptor graph(CUDNN_BACKEND_OPERATIONGRAPH_DESCRIPTOR);
  graph.Set(CUDNN_ATTR_OPERATIONGRAPH_OPS,
            DescribeConvolution(convolution, type));
  if (handle)
    graph.Set(CUDNN_ATTR_OPERATIONGRAPH_HANDLE, CUDNN_TYPE_HANDLE, *handle);
  if (absl::IsUnimplemented(graph.Finalize().status())) return std::nullopt;
  FRCNN_RETURN_IF_ERROR(graph.status());

  int choice = -1;
  for (const cudnnBackendHeurMode_t mode :
       {CUDNN_HEUR_MODE_A, CUDNN_HEUR_MODE_FALLBACK}) {
    // Two fast kernels beat a slow fused one.
    if (mode == CUDNN_HEUR_MODE_FALLBACK && !convolution.fusion.empty()) break;
    Descriptor heuristics(CUDNN_BACKEND_ENGINEHEUR_DESCRIPTOR);
    heuristics.Set(CUDNN_ATTR_ENGINEHEUR_OPERATION_GRAPH, {graph})
        .Set(CUDNN_ATTR_ENGINEHEUR_MODE, CUDNN_TYPE_HEUR_MODE, mode);
    if (properties)
      heuristics.Set(CUDNN_ATTR_ENGINEHEUR_DEVICEPROP, {*properties});
    const absl::StatusOr<std::vector<Descriptor>> candidates =
        heuristics.Finalize().GetChildren(CUDNN_ATTR_ENGINEHEUR_RESULTS,
                                          CUDNN_BACKEND_ENGINECFG_DESCRIPTOR,
                                          kCandidatesPerMode);
    if (absl::IsUnimplemented(candidates.status())) continue;
    FRCNN_RETURN_IF_ERROR(candidates.status());

    for (const Descriptor& candidate : *candidates) {
      if (++choice < first_choice) continue;
      FRCNN_ASSIGN_OR_RETURN(const bool acceptable,
                             IsAcceptable(candidate, type));
      if (!acceptable) continue;
      Descriptor plan(CUDNN_BACKEND_EXECUTION_PLAN_DESCRIPTOR);
      plan.Set(CUDNN_ATTR_EXECUTION_PLAN_ENGINE_CONFIG, {candidate});
      if (handle) {
        plan.Set(CUDNN_ATTR_EXECUTION_PLAN_HANDLE, CUDNN_TYPE_HANDLE, *handle);
      } else {
        plan.Set(CUDNN_ATTR_EXECUTION_PLAN_DEVICEPROP, {*properties});
      }
      // The heuristics may name an engine that then turns the problem down.
      if (!plan.Finalize().status().ok()) continue;
      FRCNN_ASSIGN_OR_RETURN(
          const auto bytes,
          plan.Get<int64_t>(CUDNN_ATTR_EXECUTION_PLAN_WORKSPACE_SIZE,
                            CUDNN_TYPE_INT64, 1));
      if (bytes.at(0) <= kMaxWorkspaceBytes)
        return ConvPlan{plan, bytes[0], choice};
    }
  }
  return std::nullopt;
}

}  // namespace frcnn::cuda
