// A fuzz target for each parser that Galley has of its own. CONTRIBUTING.md says how to run them.
#pragma once

#include <span>
#include <string_view>

#include "galley/core/error.hpp"
#include "mutate.hpp"

namespace galley::fuzz {

struct Target {
    std::string_view name;
    /// Parses a file and uses what it holds. False if it was refused, as most should be. A broken promise throws.
    bool (*read)(const SharedBytes& file) = nullptr;
    /// Changes a file, and repairs the lengths and checksums that would hide the change from the parser.
    void (*mutate)(Bytes& file, Mutator& mutator) = nullptr;
};

[[nodiscard]] std::span<const Target> targets();

bool read_model(const SharedBytes& file);
bool read_material_library(const SharedBytes& file);
bool read_fbx_records(const SharedBytes& file);
bool read_ktx2(const SharedBytes& file);
bool read_image(const SharedBytes& file);
bool read_record(const SharedBytes& file);
bool read_manifest(const SharedBytes& file);
bool read_pack(const SharedBytes& file);
bool read_scene_text(const SharedBytes& file);
bool read_cooked_scene(const SharedBytes& file);
bool read_project_file(const SharedBytes& file);
bool read_cook_record(const SharedBytes& file);

/// For a call that may fail, but must not crash.
template <class T>
void attempt(const T& /*result*/) {}

}  // namespace galley::fuzz
