#include "frcnn/trainer/metrics_file.h"

#include <cerrno>
#include <cmath>
#include <string>
#include <utility>

#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "frcnn/base/file.h"
#include "frcnn/base/status.h"
#include "nlohmann/json.hpp"

namespace frcnn {
namespace {

using Json = nlohmann::ordered_json;

constexpr std::string_view kLineEnd = "}\n";

std::string RestOfLine(const Figures& figures) {
  std::string text;
  for (const auto& [name, value] : figures) {
    if (std::isfinite(value))
      absl::StrAppendFormat(&text, R"(, "%s": %.7g)", name, value);
  }
  return text.append(kLineEnd);
}

}  // namespace

absl::StatusOr<MetricsFile> MetricsFile::Open(
    const std::filesystem::path& path, int64_t steps,
    absl::FunctionRef<void(int64_t, const Figures&)> on_line) {
  absl::StatusOr<std::string> text = ReadFile(path);
  if (absl::IsNotFound(text.status())) text = "";
  FRCNN_RETURN_IF_ERROR(text.status());
  std::string kept;
  int64_t earlier_stages = 0;
  int64_t step = 0;
  for (const std::string_view line : absl::StrSplit(*text, '\n')) {
    Json json = Json::parse(line, nullptr, /*allow_exceptions=*/false);
    if (!json.is_object() || !json["step"].is_number_unsigned()) continue;
    const auto written = json["step"].get<int64_t>();
    if (json.contains("stage") && written == 1) earlier_stages = step;
    if (written > steps - earlier_stages) break;
    if (earlier_stages + written <= step) continue;
    step = earlier_stages + written;
    Figures figures;
    for (const auto& [name, value] : json.items()) {
      if (value.is_number() && name != "step" && name != "stage")
        figures.emplace_back(name, value.get<double>());
    }
    on_line(step, figures);
    absl::StrAppend(&kept, line.substr(0, line.rfind('}')), kLineEnd);
  }
  MetricsFile file(path);
  FRCNN_RETURN_IF_ERROR(file.Replace(kept));
  return file;
}

absl::Status MetricsFile::Replace(std::string_view text) {
  FRCNN_RETURN_IF_ERROR(WriteFile(path_, text));
  file_ = std::ofstream(path_, std::ios::app);
  return absl::OkStatus();
}

absl::Status MetricsFile::Append(int64_t step, const Figures& figures) {
  file_ << absl::StrCat(R"({"step": )", step, RestOfLine(figures))
        << std::flush;
  if (file_) return absl::OkStatus();
  return absl::ErrnoToStatus(errno ? errno : EIO,
                             absl::StrCat("cannot write ", path_.string()));
}

absl::Status MetricsFile::Extend(const Figures& figures) {
  FRCNN_ASSIGN_OR_RETURN(std::string text, ReadFile(path_));
  if (!text.ends_with(kLineEnd)) return absl::OkStatus();
  text.resize(text.size() - kLineEnd.size());
  return Replace(text + RestOfLine(figures));
}

}  // namespace frcnn
