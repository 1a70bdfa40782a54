// What one cook remembers for the next. It saves work and shows what has moved: from the same sources and galley.ids,
// a cook that has none gives the same bytes.
#pragma once

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <mutex>
#include <string>
#include <tuple>
#include <vector>

#include "galley/cook/target.hpp"
#include "galley/core/asset_id.hpp"
#include "galley/core/diagnostics.hpp"
#include "galley/core/file.hpp"
#include "galley/core/hash.hpp"
#include "galley/format/asset_kind.hpp"
#include "galley/texture/settings.hpp"
#include "sorted.hpp"
#include "stamp.hpp"

namespace galley::cook {

/// A file that a cook read, by its path from the source folder. Its layout is fixed: see salvage_state.
struct FileRecord {
    std::string path{};
    /// Only the inode if it was too young to trust.
    Stamp stamp{};
    Hash hash{};
    /// The id that it had, if it was a source.
    AssetId id{};

    auto fields(this auto& self) { return std::tie(self.path, self.stamp, self.hash, self.id); }
};

/// Which cooked file. Its name follows from these.
struct Output {
    Hash hash{};
    AssetKind kind{};

    auto fields(this auto& self) { return std::tie(self.hash, self.kind); }
    friend auto operator<=>(const Output&, const Output&) = default;
    friend std::uint64_t leading_bits(const Output& output) { return output.hash.high; }
};

struct OutputRecord {
    Output output{};
    /// As it was when the file's bytes were last known to match its name.
    Stamp stamp{};

    auto fields(this auto& self) { return std::tie(self.output, self.stamp); }
    friend bool operator==(const OutputRecord&, const OutputRecord&) = default;
};

/// An entry of a scene's assets block, as it was written.
struct Reference {
    AssetKind kind{};
    AssetId id{};
    std::string name{};
    bool has_recipe = false;
    /// An entity is an instance of it. Scenes may well refer to one another in other ways.
    bool is_instance = false;
    /// Of a texture: what the scene's own materials read it as. Sorted.
    std::vector<texture::Usage> usages{};

    auto fields(this auto& self) {
        return std::tie(self.kind, self.id, self.name, self.has_recipe, self.is_instance, self.usages);
    }
};

/// The result of one step. The key is a hash of everything that decided it, and nothing here names a source, so any
/// asset with that key shares it.
struct Product {
    Hash key{};
    Output output{};
    std::uint64_t bytes = 0;
    Diagnostics diagnostics{};
    /// Of a texture.
    double psnr_db = 0;
    bool dropped_channels = false;
    /// Of a scene.
    std::vector<Reference> references{};
    /// It came from a cache that the user has not trusted, and must never be passed on to one that they have.
    bool untrusted = false;

    auto fields(this auto& self) {
        return std::tie(self.key, self.output, self.bytes, self.diagnostics, self.psnr_db, self.dropped_channels,
                        self.references, self.untrusted);
    }
};

/// What a material needs of an image.
struct TextureUse {
    texture::Usage usage = texture::Usage::color;
    texture::AlphaUse alpha = texture::AlphaUse::ignored;
    /// Only for a cutout.
    float alpha_cutoff = 0;
    /// Only for a mask.
    std::uint8_t channel = 0;

    auto fields(this auto& self) { return std::tie(self.usage, self.alpha, self.alpha_cutoff, self.channel); }
    friend auto operator<=>(const TextureUse&, const TextureUse&) = default;
};

/// What decided a texture's usage.
enum class UsageSource : std::uint8_t { material, rule, guess };

/// What an asset is made from. While these stay the same, so does its key.
struct Ingredients {
    Hash content{};
    /// Its settings, with those that the target decides.
    std::uint64_t settings = 0;
    /// The code of its step.
    std::uint64_t version = 0;

    auto fields(this auto& self) { return std::tie(self.content, self.settings, self.version); }
    friend bool operator==(const Ingredients&, const Ingredients&) = default;
};

enum class Cause : std::uint8_t { added, content_changed, settings_changed, cooker_changed, output_lost };

/// Why and when an asset last had to be made.
struct History {
    Cause cause = Cause::added;
    /// The file whose change it was.
    std::string file{};
    /// Equal content had been cooked before, so no work was done.
    bool reused = false;
    std::int64_t time_ns = 0;

    auto fields(this auto& self) { return std::tie(self.cause, self.file, self.reused, self.time_ns); }
};

/// How large a part's content is, from which shards estimate its cost.
struct Extent {
    /// Texels, triangles or animated values.
    std::uint32_t elements = 0;
    /// Of an image's file.
    std::uint32_t bytes = 0;

    [[nodiscard]] static Extent of(std::uint64_t elements, std::uint64_t bytes = 0) {
        constexpr std::uint64_t most = UINT32_MAX;
        return {.elements = static_cast<std::uint32_t>(std::min(elements, most)),
                .bytes = static_cast<std::uint32_t>(std::min(bytes, most))};
    }

    auto fields(this auto& self) { return std::tie(self.elements, self.bytes); }
};

/// One asset of a source.
struct Part {
    /// What follows the '#' in the asset's name; empty for the source as a whole.
    std::string name{};
    AssetKind kind{};
    Ingredients ingredients{};
    Hash key{};
    std::vector<AssetId> uses{};
    /// For a model's texture: its image's path if that is a file, and what the materials need of it.
    std::string image_file{};
    TextureUse use{};
    UsageSource usage_from = UsageSource::material;
    /// Of a part whose content is inside a model.
    Extent extent{};
    History history{};

    auto fields(this auto& self) {
        return std::tie(self.name, self.kind, self.ingredients, self.key, self.uses, self.image_file, self.use,
                        self.usage_from, self.extent, self.history);
    }
};

/// A file that an import read.
struct Input {
    std::string path{};
    Hash hash{};

    auto fields(this auto& self) { return std::tie(self.path, self.hash); }
};

/// A file that an import looked for.
struct Lookup {
    std::string name{};
    /// Its path, or the code of the error: a file that appears where none was found changes the import too.
    std::string answer{};
    bool found = false;

    /// Whether only a change of that one file can give another answer.
    [[nodiscard]] bool is_exact() const { return found && answer == name; }

    auto fields(this auto& self) { return std::tie(self.name, self.answer, self.found); }
    friend bool operator==(const Lookup&, const Lookup&) = default;
};

[[nodiscard]] inline Lookup lookup_of(std::string_view name, const Result<std::string>& located) {
    return {
        .name = std::string(name), .answer = located ? *located : located.error().code, .found = located.has_value()};
}

struct SourceRecord {
    std::string name{};
    AssetId id{};
    /// Of a model's import: the code that did it, what it touched and what it said.
    std::uint64_t version = 0;
    std::vector<Input> inputs{};
    std::vector<Lookup> lookups{};
    Diagnostics diagnostics{};
    /// Sorted by name.
    std::vector<Part> parts{};
    /// False while the source fails. The record is then of its last good import, if it had one.
    bool published = false;
    /// As Product::untrusted.
    bool untrusted = false;

    auto fields(this auto& self) {
        return std::tie(self.name, self.id, self.version, self.inputs, self.lookups, self.diagnostics, self.parts,
                        self.published, self.untrusted);
    }
};

/// A move that a locked cook recognised and could not pin.
struct Move {
    std::string from{};
    std::string to{};
    AssetId id{};

    auto fields(this auto& self) { return std::tie(self.from, self.to, self.id); }
    friend bool operator==(const Move&, const Move&) = default;
};

/// Moves are sorted by `to`, and the other records by their first member.
struct State {
    std::string source_folder{};
    std::string settings_text{};
    Target target = Target::desktop;
    /// Limits::values(). Every source and product here is known to be inside them.
    std::vector<std::uint64_t> limits{};
    std::vector<FileRecord> files{};
    std::vector<SourceRecord> sources{};
    std::vector<Product> products{};
    std::vector<OutputRecord> outputs{};
    std::vector<Move> unpinned_moves{};
    /// The checksum of the manifest that was published with these.
    Hash manifest{};
    /// It is from salvage_state. Not stored.
    bool salvaged = false;

    /// Every build of Galley stores these first, and in the same way.
    auto fixed_fields(this auto& self) {
        return std::tie(self.source_folder, self.settings_text, self.target, self.limits, self.files);
    }

    auto fields(this auto& self) {
        return std::tuple_cat(self.fixed_fields(),
                              std::tie(self.sources, self.products, self.outputs, self.unpinned_moves, self.manifest));
    }
};

/// What the last finished cook saved in `folder`; empty if that is missing, damaged, or from another build of Galley.
[[nodiscard]] State load_state(const std::filesystem::path& folder);

/// The fixed fields of a state that load_state refuses, by which a move is recognised across an upgrade. No checksum
/// vouches for them, so they serve for nothing else.
[[nodiscard]] State salvage_state(const std::filesystem::path& folder);

/// Called every few milliseconds of long work, which ends with its error.
using Checkpoint = std::function<Result<>()>;

/// Replaces the saved state in one step.
[[nodiscard]] Result<> save_state(const std::filesystem::path& folder, const State& state,
                                  const Checkpoint& checkpoint);

/// The products made since the state was saved, each written down as it is finished, so that a cook that is killed
/// keeps its work.
class Journal {
public:
    Journal(const std::filesystem::path& folder, std::vector<std::uint64_t> limits);

    /// Adds to `state` what earlier cooks left here, and takes out whatever passed only under higher limits.
    void replay(State& state);

    /// For any thread.
    [[nodiscard]] Result<> append(const Product& product);

    [[nodiscard]] bool empty() const { return whole_bytes_ == 0; }

    /// Once the state is saved.
    void remove();

private:
    std::filesystem::path path_;
    std::vector<std::uint64_t> limits_;
    std::mutex mutex_;
    FileDescriptor file_;
    std::size_t whole_bytes_ = 0;
};

}  // namespace galley::cook
