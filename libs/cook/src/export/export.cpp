#include "galley/cook/export.hpp"

#include "export/uncook.hpp"
#include "galley/cook/catalog.hpp"
#include "galley/cook/export_codes.hpp"
#include "galley/cook/preview.hpp"
#include "galley/format/codes.hpp"
#include "galley/interchange/image_codes.hpp"
#include "galley/interchange/luscn.hpp"
#include "galley/runtime/subject.hpp"

namespace galley::cook {
namespace fs = std::filesystem;
namespace {

using interchange::DeferredBulk;
using interchange::GlbProfile;
using interchange::SourceModel;

/// Cooked data with one blank texel in place of each texture. An export takes textures as files, or not at all, so a
/// server that read and transcoded them would waste the time and the memory.
class WithoutTexels final : public runtime::Snapshot {
public:
    static Result<runtime::SnapshotPtr> of(const runtime::SnapshotPtr& cooked) {
        ktx::Writer writer({});
        std::ranges::fill(writer.image(0), std::byte{0});
        const SharedBytes blank = std::move(writer).finish();
        const Hash blank_hash = hash_bytes(blank);
        std::vector<format::ManifestEntry> entries;
        for (std::size_t index = 0; index < cooked->manifest().size(); ++index) {
            format::ManifestEntry& entry = entries.emplace_back(cooked->manifest()[index]);
            if (entry.kind != AssetKind::texture) continue;
            entry.hash = blank_hash;
            entry.size = blank.size();
        }
        GALLEY_TRY_ASSIGN(Bytes file, format::write_manifest(entries));
        GALLEY_TRY_ASSIGN(format::Manifest manifest, format::Manifest::open(SharedBytes(std::move(file))));
        return std::make_shared<WithoutTexels>(std::move(manifest), cooked, blank);
    }

    WithoutTexels(format::Manifest manifest, runtime::SnapshotPtr cooked, SharedBytes blank)
        : Snapshot(std::move(manifest)), cooked_(std::move(cooked)), blank_(std::move(blank)) {}

    [[nodiscard]] Result<SharedBytes> read(const format::ManifestEntry& entry,
                                           const format::ForEach& for_each) const override {
        return entry.kind == AssetKind::texture ? blank_ : cooked_->read(in_cooked(entry), for_each);
    }

    [[nodiscard]] std::string place_of(const format::ManifestEntry& entry) const override {
        return cooked_->place_of(in_cooked(entry));
    }

private:
    [[nodiscard]] format::ManifestEntry in_cooked(const format::ManifestEntry& entry) const {
        return cooked_->manifest().find(entry.id).value_or(entry);
    }

    runtime::SnapshotPtr cooked_;
    SharedBytes blank_;
};

/// Stays as it is while another process cooks.
class FixedSource final : public runtime::Source {
public:
    explicit FixedSource(runtime::SnapshotPtr snapshot) : snapshot_(std::move(snapshot)) {}
    [[nodiscard]] Result<runtime::SnapshotPtr> snapshot() override { return snapshot_; }

private:
    runtime::SnapshotPtr snapshot_;
};

GlbProfile profile_of(const ExportOptions& options) {
    return export_format_of(options.output) == ExportFormat::glb ? options.glb.profile : GlbProfile::plain;
}

Result<std::uint64_t> save_luscn(const fs::path& path, SourceModel& model, const DeferredBulk& bulk,
                                 Diagnostics& diagnostics) {
    GALLEY_TRY(bulk.read_into(model));
    GALLEY_TRY_ASSIGN(const Bytes file, interchange::write_luscn(model, diagnostics));
    GALLEY_TRY(write_file(path, file));
    return file.size();
}

Result<> check_output(const fs::path& output, const fs::path& own_source, const fs::path& cooked) {
    std::error_code error;
    if (fs::equivalent(output, own_source, error)) {
        return fail(codes::export_bad_output, "{} is the source of what is exported; choose another name",
                    output.string());
    }
    if (is_used_source(cooked, output)) {
        return fail(codes::export_bad_output, "{} is a source that a scene uses; choose another name", output.string());
    }
    return {};
}

/// Gives the size of the file.
Result<std::uint64_t> save(const runtime::SnapshotPtr& cooked, const runtime::Subject& subject,
                           const Originals& originals, const ExportOptions& options, Diagnostics& diagnostics) {
    const ExportFormat format = export_format_of(options.output).value_or(ExportFormat::glb);
    std::uint64_t size = 0;
    const auto write = [&](SourceModel& model, const DeferredBulk& bulk) -> Result<> {
        GALLEY_TRY_ASSIGN(size, within(subject.name, format == ExportFormat::glb
                                                         ? interchange::save_glb(options.output, model, bulk,
                                                                                 options.glb, diagnostics)
                                                         : save_luscn(options.output, model, bulk, diagnostics)));
        return {};
    };
    GALLEY_TRY_ASSIGN(runtime::SnapshotPtr light, WithoutTexels::of(cooked));
    GALLEY_TRY_ASSIGN(runtime::Server server,
                      runtime::Server::open({.source = std::make_shared<FixedSource>(std::move(light))}));
    Uncooker out(format, ImageList(*cooked, originals, profile_of(options), diagnostics), write, diagnostics);
    GALLEY_TRY((subject.kind == AssetKind::scene ? uncook_scene : uncook_model)(server, subject.name, out));
    return size;
}

}  // namespace

std::optional<ExportFormat> export_format_of(const fs::path& file) {
    const std::string extension = extension_of(file.string());
    if (extension == ".glb") return ExportFormat::glb;
    return extension == ".luscn" ? std::optional(ExportFormat::luscn) : std::nullopt;
}

Result<ExportReport> export_asset(const ExportOptions& options, Diagnostics& diagnostics) {
    if (!export_format_of(options.output)) {
        return fail(codes::export_bad_output, "{} must be named .glb or .luscn", options.output.string());
    }
    const Target target = profile_of(options) == GlbProfile::web ? Target::web : Target::desktop;
    GALLEY_TRY_ASSIGN(const Preview preview, cook_for_preview(options.input, target));
    diagnostics.append_range(preview.diagnostics);
    GALLEY_TRY_ASSIGN(const runtime::SnapshotPtr cooked, runtime::source_at(preview.folder)->snapshot());
    if (cooked->patch()) {
        return fail(galley::codes::format_wrong_base, "{} is a patch; export from a whole pack or a cooked folder",
                    options.input.string());
    }
    GALLEY_TRY_ASSIGN(
        const runtime::Subject subject,
        within(options.input.string(),
               runtime::choose_subject(cooked->manifest(), options.asset.empty() ? preview.asset : options.asset)));
    const Originals originals(preview.folder);
    GALLEY_TRY(check_output(options.output, originals.file_of(subject.id), preview.folder));

    Diagnostics told;
    const Result<std::uint64_t> size = save(cooked, subject, originals, options, told);
    for (Diagnostic& diagnostic : told) {
        if (diagnostic.source.empty()) diagnostic.source = subject.name;
        // Engines make the mips of a PNG again, and the cook has told of any other part of an image that it left.
        if (diagnostic.code != galley::codes::image_part_dropped) diagnostics.push_back(std::move(diagnostic));
    }
    GALLEY_TRY(size);
    return ExportReport{.asset = subject.name, .bytes = *size};
}

}  // namespace galley::cook
