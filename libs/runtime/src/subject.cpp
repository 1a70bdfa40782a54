#include "galley/runtime/subject.hpp"

#include <algorithm>
#include <vector>

#include "galley/runtime/codes.hpp"

namespace galley::runtime {
namespace {

std::vector<std::string_view> names_of(const format::Manifest& manifest, AssetKind kind) {
    std::vector<std::string_view> names;
    for (std::size_t index = 0; index < manifest.size(); ++index) {
        if (manifest[index].kind == kind) names.push_back(manifest[index].name);
    }
    std::ranges::sort(names);
    return names;
}

}  // namespace

Result<Subject> choose_subject(const format::Manifest& manifest, std::string_view name) {
    const std::optional<format::ManifestEntry> named = manifest.find(name);
    if (named && (named->kind == AssetKind::model || named->kind == AssetKind::scene)) {
        return Subject{.id = named->id, .name = std::string(named->name), .kind = named->kind};
    }
    if (named) {
        return fail(codes::asset_wrong_kind, "{} is a {}; name a model or a scene", name, to_string(named->kind));
    }

    std::vector<std::string_view> choices = names_of(manifest, AssetKind::scene);
    const std::size_t scenes = choices.size();
    choices.append_range(names_of(manifest, AssetKind::model));
    if (!name.empty()) {
        return fail(codes::asset_not_found, "there is no {}; the models and scenes are {}", name,
                    quoted_names(choices));
    }
    if (choices.empty()) return fail(codes::asset_not_named, "there is no model or scene");
    if (scenes != 1 && choices.size() != 1) {
        return fail(codes::asset_not_named, "name the model or scene; there are {}", quoted_names(choices));
    }
    return choose_subject(manifest, choices.front());
}

std::string quoted_names(std::span<const std::string_view> names) {
    constexpr std::size_t most = 12;
    std::string text = names.empty() ? "none" : "";
    for (const std::string_view name : names.first(std::min(names.size(), most))) {
        text += formatted("{}\"{}\"", text.empty() ? "" : ", ", name);
    }
    return names.size() > most ? formatted("{} and {} more", text, names.size() - most) : text;
}

}  // namespace galley::runtime
