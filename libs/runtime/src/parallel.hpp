// Loops over an executor's threads.
#pragma once

#include <memory>

#include "galley/format/pack.hpp"
#include "galley/runtime/executor.hpp"

namespace galley::runtime {

/// A loop that asks for up to `helpers` jobs. Its caller works too, and waits only for steps that another thread has
/// begun, so it may be used inside a job and inside itself. A step's exception is thrown again to the caller.
[[nodiscard]] format::ForEach for_each_on(Executor& executor, unsigned helpers);

/// Threads for a tool. The caller's counts as one, and zero means every core.
class Crew {
public:
    explicit Crew(unsigned threads);

    [[nodiscard]] const format::ForEach& for_each() const { return for_each_; }

private:
    std::unique_ptr<Executor> pool_;
    format::ForEach for_each_ = format::one_by_one;
};

}  // namespace galley::runtime
