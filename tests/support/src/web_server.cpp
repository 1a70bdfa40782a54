#include "galley/testing/web_server.hpp"

#include <arpa/inet.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>

#include <array>
#include <cerrno>
#include <system_error>
#include <utility>

namespace galley::testing {
namespace {

using Manner = WebReply::Manner;

sockaddr_in loopback(int port) {
    sockaddr_in address{};
    address.sin_family = AF_INET;
    address.sin_port = htons(static_cast<std::uint16_t>(port));
    address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    return address;
}

void switch_on(int socket, int level, int option) {
    const int on = 1;
    ::setsockopt(socket, level, option, &on, sizeof on);
}

bool has_caller(const FileDescriptor& listener, int timeout_ms) {
    pollfd waiting{.fd = listener.get(), .events = POLLIN, .revents = 0};
    return ::poll(&waiting, 1, timeout_ms) > 0;
}

bool send_all(int connection, std::string_view text) {
    return std::cmp_equal(::send(connection, text.data(), text.size(), MSG_NOSIGNAL), text.size());
}

bool receive_more(int connection, std::string& received) {
    std::array<char, 65536> piece;
    const ssize_t count = ::recv(connection, piece.data(), piece.size(), 0);
    if (count > 0) received.append(piece.data(), static_cast<std::size_t>(count));
    return count > 0;
}

/// Takes a request and its body from the front of `received`. Nothing once the connection has closed.
std::optional<WebRequest> receive_request(int connection, std::string& received, std::string& body) {
    while (!received.contains("\r\n\r\n")) {
        if (!receive_more(connection, received)) return std::nullopt;
    }
    const std::string head = received.substr(0, received.find("\r\n\r\n") + 4);
    if (head.contains("Expect: 100-continue")) send_all(connection, "HTTP/1.1 100 Continue\r\n\r\n");
    constexpr std::string_view length = "Content-Length: ";
    const std::size_t size = head.contains(length) ? std::stoul(head.substr(head.find(length) + length.size())) : 0;
    while (received.size() < head.size() + size) {
        if (!receive_more(connection, received)) return std::nullopt;
    }
    body = received.substr(head.size(), size);
    received.erase(0, head.size() + size);
    const std::size_t path = head.find(' ') + 1;
    return WebRequest{
        .method = head.substr(0, path - 1), .path = head.substr(path, head.find(' ', path) - path), .head = head};
}

/// False if the connection must close.
bool send_reply(int connection, const WebRequest& request, const WebReply& reply) {
    if (reply.manner == Manner::silent) return true;
    std::string text = formatted("HTTP/1.1 {} Reply\r\n{}", reply.status, reply.headers);
    if (reply.manner != Manner::endless) text += formatted("Content-Length: {}\r\n", reply.body.size());
    text += "\r\n";
    if (request.method != "HEAD") {
        text.append(reply.body, 0, reply.body.size() / (reply.manner == Manner::cut_off ? 2 : 1));
    }
    bool open = send_all(connection, text);
    while (open && reply.manner == Manner::endless) open = send_all(connection, reply.body);
    return open && reply.manner == Manner::whole;
}

}  // namespace

ReservedPort::ReservedPort() : socket_(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
    sockaddr_in address = loopback(0);
    socklen_t size = sizeof address;
    auto* const generic = reinterpret_cast<sockaddr*>(&address);
    if (::bind(socket_.get(), generic, size) != 0 || ::getsockname(socket_.get(), generic, &size) != 0) {
        throw std::system_error(errno, std::generic_category(), "no free port");
    }
    // Only now, or the system could have given a port that another of these holds.
    switch_on(socket_.get(), SOL_SOCKET, SO_REUSEADDR);
    number_ = ntohs(address.sin_port);
}

bool ReservedPort::is_listening() const {
    const FileDescriptor probe(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
    const sockaddr_in address = loopback(number_);
    return ::connect(probe.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0;
}

WebServer::WebServer(std::chrono::milliseconds delay) : delay_(delay) {
    ReservedPort port;
    listener_ = std::move(port.socket_);
    url_ = formatted("http://127.0.0.1:{}", port.number());
    ::listen(listener_.get(), SOMAXCONN);
    acceptor_ = std::jthread([this] { accept_all(); });
}

WebServer::~WebServer() {
    ::shutdown(listener_.get(), SHUT_RDWR);
    acceptor_.join();
    for (const FileDescriptor& connection : connections_) ::shutdown(connection.get(), SHUT_RDWR);
}

void WebServer::meddle(Meddler meddler) {
    const std::scoped_lock lock(mutex_);
    meddler_ = std::move(meddler);
}

std::vector<WebRequest> WebServer::take_requests() {
    const std::scoped_lock lock(mutex_);
    return std::exchange(requests_, {});
}

void WebServer::wait_for_hang_ups() {
    std::unique_lock lock(mutex_);
    hung_up_.wait(lock, [this] { return hang_ups_ == connections_.size() && !has_caller(listener_, 0); });
}

std::size_t WebServer::connections() const {
    const std::scoped_lock lock(mutex_);
    return connections_.size();
}

void WebServer::accept_all() {
    while (true) {
        if (!has_caller(listener_, -1)) continue;
        // Under the lock, so that a connection is always either in the listener's queue or counted.
        const std::scoped_lock lock(mutex_);
        FileDescriptor connection(::accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC));
        if (!connection) return;
        switch_on(connection.get(), IPPROTO_TCP, TCP_NODELAY);
        servers_.emplace_back([this, socket = connection.get()] { serve(socket); });
        connections_.push_back(std::move(connection));
    }
}

void WebServer::serve(int connection) {
    std::string received;
    std::string body;
    while (const std::optional<WebRequest> request = receive_request(connection, received, body)) {
        std::this_thread::sleep_for(delay_);
        if (!send_reply(connection, *request, reply_to(*request, std::exchange(body, {})))) break;
    }
    ::shutdown(connection, SHUT_RDWR);
    const std::scoped_lock lock(mutex_);
    ++hang_ups_;
    hung_up_.notify_all();
}

WebReply WebServer::reply_to(const WebRequest& request, std::string body) {
    const std::scoped_lock lock(mutex_);
    requests_.push_back(request);
    WebReply reply{.status = 404};
    if (request.method == "PUT") {
        reply.status = 201;
    } else if (const auto file = files_.find(request.path); file != files_.end()) {
        reply = {.body = file->second};
    }
    if (meddler_) meddler_(request, reply);
    if (reply.status == 201) files_[request.path] = std::move(body);
    return reply;
}

}  // namespace galley::testing
