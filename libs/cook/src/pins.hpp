// galley.ids: the sources whose id is not the hash of their name.
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>

#include "galley/core/asset_id.hpp"
#include "galley/core/error.hpp"
#include "galley/core/file.hpp"

namespace galley::cook {

inline constexpr std::string_view ids_file_name = "galley.ids";

class Pins {
public:
    /// A folder with no galley.ids has no pins.
    [[nodiscard]] static Result<Pins> load(const std::filesystem::path& root);
    [[nodiscard]] static Result<Pins> parse(std::string_view text, std::string_view file_name = ids_file_name);

    /// Whether the folder has a galley.ids, which is what makes it a project.
    [[nodiscard]] bool in_project() const { return in_project_; }

    [[nodiscard]] bool has(std::string_view name) const { return by_name_.contains(name); }

    [[nodiscard]] const auto& all() const { return by_name_; }

    /// The pinned id; or the hash of the name; or, if another source took that id along when it moved away from this
    /// name, the first free one of a sequence that follows from it.
    [[nodiscard]] AssetId id_of(std::string_view name) const;

    /// Gives `to` the id that `from` had.
    void move(std::string_view from, const std::string& to, AssetId id);

    void pin(const std::string& name, AssetId id);

    [[nodiscard]] std::string text() const;
    [[nodiscard]] Result<> save(const std::filesystem::path& root) const;

private:
    void unpin(std::string_view name);

    bool in_project_ = false;
    /// Saved before the pins.
    std::string comments_;
    std::map<std::string, AssetId, std::less<>> by_name_;
    std::unordered_map<AssetId, std::uint32_t> uses_;
};

/// Held from loading a project's pins to saving them, so that two programs do not lose each other's changes.
[[nodiscard]] Result<FileDescriptor> lock_pins(const std::filesystem::path& root);

}  // namespace galley::cook
