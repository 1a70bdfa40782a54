// The guess at an image's usage for a caller that has opened it. settings.hpp has those that need less.
#pragma once

#include <string_view>

#include "galley/core/error.hpp"
#include "galley/ktx/image.hpp"
#include "galley/texture/settings.hpp"

namespace galley::texture {

/// As guess_usage, except that the texels may overrule the last word `n`, which is also a letter and a direction. For
/// such a name it reads the unread `rows` and rewinds them, and fails with their errors.
[[nodiscard]] Result<UsageGuess> guess_usage_from_rows(std::string_view file_name, ktx::RowReader& rows);

}  // namespace galley::texture
