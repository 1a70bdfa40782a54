#include "galley/format/scene.hpp"

#include <cmath>

#include "record.hpp"
#include "scene_generated.h"

namespace galley::format {
namespace {

using Storage = Values::Storage;

constexpr RecordType scene_record{.name = "scene", .identifier = "GSCN"};

constexpr std::string_view id_digits = "-0123456789_abcdefghijklmnopqrstuvwxyz";
constexpr std::size_t longest_word = 12;

/// How many words have at most this length, which is also the value of the last of them.
constexpr std::uint64_t words_up_to(std::size_t length) {
    std::uint64_t count = 0;
    for (std::size_t place = 0; place < length; ++place) count = (count + 1) * id_digits.size();
    return count;
}
constexpr std::uint64_t last_word = words_up_to(longest_word);

bool lies_in(std::size_t size, std::uint64_t start, std::uint64_t count) {
    return start + count <= size;
}

/// Checks values in one pass, and notes which of them no other holds.
class ValueChecker {
public:
    ValueChecker(const Values& values, std::size_t asset_count)
        : values_(values), asset_count_(asset_count), unclaimed_(values.cells.size()) {}

    bool check_all() {
        if (values_.keys.empty() || !std::ranges::all_of(values_.keys, [&](auto key) { return take_text(key); })) {
            return false;
        }
        for (std::size_t index = 0; index < values_.cells.size(); index += values_.cells[index].extent()) {
            if (!check(index, values_.cells.size(), 1)) return false;
            unclaimed_[index] = values_.cells[index].storage() == Storage::object;
        }
        return std::ranges::all_of(values_.floats, [](float value) { return std::isfinite(value); });
    }

    /// Nothing is used twice, so a small file cannot stand for a huge scene.
    bool take_object(std::uint32_t index) {
        if (index >= unclaimed_.size() || !unclaimed_[index]) return false;
        unclaimed_[index] = false;
        return true;
    }

    bool take_text(Values::Text range) {
        text_taken_ += range.size;
        return lies_in(values_.text.size(), range.start, range.size) && text_taken_ <= values_.text.size();
    }

private:
    // NOLINTNEXTLINE(misc-no-recursion): max_value_depth bounds it
    bool check(std::size_t index, std::size_t end, std::size_t depth) {
        const Values::Cell& cell = values_.cells[index];
        if (cell.key() >= values_.keys.size() || cell.storage() > Storage::object) return false;
        if (cell.storage() < Storage::list) return check_leaf(cell);
        if (depth > max_value_depth || !lies_in(end, index, cell.extent())) return false;
        const std::size_t own_end = index + cell.extent();
        std::size_t members = 0;
        for (std::size_t member = index + 1; member < own_end; member += values_.cells[member].extent(), ++members) {
            if (!check(member, own_end, depth + 1)) return false;
        }
        return members == cell.low;
    }

    bool check_leaf(const Values::Cell& cell) {
        switch (cell.storage()) {
            case Storage::real:
                return std::isfinite(std::bit_cast<double>(cell.bits()));
            case Storage::text:
            case Storage::entity:
                return take_text({.start = cell.low, .size = cell.high});
            case Storage::asset:
                return cell.low < asset_count_;
            case Storage::floats:
                return cell.high - 1 < Values::max_packed_floats && lies_in(values_.floats.size(), cell.low, cell.high);
            default:
                return true;
        }
    }

    const Values& values_;
    std::size_t asset_count_;
    std::vector<bool> unclaimed_;
    std::uint64_t text_taken_ = 0;
};

}  // namespace

std::optional<EntityId> EntityId::parse(std::string_view word) {
    if (word.empty() || word.size() > longest_word) return std::nullopt;
    EntityId id;
    for (const char character : word) {
        const std::size_t digit = id_digits.find(character);
        if (digit == std::string_view::npos) return std::nullopt;
        id.value = id.value * id_digits.size() + digit + 1;
    }
    return id;
}

EntityId EntityId::from_bits(std::uint64_t bits) {
    constexpr std::uint64_t shorter = words_up_to(longest_word - 1);
    return {shorter + 1 + bits % (last_word - shorter)};
}

EntityId EntityId::member(std::uint64_t path_hash) const {
    const std::uint64_t mixed = (value ^ (value >> 31U)) * 0x9e3779b97f4a7c15 + path_hash;
    return {last_word + 1 + mixed % ~last_word};
}

bool EntityId::is_word() const {
    return value != 0 && value <= last_word;
}

std::string to_string(EntityId id) {
    std::string word;
    for (std::uint64_t rest = id.value; rest != 0; rest = (rest - 1) / id_digits.size()) {
        word += id_digits[(rest - 1) % id_digits.size()];
    }
    std::ranges::reverse(word);
    return word;
}

std::optional<ManifestEntry> find_in(const Manifest& manifest, const SceneAsset& asset) {
    return find_cooked(asset, [&](auto id_or_name) { return manifest.find(id_or_name); });
}

Result<Bytes> write_scene(std::span<const SceneAsset> assets, std::span<const SceneEntity> entities,
                          ValueWriter values) {
    std::vector<fb::SceneAsset> entries;
    for (const SceneAsset& asset : assets) {
        const Values::Text name = values.store(asset.name);
        entries.emplace_back(asset.id.value, fb::SceneText(name.start, name.size), std::to_underlying(asset.kind),
                             asset.recipe);
    }
    const Values view = values.view();
    const std::size_t size = 256 + std::span(entries).size_bytes() + entities.size_bytes() + view.cells.size_bytes() +
                             view.keys.size_bytes() + view.floats.size_bytes() + view.text.size();
    GALLEY_TRY(check_table_size(size, scene_record));

    flatbuffers::FlatBufferBuilder builder(size);
    const auto stored_assets = builder.CreateVectorOfStructs(entries);
    const auto stored_entities = add_array<fb::SceneEntity>(builder, entities);
    const auto cells = add_array<fb::SceneValue>(builder, view.cells);
    const auto keys = add_array<fb::SceneText>(builder, view.keys);
    const auto floats = add_array<float>(builder, view.floats);
    const auto text = add_array<std::uint8_t>(builder, std::span(view.text));
    const auto root =
        fb::CreateScene(builder, scene_record.version, 0, stored_assets, stored_entities, cells, keys, floats, text);
    return finish_record(builder, root, scene_record);
}

Result<Scene> Scene::open(SharedBytes bytes) {
    GALLEY_TRY_ASSIGN(const auto record, open_record<fb::Scene>(bytes, scene_record));
    const fb::Scene& root = *record.root;
    if (!is_aligned(*root.assets(), *root.entities())) return damaged(scene_record, "a list is misaligned");
    Contents contents{.bytes = std::move(bytes),
                      .entities = array_of<SceneEntity>(*root.entities()),
                      .values = {.cells = array_of<Values::Cell>(*root.values()),
                                 .keys = array_of<Values::Text>(*root.keys()),
                                 .floats = array_of<float>(*root.floats()),
                                 .text = std::string_view(array_of<char>(*root.text()))}};
    ValueChecker checker(contents.values, root.assets()->size());
    if (!checker.check_all()) return damaged(scene_record, "a value is malformed");

    for (const fb::SceneAsset* const asset : *root.assets()) {
        const Values::Text name{.start = asset->name().start(), .size = asset->name().size()};
        if (asset->kind() >= asset_kind_count || name.size == 0 || !checker.take_text(name) ||
            (asset->recipe() != no_index && !checker.take_object(asset->recipe()))) {
            return damaged(scene_record, formatted("asset {} is malformed", contents.assets.size()));
        }
        contents.assets.push_back({.kind = static_cast<AssetKind>(asset->kind()),
                                   .id = {asset->id()},
                                   .name = contents.values[name],
                                   .recipe = asset->recipe()});
    }
    for (std::size_t index = 0; index < contents.entities.size(); ++index) {
        const SceneEntity& entity = contents.entities[index];
        if (!entity.id.is_word() || (entity.parent != no_index && entity.parent >= index) ||
            !checker.take_object(entity.value)) {
            return damaged(scene_record, formatted("entity {} is malformed", index));
        }
    }
    return Scene(std::make_shared<const Contents>(std::move(contents)));
}

}  // namespace galley::format
