#pragma once

#include <cstdint>

namespace galley::cook {

/// The version of each step. The build hashes the step's source code and the versions of the libraries that it calls,
/// so a change to an encoder cannot leave old outputs looking current because nobody raised a number.
struct Versions {
    std::uint64_t model = 0;
    std::uint64_t mesh = 0;
    std::uint64_t clip = 0;
    std::uint64_t texture = 0;
    std::uint64_t scene = 0;
    /// The layout of the saved state.
    std::uint64_t state = 0;
};

[[nodiscard]] Versions built_versions();

}  // namespace galley::cook
