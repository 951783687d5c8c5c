#include "frcnn/data/video/track_results.h"

#include <algorithm>
#include <fstream>
#include <map>
#include <span>
#include <string>
#include <system_error>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "frcnn/base/status.h"
#include "frcnn/data/coco.h"
#include "frcnn/data/folder.h"
#include "frcnn/data/notes.h"
#include "frcnn/data/records.h"
#include "frcnn/data/video/mot.h"
#include "frcnn/data/video/mot_text.h"
#include "frcnn/data/video/sequences.h"

namespace frcnn {
namespace {

namespace fs = std::filesystem;

using Lists = std::vector<std::vector<roidb::Object>>;

std::string FolderOf(const roidb::Image& image) {
  return PortablePath(image.path()).parent_path().filename();
}

std::string StemOf(const roidb::Image& image) {
  return PortablePath(image.path()).stem();
}

class Reader {
 public:
  Reader(const roidb::Roidb& truth, bool one_file)
      : truth_(truth),
        one_file_(one_file),
        sequences_(Sequences(truth)),
        sources_(sequences_.size()),
        lists_(truth.images_size()) {
    for (int s = 0; s < std::ssize(sequences_); ++s) {
      // A folder's name, such as img1, may be no video's alone.
      const auto [entry, added] =
          by_name_.emplace(FolderOf(truth.images(sequences_[s].images[0])), s);
      if (!added) entry->second = -1;
    }
    for (int s = 0; s < std::ssize(sequences_); ++s)
      by_name_[sequences_[s].name] = s;
  }

  absl::Status Read(const fs::path& file) {
    return ExtensionOf(file) == ".txt" ? ReadMotFile(file)
                                       : ReadPoseTrackFile(file);
  }

  Tally Uncovered() const {
    Tally names;
    for (int s = 0; s < std::ssize(sequences_); ++s) {
      if (sources_[s].empty()) names.Add(sequences_[s].name);
    }
    return names;
  }

  // The lists of the videos that are covered, to which it cuts `truth` down.
  Lists Take(roidb::Roidb& truth) && {
    std::vector<int> kept;
    for (int s = 0; s < std::ssize(sequences_); ++s) {
      const std::vector<int>& images = sequences_[s].images;
      if (!sources_[s].empty())
        kept.insert(kept.end(), images.begin(), images.end());
    }
    std::ranges::sort(kept);
    google::protobuf::RepeatedPtrField<roidb::Image> images;
    Lists lists;
    for (const int i : kept) {
      images.Add(std::move(*truth.mutable_images(i)));
      lists.push_back(std::move(lists_[i]));
    }
    truth.mutable_images()->Swap(&images);
    return lists;
  }

 private:
  // The video that some results in `file` are for, or null. Unless they are
  // `alone` there, only their own `names` count.
  absl::StatusOr<const Sequence*> Claim(const fs::path& file,
                                        std::vector<std::string> names,
                                        bool alone) {
    if (alone) {
      std::error_code error;
      const fs::path folder =
          fs::absolute(file, error).lexically_normal().parent_path();
      names.insert(names.end(), {file.stem(), folder.filename(),
                                 folder.parent_path().filename()});
      if (one_file_ && sequences_.size() == 1)
        names.push_back(sequences_[0].name);
    }
    for (const std::string& name : names) {
      const auto entry = by_name_.find(name);
      if (entry == by_name_.end() || entry->second < 0) continue;
      const Sequence& sequence = sequences_[entry->second];
      fs::path& source = sources_[entry->second];
      FRCNN_REQUIRE(source.empty(), source.string(), " and ", file.string(),
                    " are both results for ", sequence.name);
      source = file;
      return &sequence;
    }
    return nullptr;
  }

  // By place from the first frame.
  absl::flat_hash_map<int64_t, int> ImagesByPlace(
      const Sequence& sequence) const {
    absl::flat_hash_map<int64_t, int> images;
    const int64_t first = truth_.images(sequence.images[0]).frame();
    for (const int i : sequence.images)
      images[truth_.images(i).frame() - first] = i;
    return images;
  }

  int64_t Length(const Sequence& sequence) const {
    return int64_t{truth_.images(sequence.images.back()).frame()} -
           truth_.images(sequence.images[0]).frame() + 1;
  }

  absl::Status ReadMotFile(const fs::path& file) {
    FRCNN_ASSIGN_OR_RETURN(const Sequence* sequence,
                           Claim(file, {}, /*alone=*/true));
    if (sequence == nullptr) return absl::OkStatus();
    FRCNN_ASSIGN_OR_RETURN(const std::vector<MotRow> rows, ReadMot(file));
    const int classes = truth_.categories_size();
    const auto images = ImagesByPlace(*sequence);
    for (const MotRow& row : rows) {
      FRCNN_REQUIRE(row.frame <= Length(*sequence), file.string(),
                    " has results for frame ", row.frame, ", but ",
                    sequence->name, " has ",
                    Counted(Length(*sequence), "frame"),
                    "; is it for another video?");
      FRCNN_REQUIRE(classes == 1 || (row.label >= 1 && row.label <= classes),
                    file.string(), " needs a class from 1 to ", classes,
                    " in the eighth column of every row");
      FRCNN_REQUIRE(classes > 1 || row.label == rows[0].label, file.string(),
                    " has several classes in its eighth column, but the data "
                    "has one; keep only that one's rows");
      const auto image = images.find(row.frame - 1);
      if (image == images.end()) continue;
      lists_[image->second]
          .emplace_back(MotObject(row))
          .set_label(classes == 1 ? 1 : row.label);
    }
    return absl::OkStatus();
  }

  // For each of `frames`, its image in the truth or -1.
  absl::StatusOr<std::vector<int>> Align(
      const Sequence& sequence, std::span<roidb::Image* const> frames) const {
    absl::flat_hash_map<std::string, int> by_stem;
    for (const int i : sequence.images) by_stem[StemOf(truth_.images(i))] = i;
    std::vector<int> aligned;
    for (const roidb::Image* frame : frames) {
      const auto entry = by_stem.find(StemOf(*frame));
      aligned.push_back(entry == by_stem.end() ? -1 : entry->second);
    }
    const size_t named = frames.size() - std::ranges::count(aligned, -1);
    if (named == std::min(frames.size(), sequence.images.size()))
      return aligned;
    if (frames.size() == sequence.images.size()) return sequence.images;
    FRCNN_REQUIRE(std::ssize(frames) == Length(sequence), "its ",
                  Counted(std::ssize(frames), "frame"), ", from ",
                  frames[0]->path(), ", fit the ", sequence.images.size(),
                  " of ", sequence.name, " neither by name nor in number");
    std::ranges::fill(aligned, -1);
    for (const auto& [place, i] : ImagesByPlace(sequence)) aligned[place] = i;
    return aligned;
  }

  absl::Status ReadPoseTrackFile(const fs::path& file) {
    std::vector<std::string> notes;
    FRCNN_ASSIGN_OR_RETURN(roidb::Roidb results, ReadCoco(file, notes));
    const std::vector<int> labels =
        results.categories_size() == 1 && truth_.categories_size() == 1
            ? std::vector{0, 1}
            : MatchClasses(ClassNames(results), ClassNames(truth_));
    FRCNN_REQUIRE(std::ranges::max(labels) > 0, file.string(),
                  " has none of the data's classes");
    std::map<std::pair<std::string, std::string>, std::vector<roidb::Image*>>
        videos;
    for (roidb::Image& image : *results.mutable_images())
      videos[{image.sequence(), FolderOf(image)}].push_back(&image);
    for (auto& [names, frames] : videos) {
      FRCNN_ASSIGN_OR_RETURN(
          const Sequence* sequence,
          Claim(file, {names.first, names.second}, videos.size() == 1));
      if (sequence == nullptr) continue;
      std::ranges::stable_sort(frames, {}, &roidb::Image::frame);
      const absl::StatusOr<std::vector<int>> images = Align(*sequence, frames);
      FRCNN_RETURN_IF_ERROR(WithContext(images.status(), file.string()));
      for (size_t f = 0; f < frames.size(); ++f) {
        if ((*images)[f] < 0) continue;
        std::vector<roidb::Object>& list = lists_[(*images)[f]];
        for (roidb::Object& object : *frames[f]->mutable_objects()) {
          if (!object.has_score()) object.set_score(1);
          list.push_back(std::move(object));
        }
        Relabel(labels, list);
      }
    }
    return absl::OkStatus();
  }

  const roidb::Roidb& truth_;
  const bool one_file_;
  const std::vector<Sequence> sequences_;
  absl::flat_hash_map<std::string, int> by_name_;
  // For each video, the file that has its results.
  std::vector<fs::path> sources_;
  Lists lists_;
};

}  // namespace

bool IsTrackResults(const fs::path& path) {
  std::error_code error;
  if (fs::is_directory(path, error) || ExtensionOf(path) == ".txt") return true;
  // Looking into a pipe would use it up.
  if (!fs::is_regular_file(path, error)) return false;
  std::ifstream file(path);
  for (char character = 0; file.get(character);) {
    if (character == '{' || character == '[') return character == '{';
  }
  return false;
}

absl::StatusOr<Lists> ReadTrackResults(const fs::path& path,
                                       roidb::Roidb& truth) {
  std::error_code error;
  FRCNN_REQUIRE(fs::exists(path, error), "there is no file or folder ",
                path.string());
  const bool folder = fs::is_directory(path, error);
  Reader reader(truth, !folder);
  const int64_t videos = reader.Uncovered().count();
  FRCNN_REQUIRE(videos > 0, path.string(),
                " is not COCO results, a JSON list of detections, and the data "
                "has no videos for MOTChallenge or PoseTrack results");
  std::vector<fs::path> files = {path};
  if (folder) {
    FRCNN_ASSIGN_OR_RETURN(files, ListFiles(path, /*depth=*/1));
    std::erase_if(files, [](const fs::path& file) {
      return IsMotTruth(file) ||
             (ExtensionOf(file) != ".txt" && ExtensionOf(file) != ".json");
    });
  }
  for (const fs::path& file : files) FRCNN_RETURN_IF_ERROR(reader.Read(file));
  const Tally uncovered = reader.Uncovered();
  FRCNN_REQUIRE(uncovered.count() < (folder ? 1 : videos), path.string(),
                " has no results for ", uncovered.Examples(),
                "; name each file after its video");
  return std::move(reader).Take(truth);
}

}  // namespace frcnn
