// How long the tests of random steps run, and from which seed.
#pragma once

#include <cstdint>
#include <cstdlib>
#include <string>

namespace galley::testing {

[[nodiscard]] inline std::uint64_t number_from_environment(const char* name, std::uint64_t otherwise) {
    const char* const text = ::secure_getenv(name);
    return text != nullptr ? std::stoull(text) : otherwise;
}

[[nodiscard]] inline std::uint64_t property_steps(std::uint64_t usual) {
    return number_from_environment("GALLEY_TEST_STEPS", usual);
}

[[nodiscard]] inline std::uint64_t property_seed() {
    return number_from_environment("GALLEY_TEST_SEED", 1);
}

}  // namespace galley::testing
