// Assertions on Results.
#pragma once

#include <gtest/gtest.h>

#include <string_view>

#include "galley/core/error.hpp"
#include "galley/testing/must.hpp"

namespace galley::testing {

/// `EXPECT_TRUE(failed_with(result, codes::file_not_found, "door.png"))`: the code, and a part of the message.
template <class T>
::testing::AssertionResult failed_with(const Result<T>& result, std::string_view code, std::string_view part = {}) {
    if (result) return ::testing::AssertionFailure() << "it succeeded";
    const Error& error = result.error();
    return ::testing::AssertionResult(error.code == code && error.message.contains(part))
           << error.code << ": " << error.message;
}

}  // namespace galley::testing
