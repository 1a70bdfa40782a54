// The files that fuzzing starts from. All are generated, sound and small.
#pragma once

#include <string_view>
#include <vector>

#include "galley/core/bytes.hpp"

namespace galley::fuzz {

/// Throws if no target has that name.
[[nodiscard]] std::vector<Bytes> seeds_of(std::string_view target);

[[nodiscard]] std::vector<Bytes> gltf_seeds();
[[nodiscard]] std::vector<Bytes> project_file_seeds();
[[nodiscard]] std::vector<Bytes> cook_record_seeds();

}  // namespace galley::fuzz
