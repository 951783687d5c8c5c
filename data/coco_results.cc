#include "frcnn/data/coco_results.h"

#include <array>
#include <charconv>
#include <cmath>
#include <map>
#include <string>
#include <string_view>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/numbers.h"
#include "frcnn/base/file.h"
#include "frcnn/base/status.h"
#include "frcnn/data/coco_json.h"
#include "frcnn/data/proposals.h"
#include "frcnn/data/records.h"
#include "frcnn/data/rle.h"

namespace frcnn {
namespace {

template <typename Records>
absl::flat_hash_map<std::string, int> IndexById(const Records& records) {
  absl::flat_hash_map<std::string, int> index;
  for (int i = 0; i < records.size(); ++i)
    index.emplace(IdText(records[i].id()), i);
  // Other programs write the VOC image "000005" as the number 5.
  for (int i = 0; i < records.size(); ++i) {
    if (int64_t number = 0; absl::SimpleAtoi(records[i].id().text(), &number)) {
      index.emplace(absl::StrCat(number), i);
    }
  }
  return index;
}

// Builds JSON fields. Numbers have the fewest digits that read back the same.
class Fields {
 public:
  template <typename... Pieces>
  void Text(const Pieces&... pieces) {
    absl::StrAppend(&json_, pieces...);
  }

  template <typename T>
  void Number(T value) {
    finite_ = finite_ && std::isfinite(value);
    std::array<char, 32> digits;
    json_.append(digits.data(),
                 std::to_chars(digits.begin(), digits.end(), value).ptr);
  }

  template <typename Numbers>
  void List(const Numbers& numbers) {
    json_ += '[';
    for (const auto number : numbers) {
      if (json_.back() != '[') json_ += ',';
      Number(number);
    }
    json_ += ']';
  }

  absl::StatusOr<std::string> Finish() && {
    FRCNN_REQUIRE(finite_, "a detection is not finite");
    return std::move(json_);
  }

 private:
  std::string json_;
  bool finite_ = true;
};

void AddMask(const roidb::Mask& mask, Fields& fields) {
  fields.Text(",\"segmentation\":");
  if (mask.has_runs()) {
    const roidb::RunLengths& runs = mask.runs();
    fields.Text("{\"size\":[", runs.height(), ",", runs.width(),
                "],\"counts\":", JsonString(EncodeRunLengths(runs.counts())),
                "}");
    return;
  }
  fields.Text("[");
  for (int i = 0; i < mask.polygons_size(); ++i) {
    if (i > 0) fields.Text(",");
    fields.List(mask.polygons(i).points());
  }
  fields.Text("]");
}

// Builds a results file.
class ResultsText {
 public:
  // The ids are JSON values.
  absl::Status Add(std::string_view image_id, std::string_view category_id,
                   const roidb::Object& object) {
    const absl::StatusOr<std::string> fields = CocoObjectFields(object);
    FRCNN_REQUIRE(fields.ok(), "a detection in image ", image_id,
                  " is not finite");
    absl::StrAppend(&json_, json_.size() > 1 ? "," : "",
                    "\n{\"image_id\":", image_id,
                    ",\"category_id\":", category_id, ",", *fields, "}");
    return absl::OkStatus();
  }

  absl::Status Write(const std::filesystem::path& path) const {
    return WriteFile(path, std::array<std::string_view, 2>{json_, "\n]\n"});
  }

 private:
  std::string json_ = "[";
};

bool SamePicture(const roidb::Image& a, const roidb::Image& b) {
  return a.has_content_hash() && b.has_content_hash()
             ? a.content_hash() == b.content_hash()
             : a.path() == b.path();
}

// By the file's image ids.
using ProposalsById = absl::flat_hash_map<std::string, roidb::Proposals>;

absl::Status CheckCoverage(const ProposalsById& proposals,
                           std::initializer_list<roidb::Roidb*> sets) {
  FRCNN_REQUIRE(!proposals.empty(), "the file has no proposals");
  absl::flat_hash_map<std::string, const roidb::Image*> owners;
  for (const roidb::Roidb* set : sets) {
    bool covered = set->images().empty();
    for (const auto& [id, index] : IndexById(set->images())) {
      if (!proposals.contains(id)) continue;
      covered = true;
      const roidb::Image& image = set->images(index);
      const roidb::Image& owner = *owners.emplace(id, &image).first->second;
      FRCNN_REQUIRE(SamePicture(owner, image), "the image id ", id,
                    " belongs to both ", owner.path(), " and ", image.path(),
                    ", so one file cannot hold the proposals of both splits");
    }
    FRCNN_REQUIRE(covered, "no proposal is for any of the ", set->images_size(),
                  " images of the split that has ", set->images(0).path(),
                  " (id ", IdText(set->images(0).id()),
                  "); is it for other data or another split?");
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::vector<std::vector<roidb::Object>>> ReadCocoResults(
    const std::filesystem::path& path, const roidb::Roidb& truth) {
  std::vector<CocoEntry> results;
  FRCNN_RETURN_IF_ERROR(ParseCocoResults(
      path, [&](CocoEntry result) { results.push_back(std::move(result)); }));
  const auto image_index = IndexById(truth.images());
  const auto category_index = IndexById(truth.categories());
  std::vector<std::vector<roidb::Object>> detections(truth.images_size());
  bool any_kept = false;
  for (CocoEntry& result : results) {
    const auto image = image_index.find(result.image_id);
    FRCNN_REQUIRE(image != image_index.end(), path.string(),
                  " has a result for image ", result.image_id,
                  ", which is not among the ", truth.images_size(),
                  " being scored; is it for other data or another split?");
    const auto category = category_index.find(result.category_id);
    if (category == category_index.end()) continue;
    any_kept = true;
    result.object->set_label(category->second + 1);
    detections[image->second].push_back(std::move(*result.object));
  }
  FRCNN_REQUIRE(any_kept || results.empty(), path.string(),
                ": no result's category_id (such as ", results[0].category_id,
                ") is one of the data set's");
  return detections;
}

absl::StatusOr<std::string> CocoObjectFields(const roidb::Object& object) {
  const roidb::Box& box = object.box();
  Fields fields;
  fields.Text("\"bbox\":");
  fields.List(
      std::array{box.x1(), box.y1(), box.x2() - box.x1(), box.y2() - box.y1()});
  fields.Text(",\"score\":");
  fields.Number(object.score());
  if (object.has_mask()) AddMask(object.mask(), fields);
  if (!object.keypoints().empty()) {
    fields.Text(",\"keypoints\":");
    fields.List(object.keypoints());
  }
  if (!object.keypoint_scores().empty()) {
    fields.Text(",\"scores\":");
    fields.List(object.keypoint_scores());
  }
  if (object.has_track()) fields.Text(",\"track_id\":", object.track());
  return std::move(fields).Finish();
}

absl::Status WriteCocoResults(
    const std::filesystem::path& path, const roidb::Roidb& truth,
    std::span<const std::vector<roidb::Object>> detections) {
  FRCNN_REQUIRE(std::ssize(detections) == truth.images_size(),
                "got detections for ", detections.size(), " images, not ",
                truth.images_size());
  ResultsText text;
  for (int i = 0; i < truth.images_size(); ++i) {
    const std::string image_id = IdJson(truth.images(i).id());
    for (const roidb::Object& object : detections[i]) {
      FRCNN_REQUIRE(
          object.label() >= 1 && object.label() <= truth.categories_size(),
          "a detection in image ", image_id, " has the unknown label ",
          object.label());
      FRCNN_RETURN_IF_ERROR(text.Add(
          image_id, IdJson(truth.categories(object.label() - 1).id()), object));
    }
  }
  return text.Write(path);
}

absl::Status AttachProposals(const std::filesystem::path& path,
                             std::initializer_list<roidb::Roidb*> sets) {
  ProposalsById proposals;
  FRCNN_RETURN_IF_ERROR(ParseCocoResults(path, [&](const CocoEntry& result) {
    AddProposal(*result.object, proposals[result.image_id]);
  }));
  FRCNN_RETURN_IF_ERROR(
      WithContext(CheckCoverage(proposals, sets), path.string()));
  for (roidb::Roidb* set : sets) {
    for (roidb::Image& image : *set->mutable_images()) image.clear_proposals();
    // In order, since an image may go by two spellings of its id.
    const auto index = IndexById(set->images());
    for (const auto& [id, i] :
         std::map<std::string, int>(index.begin(), index.end())) {
      if (const auto found = proposals.find(id); found != proposals.end())
        set->mutable_images(i)->mutable_proposals()->MergeFrom(found->second);
    }
    for (roidb::Image& image : *set->mutable_images()) PrepareProposals(image);
  }
  return absl::OkStatus();
}

absl::Status WriteProposals(const std::filesystem::path& path,
                            const roidb::Roidb& roidb) {
  ResultsText text;
  for (const roidb::Image& image : roidb.images()) {
    const std::string image_id = IdJson(image.id());
    const auto& corners = image.proposals().boxes();
    const auto& scores = image.proposals().scores();
    for (int i = 0; i < corners.size() / 4; ++i) {
      roidb::Object proposal;
      *proposal.mutable_box() = MakeBox(corners[4 * i], corners[4 * i + 1],
                                        corners[4 * i + 2], corners[4 * i + 3]);
      proposal.set_score(i < scores.size() ? scores[i] : 0);
      FRCNN_RETURN_IF_ERROR(text.Add(image_id, "1", proposal));
    }
  }
  return text.Write(path);
}

}  // namespace frcnn
