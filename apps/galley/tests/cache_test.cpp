// The shared cache's commands and options, as a script sees them.
#include <gtest/gtest.h>

#include <nlohmann/json.hpp>

#include <algorithm>

#include "galley/testing/folders.hpp"
#include "galley/testing/images.hpp"
#include "galley/testing/process.hpp"
#include "galley/testing/web_server.hpp"

namespace galley {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::json;
using testing::Finished;
using Words = std::vector<std::string>;

class CacheCommands : public ::testing::Test {
protected:
    void SetUp() override {
        for (int i = 0; i < 4; ++i) {
            folder.write(formatted("art/{}.png", i), testing::png_file(testing::noise_image(8, 8, i)));
        }
    }

    /// In `folder`, with no variable but a home and a token.
    Finished galley(Words words) const {  // NOLINT(modernize-use-nodiscard): often just set-up
        words.insert(words.begin(), {"env", "-i", "-C", folder.path(), "HOME=" + (folder / "home").string(),
                                     "GALLEY_CACHE_TOKEN=hunter2\n", testing::galley_program()});
        return testing::run(words);
    }

    [[nodiscard]] Json json(Words words) const {
        words.emplace_back("--json");
        const Finished finished = galley(words);
        EXPECT_EQ(finished.status, 0) << finished.err;
        return Json::parse(finished.out);
    }

    testing::TempFolder folder;
};

TEST_F(CacheCommands, ShardsPublishNothingAndALastCookRestores) {
    EXPECT_EQ(json({"cook", "art", "-o", "out", "--cache", "shared", "--shard", "1/2"})["cooked"], 2);
    EXPECT_EQ(json({"cook", "art", "--cache=shared", "--shard=2/2"})["uploaded"], 2);
    EXPECT_FALSE(fs::exists(folder / "out"));
    EXPECT_EQ(json({"cook", "art", "-o", "out", "--cache", "shared"})["restored"], 4);

    for (const char* const shard : {"0/2", "3/2", "1", "1/0", "a/b", "1/2/3"}) {
        EXPECT_EQ(galley({"cook", "art", "--cache", "shared", "--shard", shard}).status, 2) << shard;
    }
    EXPECT_EQ(galley({"cook", "art", "--shard", "1/2"}).status, 2);
    EXPECT_EQ(galley({"cook", "art", "--cache", "shared"}).status, 2);
}

TEST_F(CacheCommands, MeasureAndTrimAFolderButOnlyATrustedOne) {
    galley({"cook", "art", "-o", "out", "--cache", "shared"});
    const Json stats = json({"cache", "stats", "shared"});
    EXPECT_EQ(stats["entries"], 4);
    const std::string half = std::to_string(stats["bytes"].get<int>() / 2);
    EXPECT_EQ(json({"cache", "gc", "--cache", "shared", "--max", half})["removed_entries"], 2);

    folder.write("art/galley.toml", "cache = '../shared'");
    EXPECT_EQ(galley({"cache", "gc", "art", "--max", "0"}).status, 1);
    EXPECT_EQ(json({"cache", "stats", "art"})["entries"], 2);
    galley({"cache", "trust", "art"});
    EXPECT_EQ(json({"cache", "gc", "art", "--max", "0"})["entries"], 0);
    EXPECT_EQ(galley({"cache", "stats"}).status, 2);
}

TEST_F(CacheCommands, CredentialsGoOnlyToATrustedCacheAndAreNeverShown) {
    testing::WebServer server;
    folder.write("art/galley.toml", formatted("cache = '{}'", server.url()));
    server.meddle([](const testing::WebRequest& request, testing::WebReply& reply) {
        reply = {.status = 401, .body = request.head};
    });
    const auto expect_cook = [&](const std::string& code, bool sends_token) {
        SCOPED_TRACE(code);
        fs::remove_all(folder / "out");
        const Finished cook = galley({"cook", "art", "-o", "out", "--strict", "--json"});
        EXPECT_EQ(cook.status, 0);
        EXPECT_EQ(std::ranges::count(cook.err, '\n'), 1);
        EXPECT_TRUE(cook.err.contains(code)) << cook.err;
        EXPECT_FALSE((cook.out + cook.err + folder.read("out/.galley/state")).contains("hunter2"));
        server.wait_for_hang_ups();
        const std::vector<testing::WebRequest> requests = server.take_requests();
        EXPECT_FALSE(requests.empty());
        for (const testing::WebRequest& request : requests) {
            EXPECT_EQ(request.head.contains(sends_token ? "Bearer hunter2\r\n" : "Authorization"), sends_token);
        }
    };
    expect_cook("cache.untrusted", false);
    EXPECT_EQ(galley({"cache", "trust", "art"}).status, 0);
    expect_cook("cache.denied", true);
    EXPECT_EQ(galley({"cache", "trust", "art", "--revoke"}).status, 0);
    expect_cook("cache.untrusted", false);
    EXPECT_EQ(galley({"cook", "art", "-o", "other", "--no-cache"}).err, "");

    const Finished typed =
        galley({"cook", "art", "-o", "out", "--cache", "http://me:hunter2@" + server.url().substr(7)});
    EXPECT_EQ(typed.status, 2);
    EXPECT_FALSE(typed.err.contains("hunter2"));
}

}  // namespace
}  // namespace galley
