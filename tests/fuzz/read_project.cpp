// What a cook reads besides art: a project's own files, its state, and the records in a shared cache.
#include <stdexcept>

#include "archive.hpp"
#include "cached_records.hpp"
#include "galley/cook/settings.hpp"
#include "pins.hpp"
#include "targets.hpp"

namespace galley::fuzz {
namespace {

bool read_ids(std::string_view text) {
    const Result<cook::Pins> pins = cook::Pins::parse(text);
    if (!pins) return false;
    attempt(pins->id_of("props/Door.gltf"));
    const Result<cook::Pins> saved = cook::Pins::parse(pins->text());
    if (!saved || saved->all() != pins->all()) throw std::logic_error("saving galley.ids changed its pins");
    return true;
}

bool read_settings(std::string_view text) {
    const Result<cook::Settings> settings = cook::Settings::parse(std::string(text), cook::Target::web);
    if (!settings) return false;
    attempt(settings->explain("props/T\xc3\xbcr.gltf", "ui/maps/door_old.png"));
    // A folder would be looked up.
    if (settings->cache.contains("://")) {
        attempt(settings->cache_location({}).transform(
            [](const cache::Location& location) { return to_string(location); }));
    }
    return true;
}

template <class Record>
std::optional<Record> read_start(std::span<const std::byte> bytes) {
    cook::ArchiveReader reader(bytes);
    Record record;
    reader.read(record);
    return reader.ok() ? std::optional(record) : std::nullopt;
}

bool read_product(std::span<const std::byte> bytes) {
    const auto claimed = read_start<cook::Product>(bytes);
    return claimed && cook::read_product(bytes, claimed->output.kind, claimed->key);
}

bool read_outline(std::span<const std::byte> bytes) {
    const std::optional<cook::SourceRecord> outline = cook::read_outline(bytes);
    if (outline && !cook::read_outline(cook::write_outline(*outline))) {
        throw std::logic_error("an outline that was taken cannot be shared");
    }
    return outline.has_value();
}

}  // namespace

bool read_project_file(const SharedBytes& file) {
    return read_ids(as_text(file)) || read_settings(as_text(file));
}

bool read_cook_record(const SharedBytes& file) {
    return read_outline(file) || read_product(file) || read_start<cook::State>(file);
}

}  // namespace galley::fuzz
