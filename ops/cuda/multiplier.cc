#include "frcnn/ops/cuda/multiplier.h"

#include <string_view>

#include "frcnn/base/status.h"
#include "frcnn/ops/cuda/library.h"

namespace frcnn::cuda {
namespace {

// What cuBLAS's manual recommends from Hopper on.
constexpr uint64_t kWorkspaceBytes = 32 << 20;

struct CublasApi : Library {
  CublasApi() : Library(absl::StrCat("libcublasLt.so.", CUBLAS_VER_MAJOR)) {}

  FRCNN_IMPORT(cublasLtCreate);
  FRCNN_IMPORT(cublasLtDestroy);
  FRCNN_IMPORT(cublasLtGetStatusString);
  FRCNN_IMPORT(cublasLtMatrixLayoutInit_internal);
  FRCNN_IMPORT(cublasLtMatmulDescInit_internal);
  FRCNN_IMPORT(cublasLtMatmulDescSetAttribute);
  FRCNN_IMPORT(cublasLtMatmulPreferenceInit_internal);
  FRCNN_IMPORT(cublasLtMatmulPreferenceSetAttribute);
  FRCNN_IMPORT(cublasLtMatmulAlgoGetHeuristic);
  FRCNN_IMPORT(cublasLtMatmul);
};

const CublasApi& Cublas() {
  static const auto* const api = new CublasApi;
  return *api;
}

absl::Status Check(cublasStatus_t status, std::string_view doing) {
  if (status == CUBLAS_STATUS_SUCCESS) return absl::OkStatus();
  return absl::InternalError(
      absl::StrCat(doing, ": ", Cublas().cublasLtGetStatusString(status)));
}

cudaDataType_t TypeOf(DType type) {
  return type == DType::kBFloat16 ? CUDA_R_16BF : CUDA_R_32F;
}

cublasLtEpilogue_t EpilogueOf(const Fusion& fusion) {
  if (fusion.bias)
    return fusion.relu ? CUBLASLT_EPILOGUE_RELU_BIAS : CUBLASLT_EPILOGUE_BIAS;
  return fusion.relu ? CUBLASLT_EPILOGUE_RELU : CUBLASLT_EPILOGUE_DEFAULT;
}

absl::Status Describe(const ColumnMajorProduct::Matrix& matrix, DType type,
                      cublasLtMatrixLayoutOpaque_t& layout) {
  return Check(Cublas().cublasLtMatrixLayoutInit_internal(
                   &layout, sizeof(layout), TypeOf(type), matrix.rows,
                   matrix.columns, /*ld=*/matrix.rows),
               "describing a matrix");
}

template <typename T>
absl::Status Set(cublasLtMatmulDescOpaque_t& operation,
                 cublasLtMatmulDescAttributes_t name, const T& value) {
  return Check(
      Cublas().cublasLtMatmulDescSetAttribute(
          &operation, name, static_cast<const void*>(&value), sizeof(T)),
      "describing a product");
}

template <typename T>
absl::Status Set(cublasLtMatmulPreferenceOpaque_t& preference,
                 cublasLtMatmulPreferenceAttributes_t name, const T& value) {
  return Check(Cublas().cublasLtMatmulPreferenceSetAttribute(&preference, name,
                                                             &value, sizeof(T)),
               "describing a product");
}

}  // namespace

ColumnMajorProduct::ColumnMajorProduct(const Product& p)
    : first(p.b_transposed ? Matrix{p.b, p.depth, p.columns, true}
                           : Matrix{p.b, p.columns, p.depth, false}),
      second(p.a_transposed ? Matrix{p.a, p.rows, p.depth, true}
                            : Matrix{p.a, p.depth, p.rows, false}),
      result{p.result, p.columns, p.rows, false} {}

struct Multiplier::Plan {
  cublasLtMatmulDescOpaque_t operation;
  cublasLtMatrixLayoutOpaque_t first;
  cublasLtMatrixLayoutOpaque_t second;
  cublasLtMatrixLayoutOpaque_t result;
  cublasLtMatmulHeuristicResult_t choice;
};

Multiplier::Multiplier(cudaStream_t stream) : stream_(stream) {}

Multiplier::~Multiplier() {
  if (handle_) Cublas().cublasLtDestroy(handle_);
}

absl::StatusOr<std::unique_ptr<Multiplier>> Multiplier::Create(
    cudaStream_t stream) {
  FRCNN_RETURN_IF_ERROR(Cublas().status());
  std::unique_ptr<Multiplier> multiplier(new Multiplier(stream));
  FRCNN_RETURN_IF_ERROR(
      Check(Cublas().cublasLtCreate(&multiplier->handle_), "starting cuBLAS"));
  return multiplier;
}

absl::StatusOr<std::unique_ptr<Multiplier::Plan>> Multiplier::MakePlan(
    const Product& product, DType type) const {
  const ColumnMajorProduct blas(product);
  auto plan = std::make_unique<Plan>();
  FRCNN_RETURN_IF_ERROR(Describe(blas.first, type, plan->first));
  FRCNN_RETURN_IF_ERROR(Describe(blas.second, type, plan->second));
  FRCNN_RETURN_IF_ERROR(
      Describe(blas.result, product.result_type, plan->result));

  // Floats stay floats: CUBLAS_COMPUTE_32F does not allow TF32.
  cublasLtMatmulDescOpaque_t& operation = plan->operation;
  FRCNN_RETURN_IF_ERROR(
      Check(Cublas().cublasLtMatmulDescInit_internal(
                &operation, sizeof(operation), CUBLAS_COMPUTE_32F, CUDA_R_32F),
            "describing a product"));
  FRCNN_RETURN_IF_ERROR(Set(operation, CUBLASLT_MATMUL_DESC_TRANSA,
                            blas.first.transposed ? CUBLAS_OP_T : CUBLAS_OP_N));
  FRCNN_RETURN_IF_ERROR(
      Set(operation, CUBLASLT_MATMUL_DESC_TRANSB,
          blas.second.transposed ? CUBLAS_OP_T : CUBLAS_OP_N));
  FRCNN_RETURN_IF_ERROR(Set(operation, CUBLASLT_MATMUL_DESC_EPILOGUE,
                            EpilogueOf(product.fusion)));
  // The heuristics go by this address's alignment, so it has the least.
  const auto* bias = static_cast<const std::byte*>(product.fusion.bias);
  if (bias && reinterpret_cast<uintptr_t>(bias) % 32 == 0) bias += 16;
  FRCNN_RETURN_IF_ERROR(
      Set(operation, CUBLASLT_MATMUL_DESC_BIAS_POINTER, bias));

  cublasLtMatmulPreferenceOpaque_t preference;
  FRCNN_RETURN_IF_ERROR(Check(Cublas().cublasLtMatmulPreferenceInit_internal(
                                  &preference, sizeof(preference)),
                              "describing a product"));
  FRCNN_RETURN_IF_ERROR(Set(
      preference, CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, kWorkspaceBytes));
  // A split sum must not pass through bfloat16.
  FRCNN_RETURN_IF_ERROR(Set(preference,
                            CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK,
                            uint32_t{CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE}));
  for (const auto name : {CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES,
                          CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES,
                          CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_C_BYTES,
                          CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES}) {
    FRCNN_RETURN_IF_ERROR(Set(preference, name, uint32_t{16}));
  }

  int found = 0;
  const cublasStatus_t status = Cublas().cublasLtMatmulAlgoGetHeuristic(
      handle_, &operation, &plan->first, &plan->second, &plan->result,
      &plan->result, &preference, 1, &plan->choice, &found);
  if (status == CUBLAS_STATUS_NOT_SUPPORTED) return nullptr;
  FRCNN_RETURN_IF_ERROR(Check(status, "planning a product"));
  if (found == 0 || plan->choice.state != CUBLAS_STATUS_SUCCESS) return nullptr;
  return plan;
}

absl::StatusOr<bool> Multiplier::Run(const Product& p, Device& device) {
  const std::scoped_lock lock(mutex_);
  const auto [place, is_new] =
      plans_.try_emplace({p.rows, p.columns, p.depth, p.a_transposed,
                          p.b_transposed, static_cast<int64_t>(p.result_type),
                          EpilogueOf(p.fusion), p.fusion.addend != nullptr});
  std::unique_ptr<Plan>& plan = place->second;
  if (is_new) {
    FRCNN_ASSIGN_OR_RETURN(plan, MakePlan(p, device.activations()));
  }
  if (!plan) return false;

  FRCNN_RETURN_IF_ERROR(
      Set(plan->operation, CUBLASLT_MATMUL_DESC_BIAS_POINTER, p.fusion.bias));
  const ColumnMajorProduct blas(p);
  const size_t bytes = plan->choice.workspaceSize;
  const auto workspace = device.Allocate(bytes);
  const float alpha = 1;
  const float beta = p.fusion.addend ? 1 : 0;
  const cublasStatus_t status = Cublas().cublasLtMatmul(
      handle_, &plan->operation, &alpha, blas.first.data, &plan->first,
      blas.second.data, &plan->second, &beta,
      p.fusion.addend ? p.fusion.addend : p.result, &plan->result, p.result,
      &plan->result, &plan->choice.algo, workspace.get(), bytes, stream_);
  if (status == CUBLAS_STATUS_NOT_SUPPORTED) {
    plan = nullptr;
    return false;
  }
  FRCNN_RETURN_IF_ERROR(Check(status, "multiplying"));
  return true;
}

}  // namespace frcnn::cuda
