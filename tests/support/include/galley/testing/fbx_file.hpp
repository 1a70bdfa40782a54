// A small FBX file in either form.
#pragma once

#include <cstdint>
#include <cstring>
#include <string>
#include <variant>
#include <vector>

#include "galley/core/text.hpp"

namespace galley::testing {

// NOLINTBEGIN(misc-no-recursion, modernize-use-designated-initializers): a small tree, written as the file is
struct FbxRecord {
    /// An object's name, which the two forms spell differently.
    struct Name {
        std::string kind;
        std::string name;
    };
    using Value = std::variant<int, std::int64_t, double, std::string, Name, std::vector<int>,
                               std::vector<std::int64_t>, std::vector<float>, std::vector<double>>;

    std::string name;
    std::vector<Value> values{};
    std::vector<FbxRecord> children{};

    void write_ascii(std::string& out) const {
        out += name + ": ";
        for (const Value& value : values) {
            out += (&value == values.data() ? "" : ", ") +
                   std::visit([](const auto& each) { return text_of(each); }, value);
        }
        out += children.empty() ? "\n" : " {\n";
        for (const FbxRecord& child : children) child.write_ascii(out);
        if (!children.empty()) out += "}\n";
    }

    /// `Size` has 32 bits before version 7500, and 64 from then.
    template <class Size>
    void write_binary(std::string& out) const {
        std::string stored;
        for (const Value& value : values) stored += std::visit([](const auto& each) { return bytes_of(each); }, value);
        const std::size_t start = out.size();
        out += raw(Size{0}) + raw(static_cast<Size>(values.size())) + raw(static_cast<Size>(stored.size())) +
               static_cast<char>(name.size()) + name + stored;
        for (const FbxRecord& child : children) child.write_binary<Size>(out);
        if (!children.empty()) out.append(3 * sizeof(Size) + 1, '\0');
        out.replace(start, sizeof(Size), raw(static_cast<Size>(out.size())));
    }

    static std::string raw(auto number) { return std::string(as_text(std::as_bytes(std::span(&number, 1)))); }

private:
    static std::string text_of(auto number) { return formatted("{}", number); }
    static std::string text_of(const std::string& text) { return '"' + text + '"'; }
    static std::string text_of(const Name& value) { return text_of(value.kind + "::" + value.name); }
    template <class T>
    static std::string text_of(const std::vector<T>& numbers) {
        std::string list;
        for (const T number : numbers) list += (list.empty() ? "" : ",") + text_of(number);
        return formatted("*{} {{ a: {} }}", numbers.size(), list);
    }

    static std::string bytes_of(int number) { return 'I' + raw(number); }
    static std::string bytes_of(std::int64_t number) { return 'L' + raw(number); }
    static std::string bytes_of(double number) { return 'D' + raw(number); }
    static std::string bytes_of(const std::string& text) { return 'S' + raw(static_cast<int>(text.size())) + text; }
    static std::string bytes_of(const Name& value) { return bytes_of(value.name + '\0' + '\1' + value.kind); }
    template <class T>
    static std::string bytes_of(const std::vector<T>& numbers) {
        const std::string data(as_text(std::as_bytes(std::span(numbers))));
        return "ilfd"[(std::is_integral_v<T> ? 0 : 2) + sizeof(T) / 8] + raw(static_cast<int>(numbers.size())) +
               raw(0) + raw(static_cast<int>(data.size())) + data;
    }
};

/// Triangles on the nodes Head and Teeth, each with a blend shape named Smile, which rests at 25% and 75%. A take
/// of one second eases the first from 0 to 100%. Version 0 is ASCII.
inline std::string smiling_fbx(int version) {
    FbxRecord objects{"Objects"};
    FbxRecord connections{"Connections"};
    const auto add = [&](const std::string& kind, const std::string& name, const std::string& type, std::int64_t owner,
                         std::vector<FbxRecord> body) {
        const auto id = static_cast<std::int64_t>(objects.children.size() + 1);
        body.push_back({"Version", {100}});
        objects.children.push_back({kind, {id, FbxRecord::Name{kind, name}, type}, std::move(body)});
        connections.children.push_back({"C", {"OO", id, owner}});
        return id;
    };
    for (const auto& [node, percent] : {std::pair("Head", 25.0), std::pair("Teeth", 75.0)}) {
        std::int64_t id = add("Model", node, "Mesh", 0, {});
        id = add("Geometry", "Face", "Mesh", id,
                 {{"Vertices", {std::vector<double>{1, 0, 0, 0, 1, 0, 0, 0, 1}}},
                  {"PolygonVertexIndex", {std::vector{0, 1, -3}}}});
        id = add("Deformer", "", "BlendShape", id, {});
        id = add("Deformer", "Smile", "BlendShapeChannel", id, {{"DeformPercent", {percent}}});
        add("Geometry", "Lips", "Shape", id,
            {{"Indexes", {std::vector{1}}}, {"Vertices", {std::vector<double>{0, 1, 0}}}});
    }
    constexpr std::int64_t first_channel = 4;
    const std::int64_t layer = add("AnimationLayer", "", "", add("AnimationStack", "Grin", "", 0, {}), {});
    const std::int64_t curves = add("AnimationCurveNode", "", "", layer, {});
    connections.children.push_back({"C", {"OP", curves, first_channel, "DeformPercent"}});
    const std::int64_t curve = add("AnimationCurve", "", "", 0,
                                   {{"KeyTime", {std::vector<std::int64_t>{0, 46'186'158'000}}},
                                    {"KeyValueFloat", {std::vector<float>{0, 100}}},
                                    {"KeyAttrFlags", {std::vector{0x408}}},
                                    {"KeyAttrDataFloat", {std::vector<float>(4)}},
                                    {"KeyAttrRefCount", {std::vector{2}}}});
    connections.children.back() = {"C", {"OP", curve, curves, "d|DeformPercent"}};
    std::string file = version == 0 ? "; FBX 7.4.0 project file\n"
                                    : std::string("Kaydara FBX Binary  \0\x1a\0", 23) + FbxRecord::raw(version);
    for (const FbxRecord& record :
         {FbxRecord{"FBXHeaderExtension", {}, {{"FBXVersion", {version == 0 ? 7400 : version}}}}, objects,
          connections}) {
        if (version == 0) {
            record.write_ascii(file);
        } else {
            (record.*(version < 7500 ? &FbxRecord::write_binary<std::uint32_t>
                                     : &FbxRecord::write_binary<std::uint64_t>))(file);
        }
    }
    return version == 0 ? file : file + std::string(32, '\0');
}
// NOLINTEND(misc-no-recursion, modernize-use-designated-initializers)

}  // namespace galley::testing
