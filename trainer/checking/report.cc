#include "frcnn/trainer/checking/report.h"

#include <algorithm>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "nlohmann/json.hpp"

namespace frcnn {
namespace {

using Json = nlohmann::ordered_json;
using Row = std::vector<std::string>;

// Names come last, since their widths on screen cannot be told.
void AppendTable(const std::vector<Row>& rows, std::string& text) {
  std::vector<int> widths(rows[0].size() - 1);
  for (const Row& row : rows) {
    for (size_t c = 0; c < widths.size(); ++c)
      widths[c] = std::max<int>(widths[c], row[c].size());
  }
  for (const Row& row : rows) {
    for (size_t c = 0; c < widths.size(); ++c)
      absl::StrAppendFormat(&text, "  %*s", widths[c], row[c]);
    absl::StrAppend(&text, "  ", row.back(), "\n");
  }
}

std::string SplitTitle(const std::string& name) {
  return name.empty() ? "(no split)" : name;
}

void AppendCounts(const Survey& survey, std::string& text) {
  const LabelCounts& all = survey.counts;
  absl::StrAppend(&text, survey.format, ": ", Counted(all.images, "image"),
                  ", ", Counted(all.objects, "object"), ", ",
                  Counted(std::ssize(all.classes), "class"));
  if (all.videos > 0)
    absl::StrAppend(&text, ", ", Counted(all.videos, "video"), ", ",
                    Counted(all.tracks, "track"));
  for (const auto& [count, what] :
       {std::pair(all.masks, " with a mask"),
        std::pair(all.keypoints, " with keypoints"),
        std::pair(all.ignored, " ignored as crowds or difficult")}) {
    if (count > 0) absl::StrAppend(&text, "; ", count, what);
  }
  text += "\n";
  for (const std::string& note : survey.notes)
    absl::StrAppend(&text, note, "\n");

  std::vector<Row> rows = {{"all"}};
  const auto add_row = [&](const std::string& name, auto count_in) {
    Row& row = rows.emplace_back(Row{absl::StrCat(count_in(all))});
    for (const SplitSurvey& split : survey.splits)
      row.push_back(absl::StrCat(count_in(split.counts)));
    row.push_back(name);
  };
  for (const SplitSurvey& split : survey.splits)
    rows[0].push_back(SplitTitle(split.name));
  rows[0].emplace_back();
  add_row("images", [](const LabelCounts& counts) { return counts.images; });
  add_row("objects", [](const LabelCounts& counts) { return counts.objects; });
  std::vector<std::string_view> unused;
  for (const auto& [name, count] : all.classes) {
    if (count == 0) {
      unused.push_back(name);
      continue;
    }
    add_row("  " + name, [&](const LabelCounts& counts) {
      return counts.classes.contains(name) ? counts.classes.at(name) : 0;
    });
  }
  text += "\n";
  AppendTable(rows, text);
  if (!unused.empty())
    absl::StrAppend(
        &text, "Classes with no object: ", absl::StrJoin(unused, ", "), "\n");
}

void AppendFit(const std::string& preset, const AnchorFit& fit,
               std::string& text) {
  absl::StrAppend(&text, "\nTraining objects' sizes in pixels, for ", preset,
                  " at --size=", fit.short_side);
  if (fit.has_anchors)
    absl::StrAppend(&text, ", and the share that an anchor covers (IoU ",
                    kCoveredIou, ")");
  text += ":\n";
  std::vector<Row> rows = {{"least", "10%", "median", "90%", "most",
                            fit.has_anchors ? "covered" : "", ""}};
  const auto add_row = [&](const std::string& name, const ObjectSizes& sizes) {
    Row& row = rows.emplace_back();
    for (const double side : sizes.sides)
      row.push_back(absl::StrFormat("%.0f", side));
    row.push_back(
        fit.has_anchors ? absl::StrFormat("%.0f%%", 100 * sizes.covered) : "");
    row.push_back(name);
  };
  add_row("all", fit.all);
  for (const auto& [name, sizes] : fit.classes) add_row("  " + name, sizes);
  AppendTable(rows, text);
}

void AppendProblem(const SurveyedProblem& found, std::string& text) {
  constexpr int64_t kShown = 5;
  const Problem& problem = found.problem;
  absl::StrAppend(&text, "\n", problem.fatal ? "Must be fixed" : "Problem",
                  found.split.empty() ? "" : " in ", found.split, ": ",
                  problem.summary, "\n");
  const int64_t count = std::ssize(problem.cases);
  for (int64_t i = 0; i < std::min(count, kShown); ++i) {
    const Problem::Case& item = problem.cases[i];
    absl::StrAppend(&text, "    ", item.name, item.detail.empty() ? "" : ": ",
                    item.detail, "\n");
  }
  if (count > kShown)
    absl::StrAppend(&text, "    and ", count - kShown,
                    " more, which --json lists\n");
  if (!problem.remedy.empty())
    absl::StrAppend(&text, "  Remedy: ", problem.remedy, "\n");
}

Json CountsJson(const LabelCounts& counts) {
  return {{"images", counts.images},       {"objects", counts.objects},
          {"classes", counts.classes},     {"masks", counts.masks},
          {"keypoints", counts.keypoints}, {"ignored", counts.ignored},
          {"videos", counts.videos},       {"tracks", counts.tracks}};
}

Json SizesJson(const ObjectSizes& sizes, bool has_anchors) {
  const auto& [least, low, median, high, most] = sizes.sides;
  Json json = {{"objects", sizes.objects}, {"min", least}, {"p10", low},
               {"median", median},         {"p90", high},  {"max", most}};
  if (has_anchors)
    json.update({{"anchor_coverage", sizes.covered},
                 {"mean_best_iou", sizes.mean_iou}});
  return json;
}

Json ProblemJson(const SurveyedProblem& found) {
  const Problem& problem = found.problem;
  Json cases = Json::array();
  for (const Problem::Case& item : problem.cases) {
    cases.push_back({{item.is_file ? "file" : "name", item.name}});
    if (!item.detail.empty()) cases.back()["detail"] = item.detail;
  }
  return {{"problem", problem.summary},
          {"split", found.split},
          {"fatal", problem.fatal},
          {"remedy", problem.remedy},
          {"cases", std::move(cases)}};
}

}  // namespace

std::string ReportText(const CheckReport& report) {
  const Survey& survey = report.survey;
  std::string text;
  if (!survey.splits.empty()) AppendCounts(survey, text);
  if (report.fit) AppendFit(report.preset, *report.fit, text);
  for (const SurveyedProblem& found : survey.problems)
    AppendProblem(found, text);
  if (survey.training) {
    absl::StrAppend(&text, "\n", survey.problems.empty() ? "No problems. " : "",
                    "Ready to train on ",
                    Counted(survey.training->train.images_size(), "image"),
                    ", and to validate on ", survey.training->val.images_size(),
                    ".");
  }
  return text;
}

std::string ReportJson(const CheckReport& report) {
  const Survey& survey = report.survey;
  Json json = {{"trainable", survey.training.has_value()},
               {"format", survey.format}};
  json.update(CountsJson(survey.counts));
  json["splits"] = Json::object();
  for (const SplitSurvey& split : survey.splits) {
    (json["splits"][split.name] = CountsJson(split.counts))
        .update({{"usable_images", split.usable_images},
                 {"usable_objects", split.usable_objects}});
  }
  if (const std::optional<AnchorFit>& fit = report.fit) {
    Json sizes = {{"preset", report.preset}, {"short_side", fit->short_side}};
    sizes.update(SizesJson(fit->all, fit->has_anchors));
    for (const auto& [name, own] : fit->classes)
      sizes["per_class"][name] = SizesJson(own, fit->has_anchors);
    json["sizes"] = std::move(sizes);
  }
  json["notes"] = survey.notes;
  json["problems"] = Json::array();
  for (const SurveyedProblem& found : survey.problems)
    json["problems"].push_back(ProblemJson(found));
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace frcnn
