// What the model's writer and reader share.
#pragma once

#include <cstddef>
#include <optional>
#include <string>

#include "galley/format/model.hpp"
#include "model_generated.h"
#include "record.hpp"

namespace galley::format {

inline constexpr RecordType model_record{.name = "model", .identifier = "GMDL", .version = 1};

static_assert(offsetof(glm::quat, x) == 0 && offsetof(glm::quat, w) == 12, "rotations are stored as xyzw");

/// The first index, range or length in a verified model that cannot be right.
[[nodiscard]] std::optional<std::string> find_fault(const fb::Model& model);

}  // namespace galley::format
