#include "frcnn/tensor/safetensors.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <vector>

#include "Eigen/Core"
#include "frcnn/base/file.h"
#include "frcnn/base/status.h"
#include "nlohmann/json.hpp"

namespace frcnn {
namespace {

using Json = nlohmann::json;

static_assert(std::endian::native == std::endian::little);

constexpr uint64_t kMaxHeaderBytes = 100'000'000;  // The format's limit.
constexpr std::string_view kMetadataKey = "__metadata__";

template <typename Stored, typename Held = Stored>
Tensor Decode(std::string_view bytes, const Shape& shape) {
  Tensor tensor = Tensor::Empty(shape, DTypeOf<Held>());
  const char* from = bytes.data();
  for (Held& value : tensor.values<Held>()) {
    Stored stored;
    std::memcpy(static_cast<void*>(&stored), from, sizeof(stored));
    from += sizeof(stored);
    value = static_cast<Held>(stored);
  }
  return tensor;
}

struct StoredType {
  std::string_view name;
  uint64_t bytes;
  Tensor (*decode)(std::string_view, const Shape&);
};

// The first four are in DType's order.
constexpr StoredType kStoredTypes[] = {
    {"F32", 4, Decode<float>},
    {"I32", 4, Decode<int32_t>},
    {"U64", 8, Decode<uint64_t>},
    {"U8", 1, Decode<uint8_t>},
    {"F16", 2, Decode<Eigen::half, float>},
    {"BF16", 2, Decode<Eigen::bfloat16, float>},
    {"F64", 8, Decode<double, float>},
};

struct Entry {
  std::string name;
  const StoredType* type;  // Null for a type that is left out.
  Shape shape;
  uint64_t begin;
  uint64_t end;
};

absl::StatusOr<Entry> ParseEntry(const std::string& name, const Json& json) {
  const auto* type = std::ranges::find(
      kStoredTypes, json.at("dtype").get<std::string>(), &StoredType::name);
  const Json& offsets = json.at("data_offsets");
  Entry entry = {name, type == std::end(kStoredTypes) ? nullptr : type,
                 json.at("shape").get<Shape>(), offsets.at(0).get<uint64_t>(),
                 offsets.at(1).get<uint64_t>()};
  FRCNN_REQUIRE(entry.begin <= entry.end, "tensor ", name,
                " ends before it begins");
  if (entry.type == nullptr) return entry;
  uint64_t bytes = entry.type->bytes;
  for (const int64_t length : entry.shape) {
    FRCNN_REQUIRE(length >= 0 &&
                      !__builtin_mul_overflow(bytes, length, &bytes) &&
                      bytes >> 56 == 0,
                  "tensor ", name, " has an impossible shape");
  }
  FRCNN_REQUIRE(bytes == entry.end - entry.begin, "tensor ", name,
                " does not have the bytes that its shape needs");
  return entry;
}

absl::StatusOr<TensorFile> Parse(std::string_view header,
                                 std::string_view data) {
  const Json json = Json::parse(header);
  TensorFile file;
  std::vector<Entry> entries;
  for (const auto& [name, value] : json.items()) {
    if (name == kMetadataKey) {
      if (!value.is_null()) value.get_to(file.metadata);
    } else {
      FRCNN_ASSIGN_OR_RETURN(entries.emplace_back(), ParseEntry(name, value));
    }
  }
  // Tensors that shared bytes could make a small file take any amount of
  // memory.
  std::ranges::sort(entries, {}, [](const Entry& entry) {
    return std::pair(entry.begin, entry.end);
  });
  uint64_t end = 0;
  for (const Entry& entry : entries) {
    FRCNN_REQUIRE(entry.begin == end, "tensor ", entry.name,
                  " does not start where the one before it ends");
    end = entry.end;
  }
  FRCNN_REQUIRE(end == data.size(),
                "the file is cut short or damaged: its header describes ", end,
                " bytes of tensors, and it has ", data.size());
  for (const Entry& entry : entries) {
    if (entry.type)
      file.tensors[entry.name] =
          entry.type->decode(data.substr(entry.begin), entry.shape);
  }
  return file;
}

}  // namespace

absl::StatusOr<TensorFile> ParseSafetensors(std::string_view bytes) {
  uint64_t length = 0;
  FRCNN_REQUIRE(bytes.size() > sizeof(length) && bytes[sizeof(length)] == '{',
                "not a safetensors file");
  std::memcpy(&length, bytes.data(), sizeof(length));
  bytes.remove_prefix(sizeof(length));
  FRCNN_REQUIRE(length <= std::min<uint64_t>(bytes.size(), kMaxHeaderBytes),
                "the file is cut short or damaged in its header");
  try {
    return Parse(bytes.substr(0, length), bytes.substr(length));
  } catch (const Json::exception& error) {
    return absl::InvalidArgumentError(
        absl::StrCat("the safetensors header is damaged: ", error.what()));
  }
}

absl::StatusOr<TensorFile> ReadSafetensors(const std::filesystem::path& path) {
  FRCNN_ASSIGN_OR_RETURN(const std::string bytes, ReadFile(path));
  absl::StatusOr<TensorFile> file = ParseSafetensors(bytes);
  if (!file.ok()) return WithContext(file.status(), path.string());
  return file;
}

absl::Status WriteSafetensors(const std::filesystem::path& path,
                              const TensorFile& file) {
  Json json = {{kMetadataKey, file.metadata}};
  std::vector<std::string_view> pieces(2);
  size_t end = 0;
  for (const auto& [name, tensor] : file.tensors) {
    FRCNN_REQUIRE(tensor.defined(), "tensor ", name, " is missing");
    const std::span<std::byte> bytes = tensor.bytes();
    json[name] = {
        {"dtype", kStoredTypes[static_cast<int>(tensor.dtype())].name},
        {"shape", tensor.shape()},
        {"data_offsets", {end, end + bytes.size()}}};
    pieces.emplace_back(reinterpret_cast<const char*>(bytes.data()),
                        bytes.size());
    end += bytes.size();
  }
  std::string header =
      json.dump(-1, ' ', false, Json::error_handler_t::replace);
  // Aligns the data, for readers that map the file.
  header.resize((header.size() + 7) / 8 * 8, ' ');
  const uint64_t length = header.size();
  pieces[0] = {reinterpret_cast<const char*>(&length), sizeof(length)};
  pieces[1] = header;
  return WriteFile(path, pieces);
}

}  // namespace frcnn
