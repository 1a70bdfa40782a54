#include "pins.hpp"

#include <fcntl.h>
#include <sys/file.h>

#include <algorithm>
#include <cerrno>
#include <ranges>

#include "galley/cook/codes.hpp"
#include "galley/core/codes.hpp"

namespace galley::cook {
namespace {

constexpr std::string_view header =
    "# Galley keeps here the id of each source that has moved. Commit this file. A line is an id and a name.\n";
constexpr std::string_view blanks = " \t\r";

std::string_view trimmed(std::string_view text) {
    const std::size_t first = text.find_first_not_of(blanks);
    return first == std::string_view::npos ? "" : text.substr(first, text.find_last_not_of(blanks) + 1 - first);
}

Result<std::pair<std::string, AssetId>> parse_line(std::string_view line) {
    if (line.starts_with("<<<<<<<") || line.starts_with("=======") || line.starts_with(">>>>>>>")) {
        return fail(codes::bad_ids_file, "a merge conflict is unresolved; keep the lines of both sides");
    }
    const std::size_t gap = std::min(line.find_first_of(blanks), line.size());
    const AssetId id = AssetId::parse(line.substr(0, gap)).value_or(AssetId{});
    std::string spelled = normalized(trimmed(line.substr(gap)));
    std::ranges::replace(spelled, '\\', '/');
    std::string_view name = spelled;
    while (name.starts_with("./")) name.remove_prefix(2);
    if (!id || name.empty() || !is_utf8(name)) {
        return fail(codes::bad_ids_file, "expected 16 hexadecimal digits, a space and a source's name, in UTF-8");
    }
    return std::pair(std::string(name), id);
}

}  // namespace

Result<Pins> Pins::load(const std::filesystem::path& root) {
    const std::filesystem::path path = root / ids_file_name;
    const Result<SharedBytes> bytes = read_file(path);
    if (!bytes && bytes.error().code == galley::codes::file_not_found) return Pins();
    GALLEY_TRY(bytes);
    return parse(as_text(*bytes), path.native());
}

Result<Pins> Pins::parse(std::string_view text, std::string_view file_name) {
    if (has_utf16_mark(text)) return fail(codes::bad_ids_file, "{}: it is in UTF-16; save it as UTF-8", file_name);
    text = without_utf8_mark(text);
    Pins pins;
    pins.in_project_ = true;
    std::size_t number = 0;
    for (const auto piece : std::views::split(text, text.contains('\n') ? '\n' : '\r')) {
        ++number;
        const std::string_view line = trimmed(std::string_view(piece));
        if (line.starts_with('#')) pins.comments_ += formatted("{}\n", line);
        if (line.empty() || line.starts_with('#')) continue;
        const auto place = [&] { return formatted("{}:{}", file_name, number); };
        const auto parsed = parse_line(line);
        if (!parsed) return std::unexpected(parsed.error().within(place()));
        const auto& [name, id] = *parsed;
        if (pins.has(name) && pins.id_of(name) != id) {
            return fail(codes::bad_ids_file, "{}: {} has two ids; keep the one that your scenes use", place(), name);
        }
        pins.pin(name, id);
    }
    return pins;
}

AssetId Pins::id_of(std::string_view name) const {
    if (const auto pinned = by_name_.find(name); pinned != by_name_.end()) return pinned->second;
    AssetId id = AssetId::from_name(name);
    while (uses_.contains(id)) id = id.part("successor");
    return id;
}

void Pins::move(std::string_view from, const std::string& to, AssetId id) {
    unpin(from);
    unpin(to);
    if (id != id_of(to)) pin(to, id);
}

void Pins::pin(const std::string& name, AssetId id) {
    unpin(name);
    by_name_.emplace(name, id);
    ++uses_[id];
}

void Pins::unpin(std::string_view name) {
    const auto pinned = by_name_.find(name);
    if (pinned == by_name_.end()) return;
    if (--uses_[pinned->second] == 0) uses_.erase(pinned->second);
    by_name_.erase(pinned);
}

std::string Pins::text() const {
    std::string text(comments_.empty() ? header : comments_);
    for (const auto& [name, id] : by_name_) {
        text += formatted("{} {}{}\n", to_string(id), blanks.contains(name.front()) ? "./" : "", name);
    }
    return text;
}

Result<> Pins::save(const std::filesystem::path& root) const {
    return write_file(root / ids_file_name, as_bytes(text()));
}

// The lock is on the folder, since saving replaces the file.
Result<FileDescriptor> lock_pins(const std::filesystem::path& root) {
    FileDescriptor folder(::open(root.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
    if (!folder) return read_failure(root, errno);
    // NFS cannot lock a folder. Saving is atomic there too, so the lock's failure is no reason to stop.
    ::flock(folder.get(), LOCK_EX);
    return folder;
}

}  // namespace galley::cook
