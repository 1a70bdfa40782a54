#include "galley/testing/folders.hpp"

#include <fcntl.h>

#include <cerrno>
#include <cstdlib>
#include <system_error>

#include "galley/core/file.hpp"
#include "galley/core/hash.hpp"
#include "galley/testing/must.hpp"

namespace galley::testing {
namespace fs = std::filesystem;

TempFolder::TempFolder() {
    std::string pattern = (fs::temp_directory_path() / "galley-test-XXXXXX").string();
    if (!::mkdtemp(pattern.data())) throw std::system_error(errno, std::generic_category(), pattern);
    path_ = pattern;
}

TempFolder::~TempFolder() {
    std::error_code ignored;
    fs::remove_all(path_, ignored);
}

void TempFolder::write(const fs::path& name, std::span<const std::byte> bytes) const {
    const fs::path path = path_ / name;
    must(create_folders(path.parent_path()));
    const FileDescriptor file(::open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666));
    if (!file) throw std::system_error(errno, std::generic_category(), path.string());
    must(write_all(file, bytes, path));
}

void TempFolder::write(const fs::path& name, std::string_view text) const {
    write(name, as_bytes(text));
}

std::string TempFolder::read(const fs::path& name) const {
    return std::string(as_text(must(read_file(path_ / name))));
}

std::map<std::string, std::string> contents_of(const fs::path& folder) {
    std::map<std::string, std::string> contents;
    for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder)) {
        const std::string name = entry.path().lexically_relative(folder);
        if (name.starts_with('.')) continue;
        contents[name] = entry.is_directory() ? "" : to_string(hash_bytes(must(read_file(entry.path()))));
    }
    return contents;
}

fs::path corpus() {
    const char* const chosen = ::secure_getenv("GALLEY_CORPUS");
    return fs::path(chosen ? chosen : GALLEY_CORPUS).lexically_normal();
}

bool has_corpus() {
    return fs::is_directory(corpus());
}

}  // namespace galley::testing
