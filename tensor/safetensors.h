// Files of named tensors in the safetensors format.

#ifndef FRCNN_TENSOR_SAFETENSORS_H_
#define FRCNN_TENSOR_SAFETENSORS_H_

#include <filesystem>
#include <map>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "frcnn/tensor/tensor.h"

namespace frcnn {

using TensorMap = std::map<std::string, Tensor, std::less<>>;

struct TensorFile {
  TensorMap tensors;
  std::map<std::string, std::string, std::less<>> metadata;
};

// F16, BF16 and F64 become float32. Tensors of the types that Tensor lacks,
// such as batch norm's I64 counters, are left out. A header that the data does
// not bear out is refused before any tensor is read.
absl::StatusOr<TensorFile> ParseSafetensors(std::string_view bytes);
absl::StatusOr<TensorFile> ReadSafetensors(const std::filesystem::path& path);

// Writes atomically. Equal contents give equal bytes.
absl::Status WriteSafetensors(const std::filesystem::path& path,
                              const TensorFile& file);

}  // namespace frcnn

#endif  // FRCNN_TENSOR_SAFETENSORS_H_
