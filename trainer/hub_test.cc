#include "frcnn/trainer/hub.h"

#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#include <string>
#include <thread>
#include <vector>

#include "frcnn/base/file.h"
#include "frcnn/base/testing.h"

namespace frcnn {
namespace {

// Answers one connection on the loopback interface with each response in turn.
class Server {
 public:
  explicit Server(std::vector<std::string> responses) {
    sockaddr_in address = {.sin_family = AF_INET,
                           .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t length = sizeof(address);
    auto* generic = reinterpret_cast<sockaddr*>(&address);
    EXPECT_TRUE(bind(socket_, generic, length) == 0 &&
                listen(socket_, 4) == 0 &&
                getsockname(socket_, generic, &length) == 0);
    url_ = absl::StrCat("http://127.0.0.1:", ntohs(address.sin_port));
    thread_ = std::thread([this, responses = std::move(responses)] {
      for (const std::string& response : responses) {
        const int client = accept(socket_, nullptr, nullptr);
        std::string request(4096, '\0');
        if (client < 0 || read(client, request.data(), request.size()) <= 0)
          return;
        requests_.push_back(request.substr(0, request.find(" HTTP")));
        send(client, response.data(), response.size(), MSG_NOSIGNAL);
        close(client);
      }
    });
  }

  const std::string& url() const { return url_; }

  std::vector<std::string> Stop() {
    shutdown(socket_, SHUT_RDWR);
    thread_.join();
    close(socket_);
    return requests_;
  }

 private:
  int socket_ = socket(AF_INET, SOCK_STREAM, 0);
  std::string url_;
  std::vector<std::string> requests_;
  std::thread thread_;
};

std::string Response(std::string_view status, std::string_view body,
                     size_t length) {
  return absl::StrCat("HTTP/1.1 ", status,
                      "\r\nConnection: close\r\nContent-Length: ", length,
                      "\r\n\r\n", body);
}

TEST(Hub, DownloadsOnceAndCachesOnlyWholeFiles) {
  const auto folder = FreshDirectory();
  ASSERT_OK(WriteSafetensors(
      folder / "source", {.tensors = {{"w", Tensor::Full<float>({2}, 7)}}}));
  const std::string bytes = ReadFile(folder / "source").value();
  Server server({Response("404 Not Found", "", 0),
                 Response("200 OK", bytes.substr(0, 20), bytes.size()),
                 Response("200 OK", "<html>Sign in</html>", 20),
                 Response("302 Found\r\nLocation: /blob", "", 0),
                 Response("200 OK", bytes, bytes.size())});
  const HubOptions options = {.endpoint = server.url(),
                              .cache = folder / "cache"};
  EXPECT_ERROR(FetchWeights("owner/body", options), "404");
  EXPECT_ERROR(FetchWeights("owner/body", options), "--init=none");
  EXPECT_ERROR(FetchWeights("owner/body", options), "not a safetensors file");
  EXPECT_FALSE(std::filesystem::exists(options.cache));
  EXPECT_OK(FetchWeights("owner/body", options));
  const std::vector<std::string> requests = server.Stop();
  ASSERT_EQ(requests.size(), 5);
  EXPECT_EQ(requests[0], "GET /owner/body/resolve/main/model.safetensors");
  EXPECT_EQ(FetchWeights("owner/body", options)
                .value()
                .tensors.at("w")
                .ToVector<float>(),
            std::vector<float>({7, 7}));
}

TEST(Hub, TakesWhatIsNotARepositoryNameAsAFile) {
  const HubOptions options = {.endpoint = "", .cache = FreshDirectory()};
  for (const char* source :
       {"runs/model.safetensors", "../up", "a/b/c", "resnet18"}) {
    EXPECT_ERROR(FetchWeights(source, options), "No such file");
  }
}

}  // namespace
}  // namespace frcnn
