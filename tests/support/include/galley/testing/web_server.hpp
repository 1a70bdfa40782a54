// An HTTP/1.1 server on loopback that keeps what is PUT in memory, and misbehaves on request.
#pragma once

#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "galley/core/file.hpp"

namespace galley::testing {

struct WebRequest {
    std::string method{};
    std::string path{};
    /// The request line and the headers, as they were sent.
    std::string head{};
};

struct WebReply {
    enum class Manner : std::uint8_t {
        whole,
        /// Closes the connection halfway through the body.
        cut_off,
        /// Sends the body again and again.
        endless,
        /// Sends nothing, and keeps the connection.
        silent,
    };

    int status = 200;
    /// Each ends in "\r\n".
    std::string headers{};
    std::string body{};
    Manner manner = Manner::whole;
};

class WebServer {
public:
    /// Sees each request with the reply that a sound server would give, and may change that. An upload is kept only if
    /// its status stays 201. Calls come one at a time.
    using Meddler = std::function<void(const WebRequest&, WebReply&)>;

    explicit WebServer(std::chrono::milliseconds delay = {});
    WebServer(const WebServer&) = delete;
    WebServer& operator=(const WebServer&) = delete;
    ~WebServer();

    /// "http://127.0.0.1:PORT"
    [[nodiscard]] const std::string& url() const { return url_; }

    void meddle(Meddler meddler);

    /// Those since the last call. A client that gave up may have sent more, which are yet to be read.
    std::vector<WebRequest> take_requests();
    /// Returns once every client has hung up, and all that they sent has been read.
    void wait_for_hang_ups();
    [[nodiscard]] std::size_t connections() const;

private:
    void accept_all();
    void serve(int connection);
    [[nodiscard]] WebReply reply_to(const WebRequest& request, std::string body);

    std::chrono::milliseconds delay_;
    FileDescriptor listener_;
    std::string url_;
    mutable std::mutex mutex_;
    Meddler meddler_;
    std::map<std::string, std::string> files_;
    std::vector<WebRequest> requests_;
    std::vector<FileDescriptor> connections_;
    std::size_t hang_ups_ = 0;
    std::condition_variable hung_up_;
    std::vector<std::jthread> servers_;
    std::jthread acceptor_;
};

/// A port on 127.0.0.1 that is held but not listened on: it refuses connections until this is destroyed.
class ReservedPort {
public:
    ReservedPort();

    [[nodiscard]] int number() const { return number_; }

    /// Whether a server has begun to listen on it, as one that sets SO_REUSEADDR can.
    [[nodiscard]] bool is_listening() const;

private:
    friend class WebServer;

    FileDescriptor socket_;
    int number_ = 0;
};

}  // namespace galley::testing
