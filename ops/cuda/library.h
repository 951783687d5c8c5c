// NVIDIA's libraries, loaded at run time so that a program starts without them.

#ifndef FRCNN_OPS_CUDA_LIBRARY_H_
#define FRCNN_OPS_CUDA_LIBRARY_H_

#include <dlfcn.h>

#include <string>
#include <utility>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"

// In a struct derived from Library, declares a member that calls the library's
// function `name`.
// NOLINTBEGIN(bugprone-macro-parentheses): `name` is declared.
#define FRCNN_IMPORT(name) \
  decltype(&::name) name = Find<decltype(::name)>(#name)
// NOLINTEND(bugprone-macro-parentheses)

namespace frcnn::cuda {

// It is never unloaded.
class Library {
 public:
  // No function may be called unless this is OK.
  const absl::Status& status() const { return status_; }

 protected:
  explicit Library(std::string file)
      : file_(std::move(file)), handle_(dlopen(file_.c_str(), RTLD_NOW)) {
    if (handle_) return;
    status_ = absl::UnavailableError(absl::StrCat(
        dlerror(), "; install it, or put its folder in LD_LIBRARY_PATH"));
  }

  template <typename Function>
  Function* Find(const char* name) {
    void* address = handle_ ? dlsym(handle_, name) : nullptr;
    if (!address)
      status_.Update(
          absl::UnavailableError(absl::StrCat(file_, " has no ", name)));
    return reinterpret_cast<Function*>(address);
  }

 private:
  std::string file_;
  void* handle_;
  absl::Status status_;
};

}  // namespace frcnn::cuda

#endif  // FRCNN_OPS_CUDA_LIBRARY_H_
