#include "frcnn/tensor/safetensors.h"

#include <algorithm>
#include <bit>
#include <cerrno>
#include <cstring>
#include <fstream>
#include <system_error>
#include <vector>

#include "Eigen/Core"
#include "absl/functional/function_ref.h"
#include "frcnn/base/file.h"
#include "frcnn/base/status.h"
#include "nlohmann/json.hpp"

namespace frcnn {
namespace {

using Json = nlohmann::json;

static_assert(std::endian::native == std::endian::little);

constexpr uint64_t kMaxHeaderBytes = 100'000'000;  // The format's limit.
// Parsed JSON takes up to 100 bytes for each value, however short its text.
constexpr int64_t kMaxHeaderValues = 1'000'000;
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
  const Json& shape = json.at("shape");
  const auto are_counts = [](const Json& list) {
    return list.is_array() &&
           std::ranges::all_of(list, &Json::is_number_unsigned);
  };
  FRCNN_REQUIRE(json.size() == 3 && offsets.size() == 2 &&
                    are_counts(offsets) && are_counts(shape),
                "the safetensors header is damaged: tensor ", name,
                " has an impossible shape or offsets");
  Entry entry = {name, type == std::end(kStoredTypes) ? nullptr : type,
                 shape.get<Shape>(), offsets.at(0).get<uint64_t>(),
                 offsets.at(1).get<uint64_t>()};
  FRCNN_REQUIRE(entry.begin <= entry.end, "tensor ", name,
                " ends before it begins");
  if (entry.type == nullptr) return entry;
  // An empty axis must not hide that the others overflow.
  uint64_t bytes = entry.type->bytes;
  for (const int64_t length : entry.shape) {
    FRCNN_REQUIRE(length >= 0 &&
                      !__builtin_mul_overflow(
                          bytes, std::max<int64_t>(length, 1), &bytes) &&
                      bytes >> 56 == 0,
                  "tensor ", name, " has an impossible shape");
  }
  if (std::ranges::count(entry.shape, 0) > 0) bytes = 0;
  FRCNN_REQUIRE(bytes == entry.end - entry.begin, "tensor ", name,
                " does not have the bytes that its shape needs");
  return entry;
}

// Gives a file's next `count` bytes, which stay valid until the next call.
using Reader =
    absl::FunctionRef<absl::StatusOr<std::string_view>(uint64_t count)>;

absl::StatusOr<TensorFile> ParseBody(std::string_view header,
                                     uint64_t data_size, Reader read) {
  FRCNN_REQUIRE(
      std::ranges::count_if(
          header, [](char c) { return c == ',' || c == '[' || c == '{'; }) <=
          kMaxHeaderValues,
      "the safetensors header has over ", kMaxHeaderValues, " values");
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
  FRCNN_REQUIRE(end == data_size,
                "the file is cut short or damaged: its header describes ", end,
                " bytes of tensors, and it has ", data_size);
  for (const Entry& entry : entries) {
    FRCNN_ASSIGN_OR_RETURN(const std::string_view bytes,
                           read(entry.end - entry.begin));
    if (entry.type)
      file.tensors[entry.name] = entry.type->decode(bytes, entry.shape);
  }
  return file;
}

absl::StatusOr<TensorFile> Parse(uint64_t size, Reader read) try {
  uint64_t length = 0;
  FRCNN_REQUIRE(size > sizeof(length), "not a safetensors file");
  FRCNN_ASSIGN_OR_RETURN(const std::string_view start, read(sizeof(length)));
  std::memcpy(&length, start.data(), sizeof(length));
  size -= sizeof(length);
  const bool fits = length <= std::min(size, kMaxHeaderBytes);
  FRCNN_ASSIGN_OR_RETURN(const std::string_view header,
                         read(fits ? length : 1));
  FRCNN_REQUIRE(header.starts_with('{'), "not a safetensors file");
  FRCNN_REQUIRE(fits, "the file is cut short or damaged in its header");
  return ParseBody(header, size - length, read);
} catch (const Json::exception& error) {
  return absl::InvalidArgumentError(
      absl::StrCat("the safetensors header is damaged: ",
                   std::string_view(error.what()).substr(0, 200)));
}

}  // namespace

absl::StatusOr<TensorFile> ParseSafetensors(std::string_view bytes) {
  return Parse(bytes.size(), [&](uint64_t count) {
    const std::string_view piece = bytes.substr(0, count);
    bytes.remove_prefix(count);
    return piece;
  });
}

absl::StatusOr<TensorFile> ReadSafetensors(const std::filesystem::path& path) {
  std::error_code error;
  const uint64_t size = std::filesystem::file_size(path, error);
  std::ifstream stream;
  if (!error) stream.open(path, std::ios::binary);
  if (!stream.is_open()) {
    return absl::ErrnoToStatus(error ? error.value() : errno,
                               absl::StrCat("cannot read ", path.string()));
  }
  std::string buffer;
  absl::StatusOr<TensorFile> file =
      Parse(size, [&](uint64_t count) -> absl::StatusOr<std::string_view> {
        if (buffer.size() < count) buffer = std::string(count, '\0');
        FRCNN_REQUIRE(stream.read(buffer.data(), count),
                      "reading failed partway");
        return std::string_view(buffer.data(), count);
      });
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
