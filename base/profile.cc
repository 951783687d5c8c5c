#include "frcnn/base/profile.h"

#include <algorithm>
#include <utility>

#include "absl/log/check.h"

namespace frcnn {
namespace {

constinit thread_local Profile* recording = nullptr;

}  // namespace

Work& Work::operator+=(const Work& other) {
  flops += other.flops;
  direct_flops += other.direct_flops;
  bytes += other.bytes;
  return *this;
}

Profile::Profile() {
  CHECK(!recording);
  recording = this;
}

Profile::~Profile() { recording = nullptr; }

const std::vector<Profile::Part>& Profile::parts() {
  MoveTo(place_);
  return parts_;
}

bool Profile::IsRecording() { return recording != nullptr; }

Profile::Place Profile::BackwardOfPresent() {
  return {.part = recording ? recording->place_.part : 0, .backward = true};
}

Profile::Cost& Profile::Present() {
  Part& part = parts_.at(place_.part);
  return place_.backward ? part.backward : part.forward;
}

Profile::Place Profile::MoveTo(Place place) {
  const auto start = std::exchange(since_, std::chrono::steady_clock::now());
  Present().seconds += std::chrono::duration<double>(since_ - start).count();
  return std::exchange(place_, place);
}

ProfiledPart::ProfiledPart(std::string_view name) {
  if (!recording) return;
  std::vector<Profile::Part>& parts = recording->parts_;
  const size_t part =
      std::ranges::find(parts, name, &Profile::Part::name) - parts.begin();
  if (part == parts.size()) parts.push_back({.name = std::string(name)});
  outer_ = recording->MoveTo({.part = part});
}

ProfiledPart::ProfiledPart(Profile::Place place) {
  if (recording) outer_ = recording->MoveTo(place);
}

ProfiledPart::~ProfiledPart() {
  if (recording) recording->MoveTo(outer_);
}

void CountWork(const Work& work) {
  if (recording) recording->Present().work += work;
}

}  // namespace frcnn
