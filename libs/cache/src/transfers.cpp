#include "transfers.hpp"

#include <curl/curl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <condition_variable>
#include <cstring>
#include <mutex>
#include <optional>
#include <thread>
#include <utility>

#include "galley/cache/codes.hpp"
#include "galley/core/codes.hpp"
#include "galley/core/shared_library.hpp"
#include "url.hpp"

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names
#define GALLEY_CURL_FUNCTIONS(X) \
    X(easy_cleanup)              \
    X(easy_getinfo)              \
    X(easy_init)                 \
    X(easy_setopt)               \
    X(easy_strerror)             \
    X(global_init)               \
    X(multi_add_handle)          \
    X(multi_cleanup)             \
    X(multi_info_read)           \
    X(multi_init)                \
    X(multi_perform)             \
    X(multi_poll)                \
    X(multi_remove_handle)       \
    X(multi_setopt)              \
    X(multi_wakeup)              \
    X(slist_append)              \
    X(slist_free_all)
#define GALLEY_CURL_DECLARE(name) decltype(&curl_##name) name = nullptr;
#define GALLEY_CURL_FIND(name)                                                            \
    {                                                                                     \
        GALLEY_TRY_ASSIGN(curl.name, library.find<decltype(curl_##name)>("curl_" #name)); \
    }
// NOLINTEND(bugprone-macro-parentheses)

namespace galley::cache {
namespace {

using Clock = std::chrono::steady_clock;

/// Below this, in all transfers together, cooking is likely to be quicker than fetching.
constexpr double least_bytes_per_s = 128 << 10;
constexpr std::size_t most_text_bytes = std::size_t{64} << 10U;

struct Curl {
    GALLEY_CURL_FUNCTIONS(GALLEY_CURL_DECLARE)
};

Result<Curl> load_curl() {
    GALLEY_TRY_ASSIGN(const SharedLibrary library, SharedLibrary::open("libcurl.so.4"));
    Curl curl;
    GALLEY_CURL_FUNCTIONS(GALLEY_CURL_FIND)
    if (curl.global_init(CURL_GLOBAL_DEFAULT) != CURLE_OK) return fail(codes::unavailable, "libcurl cannot start");
    return curl;
}

/// libcurl's own default is a path on the machine that built it, which lacks the authorities that a studio adds.
std::filesystem::path system_ca_file() {
    for (const char* const path : {"/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt",
                                   "/etc/ssl/ca-bundle.pem", "/etc/ssl/cert.pem"}) {
        if (::access(path, R_OK) == 0) return path;
    }
    return {};
}

/// What the transfers under way have in common. Only the driving thread uses it.
struct Traffic {
    std::size_t transfers = 0;
    Clock::time_point last_moved{};
};

/// One request on its way.
class Transfer {
public:
    Transfer(const Curl& curl, const TransferOptions& options, Traffic& traffic, const Request& request)
        : curl_(curl),
          options_(options),
          traffic_(traffic),
          request_(request),
          headers_(nullptr, curl.slist_free_all),
          handle_(curl.easy_init(), curl.easy_cleanup) {
        set_connection();
        set_method();
        if (request.authorization != nullptr) authorize(*request.authorization);
        set(CURLOPT_HTTPHEADER, headers_.get());
    }

    [[nodiscard]] CURL* handle() const { return handle_.get(); }

    /// Anything but CURLE_OK if libcurl refused an option, such as one that it was built without.
    [[nodiscard]] CURLcode set_up() const { return set_up_; }

    [[nodiscard]] bool overdue(Clock::time_point now) const {
        return now > std::min(excused_until_, std::max(started_, traffic_.last_moved)) + options_.timeout;
    }

    /// Frees the handle. Only the driving thread may free one that it has used: libcurl's kept connections share data
    /// with it, under no lock.
    [[nodiscard]] Result<Response> finish(CURLcode code) {
        Result<Response> result = outcome(code);
        handle_.reset();
        return result;
    }

    /// Under the lock of whoever drives it.
    std::optional<Result<Response>> ended;
    std::condition_variable on_end;

private:
    void set(CURLoption option, auto value) {
        if (set_up_ == CURLE_OK) set_up_ = curl_.easy_setopt(handle(), option, value);
    }

    template <class T>
    [[nodiscard]] T info(CURLINFO what) const {
        T value{};
        curl_.easy_getinfo(handle(), what, &value);
        return value;
    }

    void add_header(const char* line) { headers_.reset(curl_.slist_append(headers_.release(), line)); }

    // libcurl verifies certificates, follows no redirect and reads no .netrc unless it is asked to.
    void set_connection() {
        set(CURLOPT_URL, request_.url.c_str());
        set(CURLOPT_PROTOCOLS_STR, "http,https");
        set(CURLOPT_NOSIGNAL, 1L);
        set(CURLOPT_USERAGENT, "galley");
        // Plain http is safe for credentials on this machine only if no proxy takes it elsewhere.
        if (is_loopback(request_.url)) set(CURLOPT_PROXY, "");
        if (!options_.ca_file.empty()) set(CURLOPT_CAINFO, options_.ca_file.c_str());
        if (!options_.ca_folder.empty()) set(CURLOPT_CAPATH, options_.ca_folder.c_str());
        // One handshake serves all, if the server turns out to speak HTTP/2.
        if (is_https(request_.url)) set(CURLOPT_PIPEWAIT, 1L);
        set(CURLOPT_WRITEDATA, this);
        set(
            CURLOPT_WRITEFUNCTION, +[](char* data, std::size_t /*one*/, std::size_t size, void* self) {
                return static_cast<Transfer*>(self)->take({data, size}) ? size : 0;
            });
    }

    void set_method() {
        if (request_.method == Method::head) set(CURLOPT_NOBODY, 1L);
        if (request_.method != Method::put) return;
        set(CURLOPT_UPLOAD, 1L);
        set(CURLOPT_INFILESIZE_LARGE, static_cast<curl_off_t>(request_.head.size() + request_.payload.size()));
        set(CURLOPT_READDATA, this);
        set(
            CURLOPT_READFUNCTION, +[](char* to, std::size_t /*one*/, std::size_t most, void* self) {
                return static_cast<Transfer*>(self)->give(to, most);
            });
        // For a kept connection that turns out to have been closed.
        set(CURLOPT_SEEKDATA, this);
        set(
            CURLOPT_SEEKFUNCTION, +[](void* self, curl_off_t offset, int /*from_start*/) -> int {
                static_cast<Transfer*>(self)->sent_ = static_cast<std::size_t>(offset);
                return CURL_SEEKFUNC_OK;
            });
        add_header("Content-Type: application/octet-stream");
    }

    void authorize(const Authorization& authorization) {
        if (!authorization.header.empty()) add_header(authorization.header.c_str());
        if (authorization.user.empty()) return;
        set(CURLOPT_USERNAME, authorization.user.c_str());
        set(CURLOPT_PASSWORD, authorization.password.c_str());
        if (authorization.signing_scope.empty()) return;
        set(CURLOPT_AWS_SIGV4, authorization.signing_scope.c_str());
        // S3 insists on this header, and older versions of libcurl leave it out. An entry carries its own hash.
        add_header("x-amz-content-sha256: UNSIGNED-PAYLOAD");
    }

    void note_moved(std::size_t bytes) {
        traffic_.last_moved = Clock::now();
        const double seconds = static_cast<double>(bytes * traffic_.transfers) / least_bytes_per_s;
        excused_until_ += std::chrono::duration_cast<Clock::duration>(std::chrono::duration<double>(seconds));
    }

    bool take(std::string_view piece) {
        note_moved(piece.size());
        if (request_.receive && info<long>(CURLINFO_RESPONSE_CODE) == 200) {
            had_enough_ = !request_.receive(piece);
        } else {
            had_enough_ = (text_ += piece).size() > most_text_bytes;
        }
        return !had_enough_;
    }

    std::size_t give(char* to, std::size_t most) {
        const std::size_t head_size = request_.head.size();
        const std::span rest =
            sent_ < head_size ? request_.head.subspan(sent_) : request_.payload.subspan(sent_ - head_size);
        const std::size_t count = as_text(rest).copy(to, most);
        sent_ += count;
        note_moved(count);
        return count;
    }

    [[nodiscard]] Result<Response> outcome(CURLcode code) {
        if (code == CURLE_OK || (code == CURLE_WRITE_ERROR && had_enough_)) return response();
        if (code == CURLE_ABORTED_BY_CALLBACK) return fail(galley::codes::cancelled, "was stopped");
        if (code == CURLE_OPERATION_TIMEDOUT) {
            return fail(codes::slow, "kept a request waiting for over {} s",
                        std::chrono::duration<double>(options_.timeout).count());
        }
        if (code == CURLE_PEER_FAILED_VERIFICATION || code == CURLE_SSL_CACERT_BADFILE) {
            return fail(codes::insecure, "has a certificate that does not verify ({}); {}", curl_.easy_strerror(code),
                        "if its authority is your own, name that in GALLEY_CACHE_CA_FILE");
        }
        return fail(codes::unavailable, "cannot be reached: {}", curl_.easy_strerror(code));
    }

    [[nodiscard]] Response response() {
        const char* const location = info<const char*>(CURLINFO_REDIRECT_URL);
        return {
            .status = info<long>(CURLINFO_RESPONSE_CODE),
            .text = std::move(text_),
            .location = location != nullptr ? location : "",
            .retry_after = std::chrono::seconds(std::min(info<curl_off_t>(CURLINFO_RETRY_AFTER), curl_off_t{86400})),
            .latency = std::chrono::duration_cast<std::chrono::milliseconds>(Clock::now() - excused_until_)};
    }

    const Curl& curl_;
    const TransferOptions& options_;
    Traffic& traffic_;
    const Request& request_;
    std::unique_ptr<curl_slist, decltype(Curl::slist_free_all)> headers_;
    std::unique_ptr<CURL, decltype(Curl::easy_cleanup)> handle_;
    CURLcode set_up_ = CURLE_OK;
    Clock::time_point started_ = Clock::now();
    /// The start, and then the time that its bytes may fairly take.
    Clock::time_point excused_until_ = started_;
    std::size_t sent_ = 0;
    std::string text_;
    bool had_enough_ = false;
};

class CurlTransfers final : public Transfers {
public:
    CurlTransfers(const Curl& curl, TransferOptions options)
        : curl_(curl), options_(std::move(options)), multi_(curl.multi_init(), curl.multi_cleanup) {
        curl_.multi_setopt(multi_.get(), CURLMOPT_MAXCONNECTS, long{2} * most_transfers);
        driver_ = std::jthread([this](const std::stop_token& ending) { drive(ending); });
    }

    Result<Response> perform(const Request& request) override {
        Transfer transfer(curl_, options_, traffic_, request);
        if (transfer.set_up() != CURLE_OK) return transfer.finish(transfer.set_up());
        std::unique_lock lock(mutex_);
        arrived_.push_back(&transfer);
        wake();
        while (!transfer.ended) transfer.on_end.wait(lock);
        return *std::move(transfer.ended);
    }

private:
    void wake() const { curl_.multi_wakeup(multi_.get()); }

    void drive(const std::stop_token& ending) {
        constexpr int busy_poll_ms = 50;
        constexpr int idle_poll_ms = 60'000;
        const std::stop_callback on_ending(ending, [this] { wake(); });
        while (!ending.stop_requested()) {
            add_arrived();
            int running = 0;
            if (!options_.stop.stop_requested()) curl_.multi_perform(multi_.get(), &running);
            end_finished();
            curl_.multi_poll(multi_.get(), nullptr, 0, active_.empty() ? idle_poll_ms : busy_poll_ms, nullptr);
        }
    }

    void add_arrived() {
        std::unique_lock lock(mutex_);
        const std::vector<Transfer*> arrived = std::exchange(arrived_, {});
        lock.unlock();
        for (Transfer* const transfer : arrived) {
            active_.push_back(transfer);
            if (curl_.multi_add_handle(multi_.get(), transfer->handle()) != CURLM_OK) end(*transfer, CURLE_FAILED_INIT);
        }
        traffic_.transfers = active_.size();
    }

    void end_finished() {
        int left = 0;
        while (const CURLMsg* const message = curl_.multi_info_read(multi_.get(), &left)) {
            end(**std::ranges::find(active_, message->easy_handle, &Transfer::handle), message->data.result);
        }
        const Clock::time_point now = Clock::now();
        for (std::size_t i = active_.size(); i-- > 0;) {
            if (options_.stop.stop_requested()) {
                end(*active_[i], CURLE_ABORTED_BY_CALLBACK);
            } else if (active_[i]->overdue(now)) {
                end(*active_[i], CURLE_OPERATION_TIMEDOUT);
            }
        }
    }

    void end(Transfer& transfer, CURLcode code) {
        curl_.multi_remove_handle(multi_.get(), transfer.handle());
        std::erase(active_, &transfer);
        Result<Response> outcome = transfer.finish(code);
        // Its owner destroys it as soon as it has the lock.
        const std::scoped_lock lock(mutex_);
        transfer.ended = std::move(outcome);
        transfer.on_end.notify_one();
    }

    Curl curl_;
    TransferOptions options_;
    std::unique_ptr<CURLM, decltype(Curl::multi_cleanup)> multi_;
    std::mutex mutex_;
    std::vector<Transfer*> arrived_;
    std::vector<Transfer*> active_;
    Traffic traffic_;
    std::jthread driver_;
};

}  // namespace

Result<std::unique_ptr<Transfers>> Transfers::start(TransferOptions options) {
    static const Result<Curl> curl = load_curl();
    GALLEY_TRY(curl);
    if (options.ca_file.empty()) options.ca_file = system_ca_file();
    return std::make_unique<CurlTransfers>(*curl, std::move(options));
}

}  // namespace galley::cache
