#include "frcnn/data/video/container.h"

#include <bit>
#include <cstdint>
#include <fstream>
#include <system_error>

namespace frcnn {
namespace {

constexpr uint64_t kMatroskaId = 0x1A45DFA3;
constexpr uint64_t kMp4Type = 0x66747970;  // "ftyp"

uint64_t BigEndian(std::istream& file, int bytes, uint64_t value = 0) {
  for (int i = 0; i < bytes; ++i)
    value = value << 8 | static_cast<uint8_t>(file.get());
  return value;
}

// Each of these reads a part's header, and gives the length of its contents.

uint64_t Mp4Part(std::istream& file) {
  const uint64_t length = BigEndian(file, 4);
  file.ignore(4);
  return length == 1 ? BigEndian(file, 8) - 16 : length - 8;
}

uint64_t MatroskaPart(std::istream& file) {
  file.ignore(4);
  const auto first = static_cast<uint8_t>(file.get());
  const int more = std::countl_zero(first);
  return BigEndian(file, more, first & (0x7F >> more));
}

}  // namespace

bool IsWholeContainer(const std::filesystem::path& path) {
  std::error_code error;
  const uint64_t size = std::filesystem::file_size(path, error);
  if (error) return false;
  std::ifstream file(path, std::ios::binary);
  const bool matroska = BigEndian(file, 4) == kMatroskaId;
  if (!matroska && BigEndian(file, 4) != kMp4Type) return false;
  for (uint64_t at = 0; at < size;) {
    file.seekg(at);
    const uint64_t length = matroska ? MatroskaPart(file) : Mp4Part(file);
    at = file.tellg();
    if (!file || length > size - at) return false;
    at += length;
  }
  return true;
}

}  // namespace frcnn
