// Matrix products, by cuBLASLt.

#ifndef FRCNN_OPS_CUDA_MULTIPLIER_H_
#define FRCNN_OPS_CUDA_MULTIPLIER_H_

#include <cublasLt.h>
#include <cuda_runtime_api.h>

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "absl/status/statusor.h"
#include "frcnn/ops/accelerator.h"

namespace frcnn::cuda {

// A Product as BLAS has it, column-major. A row-major matrix is the transpose
// of the same memory read that way, and so transpose(result) = transpose(b) *
// transpose(a): the operands change places, and the bias runs down the rows.
struct ColumnMajorProduct {
  struct Matrix {
    const void* data;
    // As stored, and `rows` apart.
    int64_t rows;
    int64_t columns;
    bool transposed;
  };

  explicit ColumnMajorProduct(const Product& product);

  Matrix first;
  Matrix second;
  Matrix result;
};

// Keeps a plan for each size that it has seen. Thread-safe.
class Multiplier {
 public:
  // For the current GPU.
  static absl::StatusOr<std::unique_ptr<Multiplier>> Create(
      cudaStream_t stream);
  ~Multiplier();

  // As Accelerator::Multiply. `device` gives the type, and the workspace.
  // Addresses must be multiples of 16.
  absl::StatusOr<bool> Run(const Product& product, Device& device);

 private:
  struct Plan;

  explicit Multiplier(cudaStream_t stream);

  // Null if there is no algorithm.
  absl::StatusOr<std::unique_ptr<Plan>> MakePlan(const Product& product,
                                                 DType type) const;

  cudaStream_t stream_;
  cublasLtHandle_t handle_ = nullptr;
  std::mutex mutex_;
  std::map<std::vector<int64_t>, std::unique_ptr<Plan>> plans_;
};

}  // namespace frcnn::cuda

#endif  // FRCNN_OPS_CUDA_MULTIPLIER_H_
