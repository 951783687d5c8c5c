#include "frcnn/data/records.h"

#include <algorithm>
#include <functional>
#include <string_view>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "frcnn/base/random.h"

namespace frcnn {

roidb::Box MakeBox(double x1, double y1, double x2, double y2) {
  roidb::Box box;
  box.set_x1(x1);
  box.set_y1(y1);
  box.set_x2(x2);
  box.set_y2(y2);
  return box;
}

void BoxAround::Include(double x, double y) {
  x1_ = any_ ? std::min(x1_, x) : x;
  y1_ = any_ ? std::min(y1_, y) : y;
  x2_ = any_ ? std::max(x2_, x) : x;
  y2_ = any_ ? std::max(y2_, y) : y;
  any_ = true;
}

std::string_view TrimName(std::string_view name) {
  for (size_t before = 0; before != name.size();) {
    before = name.size();
    name = absl::StripAsciiWhitespace(name);
    // No-break, zero-width and ideographic spaces, and the byte-order mark.
    for (const std::string_view space :
         {"\u00A0", "\u200B", "\u3000", "\uFEFF"}) {
      name = absl::StripSuffix(absl::StripPrefix(name, space), space);
    }
  }
  return name;
}

std::string IdText(const roidb::Id& id) {
  if (id.has_other_number()) return id.other_number();
  return id.has_text() ? id.text() : absl::StrCat(id.number());
}

int64_t CountObjects(const roidb::Roidb& roidb) {
  int64_t count = 0;
  for (const roidb::Image& image : roidb.images())
    count += image.objects_size();
  return count;
}

std::vector<std::string> ClassNames(const roidb::Roidb& roidb) {
  std::vector<std::string> names;
  names.reserve(roidb.categories_size());
  for (const roidb::Category& category : roidb.categories())
    names.push_back(category.name());
  return names;
}

std::vector<int> MatchClasses(std::span<const std::string> from,
                              std::span<const std::string> to) {
  absl::flat_hash_map<std::string_view, int> label_by_name;
  for (size_t i = 0; i < to.size(); ++i) label_by_name.emplace(to[i], i + 1);
  std::vector<int> labels = {0};
  for (const std::string& name : from) labels.push_back(label_by_name[name]);
  return labels;
}

void Relabel(std::span<const int> labels, std::vector<roidb::Object>& objects) {
  for (roidb::Object& object : objects)
    object.set_label(labels[object.label()]);
  std::erase_if(
      objects, [](const roidb::Object& object) { return object.label() == 0; });
}

uint64_t HashBytes(std::string_view bytes) {
  // Unlike absl::Hash, this is the same in every process.
  return std::hash<std::string_view>()(bytes);
}

std::string Fingerprint(const roidb::Roidb& roidb) {
  RandomKey state(0);
  for (const roidb::Category& category : roidb.categories()) {
    state = state.Fork(HashBytes(category.SerializeAsString()));
  }
  for (roidb::Image image : roidb.images()) {
    image.clear_path();
    state = state.Fork(HashBytes(image.SerializeAsString()));
  }
  return absl::StrCat(absl::Hex(state.value(), absl::kZeroPad16));
}

}  // namespace frcnn
