#include <gtest/gtest.h>
#include <nlohmann/json.hpp>

#include "galley/testing/process.hpp"

namespace galley {
namespace {

using testing::run_galley;

TEST(Usage, HelpAndVersionSucceed) {
    EXPECT_EQ(run_galley({"--help"}).status, 0);
    EXPECT_TRUE(run_galley({"--version"}).out.starts_with("galley "));
}

TEST(Usage, WrongUsageExitsWithTwo) {
    EXPECT_EQ(run_galley({}).status, 2);
    const testing::Finished unknown = run_galley({"bake"});
    EXPECT_EQ(unknown.status, 2);
    EXPECT_TRUE(unknown.err.contains("bake"));
    EXPECT_EQ(unknown.out, "");
}

TEST(Usage, JsonIsOneValueOnFailureToo) {
    const testing::Finished failed = run_galley({"cook", "--json"});
    EXPECT_EQ(failed.status, 2);
    EXPECT_EQ(nlohmann::json::parse(failed.out)["diagnostics"][0]["code"], "usage");
}

TEST(Usage, ControlCharactersDoNotReachTheTerminal) {
    EXPECT_TRUE(run_galley({"\x1b[2J"}).err.contains("\\x1b[2J"));
}

}  // namespace
}  // namespace galley
