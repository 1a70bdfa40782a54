#include "fields.hpp"

#include <imgui_internal.h>
#include <imgui_stdlib.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <cmath>
#include <cstring>
#include <limits>
#include <numbers>

#include <glm/gtc/quaternion.hpp>

#include "galley/ktx/image.hpp"
#include "widgets.hpp"

namespace galley::viewer {
namespace {

using scene::TypeKind;
using Names = std::initializer_list<std::string_view>;

constexpr float degree_rad = std::numbers::pi_v<float> / 180;
constexpr float largest = std::numeric_limits<float>::max();

bool is_among(std::string_view name, Names names) {
    return std::ranges::contains(names, name);
}

template <class T>
const T& as(const void* field) {
    return *static_cast<const T*>(field);
}

template <class T>
FieldEdit set_to(T value) {
    return [value = std::move(value)](void* field) { *static_cast<T*>(field) = value; };
}

bool is_tiny(float value) {
    return value != 0 && std::abs(value) < 0.01f;
}

/// ImGui rounds what is dragged to the format, and starts what is typed from it. So it must not show a zero for less.
const char* format_for(float value) {
    if (!is_tiny(value)) return "%.3f";
    return std::abs(value) < 1e-4f ? "%.2g" : "%.3g";
}

bool drag(float& value, float pace, const char* unit = "", float least = -largest) {
    float edited = value;
    const std::string format = formatted("{}{}", format_for(value), unit);
    if (!ImGui::DragFloat("##number", &edited, pace, least, largest, format.c_str(), ImGuiSliderFlags_AlwaysClamp)) {
        return false;
    }
    if (std::isfinite(edited)) value = edited;
    return std::isfinite(edited);
}

/// Dragging is finer on a small amount.
float pace_for_amount(float value) {
    return 0.005f * (is_tiny(value) ? std::abs(value) : std::max(std::abs(value), 1.0f));
}

FieldEdit edit_angle(std::string_view name, float value_rad) {
    glm::vec2 range(-360, 360);
    if (name.contains("cone")) range = {0, 90};
    if (name.contains("fov")) range = {1, 179};
    float degrees = value_rad / degree_rad;
    const bool changed =
        ImGui::DragFloat("##angle", &degrees, 0.25f, range.x, range.y, "%.1f°", ImGuiSliderFlags_AlwaysClamp);
    return changed ? set_to(degrees * degree_rad) : nullptr;
}

/// For a distance that is endless unless it is given.
FieldEdit edit_limit(float value_m) {
    bool is_limited = std::isfinite(value_m);
    if (ImGui::Checkbox("##limited", &is_limited)) {
        return set_to(is_limited ? 10.0f : std::numeric_limits<float>::infinity());
    }
    ImGui::SameLine();
    if (!is_limited) {
        ui::text("No limit", theme::faint);
        return nullptr;
    }
    ImGui::SetNextItemWidth(-FLT_MIN);
    return drag(value_m, pace_for_amount(value_m), " m", 1e-3f) ? set_to(value_m) : nullptr;
}

FieldEdit edit_real(std::string_view name, float value, float initial) {
    if (name.ends_with("_rad")) return edit_angle(name, value);
    if (std::isinf(initial)) return edit_limit(value);
    if (name.ends_with("roughness") || is_among(name, {"metallic", "occlusion_strength", "alpha_cutoff", "specular",
                                                       "transmission", "clearcoat", "iridescence", "anisotropy"})) {
        return ImGui::SliderFloat("##share", &value, 0, 1, format_for(value), ImGuiSliderFlags_AlwaysClamp)
                   ? set_to(value)
                   : nullptr;
    }
    const char* unit = "";
    for (const auto& [suffix, symbol] : {std::pair{"_m", " m"}, std::pair{"_s", " s"}, std::pair{"_nm", " nm"}}) {
        if (name.ends_with(suffix)) unit = symbol;
    }
    const bool is_signed = name == "speed" || name.ends_with("normal_scale");
    return drag(value, pace_for_amount(value), unit, is_signed ? -largest : 0) ? set_to(value) : nullptr;
}

FieldEdit set_floats(const glm::vec4& values, int count) {
    return [values, count](void* field) { std::memcpy(field, &values, count * sizeof(float)); };
}

/// Colours are stored linear and picked in sRGB. One that is brighter than white keeps its brightness.
FieldEdit edit_color(glm::vec4 linear, int count) {
    const float brightness = std::max({1.0f, linear.r, linear.g, linear.b});
    glm::vec4 shown = linear;
    for (int index = 0; index < 3; ++index) shown[index] = ktx::linear_to_srgb(linear[index] / brightness);
    glm::vec4 picked = shown;
    const ImGuiColorEditFlags flags = ImGuiColorEditFlags_DisplayHex | ImGuiColorEditFlags_NoOptions |
                                      ImGuiColorEditFlags_NoDragDrop |
                                      (count == 4 ? ImGuiColorEditFlags_AlphaBar : ImGuiColorEditFlags_NoAlpha);
    if (!ImGui::ColorEdit4("##color", &picked.x, flags)) return nullptr;
    for (int index = 0; index < 3; ++index) {
        if (picked[index] != shown[index]) linear[index] = brightness * ktx::srgb_to_linear(picked[index]);
    }
    linear.a = picked.a;
    return set_floats(linear, count);
}

/// Side by side, each marked with the colour of its axis. Returns whether `edit` changed any.
bool edit_each(glm::vec4& values, int count, const std::function<bool(float&)>& edit) {
    constexpr std::array marks{theme::error, theme::good, theme::info, theme::faint};
    bool changed = false;
    ImGui::BeginGroup();
    ImGui::PushMultiItemsWidths(count, ImGui::CalcItemWidth());
    for (int index = 0; index < count; ++index) {
        if (index > 0) ImGui::SameLine(0, ImGui::GetStyle().ItemInnerSpacing.x);
        ImGui::PushID(index);
        ImGui::SetNextItemColorMarker(marks[index]);
        changed = edit(values[index]) || changed;
        ImGui::PopID();
        ImGui::PopItemWidth();
    }
    ImGui::EndGroup();
    return changed;
}

/// Many sets of angles give one rotation, so those that were last shown are kept while they still give it.
FieldEdit edit_rotation(const glm::quat& rotation) {
    ImGuiStorage& kept = *ImGui::GetStateStorage();
    const std::array keys{ImGui::GetID("x"), ImGui::GetID("y"), ImGui::GetID("z")};
    glm::vec4 degrees(kept.GetFloat(keys[0]), kept.GetFloat(keys[1]), kept.GetFloat(keys[2]), 0);
    const auto rotation_of = [&] { return glm::quat(glm::vec3(degrees) * degree_rad); };
    if (rotation_of() != rotation) degrees = glm::vec4(glm::eulerAngles(rotation) / degree_rad + 0.0f, 0);
    const bool changed = edit_each(degrees, 3, [](float& angle) {
        return ImGui::DragFloat("##angle", &angle, 0.25f, 0, 0, "%.1f°") && std::isfinite(angle);
    });
    for (int index = 0; index < 3; ++index) kept.SetFloat(keys[index], degrees[index]);
    return changed ? set_to(rotation_of()) : nullptr;
}

FieldEdit edit_floats(std::string_view name, const void* field, int count) {
    if (name == "rotation") return edit_rotation(as<glm::quat>(field));
    glm::vec4 values(0);
    std::memcpy(&values, field, count * sizeof(float));
    if (name.ends_with("color") || is_among(name, {"emissive", "tint", "zenith", "horizon", "ground", "glow"})) {
        return edit_color(values, count);
    }
    const auto drag_one = [&](float& value) { return drag(value, name == "scale" ? pace_for_amount(value) : 0.01f); };
    return edit_each(values, count, drag_one) ? set_floats(values, count) : nullptr;
}

FieldEdit set_whole(std::uint64_t value, std::size_t size) {
    return [value, size](void* field) { std::memcpy(field, &value, size); };
}

/// An enum or an unsigned integer of any size.
FieldEdit edit_whole(const scene::Type& type, const void* field) {
    std::uint64_t value = 0;
    std::memcpy(&value, field, type.size);
    if (type.kind == TypeKind::choice) {
        const auto chosen = ui::choice("##choice", value, type.choices.size(),
                                       [&](std::size_t index) { return spelled_out(type.choices[index]); });
        return chosen ? set_whole(*chosen, type.size) : nullptr;
    }
    return ImGui::DragScalar("##whole", ImGuiDataType_U64, &value, 0.05f) ? set_whole(value, type.size) : nullptr;
}

FieldEdit edit_value(runtime::Server& server, const scene::Field& field, const void* value, const void* initial) {
    const scene::Type& type = field.type;
    if (type.kind == TypeKind::boolean) {
        bool is_on = as<bool>(value);
        return ImGui::Checkbox("##on", &is_on) ? set_to(is_on) : nullptr;
    }
    if (type.kind == TypeKind::real && type.size == sizeof(float)) {
        return edit_real(field.name, as<float>(value), as<float>(initial));
    }
    if (type.kind == TypeKind::floats && type.size <= sizeof(glm::vec4)) {
        return edit_floats(field.name, value, static_cast<int>(type.size / sizeof(float)));
    }
    if (type.kind == TypeKind::choice || type.kind == TypeKind::unsigned_integer) return edit_whole(type, value);
    if (type.kind == TypeKind::text) {
        std::string text = as<std::string>(value);
        return ImGui::InputText("##text", &text) ? set_to(text) : nullptr;
    }
    if (type.kind == TypeKind::asset) {
        const auto chosen = choose_asset(server, type.asset_kind, as<runtime::AnyHandle>(value));
        return chosen ? set_to(*chosen) : nullptr;
    }
    ui::text(type.kind == TypeKind::list ? std::to_string(type.elements(value).size() / type.element->size) : "");
    return nullptr;
}

}  // namespace

// NOLINTNEXTLINE(misc-no-recursion): only as deep as the C++ types are nested
FieldEdit edit_fields(runtime::Server& server, const scene::Type& type, const void* record,
                      const std::function<bool(std::string_view)>& shows) {
    FieldEdit result;
    for (const scene::Field& field : type.fields) {
        if (!shows(field.name)) continue;
        ImGui::PushID(field.name.c_str());
        FieldEdit edit;
        if (field.type.kind != TypeKind::record) {
            ui::label(spelled_out(field.name));
            edit = edit_value(server, field, field.in(record), field.in(type.initial.get()));
        } else if (ImGui::TreeNodeEx("record", ImGuiTreeNodeFlags_SpanAvailWidth, "%s",
                                     spelled_out(field.name).c_str())) {
            edit = edit_fields(server, field.type, field.in(record), [](std::string_view /*name*/) { return true; });
            ImGui::TreePop();
        }
        ImGui::PopID();
        if (edit) {
            result = [edit, offset = field.offset](void* whole) { edit(static_cast<std::byte*>(whole) + offset); };
        }
    }
    return result;
}

std::optional<runtime::AnyHandle> choose_asset(runtime::Server& server, AssetKind kind,
                                               const runtime::AnyHandle& current) {
    std::string name = current ? current.name() : "None";
    if (name.empty() || name.starts_with("embedded/")) name = "Embedded in a scene";
    // The end of a part's name tells it from the others.
    if (!ui::begin_choice("##asset", name.contains('#') ? name.substr(name.rfind('/') + 1) : name)) {
        if (name.contains('#')) ui::tooltip(name);
        return std::nullopt;
    }
    const format::Manifest manifest = server.manifest();
    std::vector<format::ManifestEntry> entries = manifest.entries();
    std::erase_if(entries, [&](const format::ManifestEntry& entry) { return entry.kind != kind; });
    std::ranges::sort(entries, {}, &format::ManifestEntry::name);

    std::optional<runtime::AnyHandle> chosen;
    if (ui::row(-1, {.name = "None", .selected = !current}) && current) chosen.emplace();
    ui::visible_rows(entries.size(), [&](std::size_t index) {
        const format::ManifestEntry& entry = entries[index];
        const bool is_current = entry.id == current.id();
        if (ui::row(static_cast<int>(index), {.name = entry.name, .selected = is_current}) && !is_current) {
            chosen = server.load(kind, entry.id);
        }
    });
    ImGui::EndCombo();
    return chosen;
}

std::string spelled_out(std::string_view name) {
    for (const std::string_view unit : {"_rad", "_nm", "_m", "_s"}) {
        if (name.ends_with(unit) && !name.starts_with("wrap")) name.remove_suffix(unit.size());
    }
    std::string words;
    for (const unsigned char letter : name) {
        if (std::isupper(letter) != 0 && !words.empty()) words += ' ';
        const int cased = words.empty() ? std::toupper(letter) : std::tolower(letter);
        words += letter == '_' ? ' ' : static_cast<char>(cased);
    }
    return words;
}

}  // namespace galley::viewer
