// GLSL to SPIR-V at run time, through shaderc, which is opened on first use.
#pragma once

#include <cstdint>
#include <filesystem>
#include <vector>

#include "galley/core/error.hpp"

namespace galley::gpu {

struct SourceFile {
    std::filesystem::path path;
    /// From before the file was read, so that a save during the compilation is noticed.
    std::filesystem::file_time_type modified;

    [[nodiscard]] bool changed() const;
};

/// The stage comes from the extension. `sources` receives each file that was looked for, on failure too.
[[nodiscard]] Result<std::vector<std::uint32_t>> compile_shader(const std::filesystem::path& file,
                                                                std::vector<SourceFile>& sources);

}  // namespace galley::gpu
