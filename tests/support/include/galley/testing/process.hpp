// Running programs, with no shell between.
#pragma once

#include <sys/types.h>

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "galley/core/file.hpp"

namespace galley::testing {

struct Finished {
    /// The exit status, or 128 plus the signal that ended the program.
    int status = 0;
    std::string out{};
    std::string err{};
    double wall_s = 0;
    double cpu_s = 0;
    double peak_memory_mb = 0;
};

/// A running program. It is killed if nobody waits for it.
class Process {
public:
    /// The first word is a path, or a name on PATH.
    explicit Process(std::vector<std::string> command);
    Process(const Process&) = delete;
    Process& operator=(const Process&) = delete;
    ~Process();

    void signal(int number) const;
    Finished wait();

private:
    FileDescriptor out_;
    FileDescriptor err_;
    double started_s_ = 0;
    pid_t id_ = 0;
};

Finished run(std::vector<std::string> command);

[[nodiscard]] std::optional<std::filesystem::path> find_on_path(std::string_view program);

/// The `galley` beside the running test or benchmark.
[[nodiscard]] std::string galley_program();
Finished run_galley(std::vector<std::string> arguments);

}  // namespace galley::testing
