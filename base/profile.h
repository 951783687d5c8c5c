// Where one thread's time goes, by named part.
//
//   Profile profile;                 // Records this thread until it ends.
//   { ProfiledPart part("fc6"); CountWork({.flops = 1e9}); }
//   for (const Profile::Part& part : profile.parts()) ...
//
// On a thread with no Profile, the rest of this header does nothing.

#ifndef FRCNN_BASE_PROFILE_H_
#define FRCNN_BASE_PROFILE_H_

#include <chrono>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace frcnn {

struct Work {
  Work& operator+=(const Work& other);

  // Of the products that were computed.
  double flops = 0;
  // Of those that the definition has, which fast algorithms do not all compute.
  double direct_flops = 0;
  // Of the operands and results, each counted once.
  double bytes = 0;
};

class Profile {
 public:
  // A part's own: that of the parts inside it is left out.
  struct Cost {
    double seconds = 0;
    Work work;
  };
  struct Part {
    std::string name;
    Cost forward;
    Cost backward;
  };
  // One pass of one part. The default is the time outside every part.
  struct Place {
    size_t part = 0;
    bool backward = false;
  };

  // A thread has at most one.
  Profile();
  ~Profile();
  Profile(const Profile&) = delete;
  Profile& operator=(const Profile&) = delete;

  // Up to now, in the order of first use, after one called "other".
  const std::vector<Part>& parts();

  // Whether the calling thread has a Profile.
  static bool IsRecording();
  // Where the backward pass of what the calling thread is doing belongs.
  static Place BackwardOfPresent();

 private:
  friend class ProfiledPart;
  friend void CountWork(const Work& work);

  Cost& Present();
  // Returns the place that it left.
  Place MoveTo(Place place);

  std::vector<Part> parts_ = {{.name = "other"}};
  Place place_;
  std::chrono::steady_clock::time_point since_ =
      std::chrono::steady_clock::now();
};

// Charges its own lifetime to a part. Parts of the same name are one.
class ProfiledPart {
 public:
  explicit ProfiledPart(std::string_view name);
  explicit ProfiledPart(Profile::Place place);
  ~ProfiledPart();
  ProfiledPart(const ProfiledPart&) = delete;
  ProfiledPart& operator=(const ProfiledPart&) = delete;

 private:
  Profile::Place outer_;
};

// Charges `work` to the innermost part.
void CountWork(const Work& work);

}  // namespace frcnn

#endif  // FRCNN_BASE_PROFILE_H_
