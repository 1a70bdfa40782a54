// Writes a cooked model or scene as one file for another engine. docs/exporting.md says what each format keeps.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>

#include "galley/core/diagnostics.hpp"
#include "galley/core/error.hpp"
#include "galley/interchange/glb.hpp"

namespace galley::cook {

enum class ExportFormat : std::uint8_t { glb, luscn };

/// The format that a file's extension names, in any letter case.
[[nodiscard]] std::optional<ExportFormat> export_format_of(const std::filesystem::path& file);

struct ExportOptions {
    /// Anything that `cook_for_preview` takes.
    std::filesystem::path input{};
    /// The name of a model or scene. It may be empty where `runtime::choose_subject` needs none, or the input is a
    /// source file.
    std::string asset{};
    /// Its extension chooses the format.
    std::filesystem::path output{};
    /// Only for a GLB file.
    interchange::GlbOptions glb{};
};

struct ExportReport {
    /// The model or scene that was chosen.
    std::string asset{};
    /// Of the file.
    std::uint64_t bytes = 0;
};

/// Geometry and clips are the cooked ones. An image is its source if that is at hand and still has the bytes that were
/// cooked, and otherwise the cooked texture, with a warning. A reference that is broken is an error. The output is
/// replaced in one step, or on failure left as it was. The work is shared on the caller's oneTBB arena.
[[nodiscard]] Result<ExportReport> export_asset(const ExportOptions& options, Diagnostics& diagnostics);

}  // namespace galley::cook
