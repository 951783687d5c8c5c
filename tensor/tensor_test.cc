#include "frcnn/tensor/tensor.h"

#include <string>

#include "frcnn/base/file.h"
#include "frcnn/base/random.h"
#include "frcnn/base/testing.h"
#include "frcnn/tensor/allocator.h"
#include "frcnn/tensor/safetensors.h"

namespace frcnn {
namespace {

using Floats = std::vector<float>;
using std::string_literals::operator""s;

TEST(Tensor, ViewsShareMemoryAndCopiesDoNot) {
  const Tensor tensor = Tensor::Of<float>({2, 3}, {1, 2, 3, 4, 5, 6});
  const Tensor copy = tensor.Clone();
  const Tensor transposed = tensor.Permuted({1, 0});
  *tensor[1].data<float>() = 0;
  EXPECT_EQ(tensor.Reshaped({6}).Slice(2, 5).ToVector<float>(),
            Floats({3, 0, 5}));
  EXPECT_EQ(copy[1].ToVector<float>(), Floats({4, 5, 6}));
  EXPECT_EQ(transposed.ToVector<float>(), Floats({1, 4, 2, 5, 3, 6}));
  EXPECT_ERROR(RequireShape(tensor, "boxes", {kAnyLength, 4}),
               "boxes must be float32 [any, 4], not float32 [2, 3]");
}

TEST(CachingAllocator, KeepsBlocksApartAndSettlesOnChangingSizes) {
  CachingAllocator allocator;
  size_t most_in_use = 0;
  for (int step = 0; step < 200; ++step) {
    std::map<std::byte*, size_t> blocks;
    for (int i = 0; i < 30; ++i) {
      const size_t bytes = RandomKey(step).Below(100000, i);
      blocks[allocator.Allocate(bytes)] = bytes;
      most_in_use = std::max(most_in_use, allocator.bytes_in_use());
      if (i % 3 == 2) {
        const auto victim = std::next(blocks.begin(), bytes % blocks.size());
        allocator.Free(victim->first, victim->second);
        blocks.erase(victim);
      }
    }
    const std::byte* end = nullptr;
    for (const auto& [block, bytes] : blocks) {
      EXPECT_GE(block, end);
      EXPECT_EQ(reinterpret_cast<uintptr_t>(block) % 64, 0);
      end = block + bytes;
      allocator.Free(block, bytes);
    }
  }
  EXPECT_EQ(allocator.bytes_in_use(), 0);
  EXPECT_LT(allocator.footprint(), 1.3 * most_in_use);
}

std::string FileOf(const std::string& header, const std::string& data) {
  const uint64_t length = header.size();
  return std::string(reinterpret_cast<const char*>(&length), 8) + header + data;
}

TEST(Safetensors, WritesTheFormatsBytes) {
  const auto path = FreshDirectory() / "file";
  ASSERT_OK(WriteSafetensors(
      path, {{{"a", Tensor::Of<float>({1}, {1})}}, {{"k", "v"}}}));
  EXPECT_EQ(
      ReadFile(path).value(),
      FileOf(
          R"({"__metadata__":{"k":"v"},"a":{"data_offsets":[0,4],"dtype":"F32","shape":[1]}} )",
          "\0\0\x80\x3f"s));
  const TensorFile file = ReadSafetensors(path).value();
  EXPECT_EQ(file.metadata.at("k"), "v");
  EXPECT_EQ(file.tensors.at("a").ToVector<float>(), Floats({1}));
}

TEST(Safetensors, WidensHalvesAndLeavesOutCounters) {
  const TensorFile file =
      ParseSafetensors(
          FileOf(R"({"h":{"dtype":"F16","shape":[],"data_offsets":[0,2]},
      "b":{"dtype":"BF16","shape":[1],"data_offsets":[2,4]},
      "n":{"dtype":"I64","shape":[],"data_offsets":[4,12]}})",
                 "\0\x3e\x20\xc0-counter"s))
          .value();
  EXPECT_EQ(file.tensors.size(), 2);
  EXPECT_EQ(file.tensors.at("h").ToVector<float>(), Floats({1.5}));
  EXPECT_EQ(file.tensors.at("b").ToVector<float>(), Floats({-2.5}));
}

TEST(Safetensors, RefusesImpossibleFiles) {
  const auto parse = [](const std::string& shape, const std::string& offsets) {
    return ParseSafetensors(FileOf(R"({"a":{"dtype":"U8","shape":)" + shape +
                                       R"(,"data_offsets":)" + offsets + "}}",
                                   "data"));
  };
  EXPECT_OK(parse("[4]", "[0,4]"));
  EXPECT_ERROR(parse("[5]", "[0,4]"), "bytes that its shape needs");
  EXPECT_ERROR(parse("[1000000000000]", "[0,1000000000000]"), "cut short");
  EXPECT_ERROR(parse("[4294967296,4294967296]", "[0,0]"), "impossible shape");
  EXPECT_ERROR(parse("[-4]", "[0,4]"), "impossible shape");
  EXPECT_ERROR(parse("[2]", "[2,4]"), "does not start");
  EXPECT_ERROR(parse("\"4\"", "[0,4]"), "header is damaged");
  EXPECT_ERROR(ParseSafetensors("PK\3\4 a zip archive"),
               "not a safetensors file");
}

}  // namespace
}  // namespace frcnn
