// A Vulkan 1.3 device with one queue. It always has a command buffer open: uploads and frames are recorded there and
// run in that order. What is destroyed stays alive until the GPU has finished with it.
//
// A device and all that is made on it belong to one thread at a time, and the device must outlive the rest.
//
// If a submission is lost, so is work that later frames count on. From then on `status`, and every call that would
// record, gives that error: destroy all that was made on the device, and open another. After any other failure, such
// as having no memory for an image, the device is as it was.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>

#include "galley/core/error.hpp"
#include "galley/gpu/requirements.hpp"

namespace galley::gpu {

class Bindless;

/// Whether GALLEY_VULKAN_VALIDATION is 1.
[[nodiscard]] bool validation_requested();

/// What a device must know of the windows that it will show pictures in. See SwapChain.
struct WindowSystem {
    /// The instance extensions that its surfaces need, as glfwGetRequiredInstanceExtensions lists them. With none, the
    /// device is headless.
    std::span<const char* const> extensions{};
    /// Whether a queue family reaches the screen, as glfwGetPhysicalDevicePresentationSupport says. Empty means all do.
    std::function<bool(VkInstance, VkPhysicalDevice, std::uint32_t family)> can_present{};
};

struct DeviceOptions {
    /// Runs the Khronos validation layer, with synchronisation checks. Its first message fails the next `submit` or
    /// `wait`; one that comes too late for that ends the process with status 1 when the device is destroyed.
    bool validation = validation_requested();
    WindowSystem window_system{};
};

/// A device that an engine has made, as requirements.hpp describes. It stays the engine's, and must outlive Galley's.
struct ExistingDevice {
    /// The loader's vkGetInstanceProcAddr, from which Galley gets all the other functions.
    PFN_vkGetInstanceProcAddr get_address = nullptr;
    VkInstance instance = VK_NULL_HANDLE;
    VkPhysicalDevice physical = VK_NULL_HANDLE;
    VkDevice device = VK_NULL_HANDLE;
    /// Those that it was made with, which Vulkan cannot be asked.
    Features features{};
    std::uint32_t queue_family = 0;
    /// The engine may submit to it too, but not while another thread is in a call to Galley. Each of Galley's
    /// submissions comes after all that the queue was given before, and before all that it is given later.
    VkQueue queue = VK_NULL_HANDLE;
};

struct DeviceInfo {
    std::string name{};
    /// It runs on the CPU.
    bool software = false;
    VkPhysicalDeviceLimits limits{};
    /// At most 4 GiB, since a shader's index times its stride has 32 bits.
    VkDeviceSize largest_buffer_bytes = 0;
    /// The queue's timestamps wrap around after this many bits.
    std::uint32_t timestamp_bits = 0;
};

/// Counts submissions, from 1. Ticket 0 is always finished.
using Ticket = std::uint64_t;

/// `submit` waits only if this many earlier submissions are still running.
inline constexpr std::size_t submissions_in_flight = 3;

/// What is loaded is staged in pieces of about this size, with a call to `limit_staging` before each.
inline constexpr std::size_t staged_piece_bytes = 16 << 20;

/// Memory that the CPU fills and the open command buffer reads.
struct Staged {
    std::span<std::byte> bytes{};
    VkBuffer buffer = VK_NULL_HANDLE;
    VkDeviceSize offset = 0;
    VkDeviceAddress address = 0;
};

/// Objects to destroy once the GPU has finished with them. Any may be null.
struct Garbage {
    VkBuffer buffer = VK_NULL_HANDLE;
    VkImage image = VK_NULL_HANDLE;
    VkImageView view = VK_NULL_HANDLE;
    VmaAllocation_T* memory = nullptr;
    VkPipeline pipeline = VK_NULL_HANDLE;
    VkQueryPool queries = VK_NULL_HANDLE;
    VkCommandPool commands = VK_NULL_HANDLE;
    std::uint32_t sampled_index = 0;
    std::uint32_t storage_index = 0;
};

class Device {
public:
    /// Opens the best suitable device: discrete, then integrated, then software. If there is none, the error says what
    /// each one lacks.
    [[nodiscard]] static Result<std::unique_ptr<Device>> create(const DeviceOptions& options = {});
    /// Works on the engine's device, with memory, descriptors and command buffers of its own.
    [[nodiscard]] static Result<std::unique_ptr<Device>> adopt(const ExistingDevice& existing);

    Device(const Device&) = delete;
    Device& operator=(const Device&) = delete;
    ~Device();

    [[nodiscard]] const DeviceInfo& info() const;
    /// Whether images of a format have all of these features.
    [[nodiscard]] bool supports(VkFormat format, VkFormatFeatureFlags2 features) const;
    [[nodiscard]] const Functions& vk() const;
    [[nodiscard]] VkDevice handle() const;
    [[nodiscard]] VkInstance instance() const;
    [[nodiscard]] VkPhysicalDevice physical() const;
    [[nodiscard]] VkQueue queue() const;
    [[nodiscard]] std::uint32_t queue_family() const;
    [[nodiscard]] VmaAllocator_T* allocator() const;
    [[nodiscard]] Bindless& bindless();
    /// The failure that ended the device, if there has been one.
    [[nodiscard]] Result<> status() const;

    /// The open command buffer. It sees all that earlier submissions wrote, and has the bindless set bound. Record
    /// nothing in it once `status` has failed.
    [[nodiscard]] VkCommandBuffer commands() const;
    /// Adds primary command buffers to the next submission, after what has been recorded so far. They must place
    /// their own barriers, before and after. Another command buffer may then be open, so ask for `commands` again.
    [[nodiscard]] Result<> run(std::span<const VkCommandBuffer> recorded);
    /// Makes later commands wait for all earlier ones, and see what they wrote.
    void barrier();
    /// Aligned to 16 bytes, and valid until the next `submit`.
    [[nodiscard]] Result<Staged> stage(std::size_t size);
    /// If much is staged, submits, and waits for the last submission that it made: so loading holds little twice.
    [[nodiscard]] Result<> limit_staging();
    void retire(const Garbage& garbage);
    /// Grows when anything is retired or destroyed. While it stays the same, no handle has come to mean another object.
    [[nodiscard]] std::uint64_t turnover() const;

    /// Holds the next submission back until a binary semaphore is signalled.
    void run_after(VkSemaphore semaphore);
    /// Sends all that has been recorded to the GPU. `done` is a binary semaphore to signal after it.
    [[nodiscard]] Result<Ticket> submit(VkSemaphore done = VK_NULL_HANDLE);
    /// The ticket that the next `submit` will return.
    [[nodiscard]] Ticket open_ticket() const;
    [[nodiscard]] bool finished(Ticket ticket) const;
    /// Whether enough has been submitted since. It gives the same answer however far behind the GPU is, so what is
    /// recycled by it needs the same memory in every steady frame.
    [[nodiscard]] bool surely_finished(Ticket ticket) const {
        return ticket == 0 || ticket + submissions_in_flight < open_ticket();
    }
    /// Submits first if that is still to do.
    [[nodiscard]] Result<> wait(Ticket ticket);
    /// Submits and waits.
    [[nodiscard]] Result<> finish();
    /// How often the CPU has had to wait for the GPU.
    [[nodiscard]] std::uint64_t wait_count() const;

private:
    struct State;
    Device();
    [[nodiscard]] Result<> start();
    void collect_garbage(Ticket finished);

    std::unique_ptr<State> state_;
};

}  // namespace galley::gpu
