// Configuration as protobuf text.

#ifndef FRCNN_MODELS_CONFIG_TEXT_H_
#define FRCNN_MODELS_CONFIG_TEXT_H_

#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "google/protobuf/message.h"

namespace frcnn {

// Replaces `message` with what `text` says. An error names the line, the column
// and, for an unknown setting, the nearest known one.
absl::Status ParseText(std::string_view text,
                       google::protobuf::Message& message);

std::string ToText(const google::protobuf::Message& message);

// As MergeFrom, except that a list that is given replaces the list in `base`.
// Both are of one type.
void Override(const google::protobuf::Message& given,
              google::protobuf::Message& base);

// ParseText, then Override.
absl::Status OverrideWithText(std::string_view text,
                              google::protobuf::Message& base);

// Sets every unset field that declares a default, so that the text is complete
// and keeps its meaning if a default changes. Alternatives that were not chosen
// stay unset.
void FillDefaults(google::protobuf::Message& message);

}  // namespace frcnn

#endif  // FRCNN_MODELS_CONFIG_TEXT_H_
