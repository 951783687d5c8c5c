// No file may take more memory as tensors than twice its size.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "absl/log/check.h"
#include "frcnn/tensor/safetensors.h"

namespace {

void Parse(std::string_view bytes) {
  const auto file = frcnn::ParseSafetensors(bytes);
  if (!file.ok()) return;
  size_t held = 0;
  for (const auto& [name, tensor] : file->tensors)
    held += tensor.bytes().size();
  CHECK_LE(held, 2 * bytes.size());
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const std::string_view input(reinterpret_cast<const char*>(data), size);
  Parse(input);
  // Mutations seldom keep a header's length right, so the first line is also
  // tried as the header.
  const uint64_t length = std::min(input.find('\n'), size);
  std::string file(reinterpret_cast<const char*>(&length), sizeof(length));
  Parse(file.append(input));
  return 0;
}
