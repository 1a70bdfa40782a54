#include "fbx_objects.hpp"

#include <set>

#include "galley/core/text.hpp"

namespace galley::interchange::classic {
namespace {

/// ASCII files write "Class::name", and binary ones the name, the bytes 0 and 1, and the class.
std::string_view plain_name(std::string_view name) {
    if (const std::size_t end = name.find('\0'); end != std::string_view::npos) return name.substr(0, end);
    const std::size_t colons = name.find("::");
    return colons == std::string_view::npos ? name : name.substr(colons + 2);
}

}  // namespace

double FbxObject::number(std::string_view property, double fallback, std::size_t component) const {
    const FbxRecord& own = record->property(property);
    const FbxRecord& entry = own || defaults == nullptr ? own : defaults->property(property);
    return entry.number(FbxRecord::first_property_value + component, fallback);
}

std::vector<const FbxObject*> FbxObject::inputs_of(std::string_view type_or_kind) const {
    std::vector<const FbxObject*> found;
    std::set<const FbxObject*> seen;
    for (const auto& [object, property] : inputs) {
        const bool matches = object->record->name == type_or_kind || object->kind == type_or_kind;
        if (matches && property.empty() && seen.insert(object).second) found.push_back(object);
    }
    return found;
}

FbxFile::FbxFile(std::string_view bytes) : bytes_(bytes), records_(parse_fbx(bytes)) {
    std::map<std::string_view, const FbxRecord*> defaults;
    for (const FbxRecord& type : records_["Definitions"].children) defaults[type.text()] = &type["PropertyTemplate"];
    objects_[0] = {.record = &records_};
    for (const FbxRecord& record : records_["Objects"].children) {
        const auto [entry, is_new] = objects_.try_emplace(record.integer(), &record, defaults[record.name],
                                                          plain_name(record.text(1)), record.text(2));
        if (is_new && record.name == "AnimationStack") stacks_.push_back(&entry->second);
    }
    for (const FbxRecord& link : records_["Connections"].children) {
        const auto from = objects_.find(link.integer(1));
        const auto to = objects_.find(link.integer(2));
        if (from == objects_.end() || to == objects_.end() || !link.text().starts_with('O')) continue;
        to->second.inputs.push_back({.object = &from->second, .property = link.text(3)});
        from->second.outputs.push_back({.object = &to->second, .property = link.text(3)});
    }
}

double FbxFile::ticks_per_s() const {
    // Since FBX 2019.5 a file may choose a coarser tick.
    constexpr std::int64_t legacy_definition = 127;
    const FbxRecord& header = records_["FBXHeaderExtension"];
    const FbxRecord& definition = header["OtherFlags"]["TCDefinition"];
    const bool is_coarse =
        header["FBXHeaderVersion"].integer() >= 1004 && definition && definition.integer() != legacy_definition;
    return is_coarse ? 141'120'000 : 46'186'158'000;
}

Bytes FbxFile::without_takes() const {
    Bytes copy(std::from_range, as_bytes(bytes_));
    for (const FbxObject* const stack : stacks_) copy[stack->record->name.data() - bytes_.data()] = std::byte{'X'};
    return copy;
}

}  // namespace galley::interchange::classic
