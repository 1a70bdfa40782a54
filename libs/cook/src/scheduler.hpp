// Runs jobs in parallel, starting each only once the memory that it needs fits a budget.
#pragma once

#include <tbb/task_arena.h>
#include <tbb/task_group.h>

#include <condition_variable>
#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <vector>

#include "galley/cook/cook.hpp"

namespace galley::cook {

struct Part;

class Scheduler {
public:
    /// Memory counted against the budget until this is destroyed.
    class Reservation {
    public:
        Reservation(Scheduler& scheduler, std::uint64_t bytes) : scheduler_(scheduler), bytes_(bytes) {}
        Reservation(const Reservation&) = delete;
        Reservation& operator=(const Reservation&) = delete;
        ~Reservation() { resize(0); }

        /// Grows if that fits the budget, or if no other job is running. A job that is refused should end, and submit
        /// itself again with the larger figure: waiting would hold a thread and its memory.
        [[nodiscard]] bool try_grow(std::uint64_t bytes);

        /// Records what is in use already, whether it fits or not.
        void resize(std::uint64_t bytes);

    private:
        Scheduler& scheduler_;
        std::uint64_t bytes_;
    };

    struct Job {
        /// A job larger than the whole budget runs alone.
        std::uint64_t memory_bytes = 0;
        /// May keep its reservation, for memory that it hands on to other jobs.
        std::function<void(const std::shared_ptr<Reservation>&)> work;
        /// Set if all that it does is make this part's claimed key, so that a cache can stand in for it.
        Part* part = nullptr;
    };

    /// Where jobs join those that are waiting.
    enum class Turn : std::uint8_t { first, last };

    /// In the task arena that it is to use.
    Scheduler(std::uint64_t budget_bytes, std::function<void(const Progress&)> on_progress)
        : budget_bytes_(budget_bytes), on_progress_(std::move(on_progress)) {}

    /// Runs the waiting jobs, and all that they submit, on the threads of the caller's task arena.
    void run();

    /// Before `run`, or from a running job. The largest start first, so that none is left running alone at the end.
    /// Jobs that hold memory already should go first, so that it is freed before more is taken.
    void submit(std::vector<Job> jobs, Turn turn = Turn::first);

    /// Says that a `deliver` will come, which `run` must wait for. No worker does.
    void expect();

    /// For any thread, once for each `expect`.
    void deliver(std::vector<Job> jobs, Turn turn);

private:
    /// With the lock. Whether memory will come free, of what is held beyond `own_bytes`.
    [[nodiscard]] bool others_will_end(int own_jobs, std::uint64_t own_bytes) const {
        return running_ > own_jobs || (expected_ > 0 && reserved_bytes_ > own_bytes);
    }
    void join_queue(std::vector<Job> jobs, Turn turn);
    void admit();
    void count_step();
    void finish_one();

    std::uint64_t budget_bytes_;
    std::function<void(const Progress&)> on_progress_;
    std::mutex mutex_;
    /// The next to start is last.
    std::deque<Job> waiting_;
    Progress progress_;
    std::uint64_t reserved_bytes_ = 0;
    int running_ = 0;
    std::size_t expected_ = 0;
    bool delivered_ = false;
    std::condition_variable on_delivery_;
    tbb::task_arena arena_{tbb::attach{}};
    tbb::task_group tasks_;
};

}  // namespace galley::cook
