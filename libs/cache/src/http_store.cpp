// GET, HEAD and PUT on a web server or in an S3 bucket: who sees credentials, what is tried again, and what each answer
// means.
#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <condition_variable>
#include <cstdlib>
#include <mutex>

#include "entry.hpp"
#include "galley/cache/codes.hpp"
#include "store.hpp"
#include "transfers.hpp"
#include "url.hpp"

namespace galley::cache {
namespace fs = std::filesystem;
namespace {

using std::chrono::milliseconds;

constexpr int most_tries = 4;
constexpr int most_redirects = 5;
constexpr milliseconds first_pause(100);
/// A server is given up on once this many answers in a row have each taken a fifth of the time-out.
constexpr unsigned most_late_answers = 2 * most_transfers;

struct Server {
    /// Entries' paths follow it.
    std::string url{};
    Authorization authorization{};
};

Server web_server(const Location& location, const Credentials& credentials) {
    if (!credentials.token.empty()) {
        return {.url = location.address, .authorization = {.header = "Authorization: Bearer " + credentials.token}};
    }
    return {.url = location.address, .authorization = {.user = credentials.user, .password = credentials.password}};
}

Result<std::string> bucket_url(const Location& location, const Environment& environment, const std::string& region) {
    if (const std::string& endpoint = location.endpoint.empty() ? environment.s3_endpoint : location.endpoint;
        !endpoint.empty()) {
        const Result<Location> server = Location::parse(endpoint);
        if (server && server->kind == Location::Kind::http) return server->address + '/' + location.address;
        return fail(codes::bad_location, "has no endpoint: AWS_ENDPOINT_URL must be http[s]://HOST[:PORT]");
    }
    const std::string host = formatted("s3.{}.amazonaws.com{}", region, region.starts_with("cn-") ? ".cn" : "");
    const std::string bucket = location.address.substr(0, location.address.find('/'));
    // AWS's certificate covers one label before its host, so a bucket with a dot goes in the path.
    if (bucket.contains('.')) return formatted("https://{}/{}", host, location.address);
    return formatted("https://{}.{}{}", bucket, host, location.address.substr(bucket.size()));
}

Result<Server> bucket_server(const Location& location, const Environment& environment, const Credentials& credentials) {
    std::string region = location.region.empty() ? environment.s3_region : location.region;
    if (region.empty()) region = "us-east-1";
    if (!is_label(region)) return fail(codes::bad_location, "has no region: AWS_REGION must be a name");
    Server server;
    GALLEY_TRY_ASSIGN(server.url, bucket_url(location, environment, region));
    if (credentials.access_key.empty() != credentials.secret_key.empty()) {
        return fail(codes::denied, "needs both of AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or neither");
    }
    if (credentials.access_key.empty()) return server;
    server.authorization = {.user = credentials.access_key,
                            .password = credentials.secret_key,
                            .signing_scope = formatted("aws:amz:{}:s3", region)};
    if (!credentials.session_token.empty()) {
        server.authorization.header = "x-amz-security-token: " + credentials.session_token;
    }
    return server;
}

Result<Server> server_for(const CacheOptions& options) {
    const Environment& environment = options.environment;
    const Credentials credentials = options.access == Access::untrusted ? Credentials{} : environment.credentials;
    GALLEY_TRY_ASSIGN(Server server, options.location.kind == Location::Kind::s3
                                         ? bucket_server(options.location, environment, credentials)
                                         : web_server(options.location, credentials));
    const Authorization& authorization = server.authorization;
    if ((authorization.header + authorization.user).find_first_of("\r\n") != std::string::npos) {
        return fail(codes::denied, "cannot be sent a credential that has a line break in it");
    }
    if (!authorization.empty() && !is_https(server.url) && !is_loopback(server.url) && !environment.allow_plain_http) {
        return fail(codes::insecure, "would get credentials in the clear; use https, or set GALLEY_CACHE_ALLOW_HTTP=1");
    }
    return server;
}

/// The reason that S3 gives, if it is a known one. The rest of its answer may repeat a credential.
std::string_view s3_reason(const Response& response) {
    constexpr auto known = std::to_array<std::string_view>(
        {"AccessDenied", "AuthorizationHeaderMalformed", "EntityTooLarge", "ExpiredToken",
         "IllegalLocationConstraintException", "InvalidAccessKeyId", "InvalidObjectState", "InvalidToken",
         "NoSuchBucket", "OperationAborted", "PermanentRedirect", "QuotaExceeded", "RequestTimeTooSkewed",
         "RequestTimeout", "SignatureDoesNotMatch", "SlowDown", "TokenRefreshRequired"});
    const auto* const found = std::ranges::find_if(
        known, [&](std::string_view reason) { return response.text.contains(formatted("<Code>{}</Code>", reason)); });
    return found == known.end() ? "" : *found;
}

bool is_redirect(long status) {
    return status >= 300 && status < 400;
}

bool is_passing(const Response& response) {
    // 423 and OperationAborted are what two cooks may get that upload one entry at once.
    const std::string_view reason = s3_reason(response);
    return std::ranges::contains(std::array{408, 423, 429, 500, 502, 503, 504}, response.status) ||
           reason == "RequestTimeout" || reason == "OperationAborted";
}

std::unexpected<Error> refusal(Method method, const Response& response, bool is_bucket) {
    const long status = response.status;
    const std::string_view reason = s3_reason(response);
    const auto say = [&](std::string_view code, std::string_view remedy) {
        return fail(code, "answered {} with {}{}{}{}", method == Method::put ? "an upload" : "a look-up", status,
                    reason.empty() ? "" : " ", reason, remedy);
    };
    if (status == 507 || reason == "QuotaExceeded") return say(codes::full, ": it is full");
    if (status == 413 || reason == "EntityTooLarge") {
        return say(codes::too_large, "; raise its limit on a body's size, which in nginx is client_max_body_size");
    }
    if (reason == "PermanentRedirect" || reason == "AuthorizationHeaderMalformed" ||
        reason == "IllegalLocationConstraintException") {
        return say(codes::unavailable, "; give the bucket's own region");
    }
    if (reason == "RequestTimeTooSkewed") return say(codes::denied, "; set this machine's clock");
    if (status == 401 || status == 403 || reason.contains("Token")) {
        return say(codes::denied, "; check the credentials and what they allow");
    }
    if (is_redirect(status)) return say(codes::unavailable, ", a redirect that is not followed; name its target");
    if (method == Method::put && status == 405) return say(codes::denied, "; allow PUT, or use it read-only");
    if (method == Method::put && !is_bucket && (status == 404 || status == 409 || status == 500)) {
        return say(codes::unavailable, "; a PUT must make its folders, which in nginx is create_full_put_path");
    }
    return say(codes::unavailable, "");
}

/// Keeps the start of an entry in memory and the rest in a file, and takes no more than its header declares.
class Download {
public:
    Download(const Hash& key, const fs::path& spool_folder) : key_(key), spool_folder_(&spool_folder) {}

    bool take(std::string_view piece) {
        body_.size += piece.size();
        const std::size_t kept = std::min(piece.size(), piece_bytes - body_.start.size());
        body_.start += piece.substr(0, kept);
        if (body_.size >= header_bytes && body_.size > declared_size(key_, body_.start).value_or(0)) return false;
        if (kept < piece.size()) spooled_ = spool(piece.substr(kept));
        return spooled_.has_value();
    }

    Result<std::optional<Body>> finish() && {
        if (!spooled_) return fail(codes::unavailable, "cannot be read: {}", spooled_.error().message);
        if (body_.rest) ::lseek(body_.rest.get(), 0, SEEK_SET);
        return std::move(body_);
    }

private:
    Result<> spool(std::string_view piece) {
        if (!body_.rest) {
            std::error_code error;
            const fs::path folder = spool_folder_->empty() ? fs::temp_directory_path(error) : *spool_folder_;
            std::string path = folder / ".galley-XXXXXX.tmp";
            body_.rest = FileDescriptor(::mkostemps(path.data(), 4, O_CLOEXEC));
            if (!body_.rest) return write_failure(path, errno);
            ::unlink(path.c_str());
        }
        return write_all(body_.rest, as_bytes(piece), "a download's temporary file");
    }

    Hash key_;
    const fs::path* spool_folder_;
    Body body_;
    Result<> spooled_;
};

class HttpStore final : public Store {
public:
    HttpStore(const CacheOptions& options, const std::stop_token& stop)
        : server_(server_for(options)),
          is_bucket_(options.location.kind == Location::Kind::s3),
          trusted_(options.access != Access::untrusted),
          spool_folder_(options.spool_folder),
          options_{.timeout = options.timeout,
                   .ca_file = options.environment.ca_file,
                   .ca_folder = options.environment.ca_folder,
                   .stop = stop} {}

    [[nodiscard]] unsigned concurrency() const override { return most_transfers; }

    Result<std::optional<Body>> get(const Hash& key) override {
        Download download(key, spool_folder_);
        const Request request{.receive = [&](std::string_view piece) { return download.take(piece); }};
        GALLEY_TRY_ASSIGN(const Response response, send(key, request, [&] { download = {key, spool_folder_}; }));
        if (response.status == 200) return std::move(download).finish();
        if (is_missing(response)) return std::nullopt;
        // To one who may read a bucket but not list it, S3 says this of a key that is not there.
        if (is_bucket_ && s3_reason(response) == "AccessDenied") return Body{.hidden = true};
        return refusal(Method::get, response, is_bucket_);
    }

    // An answer to HEAD has no body to give a reason in. Whatever is wrong, the upload that follows will say.
    Result<bool> has(const Hash& key) override {
        GALLEY_TRY_ASSIGN(const Response response, send(key, {.method = Method::head}));
        return response.status == 200;
    }

    Result<> put(const Hash& key, std::span<const std::byte> head, std::span<const std::byte> payload) override {
        GALLEY_TRY_ASSIGN(const Response response,
                          send(key, {.method = Method::put, .head = head, .payload = payload}));
        if (response.status / 100 != 2) return refusal(Method::put, response, is_bucket_);
        return {};
    }

private:
    /// An entry that a lifecycle rule has archived cannot be read either, and an upload replaces it.
    static bool is_missing(const Response& response) {
        const std::string_view reason = s3_reason(response);
        return ((response.status == 404 || response.status == 410) && reason != "NoSuchBucket") ||
               reason == "InvalidObjectState";
    }

    /// Tries again after a failure that may pass. `restart` is called before each further try.
    Result<Response> send(const Hash& key, Request request, const std::function<void()>& restart = {}) {
        GALLEY_TRY_ASSIGN(Transfers* const transfers, started());
        request.url = server_->url + '/' + path_of(key);
        for (int tries = 1;; ++tries) {
            const std::uint64_t answers_before = answers_;
            Result<Response> response = follow(*transfers, request);
            // A request that timed out while the server answered others was merely lost.
            const bool again = response ? is_passing(*response)
                                        : response.error().code == codes::unavailable ||
                                              (response.error().code == codes::slow && answers_ != answers_before);
            // The key spreads the pauses, so that requests that failed together do not come back together.
            const milliseconds backoff = (first_pause + milliseconds(key.low % 50)) * (1 << (tries - 1));
            const auto pause = std::max<milliseconds>(backoff, response ? response->retry_after : milliseconds());
            if (!again || tries == most_tries || pause > options_.timeout || !sleep(pause)) return response;
            if (restart) restart();
        }
    }

    /// libcurl would pass a token's header on to any host, so redirects are followed here. Only the server itself gets
    /// credentials and uploads, none may lead from https to http, and a server that the user has not trusted
    /// cannot aim requests at their own network.
    Result<Response> follow(Transfers& transfers, Request request) {
        const auto is_own = [&](const std::string& url) { return origin_of(url) == origin_of(server_->url); };
        request.authorization = &server_->authorization;
        for (int redirects = 0;; ++redirects) {
            GALLEY_TRY_ASSIGN(Response response, transfers.perform(request));
            GALLEY_TRY(note_answer(response));
            const std::string& target = response.location;
            if (!is_redirect(response.status) || target.empty() || redirects == most_redirects) return response;
            if (is_https(request.url) && !is_https(target)) return response;
            if (request.method == Method::put && (!is_own(target) || response.status == 303)) return response;
            if (!trusted_ && !is_own(target)) return response;
            if (!is_own(target)) request.authorization = nullptr;
            request.url = target;
        }
    }

    Result<> note_answer(const Response& response) {
        ++answers_;
        if (response.latency < options_.timeout / 5) {
            late_answers_ = 0;
        } else if (++late_answers_ >= most_late_answers) {
            return fail(codes::slow, "takes {} ms to answer each request", response.latency.count());
        }
        return {};
    }

    /// False if it was stopped.
    [[nodiscard]] bool sleep(milliseconds pause) const {
        std::mutex mutex;
        std::unique_lock lock(mutex);
        std::condition_variable_any().wait_for(lock, options_.stop, pause, [] { return false; });
        return !options_.stop.stop_requested();
    }

    Result<Transfers*> started() {
        GALLEY_TRY(server_);
        std::call_once(starting_, [this] { transfers_ = Transfers::start(options_); });
        if (!transfers_) return fail(codes::unavailable, "cannot be used: {}", transfers_.error().message);
        return transfers_->get();
    }

    Result<Server> server_;
    bool is_bucket_;
    bool trusted_;
    fs::path spool_folder_;
    TransferOptions options_;
    std::once_flag starting_;
    Result<std::unique_ptr<Transfers>> transfers_;
    std::atomic<std::uint64_t> answers_ = 0;
    std::atomic<unsigned> late_answers_ = 0;
};

}  // namespace

std::unique_ptr<Store> open_http_store(const CacheOptions& options, const std::stop_token& stop) {
    return std::make_unique<HttpStore>(options, stop);
}

}  // namespace galley::cache
