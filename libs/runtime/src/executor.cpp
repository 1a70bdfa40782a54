#include "galley/runtime/executor.hpp"

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <exception>
#include <thread>
#include <vector>

#include "parallel.hpp"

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

/// Shared with its helpers, which may start long after it has ended. They then find no step left, and leave `work`
/// alone.
class Loop {
public:
    Loop(std::size_t count, const std::function<void(std::size_t)>& work) : count_(count), work_(&work) {}

    void take_steps() {
        for (std::size_t step = next_++; step < count_; step = next_++) {
            try {
                (*work_)(step);
            } catch (...) {
                if (!failed_.exchange(true)) failure_ = std::current_exception();
            }
            if (++done_ == count_) done_.notify_all();
        }
    }

    void finish() {
        take_steps();
        for (std::size_t done = done_; done != count_; done = done_) done_.wait(done);
        if (failure_) std::rethrow_exception(failure_);
    }

private:
    const std::size_t count_;
    const std::function<void(std::size_t)>* work_;
    std::atomic<std::size_t> next_ = 0;
    std::atomic<std::size_t> done_ = 0;
    std::atomic<bool> failed_ = false;
    std::exception_ptr failure_;
};

}  // namespace

format::ForEach for_each_on(Executor& executor, unsigned helpers) {
    return [&executor, helpers](std::size_t count, const std::function<void(std::size_t)>& work) {
        const auto loop = std::make_shared<Loop>(count, work);
        try {
            for (std::size_t helper = 0; helper < helpers && helper + 1 < count; ++helper) {
                executor.submit([loop] { loop->take_steps(); });
            }
        } catch (...) {
            // The helpers that did start use the caller's stack.
            loop->finish();
            throw;
        }
        loop->finish();
    };
}

Crew::Crew(unsigned threads) {
    if (threads == 0) threads = std::thread::hardware_concurrency();
    if (threads <= 1) return;
    pool_ = thread_pool(threads - 1);
    for_each_ = for_each_on(*pool_, threads - 1);
}

std::unique_ptr<Executor> thread_pool(unsigned threads) {
    return std::make_unique<ThreadPool>(threads > 0 ? threads : std::max(std::thread::hardware_concurrency(), 2u));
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
