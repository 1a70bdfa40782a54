// Which threads read, check and decode.
#pragma once

#include <cstddef>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>

namespace galley::runtime {

using Job = std::move_only_function<void()>;

/// An engine's job system, as the server sees it.
class Executor {
public:
    Executor() = default;
    Executor(const Executor&) = delete;
    Executor& operator=(const Executor&) = delete;
    virtual ~Executor() = default;

    /// Runs the job on any thread, later or at once. It is called from any thread, and from inside jobs. Order does
    /// not matter, because each job takes whichever read is most urgent when it starts. A job may block on the disk
    /// but never waits for one that has not begun. One that is left when its server shuts down may be run or dropped.
    virtual void submit(Job job) = 0;
};

/// Zero means a thread for each core, and at least 2; each starts when it is first needed. Destroying it drops the jobs
/// that have not begun.
[[nodiscard]] std::unique_ptr<Executor> thread_pool(unsigned threads = 0);

/// Runs jobs only when told to, on the teller's thread: for exact tests, and for programs with no threads.
class ManualExecutor final : public Executor {
public:
    void submit(Job job) override;

    /// False if there was none.
    bool run_one();
    /// Also runs the jobs that those submit.
    void run_all();

private:
    std::mutex mutex_;
    std::deque<Job> jobs_;
};

}  // namespace galley::runtime
