// The stages of writing a GLB file that the Khronos validator finds no error in.
#pragma once

#include <atomic>
#include <vector>

#include "glb/document.hpp"
#include "ledger.hpp"

namespace galley::interchange::glb {

/// What the stages share. It lives until the document has been written.
struct Writer {
    const SourceModel& model;
    const DeferredBulk& bulk;
    GlbOptions options;
    Document document{options.profile};
    Ledger ledger{};
    /// For each mesh, whether a vertex colour was out of glTF's range. That may show only while the file is written.
    std::vector<std::atomic<bool>> has_clamped_colors = std::vector<std::atomic<bool>>(model.meshes.size());
};

void write_materials(Writer& writer);
void write_meshes(Writer& writer);
/// With their skins, lights, cameras, scenes and clips.
void write_nodes(Writer& writer);

}  // namespace galley::interchange::glb
