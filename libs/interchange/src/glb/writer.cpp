#include "glb/writer.hpp"

#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "galley/core/staged_file.hpp"

namespace galley::interchange {
namespace {

namespace fs = std::filesystem;
using glb::Document;

/// Plans the file, and has `store` write the document, given its size.
Result<> write(glb::Writer writer, Diagnostics& diagnostics,
               const std::function<Result<>(const Document&, std::uint64_t)>& store) {
    const SourceModel& model = writer.model;
    Ledger& ledger = writer.ledger;
    writer.document.json.update(glb::object_named("", model.extras));
    for (const auto stage : {glb::write_materials, glb::write_meshes, glb::write_nodes}) {
        if (!ledger.failed()) stage(writer);
    }
    if (model.environment.color != glm::vec3(0.0f)) {
        ledger.warn(codes::model_dropped, std::string(), "glTF has no environment");
    }
    const Result<> stored =
        ledger.status().and_then([&] { return writer.document.seal(); }).and_then([&](std::uint64_t size) {
            return store(writer.document, size);
        });
    for (std::size_t mesh = 0; mesh < model.meshes.size(); ++mesh) {
        if (!writer.has_clamped_colors[mesh]) continue;
        ledger.warn(codes::model_approximated, named("mesh", model.meshes[mesh].name),
                    "its vertex colours were clamped to glTF's range of 0 to 1");
    }
    diagnostics.append_range(ledger.diagnostics());
    return stored;
}

Result<> write_at(const FileDescriptor& file, std::uint64_t offset, std::span<const std::byte> bytes,
                  const fs::path& path) {
    for (std::size_t done = 0; done < bytes.size();) {
        const ssize_t count =
            ::pwrite(file.get(), &bytes[done], bytes.size() - done, static_cast<off_t>(offset + done));
        if (count < 0 && errno != EINTR) return write_failure(path, errno);
        if (count > 0) done += static_cast<std::size_t>(count);
    }
    return {};
}

}  // namespace

Result<Bytes> write_glb(const SourceModel& model, const GlbOptions& options, Diagnostics& diagnostics) {
    const DeferredBulk bulk = DeferredBulk::of(model);
    Bytes file;
    const auto store = [&](const Document& document, std::uint64_t size) {
        file.resize(size);
        return document.write([&](std::uint64_t offset, std::span<const std::byte> bytes) {
            std::ranges::copy(bytes, file.data() + offset);
            return Result<>();
        });
    };
    GALLEY_TRY(write({.model = model, .bulk = bulk, .options = options}, diagnostics, store));
    return file;
}

Result<std::uint64_t> save_glb(const fs::path& path, const SourceModel& model, const DeferredBulk& bulk,
                               const GlbOptions& options, Diagnostics& diagnostics) {
    std::uint64_t file_size = 0;
    const auto store = [&](const Document& document, std::uint64_t size) {
        file_size = size;
        return write_staged_file(path, [&](const FileDescriptor& file) -> Result<> {
            if (::ftruncate(file.get(), static_cast<off_t>(size)) != 0) return write_failure(path, errno);
            return document.write([&](std::uint64_t offset, std::span<const std::byte> bytes) {
                return write_at(file, offset, bytes, path);
            });
        });
    };
    GALLEY_TRY(write({.model = model, .bulk = bulk, .options = options}, diagnostics, store));
    return file_size;
}

}  // namespace galley::interchange
