#include "frcnn/data/xml.h"

#include <algorithm>

#include "frcnn/base/status.h"
#include "frcnn/data/read_options.h"

namespace frcnn {
namespace {

class NestingCheck : public pugi::xml_tree_walker {
 public:
  bool for_each(pugi::xml_node& node) override {
    return node.type() != pugi::node_element || depth() < kMaxNesting;
  }
};

}  // namespace

absl::Status ParseXml(std::string_view xml, pugi::xml_document& document) {
  const pugi::xml_parse_result parsed = document.load_buffer(
      xml.data(), xml.size(), pugi::parse_default | pugi::parse_trim_pcdata);
  FRCNN_REQUIRE(parsed.status == pugi::status_ok, "not valid XML at line ",
                std::ranges::count(xml.substr(0, parsed.offset), '\n') + 1,
                ": ", parsed.description());
  NestingCheck nesting;
  FRCNN_REQUIRE(document.traverse(nesting), "nested over ", kMaxNesting,
                " levels deep");
  return absl::OkStatus();
}

std::string XmlRoot(const std::filesystem::path& file) {
  pugi::xml_document document;
  const bool parsed =
      document.load_file(file.c_str(), pugi::parse_minimal).status ==
      pugi::status_ok;
  return parsed ? document.document_element().name() : "";
}

}  // namespace frcnn
