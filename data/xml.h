#ifndef FRCNN_DATA_XML_H_
#define FRCNN_DATA_XML_H_

#include <filesystem>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "pugixml.hpp"

namespace frcnn {

// With the spaces around text removed. Enforces kMaxNesting.
absl::Status ParseXml(std::string_view xml, pugi::xml_document& document);

// The name of the root element of `file`, or "" if it is not well-formed.
std::string XmlRoot(const std::filesystem::path& file);

}  // namespace frcnn

#endif  // FRCNN_DATA_XML_H_
