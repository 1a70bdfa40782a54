#include "galley/runtime/executor.hpp"

#include <algorithm>
#include <condition_variable>
#include <thread>
#include <vector>

namespace galley::runtime {
namespace {

class ThreadPool final : public Executor {
public:
    explicit ThreadPool(unsigned max_threads) : max_threads_(max_threads) {}
    ThreadPool(const ThreadPool&) = delete;
    ThreadPool& operator=(const ThreadPool&) = delete;

    ~ThreadPool() override {
        {
            const std::scoped_lock lock(mutex_);
            stopping_ = true;
        }
        woken_.notify_all();
    }

    void submit(Job job) override {
        {
            const std::scoped_lock lock(mutex_);
            if (stopping_) return;
            jobs_.push_back(std::move(job));
            // Threads start when there is work for them, so opening a server costs none.
            if (jobs_.size() > idle_ && threads_.size() < max_threads_) threads_.emplace_back([this] { work(); });
        }
        woken_.notify_one();
    }

private:
    void work() {
        while (Job job = next()) job();
    }

    Job next() {
        std::unique_lock lock(mutex_);
        ++idle_;
        woken_.wait(lock, [this] { return stopping_ || !jobs_.empty(); });
        --idle_;
        if (stopping_) return nullptr;
        Job job = std::move(jobs_.front());
        jobs_.pop_front();
        return job;
    }

    const unsigned max_threads_;
    std::mutex mutex_;
    std::condition_variable woken_;
    std::deque<Job> jobs_;
    std::size_t idle_ = 0;
    bool stopping_ = false;
    /// Last, so that they are joined before the rest is destroyed.
    std::vector<std::jthread> threads_;
};

}  // namespace

std::unique_ptr<Executor> thread_pool(unsigned threads) {
    return std::make_unique<ThreadPool>(threads > 0 ? threads
                                                    : std::clamp(std::thread::hardware_concurrency(), 2u, 8u));
}

void ManualExecutor::submit(Job job) {
    const std::scoped_lock lock(mutex_);
    jobs_.push_back(std::move(job));
}

bool ManualExecutor::run_one() {
    std::unique_lock lock(mutex_);
    if (jobs_.empty()) return false;
    Job job = std::move(jobs_.front());
    jobs_.pop_front();
    lock.unlock();
    job();
    return true;
}

void ManualExecutor::run_all() {
    while (run_one()) {
    }
}

}  // namespace galley::runtime
