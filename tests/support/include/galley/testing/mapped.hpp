#pragma once

#include <filesystem>
#include <fstream>
#include <string>

namespace galley::testing {

/// Whether this process has any part of the file mapped.
inline bool is_mapped(const std::filesystem::path& file) {
    const std::string wanted = std::filesystem::canonical(file);
    std::ifstream maps("/proc/self/maps");
    for (std::string line; std::getline(maps, line);) {
        if (line.ends_with(wanted)) return true;
    }
    return false;
}

}  // namespace galley::testing
