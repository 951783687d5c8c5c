#include "frcnn/data/yolo_settings.h"

#include <algorithm>
#include <array>
#include <string_view>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "frcnn/base/file.h"
#include "frcnn/base/status.h"
#include "frcnn/data/folder.h"
#include "frcnn/data/records.h"
#include "frcnn/data/text.h"
#include "yaml-cpp/yaml.h"

namespace frcnn {
namespace {

namespace fs = std::filesystem;
using Names = std::vector<std::string>;

constexpr int kMaxKeypoints = 10'000;

bool IsNameList(const fs::path& file) {
  constexpr std::array<std::string_view, 4> kNames = {
      "classes.txt", "class_names.txt", "labels.txt", "names.txt"};
  return ExtensionOf(file) == ".names" || ExtensionOf(file) == ".labels" ||
         std::ranges::count(
             kNames, absl::AsciiStrToLower(file.filename().native())) > 0;
}

bool Given(const YAML::Node& node) {
  return node.IsDefined() && !node.IsNull();
}

Names OneOrMany(const YAML::Node& node) {
  return node.IsSequence() ? node.as<Names>() : Names{node.as<std::string>()};
}

// A list, or a map from class numbers, whose gaps are named by their number.
absl::StatusOr<Names> ParseNames(const YAML::Node& node) {
  FRCNN_REQUIRE(Given(node) && node.size() > 0,
                "\"names\" must list the classes, as in \"names: [cat, dog]\"");
  Names names;
  if (node.IsSequence()) {
    names = node.as<Names>();
  } else {
    for (const auto& entry : node) {
      const int number = entry.first.as<int>();
      FRCNN_REQUIRE(number >= 0 && number < kMaxYoloClasses,
                    "the class number ", number, " is not from 0 to ",
                    kMaxYoloClasses - 1);
      if (number >= std::ssize(names)) names.resize(number + 1);
      FRCNN_REQUIRE(names[number].empty(), "the class ", number,
                    " is named twice");
      names[number] = entry.second.as<std::string>();
    }
  }
  for (size_t i = 0; i < names.size(); ++i) {
    names[i] = std::string(TrimName(names[i]));
    if (names[i].empty()) names[i] = absl::StrCat(i);
    FRCNN_REQUIRE(IsUtf8(names[i]), "not UTF-8 text; save the file as that");
  }
  return names;
}

absl::Status ParsePose(const YAML::Node& root, YoloSettings& settings) {
  const auto shape = root["kpt_shape"].as<std::vector<int>>();
  FRCNN_REQUIRE(shape.size() == 2 && shape[0] > 0 &&
                    shape[0] <= kMaxKeypoints &&
                    (shape[1] == 2 || shape[1] == 3),
                "\"kpt_shape\" must be [the number of keypoints, 2 or 3]");
  const int count = shape[0];
  settings.pose = {count, shape[1]};
  Names& names = settings.keypoint_names;
  if (const YAML::Node given = root["kpt_names"];
      Given(given) && given.size() > 0) {
    names = (given.IsMap() ? given.begin()->second : given).as<Names>();
    FRCNN_REQUIRE(std::ssize(names) == count, "\"kpt_names\" has ",
                  names.size(), " names, but \"kpt_shape\" has ", count,
                  " keypoints");
    return absl::OkStatus();
  }
  std::vector<int> twins;
  if (Given(root["flip_idx"])) twins = root["flip_idx"].as<std::vector<int>>();
  for (int k = 0; k < count; ++k) {
    const int twin = k < std::ssize(twins) ? twins[k] : k;
    names.push_back(absl::StrCat(twin == k  ? ""
                                 : k < twin ? "left_"
                                            : "right_",
                                 std::min(k, twin)));
  }
  return absl::OkStatus();
}

absl::StatusOr<YoloSettings> ParseYaml(const std::string& text) try {
  const YAML::Node root = YAML::Load(text);
  FRCNN_REQUIRE(root.IsMap(),
                "expected settings such as \"names: [cat, dog]\"");
  YoloSettings settings;
  FRCNN_ASSIGN_OR_RETURN(settings.names, ParseNames(root["names"]));
  if (Given(root["kpt_shape"]))
    FRCNN_RETURN_IF_ERROR(ParsePose(root, settings));
  if (Given(root["path"])) settings.path = root["path"].as<std::string>();
  for (const char* split : {"train", "val", "valid", "validation", "test"}) {
    if (Given(root[split])) settings.splits[split] = OneOrMany(root[split]);
  }
  return settings;
} catch (const YAML::Exception& error) {
  return absl::InvalidArgumentError(
      absl::StrCat("line ", error.mark.line + 1, ": ",
                   error.msg == YAML::ErrorMsg::BAD_CONVERSION
                       ? "a value is of the wrong kind"
                       : "not valid YAML: " + error.msg));
}

absl::StatusOr<YoloSettings> ReadOne(const fs::path& file) {
  FRCNN_ASSIGN_OR_RETURN(const std::string text, ReadFile(file));
  if (IsYaml(file)) return ParseYaml(text);
  YoloSettings settings;
  FRCNN_ASSIGN_OR_RETURN(settings.names, ParseYoloNames(text));
  return settings;
}

}  // namespace

bool IsYaml(const fs::path& file) {
  return ExtensionOf(file) == ".yaml" || ExtensionOf(file) == ".yml";
}

std::vector<fs::path> FindClassFiles(std::span<const fs::path> files) {
  std::vector<fs::path> yamls, lists;
  for (const fs::path& file : files) {
    if (IsNameList(file)) lists.push_back(file);
    if (IsYaml(file) &&
        (file.stem() == "data" ||
         absl::StrContains("\n" + ReadFile(file).value_or(""), "\nnames")))
      yamls.push_back(file);
  }
  if (yamls.empty()) return lists;
  const auto remoteness = [](const fs::path& file) {
    return std::pair(std::ranges::count(file.native(), '/'),
                     file.stem() != "data");
  };
  const auto least = remoteness(std::ranges::min(yamls, {}, remoteness));
  std::erase_if(
      yamls, [&](const fs::path& file) { return remoteness(file) != least; });
  return yamls;
}

absl::StatusOr<YoloSettings> ReadYoloSettings(
    std::span<const fs::path> class_files) {
  YoloSettings longest;
  const fs::path* its_file = nullptr;
  for (const fs::path& file : class_files) {
    FRCNN_REQUIRE(its_file == nullptr || !IsYaml(file), "found both ",
                  its_file->string(), " and ", file.string(),
                  "; pass the one to use");
    absl::StatusOr<YoloSettings> settings = ReadOne(file);
    FRCNN_RETURN_IF_ERROR(WithContext(settings.status(), file.native()));
    const auto [own, other] =
        std::ranges::mismatch(settings->names, longest.names);
    FRCNN_REQUIRE(own == settings->names.end() || other == longest.names.end(),
                  "class ", own - settings->names.begin(), " is \"", *other,
                  "\" in ", its_file->string(), " but \"", *own, "\" in ",
                  file.string(), "; make the lists agree");
    if (own == settings->names.end()) continue;
    longest = *std::move(settings);
    its_file = &file;
  }
  return longest;
}

}  // namespace frcnn
