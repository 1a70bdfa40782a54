#include "event_loop.hpp"

#include <poll.h>
#include <sys/vfs.h>
#include <uv.h>

#include <algorithm>
#include <array>
#include <map>
#include <utility>

#include "galley/cook/codes.hpp"

namespace galley::cook {
namespace {

/// Their files can change on another machine, or outside a virtual one, and then there is no event.
bool is_shared_file_system(const std::filesystem::path& folder) {
    // From statfs(2): NFS, SMB, SMB2, CIFS, 9P, FUSE, Ceph and AFS.
    constexpr auto shared = std::to_array<std::uint32_t>(
        {0x6969, 0x517b, 0xfe534d42, 0xff534d42, 0x01021997, 0x65735546, 0x00c36400, 0x6b414653});
    struct statfs status{};
    return ::statfs(folder.c_str(), &status) == 0 &&
           std::ranges::contains(shared, static_cast<std::uint32_t>(status.f_type));
}

uv_handle_t* as_handle(auto* handle) {
    return reinterpret_cast<uv_handle_t*>(handle);
}

class UvLoop final : public EventLoop {
public:
    UvLoop() = default;

    ~UvLoop() override {
        on_stop_.reset();
        watches_.clear();
        if (!loop_.data) return;
        uv_walk(
            &loop_,
            [](uv_handle_t* handle, void* /*none*/) {
                if (uv_is_closing(handle) == 0) uv_close(handle, nullptr);
            },
            nullptr);
        uv_run(&loop_, UV_RUN_DEFAULT);
        uv_loop_close(&loop_);
    }

    Result<> start(const std::stop_token& stop) {
        int status = uv_loop_init(&loop_);
        if (status == 0) {
            loop_.data = this;
            uv_timer_init(&loop_, &alarm_);
            status = uv_async_init(&loop_, &waker_, nullptr);
        }
        if (status != 0) return fail(codes::cannot_watch, "cannot watch files: {}", uv_strerror(status));
        on_stop_.emplace(stop, [this] { uv_async_send(&waker_); });
        return {};
    }

    Result<> watch(const std::string& key, const std::filesystem::path& folder) override {
        WatchPointer watch(new Watch{.key = key});
        uv_fs_event_init(&loop_, &watch->handle);
        watch->handle.data = watch.get();
        const int status = uv_fs_event_start(&watch->handle, on_event, folder.c_str(), 0);
        watches_[key] = std::move(watch);
        if (status == UV_ENOSPC || status == UV_EMFILE || status == UV_ENFILE || status == UV_ENOMEM) {
            return fail(codes::cannot_watch, "the system will watch no more folders (raise fs.inotify.{})",
                        status == UV_ENOSPC ? "max_user_watches" : "max_user_instances");
        }
        if (is_shared_file_system(folder)) return fail(codes::cannot_watch, "it is on a shared file system");
        return {};
    }

    void keep_watches(const std::function<bool(const std::string&)>& wanted) override {
        std::erase_if(watches_, [&](const auto& entry) { return !wanted(entry.first); });
    }

    std::vector<FolderEvent> wait(std::optional<std::chrono::milliseconds> timeout) override {
        uv_timer_stop(&alarm_);
        if (timeout) {
            uv_update_time(&loop_);
            // Before libuv 1.45 a timer that is due runs first, and the loop then sleeps unless it is stopped.
            uv_timer_start(
                &alarm_, [](uv_timer_t* alarm) { uv_stop(alarm->loop); },
                static_cast<std::uint64_t>(std::max<std::int64_t>(timeout->count(), 0)), 0);
        }
        uv_run(&loop_, UV_RUN_ONCE);
        return std::exchange(events_, {});
    }

    [[nodiscard]] bool has_events() const override {
        pollfd queue{.fd = uv_backend_fd(&loop_), .events = POLLIN, .revents = 0};
        return ::poll(&queue, 1, 0) > 0;
    }

private:
    struct Watch {
        std::string key;
        uv_fs_event_t handle{};
    };

    /// libuv needs a handle until the loop has closed it.
    struct CloseWatch {
        void operator()(Watch* watch) const {
            uv_close(as_handle(&watch->handle), [](uv_handle_t* handle) { delete static_cast<Watch*>(handle->data); });
        }
    };
    using WatchPointer = std::unique_ptr<Watch, CloseWatch>;

    static void on_event(uv_fs_event_t* handle, const char* name, int /*kinds*/, int /*status*/) {
        static_cast<UvLoop*>(handle->loop->data)
            ->events_.push_back({.folder = static_cast<const Watch*>(handle->data)->key, .name = name ? name : ""});
    }

    uv_loop_t loop_{};
    uv_timer_t alarm_{};
    uv_async_t waker_{};
    std::optional<std::stop_callback<std::function<void()>>> on_stop_;
    std::map<std::string, WatchPointer> watches_;
    std::vector<FolderEvent> events_;
};

}  // namespace

Result<std::unique_ptr<EventLoop>> EventLoop::create(const std::stop_token& stop) {
    auto loop = std::make_unique<UvLoop>();
    GALLEY_TRY(loop->start(stop));
    return loop;
}

}  // namespace galley::cook
