#include "cached_records.hpp"

#include <algorithm>

#include "archive.hpp"
#include "kitchen.hpp"

namespace galley::cook {
namespace {

Bytes archived(const auto& record) {
    ArchiveWriter writer;
    writer.write(record);
    return {std::from_range, writer.bytes()};
}

template <class Record>
std::optional<Record> unarchived(std::span<const std::byte> bytes) {
    ArchiveReader reader(bytes);
    Record record;
    reader.read(record);
    return reader.ok() && reader.remaining() == 0 ? std::optional(std::move(record)) : std::nullopt;
}

bool are_sound(const Diagnostics& diagnostics) {
    return std::ranges::all_of(diagnostics, [](const Diagnostic& one) { return one.severity < Severity::error; });
}

/// Whether its cooked bytes are its content, so that the key itself says what their hash must be.
bool is_stored_as_it_is(AssetKind kind) {
    return kind == AssetKind::model || kind == AssetKind::material || kind == AssetKind::shader ||
           kind == AssetKind::raw;
}

bool is_sound(const TextureUse& use) {
    return use.usage <= texture::Usage::hdr && use.alpha <= texture::AlphaUse::independent && use.channel < 4 &&
           use.alpha_cutoff >= 0 && use.alpha_cutoff <= 1;
}

bool is_sound_reference(const Reference& reference) {
    return reference.kind <= AssetKind::raw &&
           std::ranges::all_of(reference.usages, [](texture::Usage usage) { return usage <= texture::Usage::hdr; });
}

bool is_sound_part(const Part& part) {
    if (!is_sound(part.use) || (!part.image_file.empty() && part.kind != AssetKind::texture)) return false;
    if (part.name.empty()) return part.kind == AssetKind::model;
    return part.kind > AssetKind::model && part.kind <= AssetKind::clip &&
           part.name.starts_with(formatted("{}/", to_string(part.kind))) && normalized(part.name) == part.name;
}

}  // namespace

Bytes write_product(const Product& product) {
    return archived(product);
}

std::optional<Product> read_product(std::span<const std::byte> record, AssetKind kind, const Hash& key) {
    std::optional<Product> product = unarchived<Product>(record);
    if (!product || product->key != key || product->output.kind != kind) return std::nullopt;
    if (is_stored_as_it_is(kind) && key_of(kind, {.content = product->output.hash}) != key) return std::nullopt;
    if (!are_sound(product->diagnostics) || !std::ranges::all_of(product->references, is_sound_reference)) {
        return std::nullopt;
    }
    return product;
}

SourceRecord outline_of(const SourceRecord& record) {
    SourceRecord outline = record;
    outline.published = false;
    for (Part& part : outline.parts) {
        part.ingredients = {.content = part.image_file.empty() ? part.ingredients.content : Hash{}};
        part.key = {};
        part.usage_from = UsageSource::material;
        part.history = {};
    }
    return outline;
}

Bytes write_outline(const SourceRecord& record) {
    return archived(outline_of(record));
}

std::optional<SourceRecord> read_outline(std::span<const std::byte> record) {
    const std::optional<SourceRecord> read = unarchived<SourceRecord>(record);
    if (!read || read->inputs.empty() || read->parts.empty() || !read->parts.front().name.empty()) return std::nullopt;
    const bool in_order =
        std::ranges::adjacent_find(read->parts, std::greater_equal{}, &Part::name) == read->parts.end();
    if (!in_order || !std::ranges::all_of(read->parts, is_sound_part) || !are_sound(read->diagnostics) ||
        std::ranges::contains(read->inputs, Hash{}, &Input::hash)) {
        return std::nullopt;
    }
    return outline_of(*read);
}

}  // namespace galley::cook
