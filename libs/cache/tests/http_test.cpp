// Against a server that misbehaves on request.
#include <algorithm>

#include "client.hpp"
#include "galley/testing/web_server.hpp"

namespace galley::cache {
namespace {

using namespace std::chrono_literals;
using testing::WebReply;
using testing::WebRequest;
using Manner = WebReply::Manner;

class HttpCache : public ::testing::Test {
protected:
    /// Every request with this method gets this reply.
    void answer(const std::string& method, const WebReply& with) {
        server.meddle([=](const WebRequest& request, WebReply& reply) {
            if (request.method == method) reply = with;
        });
    }

    void use_bucket() {
        options = options_for("s3://art/game?region=eu-1&endpoint=" + server.url());
        options.environment.credentials = {.access_key = "KEY", .secret_key = "hunter2", .session_token = "SESSION"};
    }

    static WebReply s3_error(int status, std::string_view code) {
        return {.status = status, .body = formatted("<Error><Code>{}</Code><Token>SESSION</Token></Error>", code)};
    }

    /// The trouble that a look-up and an upload leave.
    Result<> try_both() const {
        Client client(options);
        client.read("a");
        client.write("a", "payload");
        return client.health();
    }

    testing::WebServer server;
    CacheOptions options = options_for(server.url() + "/team");
};

TEST_F(HttpCache, GivesBackWhatItTook) {
    expect_round_trips(options);
}

TEST(SlowHttpCache, AsksInParallelOverKeptConnections) {
    const testing::WebServer server(5ms);
    Client client(options_for(server.url()));
    std::vector<std::optional<std::string>> answers(1000);
    for (std::size_t i = 0; i < answers.size(); ++i) client.start_get(std::to_string(i), answers[i]);
    client.wait();
    must(client.health());
    EXPECT_GT(server.connections(), 1);
    EXPECT_LE(server.connections(), 64);
}

TEST_F(HttpCache, TriesAgainAfterWhatMayPass) {
    Client client(options);
    std::vector<WebReply> faults = {{.status = 503}, {.status = 429, .headers = "Retry-After: 0\r\n"}};
    server.meddle([&](const WebRequest& /*request*/, WebReply& reply) {
        if (faults.empty()) return;
        reply = faults.back();
        faults.pop_back();
    });
    client.write("a", text_of_size(300'000));
    server.meddle([cut = false](const WebRequest& /*request*/, WebReply& reply) mutable {
        if (!std::exchange(cut, true)) reply.manner = Manner::cut_off;
    });
    EXPECT_TRUE(client.read("a") == text_of_size(300'000));
    must(client.health());
    EXPECT_EQ(server.take_requests().size(), 5);
}

TEST_F(HttpCache, GivesUpOnceAndForAll) {
    answer("GET", {.status = 500});
    EXPECT_TRUE(failed_with(try_both(), codes::unavailable, "500"));
    EXPECT_EQ(server.take_requests().size(), 4);

    answer("GET", {.status = 503, .headers = "Retry-After: 3600\r\n"});
    EXPECT_TRUE(failed_with(try_both(), codes::unavailable, "503"));
    EXPECT_EQ(server.take_requests().size(), 1);
}

TEST_F(HttpCache, ThatIsDownIsEmpty) {
    const testing::ReservedPort port;
    options = options_for(formatted("http://127.0.0.1:{}", port.number()));
    EXPECT_TRUE(failed_with(try_both(), codes::unavailable, "cannot be reached"));
}

TEST_F(HttpCache, ThatIsSilentCostsOneTimeOut) {
    answer("GET", {.manner = Manner::silent});
    options.timeout = 100ms;
    Client client(options);
    std::optional<std::string> none;
    for (int i = 0; i < 5000; ++i) client.start_get(std::to_string(i), none);
    client.wait();
    EXPECT_TRUE(failed_with(client.health(), codes::slow));
    EXPECT_LE(server.take_requests().size(), 64);
}

TEST(SlowHttpCache, IsGivenUpThoughItAnswers) {
    testing::WebServer server(120ms);
    CacheOptions options = options_for(server.url());
    options.timeout = 500ms;
    Client client(options);
    std::optional<std::string> none;
    for (int i = 0; i < 5000; ++i) client.start_get(std::to_string(i), none);
    client.wait();
    EXPECT_TRUE(failed_with(client.health(), codes::slow));
    EXPECT_LT(server.take_requests().size(), 1000);
}

TEST_F(HttpCache, StopsWhileItWaits) {
    std::stop_source stop;
    options.stop = stop.get_token();
    options.timeout = 1h;
    server.meddle([&](const WebRequest& /*request*/, WebReply& reply) {
        reply.manner = Manner::silent;
        stop.request_stop();
    });
    EXPECT_TRUE(try_both());
}

TEST_F(HttpCache, ThatIsFullCanStillBeRead) {
    Client client(options);
    client.write("a", "payload");
    answer("PUT", {.status = 413});
    client.write("b", "payload");
    EXPECT_TRUE(failed_with(client.health(), codes::too_large, "client_max_body_size"));
    EXPECT_TRUE(client.takes_uploads());

    answer("PUT", {.status = 507});
    client.write("b", "payload");
    EXPECT_TRUE(failed_with(client.health(), codes::full));
    EXPECT_FALSE(client.takes_uploads());
    EXPECT_EQ(client.read("a"), "payload");
}

TEST_F(HttpCache, TakesNoMoreThanAnEntryDeclares) {
    Client client(options);
    client.write("a", text_of_size(200'000));
    server.meddle([](const WebRequest& /*request*/, WebReply& reply) { reply.manner = Manner::endless; });
    EXPECT_EQ(client.read("a"), std::nullopt);
    answer("GET", {.body = "<html>Please log in</html>", .manner = Manner::endless});
    EXPECT_EQ(client.read("a"), std::nullopt);
    EXPECT_TRUE(failed_with(client.health(), codes::damaged, "2 damaged"));
    answer("GET", {.status = 404, .body = text_of_size(1000), .manner = Manner::endless});
    EXPECT_EQ(client.read("a"), std::nullopt);
}

TEST_F(HttpCache, GetsCredentialsOnlyIfTrusted) {
    options.environment.credentials = {.user = "me", .password = "hunter2"};
    must(try_both());
    EXPECT_TRUE(server.take_requests().at(1).head.contains("Authorization: Basic bWU6aHVudGVyMg=="));

    options.environment.credentials.token = "TOKEN";
    options.access = Access::read_only;
    must(try_both());
    EXPECT_TRUE(server.take_requests().back().head.contains("Authorization: Bearer TOKEN"));

    for (int i = 0; i < 2; ++i, use_bucket()) {
        options.access = Access::untrusted;
        must(try_both());
        const std::vector<WebRequest> requests = server.take_requests();
        ASSERT_EQ(requests.size(), 1);
        EXPECT_FALSE(requests[0].head.contains("Authorization") || requests[0].head.contains("x-amz"));
    }
}

// The address is this machine's, but not spelled as such.
TEST_F(HttpCache, GetsNoCredentialsInTheClear) {
    options = options_for("http://2130706433" + server.url().substr(server.url().rfind(':')));
    options.environment.credentials.token = "TOKEN";
    EXPECT_TRUE(failed_with(try_both(), codes::insecure, "GALLEY_CACHE_ALLOW_HTTP"));
    EXPECT_EQ(server.connections(), 0);
}

TEST_F(HttpCache, RedirectsCarryNoCredentialsOrUploadsElsewhere) {
    use_bucket();
    testing::WebServer mirror;
    Client(options_for(mirror.url() + "/art/game")).write("a", "payload");
    mirror.take_requests();
    server.meddle([&](const WebRequest& request, WebReply& reply) {
        reply = {.status = 307, .headers = formatted("Location: {}{}\r\n", mirror.url(), request.path)};
    });
    Client client(options);
    EXPECT_EQ(client.read("a"), "payload");
    client.write("b", "payload");
    EXPECT_TRUE(failed_with(client.health(), codes::unavailable, "redirect"));

    options.access = Access::untrusted;
    EXPECT_TRUE(failed_with(try_both(), codes::unavailable, "redirect"));

    const std::vector<WebRequest> requests = mirror.take_requests();
    ASSERT_EQ(requests.size(), 1);
    EXPECT_FALSE(requests[0].head.contains("Authorization") || requests[0].head.contains("SESSION"));
}

TEST_F(HttpCache, FollowsItsOwnRedirectsButNotForEver) {
    options.environment.credentials.token = "TOKEN";
    server.meddle([](const WebRequest& request, WebReply& reply) {
        if (!request.head.contains("TOKEN")) reply = {.status = 401};
        if (request.path.starts_with("/team")) {
            reply = {.status = 308, .headers = "Location: /new" + request.path + "\r\n"};
        }
    });
    expect_round_trips(options);
    answer("GET", {.status = 302, .headers = "Location: /again\r\n"});
    EXPECT_TRUE(failed_with(try_both(), codes::unavailable, "redirect"));
}

TEST_F(HttpCache, SignsForTheBucketsRegionWithTheSessionToken) {
    use_bucket();
    must(try_both());
    for (const WebRequest& request : server.take_requests()) {
        EXPECT_TRUE(request.path.starts_with("/art/game/v1/"));
        for (const char* const part : {"AWS4-HMAC-SHA256 Credential=KEY/", "/eu-1/s3/aws4_request",
                                       "x-amz-content-sha256;x-amz-date;x-amz-security-token"}) {
            EXPECT_TRUE(request.head.contains(part)) << request.head;
        }
        EXPECT_FALSE(request.head.contains("hunter2"));
    }
}

TEST_F(HttpCache, TellsABucketThatHidesMissesFromOneThatRefuses) {
    use_bucket();
    answer("GET", s3_error(403, "AccessDenied"));
    EXPECT_TRUE(try_both());
    options.access = Access::read_only;
    EXPECT_TRUE(failed_with(try_both(), codes::denied, "every look-up"));

    answer("GET", s3_error(404, "NoSuchBucket"));
    EXPECT_TRUE(failed_with(try_both(), codes::unavailable, "NoSuchBucket"));
    answer("GET", s3_error(301, "PermanentRedirect"));
    EXPECT_TRUE(failed_with(try_both(), codes::unavailable, "region"));
    answer("GET", s3_error(400, "ExpiredToken"));
    const Result<> expired = try_both();
    ASSERT_TRUE(failed_with(expired, codes::denied, "ExpiredToken"));
    EXPECT_FALSE(expired.error().message.contains("SESSION"));
}

TEST_F(HttpCache, NamesTheRemedyForABucketsError) {
    use_bucket();
    answer("GET", s3_error(400, "IllegalLocationConstraintException"));
    EXPECT_TRUE(failed_with(try_both(), codes::unavailable, "region"));
    answer("GET", s3_error(400, "TokenRefreshRequired"));
    EXPECT_TRUE(failed_with(try_both(), codes::denied, "credentials"));
    answer("GET", s3_error(403, "RequestTimeTooSkewed"));
    EXPECT_TRUE(failed_with(try_both(), codes::denied, "clock"));
    answer("PUT", s3_error(409, "InvalidBucketState"));
    const Result<> refused = try_both();
    ASSERT_TRUE(failed_with(refused, codes::unavailable, "409"));
    EXPECT_FALSE(refused.error().message.contains("nginx"));
}

TEST_F(HttpCache, TakesAnArchivedEntryForAMiss) {
    use_bucket();
    answer("GET", s3_error(403, "InvalidObjectState"));
    EXPECT_TRUE(try_both());
}

TEST_F(HttpCache, UploadsAgainAfterAClashWithAnotherUpload) {
    use_bucket();
    for (const WebReply& clash : {s3_error(409, "OperationAborted"), WebReply{.status = 423}}) {
        server.meddle([clash, clashed = false](const WebRequest& request, WebReply& reply) mutable {
            if (request.method == "PUT" && !std::exchange(clashed, true)) reply = clash;
        });
        EXPECT_TRUE(try_both());
    }
}

}  // namespace
}  // namespace galley::cache
