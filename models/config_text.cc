#include "frcnn/models/config_text.h"

#include <algorithm>
#include <memory>
#include <numeric>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "frcnn/base/status.h"
#include "google/protobuf/io/tokenizer.h"
#include "google/protobuf/text_format.h"

namespace frcnn {

namespace {

namespace pb = google::protobuf;

constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

class FirstError : public pb::io::ErrorCollector {
 public:
  void RecordError(int line, int column, absl::string_view message) override {
    if (text_.empty())
      text_ = absl::StrCat("line ", line + 1, ", column ", column + 1, ": ",
                           message);
  }
  const std::string& text() const { return text_; }

 private:
  std::string text_;
};

size_t EditDistance(std::string_view a, std::string_view b) {
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    size_t diagonal = row[0]++;
    for (size_t j = 1; j < row.size(); ++j) {
      const size_t replaced = diagonal + (letter == b[j - 1] ? 0 : 1);
      diagonal = row[j];
      row[j] = std::min({replaced, row[j] + 1, row[j - 1] + 1});
    }
  }
  return row.back();
}

struct Setting {
  std::string_view name;
  std::string path;
};

void ListSettings(const pb::Descriptor& type, const std::string& prefix,
                  std::vector<Setting>& settings) {
  for (int i = 0; i < type.field_count(); ++i) {
    const pb::FieldDescriptor& field = *type.field(i);
    const std::string path = absl::StrCat(prefix, field.name());
    settings.push_back({field.name(), path});
    if (field.message_type())
      ListSettings(*field.message_type(), path + " { ", settings);
  }
}

// Where the setting that `error` says is unknown, or one like it, belongs.
std::string Suggestion(std::string_view error, const pb::Descriptor& root) {
  const std::vector<std::string_view> parts = absl::StrSplit(error, '"');
  if (parts.size() != 5 || parts[2] != " has no field named ") return "";
  std::vector<Setting> settings;
  ListSettings(root, "", settings);
  const auto distance = [&](const Setting& setting) {
    return EditDistance(setting.name, parts[3]);
  };
  const Setting& nearest = *std::ranges::min_element(settings, {}, distance);
  if (distance(nearest) > parts[3].size() / 3) return "";
  std::string closing;
  for (auto depth = std::ranges::count(nearest.path, '{'); depth > 0; --depth)
    closing += " }";
  return absl::StrCat(" Did you mean `", nearest.path, closing, "`?");
}

void ClearGivenLists(const pb::Message& given, pb::Message& base) {
  std::vector<const pb::FieldDescriptor*> fields;
  given.GetReflection()->ListFields(given, &fields);
  const pb::Reflection& reflection = *base.GetReflection();
  for (const pb::FieldDescriptor* field : fields) {
    if (field->is_repeated()) {
      reflection.ClearField(&base, field);
    } else if (field->message_type()) {
      ClearGivenLists(reflection.GetMessage(given, field),
                      *reflection.MutableMessage(&base, field));
    }
  }
}

}  // namespace

absl::Status ParseText(std::string_view text, pb::Message& message) {
  FirstError error;
  pb::TextFormat::Parser parser;
  parser.RecordErrorsTo(&error);
  // Only a line feed ends a comment.
  const std::string plain = absl::StrReplaceAll(
      absl::StripPrefix(text, kByteOrderMark), {{"\r\n", "\n"}, {"\r", "\n"}});
  if (parser.ParseFromString(plain, &message)) return absl::OkStatus();
  return absl::InvalidArgumentError(
      error.text() + Suggestion(error.text(), *message.GetDescriptor()));
}

std::string ToText(const pb::Message& message) {
  pb::TextFormat::Printer printer;
  printer.SetUseShortRepeatedPrimitives(true);
  printer.SetUseUtf8StringEscaping(true);
  std::string text;
  printer.PrintToString(message, &text);
  return text;
}

void Override(const pb::Message& given, pb::Message& base) {
  ClearGivenLists(given, base);
  base.MergeFrom(given);
}

absl::Status OverrideWithText(std::string_view text, pb::Message& base) {
  const std::unique_ptr<pb::Message> given(base.New());
  FRCNN_RETURN_IF_ERROR(ParseText(text, *given));
  Override(*given, base);
  return absl::OkStatus();
}

void FillDefaults(pb::Message& message) {
  const pb::Reflection& reflection = *message.GetReflection();
  for (int i = 0; i < message.GetDescriptor()->field_count(); ++i) {
    const pb::FieldDescriptor* field = message.GetDescriptor()->field(i);
    if (field->is_repeated()) continue;
    const bool is_set = reflection.HasField(message, field);
    if (field->message_type() && (is_set || !field->containing_oneof())) {
      FillDefaults(*reflection.MutableMessage(&message, field));
    } else if (!is_set && field->has_default_value()) {
      std::string value;
      pb::TextFormat::PrintFieldValueToString(message, field, -1, &value);
      pb::TextFormat::ParseFieldValueFromString(value, field, &message);
    }
  }
}

}  // namespace frcnn
