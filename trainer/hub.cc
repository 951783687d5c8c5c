#include "frcnn/trainer/hub.h"

#include <algorithm>
#include <cstdlib>
#include <memory>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "curl/curl.h"
#include "frcnn/base/file.h"
#include "frcnn/base/status.h"

namespace frcnn {

namespace {

namespace fs = std::filesystem;

constexpr curl_off_t kMaxBytes = curl_off_t{4} << 30;

std::string Environment(const char* name) {
  const char* value = std::getenv(name);
  return value ? value : "";
}

bool IsRepositoryName(std::string_view source) {
  const std::vector<std::string_view> parts = absl::StrSplit(source, '/');
  const auto is_word = [](std::string_view part) {
    return !part.empty() && part[0] != '.' &&
           std::ranges::all_of(part, [](char c) {
             return absl::ascii_isalnum(c) || c == '-' || c == '_' || c == '.';
           });
  };
  return parts.size() == 2 && std::ranges::all_of(parts, is_word) &&
         !source.ends_with(".safetensors");
}

size_t Append(char* data, size_t /*one*/, size_t size, void* body) {
  try {
    static_cast<std::string*>(body)->append(data, size);
    return size;
  } catch (const std::bad_alloc&) {
    return CURL_WRITEFUNC_ERROR;
  }
}

int ReportProgress(void* options, curl_off_t total, curl_off_t bytes,
                   curl_off_t /*upload*/, curl_off_t /*uploaded*/) {
  const auto& on_progress =
      static_cast<const HubOptions*>(options)->on_progress;
  if (on_progress && bytes > 0) on_progress(bytes, total);
  return 0;
}

absl::StatusOr<std::string> Download(const std::string& url,
                                     const HubOptions& options) {
  const std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> handle(
      curl_easy_init(), curl_easy_cleanup);
  CURL* curl = handle.get();
  if (!curl) return absl::InternalError("libcurl did not start");
  std::string body;
  char error[CURL_ERROR_SIZE] = "";
  curl_easy_setopt(curl, CURLOPT_URL, url.c_str());
  curl_easy_setopt(curl, CURLOPT_FOLLOWLOCATION, 1L);
  curl_easy_setopt(curl, CURLOPT_REDIR_PROTOCOLS_STR,
                   url.starts_with("https:") ? "https" : "http,https");
  curl_easy_setopt(curl, CURLOPT_FAILONERROR, 1L);
  curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, 20L);
  // Gives up after two minutes of silence.
  curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, 1L);
  curl_easy_setopt(curl, CURLOPT_LOW_SPEED_TIME, 120L);
  curl_easy_setopt(curl, CURLOPT_MAXFILESIZE_LARGE, kMaxBytes);
  curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, error);
  curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, Append);
  curl_easy_setopt(curl, CURLOPT_WRITEDATA, &body);
  curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
  curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, ReportProgress);
  curl_easy_setopt(curl, CURLOPT_XFERINFODATA, &options);
  if (!options.certificates.empty())
    curl_easy_setopt(curl, CURLOPT_CAINFO, options.certificates.c_str());
  const CURLcode code = curl_easy_perform(curl);
  if (code != CURLE_OK)
    return absl::UnavailableError(*error ? error : curl_easy_strerror(code));
  return body;
}

}  // namespace

HubOptions HubOptions::FromEnvironment() {
  HubOptions options;
  if (const std::string endpoint = Environment("HF_ENDPOINT");
      !endpoint.empty())
    options.endpoint = absl::StripSuffix(endpoint, "/");
  fs::path cache = Environment("FRCNN_CACHE");
  if (cache.empty()) {
    const fs::path shared = Environment("XDG_CACHE_HOME");
    cache =
        (shared.empty() ? fs::path(Environment("HOME")) / ".cache" : shared) /
        "frcnn";
  }
  options.cache = cache / "weights";
  // Our libcurl would trust only the bundle that was installed with it.
  for (const std::string& bundle : std::vector<std::string>{
           Environment("SSL_CERT_FILE"), Environment("CURL_CA_BUNDLE"),
           "/etc/ssl/certs/ca-certificates.crt",
           "/etc/pki/tls/certs/ca-bundle.crt"}) {
    std::error_code error;
    if (options.certificates.empty() && fs::is_regular_file(bundle, error))
      options.certificates = bundle;
  }
  return options;
}

absl::StatusOr<TensorFile> FetchWeights(const std::string& source,
                                        const HubOptions& options) {
  std::error_code error;
  if (fs::exists(source, error) || !IsRepositoryName(source))
    return ReadSafetensors(source);
  const fs::path cached = options.cache / source / "model.safetensors";
  if (absl::StatusOr<TensorFile> file = ReadSafetensors(cached); file.ok())
    return file;

  const std::string path =
      absl::StrCat(source, "/resolve/main/model.safetensors");
  const absl::StatusOr<std::string> bytes =
      Download(absl::StrCat(options.endpoint, "/", path), options);
  absl::StatusOr<TensorFile> file =
      bytes.ok() ? ParseSafetensors(*bytes) : bytes.status();
  if (!file.ok()) {
    return absl::UnavailableError(absl::StrCat(
        "cannot download the pretrained weights ", source, " (",
        file.status().message(), "). Fetch ", HubOptions().endpoint, "/", path,
        " and pass --init=FILE, or train from scratch with --init=none"));
  }
  FRCNN_RETURN_IF_ERROR(WithContext(
      WriteFile(cached, *bytes), "set FRCNN_CACHE to a folder for downloads"));
  return file;
}

}  // namespace frcnn
