// Pretrained weights by their Hugging Face name.

#ifndef FRCNN_TRAINER_HUB_H_
#define FRCNN_TRAINER_HUB_H_

#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "frcnn/tensor/safetensors.h"

namespace frcnn {

struct HubOptions {
  // From HF_ENDPOINT; FRCNN_CACHE, XDG_CACHE_HOME or HOME; and SSL_CERT_FILE,
  // CURL_CA_BUNDLE or the system's usual places.
  static HubOptions FromEnvironment();

  std::string endpoint = "https://huggingface.co";
  std::filesystem::path cache;
  // Empty: libcurl's own.
  std::filesystem::path certificates;
  // `total` is 0 while it is unknown.
  std::function<void(int64_t bytes, int64_t total)> on_progress;
};

// Reads `source`: a safetensors file or, if there is no such file, the
// model.safetensors of a repository, "owner/name". That is downloaded once, and
// is cached only if it is whole.
absl::StatusOr<TensorFile> FetchWeights(const std::string& source,
                                        const HubOptions& options);

}  // namespace frcnn

#endif  // FRCNN_TRAINER_HUB_H_
