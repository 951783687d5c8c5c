#include "frcnn/trainer/report/run_report.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/str_replace.h"
#include "absl/time/clock.h"
#include "frcnn/base/file.h"
#include "frcnn/trainer/report/analysis_json.h"
#include "frcnn/trainer/report/page.h"
#include "nlohmann/json.hpp"

namespace frcnn {
namespace {

using Json = nlohmann::ordered_json;

constexpr std::string_view kValidationTag =
    R"(<script type="application/json" id="validation">)";

// With no "<", nothing in it can end the element that holds it.
std::string ForPage(const Json& json) {
  return absl::StrReplaceAll(json.dump(-1, ' ', /*ensure_ascii=*/false,
                                       Json::error_handler_t::replace),
                             {{"<", R"(\u003c)"}});
}

// Four digits are more than a chart shows.
double Rounded(double value) {
  if (!std::isnormal(value)) return 0;
  const double scale =
      std::pow(10, 3 - std::floor(std::log10(std::abs(value))));
  return std::round(value * scale) / scale;
}

Json CurveJson(const Curve& curve) {
  Json json = Json::array();
  for (const Curve::Point& point : curve.points()) {
    json.push_back({std::llround(point.step), Rounded(point.value),
                    Rounded(point.least), Rounded(point.most)});
  }
  return json;
}

}  // namespace

void RunReport::AddFigures(int64_t step, const Figures& figures) {
  step_ = step;
  for (const auto& [name, value] : figures) {
    auto curve =
        std::ranges::find(curves_, name, &std::pair<std::string, Curve>::first);
    if (curve == curves_.end()) curve = curves_.insert(curve, {name, {}});
    curve->second.Add(step, value);
    if (name == "seconds") seconds_ += value;
  }
}

void RunReport::SetValidation(int64_t step, std::string_view scores,
                              const roidb::Roidb& truth, DetectionLists found) {
  Json json = {{"step", step}, {"scores", Json::parse(scores, nullptr, false)}};
  if (json["scores"].is_discarded()) json["scores"] = Json::object();
  if (!found.empty()) json["analysis"] = AnalysisJson(truth, found);
  validation_ = ForPage(json);
}

void RunReport::KeepOldValidation() {
  const std::string page = ReadFile(path_).value_or("");
  const size_t tag = page.find(kValidationTag);
  if (tag == std::string::npos) return;
  const size_t start = tag + kValidationTag.size();
  Json old = Json::parse(page.substr(start, page.find('<', start) - start),
                         nullptr, /*allow_exceptions=*/false);
  if (old.is_object() && old["step"].is_number() && old["step"] <= step_)
    validation_ = ForPage(old);
}

absl::Status RunReport::Write(State state, std::string_view message) const {
  constexpr const char* kStates[] = {"running", "finished", "stopped",
                                     "failed"};
  Json run = {{"title", run_.title},
              {"facts", run_.facts},
              {"settings", run_.settings},
              {"state", kStates[static_cast<int>(state)]},
              {"message", message},
              {"step", step_},
              {"steps", std::max(step_, run_.steps)},
              {"seconds", seconds_},
              {"written", absl::ToUnixMillis(absl::Now())},
              {"curves", Json::object()}};
  for (const auto& [name, curve] : curves_)
    run["curves"][name] = CurveJson(curve);
  return WriteFile(
      path_, {{kPageHtml, "<style>\n", kPageCss, "</style>\n",
               R"(<script type="application/json" id="run">)", ForPage(run),
               "</script>\n", kValidationTag, validation_,
               "</script>\n<script>\n", kChartJs, kPageJs, "</script>\n"}});
}

}  // namespace frcnn
