#include "galley/testing/process.hpp"

#include <spawn.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <cstdlib>
#include <ranges>
#include <system_error>

#include "galley/core/file.hpp"
#include "galley/testing/must.hpp"

namespace galley::testing {
namespace fs = std::filesystem;
namespace {

double now_s() {
    return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

double seconds(const timeval& time) {
    return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_usec) * 1e-6;
}

std::string contents(const FileDescriptor& file) {
    return std::string(as_text(must(read_file(formatted("/proc/self/fd/{}", file.get())))));
}

}  // namespace

// Output goes to files in memory, not pipes, so the program never waits for a reader.
Process::Process(std::vector<std::string> command)
    : out_(::memfd_create("out", MFD_CLOEXEC)), err_(::memfd_create("err", MFD_CLOEXEC)) {
    std::vector<char*> words;
    words.reserve(command.size() + 1);
    for (std::string& word : command) words.push_back(word.data());
    words.push_back(nullptr);

    posix_spawn_file_actions_t actions{};
    ::posix_spawn_file_actions_init(&actions);
    ::posix_spawn_file_actions_adddup2(&actions, out_.get(), STDOUT_FILENO);
    ::posix_spawn_file_actions_adddup2(&actions, err_.get(), STDERR_FILENO);
    started_s_ = now_s();
    const int error = ::posix_spawnp(&id_, words.front(), &actions, nullptr, words.data(), environ);
    ::posix_spawn_file_actions_destroy(&actions);
    if (error != 0) throw std::system_error(error, std::generic_category(), command.front());
}

Process::~Process() {
    if (id_ == 0) return;
    signal(SIGKILL);
    ::waitpid(id_, nullptr, 0);
}

void Process::signal(int number) const {
    if (id_ != 0) ::kill(id_, number);
}

Finished Process::wait() {
    int status = 0;
    rusage usage{};
    ::wait4(std::exchange(id_, 0), &status, 0, &usage);
    const double wall_s = now_s() - started_s_;
    return {.status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status),
            .out = contents(out_),
            .err = contents(err_),
            .wall_s = wall_s,
            .cpu_s = seconds(usage.ru_utime) + seconds(usage.ru_stime),
            .peak_memory_mb = static_cast<double>(usage.ru_maxrss) * 1024e-6};
}

Finished run(std::vector<std::string> command) {
    return Process(std::move(command)).wait();
}

std::optional<fs::path> find_on_path(std::string_view program) {
    const char* const folders = ::secure_getenv("PATH");
    for (const auto folder : std::views::split(std::string_view(folders ? folders : ""), ':')) {
        fs::path candidate = fs::path(std::string_view(folder)) / program;
        if (::access(candidate.c_str(), X_OK) == 0) return candidate;
    }
    return std::nullopt;
}

std::string galley_program() {
    return beside_program("galley");
}

Finished run_galley(std::vector<std::string> arguments) {
    arguments.insert(arguments.begin(), galley_program());
    return run(std::move(arguments));
}

}  // namespace galley::testing
